"""Dates, rates and p-values as replies write them."""

from datetime import UTC, datetime

from bot.statistics.exact import Tally
from bot.text.wording import counted


def day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"


def share(rate: float) -> str:
    """A percentage to two figures, which is never rounded to none or to all."""
    percent = rate * 100
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "under 0.1%" if percent < 1 else "over 99.9%"
    return f"{round(percent, 1 if percent < 10 or percent > 99 else None):g}%"


def p_words(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def failed_of(results: Tally) -> str:
    return f"{results.failed:,} of {counted(results.total, 'run')} failed"
