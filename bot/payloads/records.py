"""What the triage of a payload arrives at."""

from enum import StrEnum

from msgspec import Struct

from bot.changes.matching import ChangeMatch
from bot.failures.key import failure_key
from bot.formats.releases import AddedPull, Payload, PayloadComponent
from bot.model.errors import Unread
from bot.model.failure import Failure
from bot.runs.records import RunDiagnosis


class JobRun(Struct, frozen=True):
    """One attempt at a failed job. `name` is the job's short name, and `found` is None if the run could not be read.

    `periodic` is the Prow job to rerun, which for an aggregate is its children's.
    `other_attempts` are the job's other runs with an error of their own.
    """

    name: str
    url: str
    found: RunDiagnosis | None = None
    periodic: str = ""
    text: str = ""
    unread: tuple[Unread, ...] = ()
    other_attempts: tuple[RunDiagnosis, ...] = ()

    @property
    def is_aggregate(self) -> bool:
        return self.name.startswith("aggregated-")

    @property
    def key(self) -> str:
        return failure_key(self.found.failure) if self.found else ""


class Basis(StrEnum):
    """What is known of a cause: a run's own failure, an aggregate's counts, that results are lacking, or nothing."""

    ERROR = "error"
    COUNTS = "counts"
    NO_RESULT = "no-result"
    UNREAD = "unread"


class Blame(StrEnum):
    """What can be said of the PRs. Only the first names a culprit."""

    BLAMED = "blamed"
    SUSPECTS = "suspects"
    NO_MATCH = "no-match"
    OUTAGE = "outage"
    FLAKE = "flake"
    NO_PULLS = "no-pulls"
    CANNOT_TELL = "cannot-tell"


class CauseOnset(Struct, frozen=True):
    """When a cause began.

    `earliest` is the oldest payload of the streak that shows the cause, and `clear` the newest before it without it.
    `steps` are the payloads after `clear` up to `earliest`, in any of which it may have begun. `seen_before` is a
    payload older than `clear` that has it too.
    """

    earliest: str
    clear: str = ""
    steps: tuple[str, ...] = ()
    seen_before: str = ""


class CandidateChanges(Struct, frozen=True):
    """What changed from one payload to a later one."""

    pulls: tuple[AddedPull, ...] = ()
    components: tuple[PayloadComponent, ...] = ()


class MergedRevert(Struct, frozen=True):
    pull: str
    tag: str


class PayloadCause(Struct, frozen=True):
    """One reason why a payload's jobs failed.

    `runs` show the cause, the clearest first. `starved` only judge other runs, and lacked results because of it.
    `changes` is None if they are unknown, and `blame` until the PRs have been looked at. `informing` are the informing
    jobs that show the cause too. `revert` is of the first suspect.
    """

    basis: Basis
    runs: tuple[JobRun, ...]
    starved: tuple[JobRun, ...] = ()
    onset: CauseOnset | None = None
    changes: CandidateChanges | None = None
    blame: Blame | None = None
    suspects: tuple[ChangeMatch, ...] = ()
    revert: MergedRevert | None = None
    informing: tuple[str, ...] = ()

    @property
    def found(self) -> RunDiagnosis | None:
        return self.runs[0].found if self.basis in (Basis.ERROR, Basis.COUNTS) else None

    @property
    def failure(self) -> Failure | None:
        return self.found.failure if self.found else None

    @property
    def key(self) -> str:
        """The shared failure key. It is empty if the cause is unknown or vague."""
        return failure_key(self.failure)

    @property
    def jobs(self) -> tuple[str, ...]:
        return tuple(run.name for run in (*self.runs, *self.starved))

    @property
    def first_payload(self) -> str | None:
        return self.onset.earliest if self.found and self.onset and len(self.onset.steps) == 1 else None


class EarlierPayload(Struct, frozen=True):
    """A payload before the one that is triaged.

    `runs` are those of its failed blocking jobs that were read. One that could not be read has no jobs.
    """

    payload: Payload
    runs: tuple[JobRun, ...] = ()


class StreamState(Struct, frozen=True):
    """A stream's newest accepted and newest finished payloads, either of which may be empty."""

    name: str
    accepted: str
    hours_since_accepted: float | None
    finished: str


class PayloadTriage(Struct, frozen=True):
    """Why a payload failed.

    `causes` have the one with most jobs first. `earlier` are the payloads before this one, newest first.
    """

    payload: Payload
    stream: StreamState
    causes: tuple[PayloadCause, ...] = ()
    earlier: tuple[EarlierPayload, ...] = ()
    unread: tuple[Unread, ...] = ()


class StreamHealth(Struct, frozen=True):
    """Whether a stream is blocked, and by what.

    `newest` is the newest finished payload. `cause` is the leading one if it was rejected with failed jobs.
    """

    stream: StreamState
    newest: Payload | None = None
    cause: PayloadCause | None = None

    @property
    def is_blocked(self) -> bool:
        return self.newest is not None and self.newest.phase == "Rejected"


class Landing(Struct, frozen=True):
    """`tag` is the first payload with the PR, and `accepted` the first from there on that was accepted.

    Without a `tag`, `checked` payloads were cut since the merge and lack it. `is_pruned` says that the stream no longer
    reaches back to the merge, and `is_awaited` that a payload with the PR is still to come.
    """

    stream: str
    tag: str = ""
    phase: str = ""
    accepted: str = ""
    checked: int = 0
    is_pruned: bool = False
    is_awaited: bool = False
