"""Known issues, the bugs behind them, and bug reports that wait to be filed."""

import hashlib
import re
from typing import Literal

from msgspec import Struct

from bot.formats.jira_fields import IssueField
from bot.model.evidence import Evidence, Link
from bot.model.failure import Failure
from bot.model.privacy import UNKNOWN, TextOrigin

ID_LENGTH = 12
# An id may be cut down to this, which is the whole id that earlier releases showed.
SHORTEST_ID = 6

_SLACK_USER = re.compile("[UW][A-Z0-9]{2,20}")

# A person tied it, the bot learned it from the bug's own text, or a team's signature names the bug.
KnownSource = Literal["person", "bug", "signature"]
# How a failure stands to the bug's fix. With "fixed", the time of the failure is not known.
Standing = Literal["open", "before-fix", "after-fix", "other-release", "fixed"]


class SeenFailure(Struct, frozen=True):
    """A failure that someone wants to tie to a bug, or to file. `title` states its cause, and `links` show it.

    `pull` is `org/repo#number` and `release` is like `4.21`. Either may be empty. `origins` are those of all its text.
    `tied_in` are the Slack conversations in which people tied it to its bug. Unless it `is_ranked`, an earlier
    release chose its line, which may be only a runner-up now.
    """

    failure: Failure
    title: str
    links: tuple[Link, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    component: str = ""
    release: str = ""
    pull: str = ""
    origins: tuple[TextOrigin, ...] = (UNKNOWN,)
    tied_in: tuple[str, ...] = ()
    job: str = ""
    is_ranked: bool = False


class KnownBug(Struct, frozen=True):
    """A bug as Jira last gave it. `status` is empty until it has been read.

    `fixed_at` is when its fix reached a nightly, and `releases` are those that the fix is for. A `hidden` bug is
    restricted or gone, and nothing else is kept of it.
    """

    key: str
    url: str = ""
    summary: str = ""
    status: str = ""
    closed: bool = False
    fixed_at: float | None = None
    releases: tuple[str, ...] = ()
    hidden: bool = False

    @property
    def is_open(self) -> bool:
        return not (self.closed or self.hidden or self.fixed_at)


class KnownIssue(Struct, frozen=True):
    """Ties the failures with one `key` to a bug. Times are Unix seconds."""

    key: str
    bug: KnownBug
    seen: SeenFailure
    source: KnownSource
    added_by: str = ""
    added_at: float = 0
    seen_at: float = 0

    @property
    def id(self) -> str:
        """What `known remove` takes."""
        digest = hashlib.sha256(f"{self.key} {self.bug.key}".encode()).hexdigest()
        return f"{self.key[-SHORTEST_ID:]}{digest}"[:ID_LENGTH]

    @property
    def listeners(self) -> tuple[str, ...]:
        """Who hears of a change. Earlier releases kept no conversation, so there it is the person who added it."""
        return self.seen.tied_in or ((self.added_by,) if _SLACK_USER.fullmatch(self.added_by) else ())

    @property
    def is_guess(self) -> bool:
        return self.source == "bug"


class Editor(Struct, frozen=True):
    """Who changes the known issues, in which request and when. The command line has no `channel`."""

    request_id: str
    user: str
    channel: str
    at: float

    @property
    def change_id(self) -> str:
        return hashlib.sha256(self.request_id.encode()).hexdigest()[:ID_LENGTH]


class KnownChange(Struct, frozen=True):
    """What one request did: the entries that are `gone`, as they were, and those that it `made`."""

    id: str
    action: Literal["add", "confirm", "remove", "undo"]
    user: str
    channel: str
    at: float
    gone: tuple[KnownIssue, ...] = ()
    made: tuple[KnownIssue, ...] = ()


class Recalled(Struct, frozen=True):
    """A known issue met again. `failed_at` is when the run with the failure started, if that is known."""

    issue: KnownIssue
    standing: Standing
    failed_at: float | None = None


class AskedField(Struct, frozen=True):
    """`default` is one of the field's choices, or its text, or empty."""

    field: IssueField
    default: str = ""


class BugDraft(Struct, frozen=True):
    """A report as it was shown. Drafts with one `marker` are for the same bug. `description` is Jira markup.

    `fields` are asked for before the bug is created. Earlier releases stored none.
    """

    marker: str
    seen: SeenFailure
    description: str
    fields: tuple[AskedField, ...] | None = None


class KnownRequest(Struct, frozen=True):
    """`text` is what to analyze for `add`, and otherwise the id of an entry or a change, in place of a bug."""

    action: Literal["add", "list", "remove", "history", "undo"]
    bug: str = ""
    text: str = ""


class Frequency(Struct, frozen=True):
    """Among the runs that the bot has read. `newest` are links to a few of them."""

    runs: int
    jobs: int
    pulls: int
    first_at: float
    last_at: float
    newest: tuple[Link, ...]
