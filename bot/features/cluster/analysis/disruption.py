"""Disruption per backend. Backends are never added together, since one outage hits several."""

from collections import defaultdict
from collections.abc import Sequence

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.analysis.event_kinds import CI_NETWORK
from bot.features.cluster.analysis.events import Event
from bot.features.cluster.analysis.failed_tests import Failure
from bot.features.cluster.analysis.spans import length, merged, within
from bot.formats.clock import time_of_day
from bot.model.report import Finding, Verdict
from bot.model.timeline import Span
from bot.text.wording import counted, duration, listed

MOST_BACKENDS = 5
# Under origin's smallest allowance, so most runs have this much.
NEGLIGIBLE_SECONDS = 5


def disruption_result(events: Sequence[Event], failures: Sequence[Failure]) -> Result:
    real, unseen = _by_backend(events, "disruption"), _by_backend(events, "unseen")
    sampler = [event for event in events if event.sign == CI_NETWORK]
    findings = []
    if real and (not failures or any(length(spans) >= NEGLIGIBLE_SECONDS for spans in real.values())):
        findings.append(_backends_finding(real))
    if not sampler or not unseen:
        return Result(tuple(findings))
    outages = merged(span for event in sampler for span in event.spans)
    summary = (
        f"The CI cluster's own network was down for {duration(length(outages))} from {time_of_day(outages[0][0])} UTC. "
        f"{listed(list(unseen), 2)} looked down at the same time, which says nothing about the cluster under test."
    )
    data = {"seconds": length(outages), "backends": {name: length(spans) for name, spans in unseen.items()}}
    finding = Finding("ci-network-outage", summary, (sampler[0].evidence,), data)
    tests = frozenset(failure.name for failure in failures if _is_excused(failure, real, unseen))
    is_the_point = bool(tests) if failures else not real
    conclusion = Conclusion(
        finding.rule,
        Verdict("infrastructure", summary, finding.evidence, "likely"),
        "retest",
        "The fault was in the CI cluster's network, so a rerun will probably pass",
        tests=tests,
        aside=summary,
    )
    return Result((finding, *findings), conclusion if is_the_point else None)


def _is_excused(failure: Failure, real: dict[str, list[Span]], unseen: dict[str, list[Span]]) -> bool:
    """A disruption test whose backend would have been well inside its allowance but for the CI network."""
    backends = [sign.backend for sign in failure.own if sign.backend]
    return bool(backends) and all(
        within(unseen.get(backend, ()), *failure.span) and length(real.get(backend, ())) < NEGLIGIBLE_SECONDS
        for backend in backends
    )


def _by_backend(events: Sequence[Event], kind: str) -> dict[str, list[Span]]:
    """Longest first."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for event in events:
        if event.sign.kind == kind and event.sign.backend:
            spans[event.sign.backend] += event.spans
    joined = ((name, merged(parts)) for name, parts in spans.items())
    return dict(sorted(joined, key=lambda pair: (-length(pair[1]), pair[0])))


def _backends_finding(backends: dict[str, list[Span]]) -> Finding:
    lines = [f"{name}: {_downtime(spans)}" for name, spans in backends.items()]
    data = {"backends": {name: round(length(spans), 3) for name, spans in backends.items()}}
    if len(lines) == 1:
        return Finding("disruption", f"Disruption of {lines[0]}.", data=data)
    more = [f"and {len(lines) - MOST_BACKENDS:,} more"] if len(lines) > MOST_BACKENDS else []
    summary = f"{counted(len(lines), 'backend')} had disruption. One outage hits several, so the times do not add up."
    return Finding("disruption", summary, data=data, details=(*lines[:MOST_BACKENDS], *more))


def _downtime(spans: Sequence[Span]) -> str:
    start, end = max(spans, key=lambda span: span[1] - span[0])
    if len(spans) == 1:
        return f"{duration(end - start)} from {time_of_day(start)} UTC"
    longest = f"the longest {duration(end - start)} from {time_of_day(start)} UTC"
    return f"{duration(length(spans))} in {len(spans):,} outages, {longest}"
