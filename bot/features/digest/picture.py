"""Draws the digest's chart of open regressions by day."""

import io
from collections.abc import Mapping
from datetime import date

from matplotlib.figure import Figure

from bot.features.digest.messages.digest import chart_days, chart_title

EARLIER, TODAY = "#9ECAE1", "#0072B2"


def trend_png(title: str, counts: Mapping[str, int], watching: int) -> bytes:
    """`counts` is by ISO date, in order. A day with no data is a gap, not a zero.

    The last day's count includes those that the digest is `watching`, which are drawn apart, as its text has them.
    """
    days = [date.fromisoformat(day) for day in counts]
    figure = Figure(figsize=(6.4, 2), dpi=120, layout="constrained")
    axes = figure.subplots()
    places = [day.toordinal() for day in days]
    bars = axes.bar(places, list(counts.values()), color=EARLIER)
    *earlier, today = counts.values()
    axes.bar(places[-1], today - watching, color=TODAY)
    last = f"{today - watching}+{watching}" if watching else str(today)
    axes.bar_label(bars, [*map(str, earlier), last], fontsize=8, padding=1)
    axes.set_xticks(places, chart_days(days))
    axes.tick_params(length=0, labelsize=8)
    axes.set(yticks=[], ylim=(0, max(1, *counts.values()) * 1.2), xlim=(places[-1] - 13.6, places[-1] + 0.6))
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.set_title(chart_title(title, today - watching, watching), loc="left", fontsize=10, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
