"""Known issues, the bugs behind them, and what is recalled of them for a verdict."""

import hashlib
import re
from typing import Literal

from msgspec import Struct

from bot.model.diagnosis import Advice, Diagnosis
from bot.model.evidence import Evidence, Link
from bot.model.failure import Failure
from bot.model.privacy import UNKNOWN, TextOrigin
from bot.model.run import Run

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
    restricted or gone, and nothing else is kept of it. `release` is the one that it is about, fixed or not.
    """

    key: str
    url: str = ""
    summary: str = ""
    status: str = ""
    closed: bool = False
    fixed_at: float | None = None
    releases: tuple[str, ...] = ()
    hidden: bool = False
    created: float = 0
    release: str = ""
    clone_of: str = ""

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


class Occurrence(Struct, frozen=True):
    """The failures to look up: a verdict's own, and those of the runs that it links to.

    `is_one_run` says that its advice is about a single run's failure. `bug` is the one that the verdict is about.
    """

    diagnosis: Diagnosis | None
    run: Run | None = None
    linked: tuple[Diagnosis, ...] = ()
    is_one_run: bool = True
    bug: KnownBug | None = None

    @property
    def diagnoses(self) -> list[Diagnosis]:
        return [diagnosis for diagnosis in (self.diagnosis, *self.linked) if diagnosis]


class KnownRecall(Struct, frozen=True):
    """The known issues of an occurrence. `lead` is that of its one cause, and may account for all its failures.

    `advice` is what a single run should be told in view of `lead`. `is_unread` says that the database did not answer.
    """

    found: tuple[Recalled, ...] = ()
    lead: Recalled | None = None
    explains_all: bool = False
    advice: Advice | None = None
    is_unread: bool = False
