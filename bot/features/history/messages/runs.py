"""Dates of runs, and links to them."""

from collections.abc import Mapping
from datetime import UTC, datetime

from bot.formats.testgrid import RunColumn
from bot.model.evidence import Link


def day(run: RunColumn) -> str:
    return f"{datetime.fromtimestamp(run.started, UTC):%F}"


def days(first: RunColumn, last: RunColumn) -> str:
    return f"on {day(first)}" if day(first) == day(last) else f"{day(first)} to {day(last)}"


def links_to(runs: Mapping[str, RunColumn | None], deck_url: str) -> tuple[Link, ...]:
    """`runs` are by label. `deck_url` is the address of Prow's pages."""
    return tuple(Link(label, f"{deck_url}/view/gs/{run.path}") for label, run in runs.items() if run and run.path)
