"""What the rules observe. Each record's tag is its rule, so that any of them can be stored and decoded again."""

from enum import StrEnum, auto
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.cluster.analysis.events import Event
from bot.cluster.analysis.failed_tests import TimedFailure
from bot.cluster.analysis.leases import Acquisition, Loss
from bot.cluster.analysis.ranking import Outage
from bot.cluster.analysis.symptoms import Symptom
from bot.cluster.parsers.conditions import ClusterObject, Condition, NodeNotReady, Update
from bot.cluster.parsers.intervals import Interval
from bot.cluster.parsers.pods import PodSighting
from bot.model.evidence import Evidence
from bot.model.timeline import Span

LossScope = Literal["shared", "alone", "unknown"]


class Reason(StrEnum):
    """Why a conclusion advises what it does."""

    NONE = ""
    DOUBLE_READ = auto()
    MONITOR_BROKE = auto()
    CI_NETWORK_DISRUPTION = auto()
    CI_NETWORK_OVERLAP = auto()
    NOTHING_OVERLAPPED = auto()
    MAY_BE_CHANCE = auto()
    OTHER_FAILURES = auto()
    OUTAGE = auto()
    NEEDS_RUN = auto()
    API_OUTAGE = auto()
    LEASE_LOST = auto()
    SLOW_CONTROLLER = auto()
    SLOW_POD = auto()
    TIMER_FAULT = auto()
    TIMER_SUSPECTED = auto()
    SURGE_UNEXPLAINED = auto()
    YOUNG_DELETION = auto()
    STUCK_DELETION = auto()
    UNHEALTHY_OPERATOR = auto()
    BLOCKING_CONDITION = auto()


class _Observed(Struct, frozen=True, kw_only=True):
    evidence: tuple[Evidence, ...] = ()

    @property
    def rule(self) -> str:
        """The finding's public name, and the kind of a cause drawn from it."""
        return str(self.__struct_config__.tag)


class RuledOut(NamedTuple):
    """What overlapped the failures and is not blamed: nodes' planned reboots, and what most passing tests saw too."""

    rebooted: tuple[str, ...] = ()
    usual: tuple[Symptom, ...] = ()


class OutageOverlap(_Observed, frozen=True, tag="overlap"):
    """An outage that failed tests fell in. `failed` and `passing` count the whole run's tests."""

    outage: Outage
    failed: int
    passing: int
    ruled_out: RuledOut


class OtherOverlaps(_Observed, frozen=True, tag="other-overlaps"):
    """How many failures overlapped only events outside the main outages."""

    count: int


class NoOverlap(_Observed, frozen=True, tag="no-overlap"):
    """Failures that overlapped no event. `are_the_rest` says that other failures did fall in an outage."""

    failures: tuple[TimedFailure, ...]
    are_the_rest: bool
    ruled_out: RuledOut = RuledOut()


class ClusterActivity(_Observed, frozen=True, tag="cluster-activity"):
    worst: tuple[Event, ...]
    reboots: tuple[Event, ...]


class NoActivity(_Observed, frozen=True, tag="no-activity"):
    """The intervals show no trouble. `seconds` is how long the intervals cover, or None if there are none."""

    seconds: float | None = None
    reboots: tuple[Event, ...] = ()


class Disruption(_Observed, frozen=True, tag="disruption"):
    """When each backend was down, the worst first."""

    backends: dict[str, list[Span]]


class CiNetworkOutage(_Observed, frozen=True, tag="ci-network-outage"):
    """When the sampler's own network was down, and the backends that only looked down then."""

    spans: tuple[Span, ...]
    backends: dict[str, list[Span]]


class DuplicateIntervals(_Observed, frozen=True, tag="duplicate-intervals"):
    """The monitor recorded intervals more than once.

    `failed_a_test` says that a test failed because the monitor could not pair the copies.
    """

    total: int
    distinct: int
    has_lease_lines: bool
    failed_a_test: bool


class MonitorFault(_Observed, frozen=True, tag="monitor-fault"):
    """A failure of the monitor itself.

    `is_unpaired` says that the monitor saw a lease acquired with no attempt before it.
    """

    is_unpaired: bool


class LostLease(_Observed, frozen=True, tag="lease-lost"):
    """One client lost a lease.

    `scope` says whether another client lost a lease at the time, or others were seen to keep theirs.
    """

    loss: Loss
    scope: LossScope


class LeaseOutage(_Observed, frozen=True, tag="lease-outage"):
    losses: tuple[Loss, ...]
    clients: int
    during_install: bool


class AcquiredLease(_Observed, frozen=True, tag="lease-acquired"):
    """A client took a lease. `is_doubled` says that the monitor recorded its lines more than once."""

    acquisition: Acquisition
    is_doubled: bool


class ReleasedLease(_Observed, frozen=True, tag="lease-released"):
    lease: str


class Standby(_Observed, frozen=True, tag="lease-standby"):
    leases: tuple[str, ...]


class RoutineLeases(_Observed, frozen=True, tag="lease-routine"):
    """No lease was lost. `example` is what happened instead."""

    example: ReleasedLease | Standby | AcquiredLease


class OldPod(_Observed, frozen=True, tag="pod-overlap"):
    """An old pod at the test's last look, when the kubelet learnt of its deletion, and why it stayed.

    `newer` are the sightings of its replacements. `waited` is how long a slow controller or a slow new pod took.
    """

    old: PodSighting
    deleted_at: float | None
    newer: tuple[PodSighting, ...]
    deleted_by_test: bool
    reason: Reason = Reason.SURGE_UNEXPLAINED
    waited: float = 0

    @property
    def delay(self) -> float | None:
        return None if self.deleted_at is None else round(self.deleted_at - self.old.at, 6)


class NamedPod(NamedTuple):
    name: str
    node: str
    test: str
    intervals: list[Interval]


class PodEvent(NamedTuple):
    """What one witness said about a pod. The fields after `text` are the monitor's."""

    at: float
    witness: Literal["test", "monitor", "kubelet"]
    text: str
    reason: str = ""
    container: str | None = None
    exit_code: str | None = None


class PodLife(_Observed, frozen=True, tag="pod-life"):
    pod: NamedPod
    steps: tuple[PodEvent, ...]
    journal_url: str | None


class PendingDeletion(_Observed, frozen=True, tag="stuck-deletion"):
    """A deletion that the cluster-version operator is still waiting for.

    `least_age` is in seconds. A deletion is not stuck if it began only minutes before the run ended.
    """

    resources: tuple[str, ...]
    least_age: float
    is_stuck: bool


class Healthy(_Observed, frozen=True, tag="healthy"):
    operators: tuple[str, ...]


class OperatorFault(NamedTuple):
    state: str
    operator: ClusterObject
    condition: Condition


class UnhealthyOperators(_Observed, frozen=True, tag="unhealthy-operators"):
    """The operators that report trouble.

    `masters` are the control-plane nodes that the operators say are not ready, the first to go first.
    """

    faults: tuple[OperatorFault, ...]
    masters: tuple[NodeNotReady, ...] = ()


class BlockingConditions(_Observed, frozen=True, tag="blocking-condition"):
    """The ClusterVersion's bad conditions, the worst first. `unfinished` is its install or, if `is_update`, update."""

    conditions: tuple[Condition, ...]
    unfinished: Update | None
    is_update: bool
    unhealthy: UnhealthyOperators | None


Observation = (
    OutageOverlap
    | OtherOverlaps
    | NoOverlap
    | ClusterActivity
    | NoActivity
    | Disruption
    | CiNetworkOutage
    | DuplicateIntervals
    | MonitorFault
    | LostLease
    | LeaseOutage
    | AcquiredLease
    | ReleasedLease
    | Standby
    | RoutineLeases
    | OldPod
    | PodLife
    | PendingDeletion
    | Healthy
    | UnhealthyOperators
    | BlockingConditions
)
