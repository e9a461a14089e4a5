"""Pairs leader election lines per container and lease: who waited, who lost it, and who merely shut down."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.cluster.parsers.leases import Holder, LeaseLine

_ORDER = ("started", "acquired", "error", "lost")


class Acquisition(NamedTuple):
    started: LeaseLine
    acquired: LeaseLine
    wait: float


class Loss(NamedTuple):
    """A container's loss of a lease.

    `regained` is the next time that any replica took the lease, and `gap` how long nobody held it.
    """

    lost: LeaseLine
    error: LeaseLine | None
    regained: LeaseLine | None
    gap: float | None


class Leases(NamedTuple):
    acquisitions: list[Acquisition]
    losses: list[Loss]
    shutdowns: list[LeaseLine]
    standbys: list[LeaseLine]


def moment(line: LeaseLine) -> float:
    return line.at or 0


def paired(lines: Iterable[LeaseLine]) -> Leases:
    leases = Leases([], [], [], [])
    by_lease: dict[str, list[LeaseLine]] = defaultdict(list)
    for line in lines:
        by_lease[line.lease].append(line)
    for group in by_lease.values():
        _pair(_distinct(group), leases)
    leases.acquisitions.sort(key=lambda acquisition: moment(acquisition.acquired))
    leases.losses.sort(key=lambda loss: moment(loss.lost))
    return leases


def _distinct(lines: Sequence[LeaseLine]) -> list[LeaseLine]:
    """The lease lines, each once.

    A line may come from the intervals and again from the log. A loss with no time counts only if it is alone.
    """
    if not (timed := [line for line in lines if line.at]):
        return [line for line in lines if line.action == "lost"][:1]
    named = {(line.at, line.action) for line in timed if line.holder.pod}
    kept: dict[object, LeaseLine] = {}
    for line in timed:
        if line.holder.pod or (line.at, line.action) not in named:
            kept.setdefault((line.at, line.action, line.holder.pod, line.holder.container), line)
    return list(kept.values())


def _pair(lines: list[LeaseLine], leases: Leases) -> None:
    ordered = sorted(lines, key=lambda line: (moment(line), _ORDER.index(line.action)))
    takeovers = [line for line in ordered if line.action == "acquired"]
    written_before = dict(zip(map(id, lines[1:]), lines, strict=False))
    waiting: list[LeaseLine] = []
    errors: dict[Holder, LeaseLine] = {}
    for line in ordered:
        if line.action == "started":
            waiting = [*waiting[-20:], line]
        elif line.action == "error":
            errors[line.holder] = line
        elif line.action == "acquired":
            own = [start for start in waiting if _same_container(start, line)]
            # Where a paste does not say whose lines they are, the two of a pair still follow each other.
            if started := written_before[id(line)] if written_before.get(id(line)) in own else own and own[-1]:
                leases.acquisitions.append(Acquisition(started, line, moment(line) - moment(started)))
                waiting = [s for s in waiting if s is not started and not (s.holder.pod and s.holder == line.holder)]
        else:
            _ended(line, errors.get(line.holder), takeovers, leases)
    leases.standbys.extend({start.holder: start for start in waiting}.values())


def _same_container(one: LeaseLine, other: LeaseLine) -> bool:
    return one.holder[1:] == other.holder[1:] or not (one.holder.pod and other.holder.pod)


def _ended(line: LeaseLine, error: LeaseLine | None, takeovers: Sequence[LeaseLine], leases: Leases) -> None:
    error = error if error and moment(line) - moment(error) < 120 else None
    # Old clients report a cancelled renewal as a timeout, and only the error just before it tells.
    if "context canceled" in line.error or (
        error and error.error.endswith("context canceled") and moment(line) - moment(error) < 1
    ):
        leases.shutdowns.append(line)
        return
    after = bisect_left(takeovers, moment(line), key=moment)
    regained = takeovers[after] if after < len(takeovers) else None
    # A frozen leader can notice only after another replica has taken over.
    if after and not _same_container(usurper := takeovers[after - 1], line) and moment(line) - moment(usurper) < 120:
        regained = usurper
    gap = max(0.0, moment(regained) - moment(line)) if regained else None
    leases.losses.append(Loss(line, error, regained, gap))
