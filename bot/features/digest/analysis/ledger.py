"""Records the regressions announced to a channel, and decides what has changed since."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.features.digest.analysis.regressions import ListedRegression, Snapshot
from bot.formats.readiness import Comparison, Rules
from bot.model.failure import Failure
from bot.statistics.decision import SippyStatus, tally
from bot.statistics.exact import CERTAINTY, Tally, binomial_tail

# In the order in which a digest tells them.
Change = Literal["new", "failing-again", "worse", "fix-landed", "recovered", "unlisted", "came-and-went"]

WORSE_BY = 0.15
WORSE_FAILURES = 2
NEAR_BASE = 0.1
# A regression must stay off the list for this long, so that one at the threshold does not flap.
ABSENT_SECONDS = 20 * 3600


class Announcement(Struct, frozen=True):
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
    """It is stored, so fields may only be added, with defaults.

    `counts` is by date. By regression key: `told`, the `failures` last read, and the fixes announced as `landed`.
    `watched` has when each watched regression that has been named was last seen.
    """

    date: str = ""
    told: dict[str, Announcement] = {}
    counts: dict[str, int] = {}
    failures: dict[str, Failure] = {}
    landed: tuple[str, ...] = ()
    watched: dict[str, float] = {}


def is_fix_pending(group: Sequence[ListedRegression]) -> bool:
    """Whether its fix has landed and nothing has failed since. A known issue is tied to one member alone."""
    with_bugs = [member for member in group if member.bugs] or group
    fixed = all(member.status == SippyStatus.FIXED for member in with_bugs)
    return fixed and max(m.last_failure for m in with_bugs) == max(m.last_failure for m in group)


def is_shown(group: Sequence[ListedRegression], ledger: Ledger) -> bool:
    """Whether a member has more than weak evidence, or was announced earlier."""
    return any(not member.weak or member.key in ledger.told for member in group)


def change_in(group: Sequence[ListedRegression], ledger: Ledger) -> Change | None:
    known = [(member, ledger.told[member.key]) for member in group if member.key in ledger.told]
    if any(member.failed_fix for member in group) and not any(told.failed_fix for _, told in known):
        return "failing-again"
    if not known:
        return "new"
    spread = any(not member.weak and member.key not in ledger.told for member in group)
    if spread or any(_is_worse(member, told) for member, told in known):
        return "worse"
    return "fix-landed" if is_fix_pending(group) and not any(member.key in ledger.landed for member in group) else None


def ended_causes(snapshot: Snapshot, ledger: Ledger) -> list[list[Announcement]]:
    """The causes whose every regression has now been off the list for long enough."""
    listed = {regression.key for regression in snapshot.regressions}
    causes: dict[str, list[Announcement]] = defaultdict(list)
    for key, told in ledger.told.items():
        since = None if key in listed else told.absent_since or snapshot.left_at(key)
        causes[told.cause].append(replace(told, absent_since=since))
    return [members for members in causes.values() if all(_long_absent(told, snapshot) for told in members)]


def announcements_after(
    groups: Sequence[Sequence[ListedRegression]], snapshot: Snapshot, ledger: Ledger, over: Collection[str]
) -> Mapping[str, Announcement]:
    """`groups` are the ones shown today, and `over` the causes reported as ended."""
    still_open = {ledger.told[r.key].cause for r in snapshot.regressions if r.key in ledger.told}
    told = {
        key: replace(earlier, absent_since=earlier.absent_since or snapshot.as_of)
        for key, earlier in ledger.told.items()
        # One that has left a cause which is still open is forgotten, so that its return is news.
        if earlier.cause not in over and not (earlier.cause in still_open and _long_absent(earlier, snapshot))
    }
    for group in groups:
        announced = change_in(group, ledger) is not None
        for member in group:
            today = Announcement(
                member.test, member.where, group[0].key, member.probe, member.sample.rate, member.sample.failed
            )
            # The recorded rate changes only with an announcement, so a slow decline adds up to "worse".
            if (earlier := ledger.told.get(member.key)) and not announced:
                today = replace(today, rate=earlier.rate, failed=earlier.failed)
            told[member.key] = replace(today, failed_fix=member.failed_fix)
    return told


def has_recovered(told: Announcement, today: Comparison) -> bool:
    """Whether it is back near its base, in enough runs to rule out the failure rate that was announced."""
    now, base = tally(today.sample, Rules()), tally(today.base, Rules())
    ruled_out = binomial_tail(Tally(now.failed + 1, now.total), told.rate) > CERTAINTY
    return bool(now.total) and today.status >= 0 and ruled_out and now.rate <= base.rate + NEAR_BASE


def _long_absent(told: Announcement, snapshot: Snapshot) -> bool:
    return told.absent_since is not None and snapshot.as_of - told.absent_since >= ABSENT_SECONDS


def _is_worse(member: ListedRegression, told: Announcement) -> bool:
    return member.sample.rate - told.rate >= WORSE_BY and member.sample.failed - told.failed >= WORSE_FAILURES
