"""A digest. It is a stored step result and the JSON of the command line, so fields may only be added, with defaults."""

from msgspec import Struct

from bot.features.digest.analysis.ledger import Change
from bot.features.digest.analysis.regressions import LinkedBug
from bot.model.bug import QueueGroup
from bot.model.failure import Failure
from bot.statistics.exact import Tally


class DigestSuspect(Struct, frozen=True):
    """`pull` is `org/repo#number`."""

    pull: str
    url: str
    blamed: bool
    reason: str


class DigestEntry(Struct, frozen=True):
    """One cause. Rates and links are those of its clearest regression. `onset` is Unix seconds.

    `keys` are its regressions'. An entry has none if its cause has ended, or if the first release prepared it.
    """

    tests: tuple[str, ...]
    variants: tuple[str, ...]
    regressions: int
    change: Change | None = None
    component: str = ""
    sample: Tally | None = None
    base: Tally | None = None
    p_value: float | None = None
    rate_before: float | None = None
    added: int = 0
    confirmed: int = 0
    onset: float | None = None
    error: str = ""
    joined_by: tuple[str, ...] = ()
    bugs: tuple[LinkedBug, ...] = ()
    fix_pending: bool = False
    url: str | None = None
    file_bug_url: str | None = None
    target: str = ""
    keys: tuple[str, ...] = ()
    failure: Failure | None = None
    owner: str = ""
    open_days: int | None = None
    similar_bug: LinkedBug | None = None
    suspects: tuple[DigestSuspect, ...] = ()
    failed_fix: bool = False
    muted: bool = False

    @property
    def is_bad_news(self) -> bool:
        return self.change in ("new", "failing-again", "worse")


class WatchedTest(Struct, frozen=True):
    """Listed on thin evidence or, with no counts, just off the list. `is_new` if the channel has not been told."""

    test: str
    where: str
    sample: Tally | None = None
    base: Tally | None = None
    url: str | None = None
    is_new: bool = True


class ReleaseHealth(Struct, frozen=True):
    """`blocked_by` is the leading cause of the newest payload's rejection, in words, if it could be read."""

    stream: str
    unread: bool = False
    url: str | None = None
    hours_since_accepted: float | None = None
    blocked: bool = False
    blocked_by: str = ""


class WeekCounts(Struct, frozen=True):
    opened: int
    closed: int


class MovedBug(Struct, frozen=True):
    """A CI bug that has come into this `group` of its owner's queue. `failed_runs` are those of the last week."""

    key: str
    url: str
    summary: str
    group: QueueGroup
    failed_runs: int = 0


class Digest(Struct, frozen=True):
    """`changes` is for the root and `entries` for the thread. `other_entries` are the rest of the open causes.

    `since`, the last digest's date, is empty at first. `title`, `notes` and each entry's `file_bug_url` are empty
    until the messages fill them in.
    """

    title: str
    date: str
    since: str
    url: str | None
    changes: tuple[DigestEntry, ...]
    entries: tuple[DigestEntry, ...]
    open: int
    causes: int
    without_bug: int
    oldest_without_bug_days: int | None
    watching: int
    trend: dict[str, int]
    notes: tuple[str, ...] = ()
    other_entries: tuple[DigestEntry, ...] = ()
    watched: tuple[WatchedTest, ...] = ()
    health: ReleaseHealth | None = None
    week: WeekCounts | None = None
    moved_bugs: tuple[MovedBug, ...] = ()

    @property
    def open_entries(self) -> tuple[DigestEntry, ...]:
        return self.entries + self.other_entries

    @property
    def reminders(self) -> list[DigestEntry]:
        """The unchanged causes that have no bug and are not muted, oldest first."""
        waiting = [entry for entry in self.other_entries if not (entry.change or entry.bugs or entry.muted)]
        return sorted(waiting, key=lambda entry: -(entry.open_days or 0))
