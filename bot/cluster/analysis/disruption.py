"""Disruption per backend. Backends are never added together, since one outage hits several."""

from collections import defaultdict
from collections.abc import Sequence

from bot.cluster.analysis.conclusion import RuleResult, conclude
from bot.cluster.analysis.events import Event
from bot.cluster.analysis.failed_tests import TimedFailure
from bot.cluster.analysis.observations import CiNetworkOutage, Disruption, Reason
from bot.cluster.analysis.spans import length, merged, within
from bot.cluster.analysis.symptoms import CI_NETWORK
from bot.model.diagnosis import Advice, Owner
from bot.model.timeline import Span

# Under origin's smallest allowance, so most runs have this much.
NEGLIGIBLE_SECONDS = 5


def disruption_result(events: Sequence[Event], failures: Sequence[TimedFailure]) -> RuleResult:
    real, unseen = _by_backend(events, "disruption"), _by_backend(events, "unseen")
    sampler = [event for event in events if event.symptom == CI_NETWORK]
    is_notable = not failures or any(length(spans) >= NEGLIGIBLE_SECONDS for spans in real.values())
    disruption = (Disruption(real),) if real and is_notable else ()
    if not sampler or not unseen:
        return RuleResult(disruption)
    down = merged(span for event in sampler for span in event.spans)
    outage = CiNetworkOutage(tuple(down), unseen, evidence=(sampler[0].evidence,))
    tests = [failure.name for failure in failures if _is_excused(failure, real, unseen)]
    can_lead = bool(tests) if failures else not real
    advice = Advice("retest", Reason.CI_NETWORK_DISRUPTION)
    error = outage.evidence[0].text
    conclusion = conclude(outage, "infrastructure", "likely", advice, Owner("ci"), error=error, tests=tests)
    return RuleResult((outage, *disruption), conclusion if can_lead else None)


def _is_excused(failure: TimedFailure, real: dict[str, list[Span]], unseen: dict[str, list[Span]]) -> bool:
    """Whether a disruption test's backend would have been well inside its allowance but for the CI network."""
    backends = [symptom.backend for symptom in failure.own if symptom.backend]
    return bool(backends) and all(
        within(unseen.get(backend, ()), *failure.span) and length(real.get(backend, ())) < NEGLIGIBLE_SECONDS
        for backend in backends
    )


def _by_backend(events: Sequence[Event], kind: str) -> dict[str, list[Span]]:
    """When each backend had this kind of event, the longest total first."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for event in events:
        if event.symptom.kind == kind and event.symptom.backend:
            spans[event.symptom.backend] += event.spans
    joined = ((name, merged(parts)) for name, parts in spans.items())
    return dict(sorted(joined, key=lambda pair: (-length(pair[1]), pair[0])))
