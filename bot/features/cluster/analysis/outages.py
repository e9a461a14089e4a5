"""The ranking in words. An event is said to have overlapped a failure, never to have caused it."""

from collections.abc import Sequence

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.analysis.events import Event
from bot.features.cluster.analysis.failed_tests import Failure, plain_name
from bot.features.cluster.analysis.overlap import Outage, Ranking, Suspect
from bot.features.cluster.analysis.spans import hull, length, within
from bot.formats.clock import time_of_day
from bot.model.report import Finding, Verdict
from bot.text.wording import clip, counted, duration, listed

MOST_SUSPECTS = 4
MOST_NAMED = 3
MOST_ACTIVITIES = 6

_OPENING_WORDS = ("the", "node", "operator", "alert", "container", "clients")


def capitalized(clause: str) -> str:
    """Names such as etcd keep their spelling."""
    return clause[0].upper() + clause[1:] if clause.split()[0] in _OPENING_WORDS else clause


def overlap_result(ranking: Ranking, failures: Sequence[Failure], events: Sequence[Event]) -> Result:
    if not failures:
        return Result()
    findings = [_outage_finding(outage, ranking, events, len(failures)) for outage in ranking.outages]
    if scattered := len(failures) - len(ranking.untouched) - sum(len(outage.failures) for outage in ranking.outages):
        summary = f"Another {counted(scattered, 'failed test')} overlapped other, smaller events."
        findings.append(Finding("other-overlaps", f"{summary} Ask for the intervals of one test to see them."))
    if ranking.untouched:
        findings.append(_quiet_finding(ranking, events))
    if not ranking.outages:
        verdict = Verdict("test", findings[0].summary, findings[0].evidence)
        return Result(tuple(findings), Conclusion("no-overlap", verdict, next_step="Start from the test's own output"))
    outage = ranking.outages[0]
    event = outage.suspects[0].event
    is_ci = event.sign.kind == "ci-network"
    verdict = Verdict(
        "infrastructure" if is_ci and outage.is_telling else "test",
        findings[0].summary,
        tuple(suspect.event.evidence for suspect in outage.suspects[:2]),
        "likely" if outage.is_telling else "unknown",
    )
    members, total = len(outage.failures), len(failures)
    who = "The failure" if total == 1 else f"{'All' if members == total else f'{members:,} of'} {total:,} failures"
    conclusion = Conclusion(
        "overlap",
        verdict,
        "retest" if outage.is_telling and members == total else "none",
        _next_step(outage, total),
        tests=frozenset(failure.name for failure in outage.failures),
        aside=f"{who.replace('All 2', 'Both')} {_relation(outage)} this: {event.story}.",
    )
    return Result(tuple(findings), conclusion)


def _next_step(outage: Outage, total: int) -> str:
    sign = outage.suspects[0].event.sign
    if not outage.is_telling:
        return "The overlap may be chance, so start from the test's own output"
    if others := total - len(outage.failures):
        return f"Look first at the {counted(others, 'failure')} outside this outage"
    if sign.kind == "ci-network":
        return "The CI cluster lost its own network, so a rerun will probably pass"
    where = f"the journal of {sign.node}" if sign.node else "the outage rather than the test"
    return f"Rerun once; if the same outage comes back, look into {where}"


def _relation(outage: Outage) -> str:
    during = [bool(within(outage.suspects[0].event.spans, *failure.span)) for failure in outage.failures]
    return "overlapped" if all(during) else "overlapped or came just after" if any(during) else "came just after"


def _who(failures: Sequence[Failure]) -> str:
    if len(failures) == 1:
        return f'"{clip(plain_name(failures[0].name), 120)}"'
    return counted(len(failures), "failed test")


def _when(failures: Sequence[Failure]) -> str:
    start, end = hull(failure.span for failure in failures)
    return f"{time_of_day(start)} to {time_of_day(end)} UTC"


def _outage_finding(outage: Outage, ranking: Ranking, events: Sequence[Event], total: int) -> Finding:
    best, *others = outage.suspects
    failures, relation = outage.failures, _relation(outage)
    sentences = [f"{capitalized(best.event.story)}.", f"{_who(failures)} ({_when(failures)}) {relation} it"]
    sentences[-1] += f"{_baseline(best, ranking.passing, relation)}."
    if outage.is_close:
        sentences.append(f"The {'failure points' if len(failures) == 1 else 'failures point'} at the same place.")
    names = [clip(plain_name(failure.name), 160) for failure in failures] if 1 < len(failures) < total else []
    details = [f"Also: {suspect.event.story}" for suspect in others[: MOST_SUSPECTS - 1]]
    details += [f"Failed: {name}" for name in names[:MOST_NAMED]]
    details += [f"and {len(names) - MOST_NAMED:,} more"] if len(names) > MOST_NAMED else []
    data = {
        "tests": [failure.name for failure in failures],
        "events": [_event_data(suspect) for suspect in outage.suspects[:10]],
    }
    ruled_out = _ruled_out(failures, ranking.background, events) if outage is ranking.outages[0] else []
    return Finding("overlap", " ".join(sentences), (best.event.evidence,), data, (*details, *ruled_out))


def _baseline(best: Suspect, passing: int, relation: str) -> str:
    if best.usual is None:
        return ""
    if not best.usual:
        return f"; none of the {passing:,} passing tests overlapped it"
    share = f"{round(best.usual * passing):,} of {passing:,} passing tests"
    return f", as did {share}" if relation == "overlapped" else f"; {share} overlapped it"


def _event_data(suspect: Suspect) -> dict[str, object]:
    event = suspect.event
    start, end = hull(event.spans)
    share = None if suspect.usual is None else round(suspect.usual, 4)
    return {"kind": event.sign.kind, "what": event.sign.what, "start": start, "end": end, "passing_share": share}


def _ruled_out(failures: Sequence[Failure], background: Sequence[Event], events: Sequence[Event]) -> list[str]:
    window = hull(failure.span for failure in failures)
    reboots = [event.sign.node for event in events if event.sign.kind == "reboot" and within(event.spans, *window)]
    usual = sorted({event.sign.what for event in background if within(event.spans, *window)})
    return [
        *([f"Not counted, as planned: the reboot of {listed(sorted(reboots))}"] if reboots else []),
        *([f"Not counted, as most passing tests saw the same: {listed(usual, 2)}"] if usual else []),
    ]


def _quiet_finding(ranking: Ranking, events: Sequence[Event]) -> Finding:
    failures = ranking.untouched
    who = f"the other {_who(failures)}" if ranking.outages and len(failures) > 1 else _who(failures)
    summary = (
        f"Nothing {'else ' if failures[0].own else ''}unusual in the intervals overlapped {who} ({_when(failures)})."
    )
    evidence = tuple(origin.quote(line.line) for line, origin in filter(None, (f.line for f in failures[:1])))
    details = () if ranking.outages else tuple(_ruled_out(failures, ranking.background, events))
    data = {"tests": [failure.name for failure in failures]}
    return Finding("no-overlap", summary, () if ranking.outages else evidence, data, details)


def worst_first(events: Sequence[Event]) -> list[Event]:
    trouble = [event for event in events if event.sign.weight and not event.sign.only_if_close]
    return sorted(trouble, key=lambda event: (-event.sign.weight, -length(event.spans), event.spans[0], event.sign))


def activity_result(events: Sequence[Event], intervals: Sequence[tuple[float, float]]) -> Result:
    """With no failed test to line them up with, the worst events speak for themselves."""
    if not intervals:
        return Result()
    worst = worst_first(events)
    reboots = [event for event in events if event.sign.kind == "reboot"]
    planned = [capitalized(event.story) for event in reboots[:2]]
    if not worst:
        seconds = length([hull(intervals)])
        covered = f", which cover {duration(seconds)}," if seconds >= 1 else ""
        summary = f"These intervals{covered} show no failed test and no outage."
        verdict = Verdict("cluster", " ".join([summary, *(f"{line}." for line in planned[:1])]), (), "likely")
        return Result((), Conclusion("no-activity", verdict))
    summary = f"{capitalized(worst[0].story)}."
    details = [capitalized(event.story) for event in worst[1:MOST_ACTIVITIES]]
    details += [f"and {len(worst) - MOST_ACTIVITIES:,} more"] if len(worst) > MOST_ACTIVITIES else []
    data = {"events": [event.sign.what for event in worst[:20]]}
    finding = Finding("cluster-activity", summary, (worst[0].evidence,), data, (*details, *planned))
    next_step = "Give the run's Prow link to line this up with the tests that failed"
    return Result(
        (finding,),
        Conclusion(finding.rule, Verdict("cluster", summary, finding.evidence, "likely"), next_step=next_step),
    )
