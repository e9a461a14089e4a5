"""The title, labels and notes of the timeline picture."""

from collections.abc import Sequence

from bot.cluster.analysis.assessment import ClusterAssessment
from bot.cluster.analysis.spans import hull, length, merged
from bot.cluster.analysis.symptoms import Symptom
from bot.failures.names import short_test_name
from bot.messages.cluster.events import how_often, label
from bot.model.timeline import Row, Span, Timeline
from bot.text.wording import counted, duration

MOST_SPANS = 200


def timeline(found: ClusterAssessment) -> Timeline | None:
    if not (chart := found.chart):
        return None
    window = chart.window
    rows = [Row(short_test_name(test.name), "test", (test.span,), "failed") for test in chart.tests]
    if rest := merged(test.span for test in chart.other_tests):
        rows.append(Row(f"{len(chart.other_tests):,} more tests", "test", _drawable(rest, hull(rest)), "failed"))
    rows += [Row(f"pod {name}", "pod", marks, "state changes") for name, marks in chart.pods.items()]
    rows += [_symptom_row(symptom, spans, window) for symptom, spans in chart.symptoms]
    for symptom, spans in chart.usual:
        rows.append(Row(label(symptom), "usual", _drawable(spans, window), "most of the run"))
    if sum(len(row.spans) for row in rows) < 2:  # a single bar shows no more than the text says
        return None
    title = "What the cluster was doing"
    if failed := len(chart.tests) + len(chart.other_tests):
        title += f" when {'the test' if failed == 1 else counted(failed, 'test')} failed"
    return Timeline(title, *window, tuple(rows), chart.focus)


def _symptom_row(symptom: Symptom, spans: Sequence[Span], window: Span) -> Row:
    seconds = duration(length(spans)) if length(spans) >= 0.5 else ""
    note = ", ".join(filter(None, (how_often(len(spans)) if len(spans) > 1 else "", seconds)))
    note = "CI network's" if symptom.kind == "unseen" else note
    return Row(label(symptom), symptom.kind, _drawable(spans, window), note)


def _drawable(spans: Sequence[Span], window: Span) -> tuple[Span, ...]:
    """The spans as they are drawn. Gaps too narrow to see are closed, so that a report stays small."""
    return tuple(merged(spans, length([window]) / MOST_SPANS) if len(spans) > MOST_SPANS else spans)
