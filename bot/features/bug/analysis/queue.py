"""Sorts a component's open CI bugs by what their owner should do with them."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from bot.failures.key import failure_key
from bot.index.known.matching import age_of, may_duplicate
from bot.index.known.records import KnownBug
from bot.model.bug import BugStanding, QueueGroup


class QueuedBug(NamedTuple):
    """One that has not been looked at has no `standing`."""

    bug: KnownBug
    standing: BugStanding | None


def with_duplicates(bugs: Sequence[QueuedBug]) -> list[QueuedBug]:
    """Finds duplicates among the bugs themselves, since those that were looked at just now are not known issues."""
    earlier: dict[str, list[KnownBug]] = {}
    found = []
    for bug, standing in sorted(bugs, key=lambda one: age_of(one.bug)):
        if standing and standing.is_recognizable:
            others = earlier.setdefault(failure_key(standing.failure), [])
            first = next((other.key for other in others if may_duplicate(bug, other)), "")
            standing = replace(standing, duplicate_of=standing.duplicate_of or first)
            others.append(bug)
        found.append(QueuedBug(bug, standing))
    return found


def sorted_queue(bugs: Sequence[QueuedBug]) -> dict[QueueGroup | None, list[QueuedBug]]:
    """The groups in order, and then under None the bugs not looked at. In each, the costliest is first."""
    groups: dict[QueueGroup | None, list[QueuedBug]] = {group: [] for group in (*get_args(QueueGroup), None)}
    for one in sorted(bugs, key=_cost, reverse=True):
        groups[one.standing.group if one.standing else None].append(one)
    return {group: members for group, members in groups.items() if members}


def _cost(one: QueuedBug) -> tuple[float, ...]:
    """Failed runs come first, since Sippy's counts have no hours or PRs."""
    trend = one.standing.trend if one.standing else None
    return (trend.week_failed, trend.pulls, trend.hours) if trend else ()
