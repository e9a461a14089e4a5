"""What the ranking shows: the outages that failed tests fell in or, with no failed test, the worst events."""

from collections.abc import Sequence

from bot.cluster.analysis.conclusion import Conclusion, RuleResult, conclude
from bot.cluster.analysis.events import Event
from bot.cluster.analysis.failed_tests import TimedFailure
from bot.cluster.analysis.observations import (
    ClusterActivity,
    NoActivity,
    NoOverlap,
    Observation,
    OtherOverlaps,
    OutageOverlap,
    Reason,
    RuledOut,
)
from bot.cluster.analysis.ranking import Ranking
from bot.cluster.analysis.spans import hull, length, within
from bot.model.diagnosis import Advice, Owner
from bot.model.timeline import Span


def overlap_result(ranking: Ranking, failures: Sequence[TimedFailure], events: Sequence[Event]) -> RuleResult:
    if not failures:
        return RuleResult()
    untouched = tuple(ranking.untouched)
    if not ranking.outages:
        evidence = tuple(origin.quote(line.line) for line, origin in filter(None, [untouched[0].line]))
        quiet = NoOverlap(untouched, False, _ruled_out(untouched, ranking, events), evidence=evidence)
        return RuleResult((quiet,), conclude(quiet, "test", "unknown", Advice("none", Reason.NOTHING_OVERLAPPED)))
    overlaps: list[OutageOverlap] = []
    for outage in ranking.outages:
        ruled_out = RuledOut() if overlaps else _ruled_out(outage.failures, ranking, events)
        evidence = (outage.event.evidence,)
        overlaps.append(OutageOverlap(outage, len(failures), ranking.passing, ruled_out, evidence=evidence))
    observations: list[Observation] = [*overlaps]
    if scattered := len(failures) - len(untouched) - sum(len(outage.failures) for outage in ranking.outages):
        observations.append(OtherOverlaps(scattered))
    if untouched:
        observations.append(NoOverlap(untouched, True))
    return RuleResult(tuple(observations), _conclusion(overlaps[0]))


def _conclusion(overlap: OutageOverlap) -> Conclusion:
    outage = overlap.outage
    blames_ci = outage.is_beyond_chance and outage.event.symptom.kind == "ci-network"
    if not outage.is_beyond_chance:
        advice = Advice("none", Reason.MAY_BE_CHANCE)
    elif len(outage.failures) < overlap.failed:
        advice = Advice("none", Reason.OTHER_FAILURES)
    else:
        advice = Advice("retest", Reason.CI_NETWORK_OVERLAP if blames_ci else Reason.OUTAGE)
    return conclude(
        overlap,
        "infrastructure" if blames_ci else "test",
        "likely" if outage.is_beyond_chance else "unknown",
        advice,
        Owner("ci" if blames_ci else "unknown"),
        tests=(failure.name for failure in outage.failures),
        evidence=tuple(suspect.event.evidence for suspect in outage.suspects[:2]),
    )


def _ruled_out(failures: Sequence[TimedFailure], ranking: Ranking, events: Sequence[Event]) -> RuledOut:
    window = hull(failure.span for failure in failures)
    rebooted = sorted(e.symptom.node for e in events if e.symptom.kind == "reboot" and within(e.spans, *window))
    return RuledOut(tuple(rebooted), tuple(e.symptom for e in ranking.background if within(e.spans, *window)))


def worst_first(events: Sequence[Event]) -> list[Event]:
    trouble = [event for event in events if event.symptom.weight and not event.symptom.only_if_close]
    return sorted(trouble, key=lambda e: (-e.symptom.weight, -length(e.spans), e.spans[0], e.symptom))


def activity_result(events: Sequence[Event], intervals: Sequence[Span]) -> RuleResult:
    """The worst events, for when there is no failed test to line them up with."""
    if not intervals:
        return RuleResult()
    worst = worst_first(events)
    reboots = tuple(event for event in events if event.symptom.kind == "reboot")
    if not worst:
        return RuleResult((), conclude(NoActivity(length([hull(intervals)]), reboots), "cluster", "likely"))
    activity = ClusterActivity(tuple(worst), reboots, evidence=(worst[0].evidence,))
    return RuleResult((activity,), conclude(activity, "cluster", "likely", Advice("none", Reason.NEEDS_RUN)))
