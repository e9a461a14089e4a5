"""Leases in words: one client's loss apart from a cluster-wide one, and both apart from what is normal."""

from collections.abc import Collection, Sequence

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.analysis.event_kinds import Sign
from bot.features.cluster.analysis.events import Event
from bot.features.cluster.analysis.leases import Acquisition, Leases, Loss, moment
from bot.features.cluster.parsers.intervals import Interval
from bot.features.cluster.parsers.leases import LeaseLine
from bot.formats.clock import time_of_day
from bot.model.evidence import Evidence
from bot.model.report import Finding, Verdict
from bot.text.wording import clip, counted, duration, listed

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
        sign = Sign(
            "lease", f"the leader lease {line.lease} was lost", f"lease {line.lease.partition('/')[2]} lost", 0.6, names
        )
        quoted = Interval("Info", {}, "", at, at, line.line)
        events.append(Event(sign, ((at, at + (loss.gap or 0)),), (quoted,), line.origin))
    return events


def loss_result(leases: Leases, installed: float | None, in_full: bool) -> Result:
    if not leases.losses:
        return Result()
    crowd = max(_waves(leases.losses), key=lambda wave: len(_clients(wave)))
    is_wide = len(_clients(crowd)) >= FEWEST_FOR_OUTAGE
    most = MOST_LOSSES if in_full else MOST_LOSSES_IN_PASSING
    shown = crowd[:most] if is_wide else leases.losses[-most:]
    findings = [_loss_finding(loss, quoted=len(shown) <= 2 and not is_wide) for loss in shown]
    if is_wide:
        outage = _outage_finding(crowd, installed)
        next_step = (
            f"Look at kube-apiserver and etcd in the two minutes before {time_of_day(moment(crowd[0].lost))} UTC"
        )
        verdict = Verdict("cluster", outage.summary, outage.evidence, "likely")
        return Result((outage, *findings), Conclusion(outage.rule, verdict, "retest", next_step, aside=outage.summary))
    loss = shown[-1]
    summary = " ".join(filter(None, (findings[-1].summary, _scope(loss, leases))))
    verdict = Verdict(
        "cluster", summary, _loss_finding(loss, quoted=True).evidence, "proven" if loss.lost.at else "likely"
    )
    next_step = (
        "A rerun will probably pass; if the loss comes back, compare the client's renew deadline with API latency then"
    )
    return Result(tuple(findings), Conclusion("lease-lost", verdict, "retest", next_step))


def _waves(losses: Sequence[Loss]) -> list[list[Loss]]:
    waves: list[list[Loss]] = []
    for loss in losses:
        if not waves or moment(loss.lost) - moment(waves[-1][0].lost) > TOGETHER_SECONDS:
            waves.append([])
        waves[-1].append(loss)
    return waves


def _clients(losses: Sequence[Loss]) -> set[str]:
    """Containers of one pod share its node and network, so they count once."""
    return {loss.lost.holder.pod or loss.lost.lease for loss in losses if loss.lost.at}


def _scope(loss: Loss, leases: Leases) -> str:
    near = [other for other in leases.losses if abs(moment(other.lost) - moment(loss.lost)) <= TOGETHER_SECONDS]
    if len(_clients(near)) > 1:
        return "Another client lost its lease at about the same time, so the API server may have been slow."
    seen = {a.acquired.lease for a in leases.acquisitions if moment(a.acquired) < moment(loss.lost)}
    if seen - {other.lost.lease for other in near}:
        return "No other client in these logs lost one then, which points at this client rather than the API server."
    return ""


def _loss_finding(loss: Loss, quoted: bool) -> Finding:
    lost = loss.lost
    when = f" at {time_of_day(lost.at, milliseconds=True)} UTC" if lost.at else ""
    why = f" ({clip(lost.error, 80)})" if lost.error and quoted else ""
    if loss.regained is None:
        after = "; these logs do not show it held again"
    else:
        pods = {loss.regained.holder.pod, lost.holder.pod}
        by = f" by {loss.regained.holder.pod}" if len(pods) == 2 and all(pods) else ""
        after = f" and held again{by} {duration(loss.gap)} later" if loss.gap else f", having already been taken{by}"
    data = {
        "lease": lost.lease,
        "gap_seconds": None if loss.gap is None else round(loss.gap, 6),
        "pod": lost.holder.pod or None,
        "container": lost.holder.container or None,
    }
    lines = filter(None, (loss.error, lost, loss.regained) if quoted else ())
    return Finding(
        "lease-lost", f"The lease {lost.lease} was lost{when}{why}{after}.", tuple(map(_quoted, lines)), data
    )


def _outage_finding(losses: Sequence[Loss], installed: float | None) -> Finding:
    first, last = moment(losses[0].lost), moment(losses[-1].lost)
    clients = counted(len(_clients(losses)), "pod" if all(loss.lost.holder.pod for loss in losses) else "client")
    summary = (
        f"{clients} lost their leader leases within {duration(max(1, last - first))} from {time_of_day(first)} UTC, "
        "which points at the API server or etcd rather than at any of them."
    )
    if installed and last < installed:
        summary += " The cluster was still installing, when a short API outage is common."
    data = {"leases": [loss.lost.lease for loss in losses], "clients": len(_clients(losses))}
    example = next((loss for loss in losses if loss.lost.holder.pod), losses[0])
    return Finding("lease-outage", summary, tuple(map(_quoted, filter(None, (example.error, example.lost)))), data)


def acquisition_findings(leases: Leases, repeated: Collection[float], with_routine: bool) -> list[Finding]:
    """Every operator takes a lease as it starts. Among many, only those that the monitor doubled are of interest."""
    chosen = [a for a in leases.acquisitions if a.acquired.at in repeated or a.started.at in repeated]
    if with_routine and len(leases.acquisitions) <= MOST_ROUTINE:
        chosen = leases.acquisitions
    elif with_routine and not chosen and len(leases.losses) <= 2:
        regained = [loss.regained for loss in leases.losses]
        chosen = sorted(leases.acquisitions, key=lambda a: (a.acquired not in regained, -a.wait))[:MOST_ROUTINE]
    return [_acquisition_finding(acquisition) for acquisition in chosen[:MOST_ROUTINE]]


def _acquisition_finding(acquisition: Acquisition) -> Finding:
    line = acquisition.acquired
    when = time_of_day(moment(line), milliseconds=True)
    summary = f"The lease {line.lease} was acquired at {when} UTC, after a wait of {duration(acquisition.wait)}."
    data = {"lease": line.lease, "wait_ms": round(acquisition.wait * 1000, 3), "pod": line.holder.pod or None}
    return Finding("lease-acquired", summary, data=data)


def routine_result(leases: Leases, acquired: Sequence[Finding]) -> Result:
    """Says so when what looks like trouble is not."""
    findings = []
    if leases.shutdowns:
        line = leases.shutdowns[-1]
        summary = f"The lease {line.lease} was given up in a clean shutdown (context canceled), not lost."
        findings.append(Finding("lease-released", summary, (_quoted(line),), {"lease": line.lease}))
    if leases.standbys:
        names = sorted({line.lease for line in leases.standbys})
        summary = f"A replica asked for {listed(names, 2)} and was not seen to get it, which is normal for a standby."
        findings.append(Finding("lease-standby", summary, (_quoted(leases.standbys[-1]),), {"leases": names}))
    if not (said := [*findings, *acquired[-1:]]):
        return Result()
    evidence = said[0].evidence or (_quoted(leases.acquisitions[-1].acquired),)
    verdict = Verdict("cluster", f"No lease was lost in these lines. {said[0].summary}", evidence, "likely")
    return Result(tuple(findings), None if leases.losses else Conclusion("lease-routine", verdict))


def _quoted(line: LeaseLine) -> Evidence:
    return line.origin.quote(line.line)
