"""What people ask of the known issues, and bug reports that wait to be filed."""

from typing import Literal

from msgspec import Struct

from bot.formats.jira_fields import IssueField
from bot.index.known.records import SeenFailure
from bot.model.evidence import Link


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
