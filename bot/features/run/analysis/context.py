"""What is known about a failure from outside its own run."""

from msgspec import Struct

from bot.features.run.analysis.cause import Mark
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.report import Retest


class OtherRun(Struct, frozen=True):
    """`pull` is `org/repo#number`, or empty. `state` is passed, failed, running, or void if it shows nothing."""

    id: str
    url: str
    state: str
    pull: str = ""
    sha: str = ""
    marks: tuple[Mark, ...] = ()
    started: float | None = None


class TrackRecord(Struct, frozen=True):
    """A test in Sippy. `same_error` is None when Sippy has no failure text to compare with."""

    test: str
    runs: int = 0
    pass_percentage: float = 0
    same_error: bool | None = None
    bugs: tuple[Link, ...] = ()


class RunContext(Struct, frozen=True):
    """Runs are newest first. `own` are of this PR; `others` are of other PRs or, for a job with no PR, of the job.

    `seen` are runs of any job in which the bot met the same signature. `assumed` is the first verdict's advice when
    that was only a default for its category, and so may give way to a pass rate.
    """

    marks: tuple[Mark, ...] = ()
    assumed: Retest | None = None
    closed: str = ""
    head_sha: str = ""
    own: tuple[OtherRun, ...] = ()
    others: tuple[OtherRun, ...] = ()
    seen: tuple[OtherRun, ...] = ()
    tests: tuple[TrackRecord, ...] = ()
    unread: tuple[Unread, ...] = ()
