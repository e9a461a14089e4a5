"""What is known about a failure from outside its own run."""

from typing import Literal

from msgspec import Struct

from bot.changes.matching import Change
from bot.index.records import CoveredScope, Reruns
from bot.index.standing import SharedCause
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.failure import Failure

# A `void` run shows nothing: it was aborted, or its files are gone.
OtherState = Literal["passed", "failed", "running", "void"]


class OtherRun(Struct, frozen=True):
    """A run that this one is compared with. `pull` is `org/repo#number`, or empty."""

    id: str
    url: str
    state: OtherState
    pull: str = ""
    sha: str = ""
    failures: tuple[Failure, ...] = ()
    started: float | None = None


class TrackRecord(Struct, frozen=True):
    """A test in Sippy. A pass on retry counts as a pass.

    `same_error` is None when either side has no specific error to compare.
    """

    test: str
    runs: int = 0
    pass_percentage: float = 0
    same_error: bool | None = None
    bugs: tuple[Link, ...] = ()
    component: str = ""


class IndexContext(Struct, frozen=True):
    """What the index says of a failure in a job that it covers, as of `now`.

    `shared` is how its cause stands in all jobs, if the run is recent. `reruns` are those on other PRs.
    """

    covered: CoveredScope
    now: float
    shared: SharedCause | None = None
    reruns: Reruns = Reruns()


class RunContext(Struct, frozen=True):
    """What other runs, GitHub and Sippy say about a run's failure.

    Runs are newest first. `own` are of this PR; `others` are of other PRs or, for a job with no PR, of the job. `seen`
    are runs of any job in which the bot met the same failure. `failures` are this run's, as its first verdict has them,
    since other runs are read no deeper than that. `change` is the PR as this run tested it.
    """

    failures: tuple[Failure, ...] = ()
    closed: Literal["", "merged", "closed"] = ""
    head_sha: str = ""
    own: tuple[OtherRun, ...] = ()
    others: tuple[OtherRun, ...] = ()
    seen: tuple[OtherRun, ...] = ()
    tests: tuple[TrackRecord, ...] = ()
    change: Change | None = None
    unread: tuple[Unread, ...] = ()
    # Of the further PRs that a payload run tested.
    other_changes: tuple[Change, ...] = ()
    # The open bug that the failure is known under.
    bug: Link | None = None
    index: IndexContext | None = None
