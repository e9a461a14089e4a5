"""Payloads against their blocking jobs. A cause's cells carry its number, so colour is never the only cue."""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bot.model.timeline import JobGrid
from bot.text.wording import clip

INK, FAINT_INK = "#1D1C1D", "#666666"
# Okabe and Ito's palette, without the green, which would read as a pass.
CAUSE_COLOURS = ("#D55E00", "#0072B2", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
# The colour, the mark and the legend's words.
STATES = {
    "failed": ("#B5B5B5", "x", "Failed for another reason, or not read"),
    "pending": ("#F3F3F3", "…", "Not finished"),
    "passed": ("#DDEFE6", "", "Passed"),
}

# In inches.
WIDTH, ROW_HEIGHT, TOP, MARGIN, WIDEST_CELL, CHARACTER = 12.0, 0.3, 1.3, 0.2, 1.1, 0.086
DPI = 120
LONGEST_LABEL, LONGEST_LEGEND = 52, 130


def grid_figure(title: str, grid: JobGrid, drawable: Callable[[str], str]) -> Figure:
    """`drawable` replaces the characters that the font lacks."""
    labels = [clip(drawable(row.label), LONGEST_LABEL) for row in grid.rows]
    shown = {cell for row in grid.rows for cell in row.cells}
    legend = [(str(number), words) for number, words in enumerate(grid.legend, 1)]
    legend += [(state, words) for state, (_, _, words) in STATES.items() if state in shown]
    left = 2 * MARGIN + CHARACTER * max(map(len, labels), default=0)
    step = min(WIDEST_CELL, (WIDTH - left - MARGIN) / max(1, len(grid.columns)))
    height = TOP + ROW_HEIGHT * (len(labels) + len(legend) + 1) + MARGIN
    figure = Figure((WIDTH, height), DPI, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    write = partial(axes.text, va="center", size=10.5, color=INK, parse_math=False)
    write(MARGIN, 0.32, drawable(title), size=14, weight="bold")
    for column, heading in enumerate(grid.columns):
        lines = "\n".join(map(drawable, heading.splitlines()))
        write(left + step * (column + 0.5), TOP - 0.33, lines, ha="center", size=9, color=FAINT_INK)
    for position, (row, label) in enumerate(zip(grid.rows, labels, strict=True)):
        top = TOP + ROW_HEIGHT * position
        write(left - 0.1, top + ROW_HEIGHT / 2, label, ha="right")
        for column, cell in enumerate(row.cells):
            if cell:
                _draw_cell(axes, left + step * column, top, step, cell)
    for position, (cell, words) in enumerate(legend, len(labels) + 1):
        top = TOP + ROW_HEIGHT * position
        _draw_cell(axes, MARGIN, top, 0.4, cell)
        write(MARGIN + 0.5, top + ROW_HEIGHT / 2, clip(drawable(words), LONGEST_LEGEND))
    return figure


def _draw_cell(axes: Axes, left: float, top: float, width: float, cell: str) -> None:
    if cell in STATES:
        colour, mark, ink = *STATES[cell][:2], INK
    else:
        colour, mark, ink = CAUSE_COLOURS[(int(cell) - 1) % len(CAUSE_COLOURS)], cell, "white"
    axes.add_artist(Rectangle((left, top), width, ROW_HEIGHT, facecolor=colour, edgecolor="white", linewidth=2))
    if mark:
        middle = left + width / 2, top + ROW_HEIGHT / 2
        axes.text(*middle, mark, ha="center", va="center_baseline", size=10, weight="bold", color=ink)
