"""Tells one client's lost lease from a cluster-wide loss, and both from what is normal."""

from collections.abc import Collection, Sequence

from bot.cluster.analysis.conclusion import RuleResult, conclude
from bot.cluster.analysis.events import Event
from bot.cluster.analysis.leases import Leases, Loss, moment
from bot.cluster.analysis.observations import (
    AcquiredLease,
    LeaseOutage,
    LossScope,
    LostLease,
    Reason,
    ReleasedLease,
    RoutineLeases,
    Standby,
)
from bot.cluster.analysis.symptoms import Symptom
from bot.cluster.parsers.intervals import Interval
from bot.cluster.parsers.leases import LeaseLine
from bot.model.diagnosis import Advice, Owner
from bot.model.evidence import Evidence

# Renew deadlines run from 10 s to 107 s, so one API outage makes its victims give up this far apart.
TOGETHER_SECONDS = 120
FEWEST_FOR_OUTAGE = 3
MOST_LOSSES = 8
MOST_LOSSES_IN_PASSING = 2
MOST_ROUTINE = 4


def loss_events(losses: Sequence[Loss]) -> list[Event]:
    events = []
    for loss in (loss for loss in losses if loss.lost.at):
        line, at = loss.lost, moment(loss.lost)
        names = (line.lease.partition("/")[0], line.holder.pod)
        symptom = Symptom("lease", line.lease, "lost", 0.6, names)
        quoted = Interval("Info", {}, "", at, at, line.line)
        events.append(Event(symptom, ((at, at + (loss.gap or 0)),), (quoted,), line.origin))
    return events


def loss_result(leases: Leases, installed: float | None, in_full: bool) -> RuleResult:
    if not leases.losses:
        return RuleResult()
    crowd = max(_waves(leases.losses), key=lambda wave: len(_clients(wave)))
    is_wide = len(_clients(crowd)) >= FEWEST_FOR_OUTAGE
    most = MOST_LOSSES if in_full else MOST_LOSSES_IN_PASSING
    shown = crowd[:most] if is_wide else leases.losses[-most:]
    is_quoted = len(shown) <= 2 and not is_wide
    lost = [LostLease(loss, _scope(loss, leases), evidence=_loss_lines(loss) if is_quoted else ()) for loss in shown]
    if is_wide:
        example = next((loss for loss in crowd if loss.lost.holder.pod), crowd[0])
        during_install = bool(installed and moment(crowd[-1].lost) < installed)
        evidence = _quoted(example.error, example.lost)
        outage = LeaseOutage(tuple(crowd), len(_clients(crowd)), during_install, evidence=evidence)
        advice = Advice("retest", Reason.API_OUTAGE)
        conclusion = conclude(outage, "cluster", "likely", advice, Owner("product"), error=example.lost.line)
        return RuleResult((outage, *lost), conclusion)
    last = shown[-1]
    conclusion = conclude(
        lost[-1],
        "cluster",
        "proven" if last.lost.at else "likely",
        Advice("retest", Reason.LEASE_LOST),
        error=last.lost.line,
        evidence=_loss_lines(last),
    )
    return RuleResult(tuple(lost), conclusion)


def _waves(losses: Sequence[Loss]) -> list[list[Loss]]:
    waves: list[list[Loss]] = []
    for loss in losses:
        if not waves or moment(loss.lost) - moment(waves[-1][0].lost) > TOGETHER_SECONDS:
            waves.append([])
        waves[-1].append(loss)
    return waves


def _clients(losses: Sequence[Loss]) -> set[str]:
    """The distinct clients that lost a lease. Containers of one pod share its node and network, so they count once."""
    return {loss.lost.holder.pod or loss.lost.lease for loss in losses if loss.lost.at}


def _scope(loss: Loss, leases: Leases) -> LossScope:
    near = [other for other in leases.losses if abs(moment(other.lost) - moment(loss.lost)) <= TOGETHER_SECONDS]
    if len(_clients(near)) > 1:
        return "shared"
    seen = {a.acquired.lease for a in leases.acquisitions if moment(a.acquired) < moment(loss.lost)}
    return "alone" if seen - {other.lost.lease for other in near} else "unknown"


def _loss_lines(loss: Loss) -> tuple[Evidence, ...]:
    return _quoted(loss.error, loss.lost, loss.regained)


def notable_acquisitions(leases: Leases, repeated: Collection[float], with_routine: bool) -> tuple[AcquiredLease, ...]:
    """The acquired leases that are worth showing.

    Every operator takes a lease as it starts. Among many, only those that the monitor doubled are of interest.
    """
    chosen = doubled = [a for a in leases.acquisitions if a.acquired.at in repeated or a.started.at in repeated]
    if with_routine and len(leases.acquisitions) <= MOST_ROUTINE:
        chosen = leases.acquisitions
    elif with_routine and not chosen and len(leases.losses) <= 2:
        regained = [loss.regained for loss in leases.losses]
        chosen = sorted(leases.acquisitions, key=lambda a: (a.acquired not in regained, -a.wait))[:MOST_ROUTINE]
    return tuple(AcquiredLease(acquisition, acquisition in doubled) for acquisition in chosen[:MOST_ROUTINE])


def routine_result(leases: Leases, acquired: Sequence[AcquiredLease]) -> RuleResult:
    """Clean shutdowns and standbys, which look like trouble and are not."""
    normal: list[ReleasedLease | Standby] = []
    if leases.shutdowns:
        normal.append(ReleasedLease(leases.shutdowns[-1].lease, evidence=_quoted(leases.shutdowns[-1])))
    if leases.standbys:
        names = sorted({line.lease for line in leases.standbys})
        normal.append(Standby(tuple(names), evidence=_quoted(leases.standbys[-1])))
    if leases.losses or not (normal or acquired):
        return RuleResult(tuple(normal))
    example = normal[0] if normal else acquired[-1]
    routine = RoutineLeases(example, evidence=example.evidence or _quoted(leases.acquisitions[-1].acquired))
    return RuleResult(tuple(normal), conclude(routine, "cluster", "likely"))


def _quoted(*lines: LeaseLine | None) -> tuple[Evidence, ...]:
    return tuple(line.origin.quote(line.line) for line in lines if line)
