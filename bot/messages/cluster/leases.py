"""Leader leases in words."""

from bot.cluster.analysis.leases import moment
from bot.cluster.analysis.observations import AcquiredLease, LeaseOutage, LostLease, ReleasedLease, Standby
from bot.formats.clock import time_of_day
from bot.model.report import Finding
from bot.text.wording import clip, counted, duration, listed

# A shorter wait is what every client has when nobody holds the lease.
LEAST_WAIT_SECONDS = 1

_LOSS = "The lines that show the loss:"
_SCOPES = {
    "shared": " Another client lost its lease at about the same time, so the API server may have been slow.",
    "alone": " No other client in these logs lost one then, which points at this client rather than the API server.",
    "unknown": "",
}


def loss_finding(found: LostLease) -> Finding:
    loss, lost = found.loss, found.loss.lost
    when = f" at {time_of_day(lost.at, milliseconds=True)} UTC" if lost.at else ""
    why = f" ({clip(lost.error, 80)})" if lost.error and found.evidence else ""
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
    return Finding(found.rule, f"The lease {lost.lease} was lost{when}{why}{after}.", found.evidence, data, short=_LOSS)


def loss_headline(found: LostLease) -> str:
    return loss_finding(found).summary + _SCOPES[found.scope]


def outage_finding(outage: LeaseOutage) -> Finding:
    losses = outage.losses
    first, last = moment(losses[0].lost), moment(losses[-1].lost)
    clients = counted(outage.clients, "pod" if all(loss.lost.holder.pod for loss in losses) else "client")
    summary = (
        f"{clients} lost their leader leases within {duration(max(1, last - first))} from {time_of_day(first)} UTC, "
        "which points at the API server or etcd rather than at any of them."
    )
    if outage.during_install:
        summary += " The cluster was still installing, when a short API outage is common."
    data = {"leases": [loss.lost.lease for loss in losses], "clients": outage.clients}
    return Finding(outage.rule, summary, outage.evidence, data)


def acquired_finding(found: AcquiredLease) -> Finding:
    line, wait = found.acquisition.acquired, found.acquisition.wait
    when = time_of_day(moment(line), milliseconds=True)
    summary = f"The lease {line.lease} was acquired at {when} UTC, after a wait of {duration(wait)}."
    data = {"lease": line.lease, "wait_ms": round(wait * 1000, 3), "pod": line.holder.pod or None}
    return Finding(found.rule, summary, data=data, only_in_json=wait < LEAST_WAIT_SECONDS)


def released_finding(released: ReleasedLease) -> Finding:
    summary = f"The lease {released.lease} was given up in a clean shutdown (context canceled), not lost."
    return Finding(released.rule, summary, released.evidence, {"lease": released.lease})


def standby_finding(standby: Standby) -> Finding:
    names = listed(standby.leases, 2)
    summary = f"A replica asked for {names} and was not seen to get it, which is normal for a standby."
    return Finding(standby.rule, summary, standby.evidence, {"leases": list(standby.leases)})
