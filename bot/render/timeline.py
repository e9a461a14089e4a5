"""A timeline as a PNG. Every row is labelled in words, so colour is never the only cue."""

import io
import math
import re
import threading

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bot.formats.clock import day_of, time_of_day
from bot.model.timeline import JobGrid, Row, Timeline, Trend
from bot.render.job_grid import grid_figure
from bot.render.trend import trend_figure

# Okabe and Ito's palette, which holds up under the common kinds of colour blindness.
COLOURS = {
    "test": "#D55E00",
    "node": "#0072B2",
    "update": "#0072B2",
    "strain": "#0072B2",
    "disruption": "#222222",
    "ci-network": "#CC79A7",
    "operator": "#E69F00",
    "alert": "#E69F00",
    "etcd": "#009E73",
    "lease": "#CC79A7",
    "exit": "#56B4E9",
    "pod": "#56B4E9",
}
MUTED, INK, FAINT_INK, SHADE = "#B5B5B5", "#1D1C1D", "#666666", "#FCEDE2"

# In inches.
WIDTH, ROW_HEIGHT, TOP, BOTTOM, RIGHT, CHARACTER = 12.0, 0.36, 0.85, 0.5, 1.55, 0.086
DPI = 120
LONGEST_LABEL = 52
MOST_TICKS = 7
# As a share of the window. Anything shorter would be thinner than a few pixels.
THINNEST = 0.004

_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)
_TAGS = re.compile(r"\[[^\]]{0,100}\]")
# The bundled font has little else, and matplotlib warns about each character that it lacks.
_NO_GLYPH = re.compile(r"[^ -~\xa1-\u017f…]")
# Figures are separate, but matplotlib's font cache is shared and not documented as safe for threads.
_DRAWING = threading.Lock()


def timeline_png(timeline: Timeline) -> bytes:
    if isinstance(timeline.grid, JobGrid):
        with _DRAWING:
            return _png(grid_figure(timeline.title, timeline.grid, _drawable))
    if isinstance(timeline.trend, Trend):
        with _DRAWING:
            return _png(trend_figure(timeline, timeline.trend, _drawable))
    labels = [_label(row) for row in timeline.rows]
    left = 0.35 + CHARACTER * max(map(len, labels), default=0)
    height = TOP + BOTTOM + ROW_HEIGHT * max(1, len(labels))
    with _DRAWING:
        figure = Figure((WIDTH, height), DPI, facecolor="white")
        axes = figure.add_axes((left / WIDTH, BOTTOM / height, 1 - (left + RIGHT) / WIDTH, 1 - (TOP + BOTTOM) / height))
        _draw_frame(axes, timeline)
        for position, (row, label) in enumerate(zip(timeline.rows, labels, strict=True)):
            _draw_row(axes, position, row, label)
        x = 0.2 / WIDTH
        figure.text(
            x, 1 - 0.36 / height, _drawable(timeline.title), size=14, weight="bold", color=INK, parse_math=False
        )
        figure.text(x, 1 - 0.62 / height, _subtitle(timeline), size=10.5, color=FAINT_INK)
        return _png(figure)


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    FigureCanvasAgg(figure).print_png(image)  # type: ignore[no-untyped-call]
    return image.getvalue()


def _subtitle(timeline: Timeline) -> str:
    when = f"{day_of(timeline.start)}, times in UTC."
    if not timeline.focus:
        return when
    return f"{when} Shaded: the failure, {' to '.join(map(time_of_day, timeline.focus))}."


def _draw_frame(axes: Axes, timeline: Timeline) -> None:
    seconds = max(1.0, timeline.end - timeline.start)
    axes.set_xlim(timeline.start, timeline.start + seconds)
    axes.set_ylim(max(1, len(timeline.rows)) - 0.5, -0.5)
    days = 86400 * math.ceil(seconds / MOST_TICKS / 86400)
    step = next((step for step in _TICK_SECONDS if seconds / step <= MOST_TICKS), days)
    ticks = range(math.ceil(timeline.start / step) * step, int(timeline.end) + 1, step)
    names = [day_of(tick) if step == days else time_of_day(tick)[: 5 if step >= 60 else 8] for tick in ticks]
    axes.set_xticks(ticks, names)
    axes.set_yticks([])
    axes.tick_params(colors=FAINT_INK, labelsize=10.5, length=0, pad=6)
    axes.grid(axis="x", color="#DDDDDD", linewidth=0.7)
    axes.set_axisbelow(True)
    for spine in axes.spines.values():
        spine.set_visible(False)
    if timeline.focus:
        axes.axvspan(*timeline.focus, color=SHADE, linewidth=0, zorder=0)


def _draw_row(axes: Axes, position: int, row: Row, label: str) -> None:
    start, end = axes.get_xlim()
    thinnest = (end - start) * THINNEST
    colour = COLOURS.get(row.kind, MUTED)
    axes.axhline(position, color="#E8E8E8", linewidth=0.6, zorder=0.4)
    bars = [(begin, max(finish - begin, thinnest)) for begin, finish in row.spans if finish > begin]
    axes.broken_barh(bars, (position - 0.3, 0.6), facecolors=colour, zorder=2)
    if marks := [begin for begin, finish in row.spans if finish <= begin]:
        axes.plot(marks, [position] * len(marks), "D", color=colour, markersize=7, markeredgecolor="white", zorder=3)
    # Arrowheads show that a bar goes on beyond the window.
    for edge, marker in ((start, "<"), (end, ">")):
        if any(begin < edge < finish for begin, finish in row.spans):
            axes.plot([edge], [position], marker, color=colour, markersize=12, markeredgewidth=0, clip_on=False)
    ink = INK if row.kind in COLOURS else FAINT_INK
    for text, x, side, shade in ((label, -0.02, "right", ink), (_drawable(row.note), 1.02, "left", FAINT_INK)):
        place = axes.get_yaxis_transform()
        axes.text(x, position, text, transform=place, ha=side, va="center", size=10.5, color=shade, parse_math=False)


def _label(row: Row) -> str:
    """Cut in the middle, since names differ at their ends and a row's state is its last word."""
    label = _drawable((_TAGS.sub("", row.label).strip() or row.label) if row.kind == "test" else row.label)
    keep = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: keep - 4].rstrip()}…{label[-keep - 3 :].lstrip()}"


def _drawable(text: str) -> str:
    return _NO_GLYPH.sub("?", " ".join(text.split()))
