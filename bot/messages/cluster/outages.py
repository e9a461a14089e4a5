"""Outages and disruption in words. An event is said to have overlapped a failure, never to have caused it."""

from collections.abc import Sequence

from bot.cluster.analysis.failed_tests import TimedFailure
from bot.cluster.analysis.observations import (
    CiNetworkOutage,
    ClusterActivity,
    Disruption,
    NoActivity,
    NoOverlap,
    OtherOverlaps,
    OutageOverlap,
    RuledOut,
)
from bot.cluster.analysis.ranking import Outage, ScoredEvent
from bot.cluster.analysis.spans import hull, length
from bot.failures.names import short_test_name
from bot.formats.clock import time_of_day
from bot.messages.cluster.events import clause, opening_clause, timed_clause
from bot.model.report import Finding
from bot.model.timeline import Span
from bot.text.wording import counted, duration, listed

MOST_SUSPECTS = 4
MOST_NAMED = 3
MOST_ACTIVITIES = 6
MOST_BACKENDS = 5
LONGEST_NAME = 120


def overlap_finding(overlap: OutageOverlap) -> Finding:
    outage = overlap.outage
    failures = outage.failures
    summary = f"{opening_clause(outage.event)}. {_who(failures)} ({_when(failures)}) {_relation(outage)} it"
    summary += f"{_baseline(outage, overlap.passing)}."
    if outage.is_close:
        summary += f" The {'failure points' if len(failures) == 1 else 'failures point'} at the same place."
    details = [f"Also: {timed_clause(suspect.event)}" for suspect in outage.suspects[1:MOST_SUSPECTS]]
    if 1 < len(failures) < overlap.failed:
        details += [f"Failed: {short_test_name(failure.name, 160)}" for failure in failures[:MOST_NAMED]]
        details += _and_more(len(failures) - MOST_NAMED)
    data = {
        "tests": [failure.name for failure in failures],
        "events": [_event_data(suspect) for suspect in outage.suspects[:10]],
    }
    return Finding(overlap.rule, summary, overlap.evidence, data, (*details, *_not_counted(overlap.ruled_out)))


def overlap_aside(overlap: OutageOverlap) -> str:
    members, total = len(overlap.outage.failures), overlap.failed
    if members < total:
        who = f"{members:,} of {total:,} failures"
    else:
        who = {1: "The failure", 2: "Both failures"}.get(total, f"All {total:,} failures")
    return f"{who} {_relation(overlap.outage)} this: {timed_clause(overlap.outage.event)}."


def other_overlaps_finding(others: OtherOverlaps) -> Finding:
    summary = f"Another {counted(others.count, 'failed test')} overlapped other, smaller events."
    return Finding(others.rule, f"{summary} Ask for the intervals of one test to see them.")


def no_overlap_finding(quiet: NoOverlap) -> Finding:
    failures = quiet.failures
    who = f"the other {_who(failures)}" if quiet.are_the_rest and len(failures) > 1 else _who(failures)
    nothing = "Nothing else" if failures[0].own else "Nothing"
    summary = f"{nothing} unusual in the intervals overlapped {who} ({_when(failures)})."
    data = {"tests": [failure.name for failure in failures]}
    return Finding(quiet.rule, summary, quiet.evidence, data, _not_counted(quiet.ruled_out))


def activity_finding(activity: ClusterActivity) -> Finding:
    worst = activity.worst
    details = (
        *map(opening_clause, worst[1:MOST_ACTIVITIES]),
        *_and_more(len(worst) - MOST_ACTIVITIES),
        *map(opening_clause, activity.reboots[:2]),
    )
    data = {"events": [clause(event.symptom) for event in worst[:20]]}
    return Finding(activity.rule, f"{opening_clause(worst[0])}.", activity.evidence, data, details)


def no_activity_headline(quiet: NoActivity) -> str:
    if quiet.seconds is None:
        return "It lists no intervals, so there is nothing to line up."
    covered = f", which cover {duration(quiet.seconds)}," if quiet.seconds >= 1 else ""
    planned = f" {opening_clause(quiet.reboots[0])}." if quiet.reboots else ""
    return f"These intervals{covered} show no failed test and no outage.{planned}"


def ci_network_finding(outage: CiNetworkOutage) -> Finding:
    seconds, began = length(outage.spans), time_of_day(outage.spans[0][0])
    summary = (
        f"The CI cluster's own network was down for {duration(seconds)} from {began} UTC. "
        f"{listed(list(outage.backends), 2)} looked down at the same time, "
        "which says nothing about the cluster under test."
    )
    data = {"seconds": seconds, "backends": {name: length(spans) for name, spans in outage.backends.items()}}
    return Finding(outage.rule, summary, outage.evidence, data)


def disruption_finding(disruption: Disruption) -> Finding:
    lines = [f"{name}: {_downtime(spans)}" for name, spans in disruption.backends.items()]
    data = {"backends": {name: round(length(spans), 3) for name, spans in disruption.backends.items()}}
    if len(lines) == 1:
        return Finding(disruption.rule, f"Disruption of {lines[0]}.", data=data)
    summary = f"{counted(len(lines), 'backend')} had disruption. One outage hits several, so the times do not add up."
    details = (*lines[:MOST_BACKENDS], *_and_more(len(lines) - MOST_BACKENDS))
    return Finding(disruption.rule, summary, data=data, details=details)


def _downtime(spans: Sequence[Span]) -> str:
    start, end = max(spans, key=lambda span: span[1] - span[0])
    longest = f"{duration(end - start)} from {time_of_day(start)} UTC"
    if len(spans) == 1:
        return longest
    return f"{duration(length(spans))} in {len(spans):,} outages, the longest {longest}"


def _and_more(number: int) -> list[str]:
    return [f"and {number:,} more"] if number > 0 else []


def _relation(outage: Outage) -> str:
    if outage.during == len(outage.failures):
        return "overlapped"
    return "overlapped or came just after" if outage.during else "came just after"


def _who(failures: Sequence[TimedFailure]) -> str:
    if len(failures) == 1:
        return f'"{short_test_name(failures[0].name, LONGEST_NAME)}"'
    return counted(len(failures), "failed test")


def _when(failures: Sequence[TimedFailure]) -> str:
    start, end = hull(failure.span for failure in failures)
    return f"{time_of_day(start)} to {time_of_day(end)} UTC"


def _baseline(outage: Outage, passing: int) -> str:
    if (usual := outage.suspects[0].usual) is None:
        return ""
    if not usual:
        return f"; none of the {passing:,} passing tests overlapped it"
    share = f"{round(usual * passing):,} of {passing:,} passing tests"
    return f", as did {share}" if outage.during == len(outage.failures) else f"; {share} overlapped it"


def _event_data(suspect: ScoredEvent) -> dict[str, object]:
    symptom = suspect.event.symptom
    start, end = hull(suspect.event.spans)
    share = None if suspect.usual is None else round(suspect.usual, 4)
    return {"kind": symptom.kind, "what": clause(symptom), "start": start, "end": end, "passing_share": share}


def _not_counted(ruled_out: RuledOut) -> tuple[str, ...]:
    rebooted, usual = ruled_out.rebooted, sorted(set(map(clause, ruled_out.usual)))
    return (
        *([f"Not counted, as planned: the reboot of {listed(rebooted)}"] if rebooted else []),
        *([f"Not counted, as most passing tests saw the same: {listed(usual, 2)}"] if usual else []),
    )
