"""Runs over time as bars, with one row for each cause. All rows have one scale, so their sizes can be compared."""

import math
from collections.abc import Callable
from datetime import UTC, datetime

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bot.model.timeline import Timeline, Trend, TrendRow
from bot.render.job_grid import DPI, FAINT_INK, INK, WIDTH
from bot.text.wording import clip

BAR, UNKNOWN = "#D55E00", "#EDEDED"
# In inches.
TOP, BOTTOM, LEFT, RIGHT, LABEL, ROW, ONLY_ROW = 0.85, 0.5, 0.7, 0.35, 0.42, 0.62, 2.6
LONGEST_TITLE, LONGEST_LINE = 92, 132
DAY = 86_400
# A shorter stretch without data would be thinner than a few pixels.
THINNEST = 0.01
MOST_TICKS = 10

_TICK_SECONDS = (3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY)


def trend_figure(timeline: Timeline, trend: Trend, drawable: Callable[[str], str]) -> Figure:
    """`drawable` replaces the characters that the font lacks."""
    above, tall = (LABEL, ROW) if any(row.label for row in trend.rows) else (0.1, ONLY_ROW)
    height = TOP + BOTTOM + (above + tall) * len(trend.rows)
    figure = Figure((WIDTH, height), DPI, facecolor="white")
    gaps = [(timeline.start, trend.known[0]), (trend.known[1], timeline.end)]
    least = max(trend.step, THINNEST * (timeline.end - timeline.start))
    gaps = [(start, end) for start, end in gaps if end - start > least]
    most = max((count for row in trend.rows for count in row.counts), default=0)
    for position, row in enumerate(trend.rows, 1):
        bottom = 1 - (TOP + position * (above + tall)) / height
        axes = figure.add_axes((LEFT / WIDTH, bottom, 1 - (LEFT + RIGHT) / WIDTH, tall / height))
        _draw_frame(axes, timeline, most, is_tall=tall == ONLY_ROW, is_last=position == len(trend.rows))
        for start, end in gaps:
            axes.axvspan(start / DAY, end / DAY, color=UNKNOWN, linewidth=0, zorder=0)
        _draw_row(axes, row, timeline.start, trend.step, drawable)
    each = {3600: "hour", DAY: "day", 7 * DAY: "week"}.get(trend.step, f"{trend.step // 3600} hours")
    note = f"Runs that began in each {each}, in UTC.{' Grey: not indexed.' if gaps else ''}"
    title = clip(drawable(timeline.title), LONGEST_TITLE)
    figure.text(0.2 / WIDTH, 1 - 0.36 / height, title, size=14, weight="bold", color=INK, parse_math=False)
    figure.text(0.2 / WIDTH, 1 - 0.62 / height, note, size=10.5, color=FAINT_INK)
    return figure


def _draw_frame(axes: Axes, timeline: Timeline, most: int, is_tall: bool, is_last: bool) -> None:
    """The horizontal unit is a day. Ticks fall on midnight, where they give the date."""
    axes.set_xlim(timeline.start / DAY, timeline.end / DAY)
    axes.set_ylim(0, max(1, most) * 1.05)
    step = next((step for step in _TICK_SECONDS if timeline.end - timeline.start <= step * MOST_TICKS), 91 * DAY)
    ticks = range(math.ceil(timeline.start / step) * step, int(timeline.end), step)
    axes.set_xticks([at / DAY for at in ticks], [_tick(at) if is_last else "" for at in ticks])
    if is_tall:
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    else:
        axes.set_yticks([max(1, most)])
    axes.tick_params(colors=FAINT_INK, labelsize=10.5 if is_tall else 9.5, length=0, pad=6)
    axes.grid(color="#DDDDDD", linewidth=0.7)
    axes.set_axisbelow(True)
    for side, spine in axes.spines.items():
        spine.set(visible=side == "bottom", color="#999999")


def _draw_row(axes: Axes, row: TrendRow, start: float, step: int, drawable: Callable[[str], str]) -> None:
    """A single run stays visible beside a row with hundreds."""
    least = axes.get_ylim()[1] * 0.04
    bars = {(start + step * (at + 0.5)) / DAY: max(count, least) for at, count in enumerate(row.counts) if count}
    axes.bar(list(bars), list(bars.values()), 0.85 * step / DAY, color=BAR, zorder=2)
    note = drawable(row.note)
    label = clip(drawable(row.label), LONGEST_LINE - len(note) - 4)
    for text, x, side, ink in ((label, 0, "left", INK), (note, 1, "right", FAINT_INK)):
        axes.text(x, 1.08, text, transform=axes.transAxes, ha=side, va="bottom", size=10.5, color=ink, parse_math=False)


def _tick(moment: int) -> str:
    at = datetime.fromtimestamp(moment, UTC)
    return f"{at:%H:%M}" if at.hour or at.minute else f"{at:%-d %b}"
