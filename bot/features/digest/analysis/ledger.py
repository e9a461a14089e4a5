"""What a channel has been told, and what counts as a change from it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.features.digest.analysis.regressions import Board, Tracked
from bot.features.regression.analysis.decision import tally
from bot.features.regression.analysis.statistics import CERTAINTY, Tally, binomial_tail
from bot.formats.readiness import Comparison, Rules

Change = Literal["new", "worse", "failing-again", "recovered", "unlisted"]

WORSE_BY = 0.15
WORSE_FAILURES = 2
NEAR_BASE = 0.1
# A regression must stay off the list for this long, so that one at the threshold does not flap.
ABSENT_SECONDS = 20 * 3600


class Told(Struct, frozen=True):
    """An announced regression. `rate` and `failed` are as announced; `cause` is the key of its group's leader."""

    test: str
    where: str
    cause: str
    probe: dict[str, str]
    rate: float
    failed: int
    failed_fix: bool = False
    absent_since: float | None = None


class Ledger(Struct, frozen=True):
    """Stored with each subscription, so fields may only be added, and need defaults."""

    date: str = ""
    told: dict[str, Told] = {}
    counts: dict[str, int] = {}


def is_shown(group: Sequence[Tracked], ledger: Ledger) -> bool:
    """It takes fair evidence to be announced, but only being listed to stay."""
    return any(not member.weak or member.key in ledger.told for member in group)


def change_in(group: Sequence[Tracked], ledger: Ledger) -> Change | None:
    known = [(member, ledger.told[member.key]) for member in group if member.key in ledger.told]
    if any(member.failed_fix for member in group) and not any(told.failed_fix for _, told in known):
        return "failing-again"
    if not known:
        return "new"
    spread = any(not member.weak and member.key not in ledger.told for member in group)
    return "worse" if spread or any(_is_worse(member, told) for member, told in known) else None


def gone(board: Board, ledger: Ledger) -> list[list[Told]]:
    """The causes whose every regression has now been off the list for long enough."""
    listed = {regression.key for regression in board.regressions}
    causes: dict[str, list[Told]] = defaultdict(list)
    for key, told in ledger.told.items():
        causes[told.cause].append(replace(told, absent_since=None) if key in listed else told)
    return [members for members in causes.values() if all(_long_absent(told, board) for told in members)]


def told_now(
    groups: Sequence[Sequence[Tracked]], board: Board, ledger: Ledger, over: Collection[str]
) -> Mapping[str, Told]:
    """`groups` are the ones shown today, and `over` the causes reported as gone."""
    still_open = {ledger.told[r.key].cause for r in board.regressions if r.key in ledger.told}
    told = {
        key: replace(earlier, absent_since=earlier.absent_since or board.as_of)
        for key, earlier in ledger.told.items()
        # One that has left a cause which is still open is forgotten, so that its return is news.
        if earlier.cause not in over and not (earlier.cause in still_open and _long_absent(earlier, board))
    }
    for group in groups:
        announced = change_in(group, ledger) is not None
        for member in group:
            today = Told(
                member.test, member.where, group[0].key, member.probe, member.sample.rate, member.sample.failed
            )
            # The mark moves only when the channel is told, so a slow decline still adds up to "worse".
            if (earlier := ledger.told.get(member.key)) and not announced:
                today = replace(today, rate=earlier.rate, failed=earlier.failed)
            told[member.key] = replace(today, failed_fix=member.failed_fix)
    return told


def has_recovered(told: Told, today: Comparison) -> bool:
    """It must be back near its base, in enough runs to rule out the failure rate that was announced."""
    now, base = tally(today.sample, Rules()), tally(today.base, Rules())
    ruled_out = binomial_tail(Tally(now.failed + 1, now.total), told.rate) > CERTAINTY
    return bool(now.total) and today.status >= 0 and ruled_out and now.rate <= base.rate + NEAR_BASE


def _long_absent(told: Told, board: Board) -> bool:
    return told.absent_since is not None and board.as_of - told.absent_since >= ABSENT_SECONDS


def _is_worse(member: Tracked, told: Told) -> bool:
    return member.sample.rate - told.rate >= WORSE_BY and member.sample.failed - told.failed >= WORSE_FAILURES
