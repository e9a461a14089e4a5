"""The digest itself: regressions grouped by cause, ranked, and compared with the ledger."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from math import log10

from msgspec import Struct

from bot.features.digest.analysis.ledger import Change, Ledger, Told, change_in, gone, is_shown, told_now
from bot.features.digest.analysis.regressions import TREND_DAYS, Board, Bug, Tracked
from bot.features.regression.analysis.decision import Status
from bot.features.regression.analysis.signals import Failing, Tie, episodes, group_by_cause
from bot.features.regression.analysis.statistics import Tally

MOST_ENTRIES = 5
CHANGE_ORDER = ("new", "worse", "failing-again", "recovered", "unlisted")
# Past this, more certainty does not make a regression more urgent, and reach decides.
SMALLEST_P = 1e-8


class Entry(Struct, frozen=True):
    """One cause. Rates and links are those of its clearest regression. `onset` is Unix seconds."""

    tests: tuple[str, ...]
    variants: tuple[str, ...]
    regressions: int
    change: Change | None = None
    component: str = ""
    sample: Tally | None = None
    base: Tally | None = None
    p_value: float | None = None
    rate_before: float | None = None
    added: int = 0
    confirmed: int = 0
    onset: float | None = None
    error: str = ""
    joined_by: tuple[Tie, ...] = ()
    bugs: tuple[Bug, ...] = ()
    fix_pending: bool = False
    url: str | None = None
    file_bug_url: str | None = None
    target: str = ""


class Digest(Struct, frozen=True):
    """`changes` is for the root and `entries` for the thread. `since`, the last digest's date, is empty at first."""

    title: str
    date: str
    since: str
    url: str | None
    changes: tuple[Entry, ...]
    entries: tuple[Entry, ...]
    open: int
    causes: int
    without_bug: int
    oldest_without_bug_days: int | None
    watching: int
    trend: dict[str, int]
    notes: tuple[str, ...] = ()


class Group(Struct, frozen=True):
    """The clearest member comes first."""

    members: tuple[Tracked, ...]
    ties: tuple[Tie, ...]


def shown_groups(board: Board, ledger: Ledger | None) -> list[Group]:
    """What has changed comes first, then the strongest evidence and the widest reach."""
    by_key = {regression.key: regression for regression in sorted(board.regressions, key=lambda r: (r.p_value, r.key))}
    failing = [Failing(r.key, r.test, r.runs, r.fingerprint) for r in by_key.values()]
    groups = [Group(tuple(by_key[m.key] for m in cause.members), cause.ties) for cause in group_by_cause(failing)]
    return sorted(
        (group for group in groups if is_shown(group.members, ledger or Ledger())),
        key=lambda group: (ledger is not None and change_in(group.members, ledger) is None, -_weight(group.members)),
    )


def summarize(
    title: str, board: Board, ledger: Ledger | None, passing: Mapping[str, int], today: datetime, component: str
) -> tuple[Digest, Ledger]:
    """`passing` has, for each cause that has left the list, how many of its tests were seen to run and pass."""
    groups, before = shown_groups(board, ledger), ledger or Ledger()
    entries = [_entry(group, ledger) for group in groups]
    over = {members[0].cause: members for members in gone(board, before)}
    ended = [_ended(members, passing.get(cause, 0)) for cause, members in over.items()]
    told = dict(told_now([group.members for group in groups], board, before, over))
    orphans = [member for group in groups if not any(m.bugs for m in group.members) for member in group.members]
    oldest = min((member.opened for member in orphans if member.opened), default=None)
    shown = sum(len(group.members) for group in groups)
    counts = board.trend(today, component) | before.counts | {f"{today:%F}": len(board.regressions)}
    trend = {day: counts[day] for day in sorted(counts) if day > f"{today - timedelta(days=TREND_DAYS):%F}"}
    digest = Digest(
        title=title,
        date=f"{today:%F}",
        since=before.date,
        url=board.url,
        changes=tuple(sorted((e for e in [*entries, *ended] if e.change), key=lambda e: CHANGE_ORDER.index(e.change))),
        entries=tuple(entries[:MOST_ENTRIES]),
        open=shown,
        causes=len(groups),
        without_bug=len(orphans),
        oldest_without_bug_days=None if oldest is None else max(0, int((today.timestamp() - oldest) // 86_400)),
        watching=len(board.regressions) - shown + sum(bool(entry.absent_since) for entry in told.values()),
        trend=trend,
        notes=board.notes,
    )
    return digest, Ledger(digest.date, told, trend)


def _weight(members: Sequence[Tracked]) -> float:
    lead = members[0]
    reach = len({run.id for member in members for run in member.runs}) + len(members)
    # One whose fix has landed is only waiting for its old failures to leave the window.
    urgency = 0.1 if _fix_pending(members) else 2 if any(member.failed_fix for member in members) else 1
    return urgency * -log10(max(lead.p_value, SMALLEST_P)) * log10(1 + reach) * (0.5 + lead.sample.rate)


def _fix_pending(members: Sequence[Tracked]) -> bool:
    return all(member.status == Status.FIXED for member in members)


def _entry(group: Group, ledger: Ledger | None) -> Entry:
    members, told = group.members, ledger.told if ledger else {}
    lead = members[0]
    change = change_in(members, ledger) if ledger else None
    if change == "worse":
        lead = max(members, key=lambda member: member.sample.rate - told[member.key].rate if member.key in told else -1)
    onset = max(reversed(episodes(lead.runs)), key=len)[0].started if lead.runs else lead.opened
    return Entry(
        tests=tuple(dict.fromkeys(member.test for member in (lead, *members))),
        variants=tuple(dict.fromkeys(member.where for member in (lead, *members) if member.where)),
        regressions=len(members),
        change=change,
        component=Counter(member.component for member in members).most_common(1)[0][0],
        sample=lead.sample,
        base=lead.base,
        p_value=lead.p_value,
        rate_before=told[lead.key].rate if lead.key in told else None,
        added=sum(member.key not in told for member in members) if change == "worse" else 0,
        onset=onset,
        error=next((member.error for member in (lead, *members) if member.error), ""),
        joined_by=group.ties,
        bugs=tuple(dict.fromkeys(bug for member in members for bug in member.bugs)),
        fix_pending=_fix_pending(members),
        url=lead.url,
        target=lead.target,
    )


def _ended(members: Sequence[Told], passing: int) -> Entry:
    members = sorted(members, key=lambda told: -told.rate)
    tests, variants = dict.fromkeys(m.test for m in members), dict.fromkeys(m.where for m in members if m.where)
    return Entry(tuple(tests), tuple(variants), len(members), "recovered" if passing else "unlisted", confirmed=passing)
