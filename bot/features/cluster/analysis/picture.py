"""Chooses the window and the rows of the timeline picture."""

from collections.abc import Sequence

from bot.features.cluster.analysis.event_kinds import Sign
from bot.features.cluster.analysis.events import Event, how_often
from bot.features.cluster.analysis.failed_tests import Failure, plain_name
from bot.features.cluster.analysis.outages import worst_first
from bot.features.cluster.analysis.overlap import CLOSING_SECONDS, Ranking
from bot.features.cluster.analysis.pod_life import Life
from bot.features.cluster.analysis.spans import hull, length, merged, within
from bot.model.timeline import Row, Span, Timeline
from bot.text.wording import counted, duration

MOST_ROWS = 15
MOST_TEST_ROWS = 5
MOST_SPANS = 200
LEAST_MARGIN = 60


def failure_timeline(
    failures: Sequence[Failure], ranking: Ranking, events: Sequence[Event], lives: Sequence[Life]
) -> Timeline:
    outage = ranking.outages[0] if ranking.outages else None
    group = outage.failures if outage else _nearby(failures)
    focus = hull(failure.span for failure in group)
    window = _padded(focus)
    if outage:  # show the start and the end of the outage too, unless that would shrink the tests to a dot
        start, end = hull(outage.suspects[0].event.spans)
        window = _padded(hull([focus, (max(start, focus[0] - CLOSING_SECONDS), min(end, focus[1] + CLOSING_SECONDS))]))
    rows = _test_rows(group) + [row for life in lives if (row := _pod_row(life, window)).spans]
    own = {sign for failure in group for sign in failure.own}
    signs = [*sorted(own), *(suspect.event.sign for suspect in (outage.suspects if outage else ()))]
    by_sign = _visible(events, window)
    muted = [sign for sign in by_sign if sign.kind in ("reboot", "unseen")][:3]
    usual = [event.sign for event in ranking.background if event.sign in by_sign][:2]
    room = MOST_ROWS - len(rows) - len(muted) - len(usual)
    shown = [sign for sign in dict.fromkeys(signs) if sign in by_sign][:room]
    rows += [_row(sign, by_sign[sign], window) for sign in (*shown, *muted)]
    rows += [Row(sign.label, "usual", _drawable(by_sign[sign], window), "most of the run") for sign in usual]
    who = "the test" if len(group) == 1 else counted(len(group), "test")
    return Timeline(f"What the cluster was doing when {who} failed", *window, tuple(rows), focus)


def activity_timeline(events: Sequence[Event]) -> Timeline | None:
    shown = [*worst_first(events), *(event for event in events if event.sign.kind in ("reboot", "unseen"))][:MOST_ROWS]
    if not shown:
        return None
    shown.sort(key=lambda event: event.spans[0])
    window = _padded(hull(span for event in shown for span in event.spans))
    rows = tuple(_row(sign, spans, window) for sign, spans in _visible(shown, window).items())
    return Timeline("What the cluster was doing", *window, rows)


def _nearby(failures: Sequence[Failure]) -> Sequence[Failure]:
    return [failure for failure in failures if failure.span[0] <= failures[0].span[1] + CLOSING_SECONDS]


def _padded(span: Span) -> Span:
    margin = max(LEAST_MARGIN, length([span]) / 8)
    return span[0] - margin, span[1] + margin


def _visible(events: Sequence[Event], window: Span) -> dict[Sign, list[Span]]:
    spans: dict[Sign, list[Span]] = {}
    for event in events:
        if seen := within(event.spans, *window):
            spans[event.sign] = merged([*spans.get(event.sign, ()), *seen])
    return spans


def _test_rows(failures: Sequence[Failure]) -> list[Row]:
    named = failures if len(failures) <= MOST_TEST_ROWS else failures[: MOST_TEST_ROWS - 1]
    rows = [Row(plain_name(failure.name), "test", (failure.span,), "failed") for failure in named]
    if rest := failures[len(named) :]:
        spans = merged(failure.span for failure in rest)
        rows.append(Row(f"{len(rest):,} more tests", "test", _drawable(spans, hull(spans)), "failed"))
    return rows


def _pod_row(life: Life, window: Span) -> Row:
    marks = merged((step.at, step.at) for step in life.steps if step.witness != "test")
    return Row(f"pod {life.pod.name}", "pod", tuple(within(marks, *window)), "state changes")


def _row(sign: Sign, spans: Sequence[Span], window: Span) -> Row:
    seconds = duration(length(spans)) if length(spans) >= 0.5 else ""
    note = ", ".join(filter(None, (how_often(len(spans)) if len(spans) > 1 else "", seconds)))
    return Row(sign.label, sign.kind, _drawable(spans, window), "CI network's" if sign.kind == "unseen" else note)


def _drawable(spans: Sequence[Span], window: Span) -> tuple[Span, ...]:
    """Gaps too narrow to see are closed, so that a report stays small."""
    return tuple(merged(spans, length([window]) / MOST_SPANS) if len(spans) > MOST_SPANS else spans)
