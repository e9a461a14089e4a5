"""Chooses the window and the rows of the timeline picture."""

from collections.abc import Sequence

from msgspec import Struct

from bot.cluster.analysis.events import Event
from bot.cluster.analysis.failed_tests import TimedFailure
from bot.cluster.analysis.observations import PodLife
from bot.cluster.analysis.outages import worst_first
from bot.cluster.analysis.ranking import CLOSING_SECONDS, Ranking
from bot.cluster.analysis.spans import hull, length, merged, within
from bot.cluster.analysis.symptoms import Symptom
from bot.model.timeline import Span

MOST_ROWS = 15
MOST_TEST_ROWS = 5
LEAST_MARGIN = 60


class Chart(Struct, frozen=True):
    """The rows of the picture. `other_tests` share one row, and the `usual` symptoms lasted most of the run."""

    window: Span
    symptoms: list[tuple[Symptom, list[Span]]]
    usual: list[tuple[Symptom, list[Span]]] = []
    tests: tuple[TimedFailure, ...] = ()
    other_tests: tuple[TimedFailure, ...] = ()
    pods: dict[str, tuple[Span, ...]] = {}
    focus: Span | None = None


def failure_chart(
    failures: Sequence[TimedFailure], ranking: Ranking, events: Sequence[Event], lives: Sequence[PodLife]
) -> Chart:
    outage = ranking.outages[0] if ranking.outages else None
    group = outage.failures if outage else _nearby(failures)
    focus = hull(failure.span for failure in group)
    window = _padded(focus)
    if outage:  # show the start and the end of the outage too, unless that would shrink the tests to a dot
        start, end = hull(outage.event.spans)
        window = _padded(hull([focus, (max(start, focus[0] - CLOSING_SECONDS), min(end, focus[1] + CLOSING_SECONDS))]))
    named = group if len(group) <= MOST_TEST_ROWS else group[: MOST_TEST_ROWS - 1]
    pods = {life.pod.name: marks for life in lives if (marks := _state_changes(life, window))}
    own = {symptom for failure in group for symptom in failure.own}
    symptoms = [*sorted(own), *(suspect.event.symptom for suspect in (outage.suspects if outage else ()))]
    by_symptom = _visible(events, window)
    muted = [symptom for symptom in by_symptom if symptom.kind in ("reboot", "unseen")][:3]
    usual = [event.symptom for event in ranking.background if event.symptom in by_symptom][:2]
    room = MOST_ROWS - min(len(group), MOST_TEST_ROWS) - len(pods) - len(muted) - len(usual)
    shown = [symptom for symptom in dict.fromkeys(symptoms) if symptom in by_symptom][:room]
    return Chart(
        window,
        [(symptom, by_symptom[symptom]) for symptom in dict.fromkeys((*shown, *muted))],
        [(symptom, by_symptom[symptom]) for symptom in dict.fromkeys(usual)],
        tuple(named),
        tuple(group[len(named) :]),
        pods,
        focus,
    )


def activity_chart(events: Sequence[Event]) -> Chart | None:
    shown = [*worst_first(events), *(event for event in events if event.symptom.kind in ("reboot", "unseen"))][
        :MOST_ROWS
    ]
    if not shown:
        return None
    shown.sort(key=lambda event: event.spans[0])
    window = _padded(hull(span for event in shown for span in event.spans))
    return Chart(window, list(_visible(shown, window).items()))


def _nearby(failures: Sequence[TimedFailure]) -> Sequence[TimedFailure]:
    return [failure for failure in failures if failure.span[0] <= failures[0].span[1] + CLOSING_SECONDS]


def _padded(span: Span) -> Span:
    margin = max(LEAST_MARGIN, length([span]) / 8)
    return span[0] - margin, span[1] + margin


def _visible(events: Sequence[Event], window: Span) -> dict[Symptom, list[Span]]:
    spans: dict[Symptom, list[Span]] = {}
    for event in events:
        if seen := within(event.spans, *window):
            spans[event.symptom] = merged([*spans.get(event.symptom, ()), *seen])
    return spans


def _state_changes(life: PodLife, window: Span) -> tuple[Span, ...]:
    return tuple(within(merged((step.at, step.at) for step in life.steps if step.witness != "test"), *window))
