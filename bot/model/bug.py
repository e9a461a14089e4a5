"""A CI bug's fields, and where its failure stands. Times are Unix seconds, or 0 if they are not known."""

from typing import Literal

from msgspec import Struct

from bot.model.failure import Failure

# `quiet` is too few runs to tell. `unread` is a failure whose runs could not be asked about. Without runs it is empty.
BugState = Literal["", "unread", "failing", "quiet", "gone-quiet", "failing-after-fix", "fixed"]
# What the bot found that the bug does not say.
News = Literal["regression", "cause", "trend", "duplicate", "recurrence", "better-home"]
# What counts as the bug's failure in a run: its error, a match of its ci-search, its test's failure, or any failure.
TrendBasis = Literal["error", "search", "test", "job"]
TrendSource = Literal["sippy", "index", "bucket", "ci-search"]
QueueGroup = Literal["failing", "verify", "duplicate", "misfiled", "gone-quiet", "waiting", "untraced", "closed"]


class FailureTrend(Struct, frozen=True, kw_only=True):
    """How often a bug's failure happens: in `failed` of `total` runs `since` a time, in the jobs or release `where`.

    Runs that broke before they could have it are `left_out`.
    `began` is set if enough clean runs came before it. `rate` is the rate while it was broken. The `recent` runs are
    those since the fix, or else of the last week. `clean` runs followed the last failure and the fix, and `needed`
    would prove it gone. `week_failed`, `hours` and `pulls` are what it cost in the last week. `stopped_at` is the
    last run, if there has been none for a week.
    """

    source: TrendSource
    basis: TrendBasis
    where: tuple[str, ...] = ()
    failed: int = 0
    total: int = 0
    left_out: int = 0
    since: float = 0
    began: float = 0
    last_at: float = 0
    last_url: str = ""
    stopped_at: float = 0
    rate: float = 0
    recent_failed: int = 0
    recent_total: int = 0
    week_failed: int = 0
    clean: int = 0
    needed: int = 0
    hours: float = 0
    pulls: int = 0
    is_other_error: bool = False


class BugFix(Struct, frozen=True, kw_only=True):
    """The PR that merged last, or one that is still open. A bug that is only marked as fixed has no `pull`.

    `live_at` is when runs could begin to have it, and `payload` is the first that did.
    """

    pull: str = ""
    url: str = ""
    merged_at: float = 0
    payload: str = ""
    live_at: float = 0

    @property
    def name(self) -> str:
        """Tells one fix from the next."""
        return self.pull or f"{self.live_at:.0f}"


class BugStanding(Struct, frozen=True, kw_only=True):
    """`failure` is the one that the bug is about. `duplicate_of` is a bug's key, and `better_home` a component.

    If it `is_recognizable`, later runs and bugs with that failure may be told of this bug.
    """

    state: BugState = ""
    news: tuple[News, ...] = ()
    failure: Failure | None = None
    trend: FailureTrend | None = None
    fix: BugFix | None = None
    duplicate_of: str = ""
    better_home: str = ""
    is_recognizable: bool = False

    @property
    def group(self) -> QueueGroup:
        """Where it goes in its owner's queue."""
        if self.state == "fixed":
            return "verify"
        if self.duplicate_of:
            return "duplicate"
        if self.state == "gone-quiet":
            return "gone-quiet"
        if self.better_home:
            return "misfiled"
        if self.state in ("failing", "failing-after-fix"):
            return "failing"
        return "waiting" if self.state == "quiet" else "untraced"


class BugFields(Struct, frozen=True, kw_only=True):
    """What Jira knows of a bug beside its text. `release` is like `4.21`, and `linked` are the keys of other bugs.

    `pulls` are the links of its PRs, of which those merged before `reopened_at` were not the fix. `earlier` is where
    it stood at the last look, which remembers failures that have since left the runs that can be read.
    """

    created: float = 0
    status: str = ""
    components: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    release: str = ""
    clone_of: str = ""
    linked: tuple[str, ...] = ()
    pulls: tuple[str, ...] = ()
    reopened_at: float = 0
    restricted: bool = False
    earlier: BugStanding | None = None
