"""Groups regressions by cause, ranks the causes, and compares them with the ledger."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from math import log10

from msgspec import Struct

from bot.failures.build import quote_of
from bot.failures.grouping import Group, group_by_cause
from bot.features.digest.analysis.ledger import (
    Announcement,
    Change,
    Ledger,
    announcements_after,
    change_in,
    ended_causes,
    is_shown,
)
from bot.features.digest.analysis.regressions import TREND_DAYS, LinkedBug, ListedRegression, Snapshot
from bot.features.regression.analysis.decision import SippyStatus
from bot.features.regression.analysis.signals import FailingTest, episodes, ties
from bot.features.regression.analysis.statistics import Tally

MOST_ENTRIES = 5
CHANGE_ORDER = ("new", "worse", "failing-again", "recovered", "unlisted")
# Past this, more certainty does not make a regression more urgent, and reach decides.
SMALLEST_P = 1e-8


class DigestEntry(Struct, frozen=True):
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
    joined_by: tuple[str, ...] = ()
    bugs: tuple[LinkedBug, ...] = ()
    fix_pending: bool = False
    url: str | None = None
    file_bug_url: str | None = None
    target: str = ""


class Digest(Struct, frozen=True):
    """`changes` is for the root and `entries` for the thread. `since`, the last digest's date, is empty at first.

    `title`, `notes` and each entry's `file_bug_url` are empty until the messages fill them in. This record is both a
    stored step result and the JSON of the command line, so fields may only be added, with defaults.
    """

    title: str
    date: str
    since: str
    url: str | None
    changes: tuple[DigestEntry, ...]
    entries: tuple[DigestEntry, ...]
    open: int
    causes: int
    without_bug: int
    oldest_without_bug_days: int | None
    watching: int
    trend: dict[str, int]
    notes: tuple[str, ...] = ()


def shown_groups(snapshot: Snapshot, ledger: Ledger | None) -> list[Group[ListedRegression]]:
    """Changed causes first, then by evidence and reach. Each group's clearest member is its first."""
    by_key = {
        regression.key: regression for regression in sorted(snapshot.regressions, key=lambda r: (r.p_value, r.key))
    }
    listed = list(by_key.values())
    groups = group_by_cause(listed, lambda r: r.failure, ties([FailingTest(r.test, r.runs) for r in listed]))

    def rank(group: Group[ListedRegression]) -> tuple[bool, float, int]:
        unchanged = ledger is not None and change_in(group.members, ledger) is None
        return unchanged, -_weight(group.members), -len(group.members)

    return sorted((group for group in groups if is_shown(group.members, ledger or Ledger())), key=rank)


def summarize(
    snapshot: Snapshot, ledger: Ledger | None, passing: Mapping[str, int], today: datetime, component: str
) -> tuple[Digest, Ledger]:
    """`passing` has, for each cause that has left the list, how many of its tests were seen to run and pass."""
    groups, before = shown_groups(snapshot, ledger), ledger or Ledger()
    entries = [_entry(group, ledger) for group in groups]
    over = {members[0].cause: members for members in ended_causes(snapshot, before)}
    ended = [_ended(members, passing.get(cause, 0)) for cause, members in over.items()]
    told = dict(announcements_after([group.members for group in groups], snapshot, before, over))
    without_bug = [member for group in groups if not any(m.bugs for m in group.members) for member in group.members]
    oldest = min((member.opened for member in without_bug if member.opened), default=None)
    shown = sum(len(group.members) for group in groups)
    counts = snapshot.trend(today, component) | before.counts | {f"{today:%F}": len(snapshot.regressions)}
    trend = {day: counts[day] for day in sorted(counts) if day > f"{today - timedelta(days=TREND_DAYS):%F}"}
    digest = Digest(
        title="",
        date=f"{today:%F}",
        since=before.date,
        url=snapshot.url,
        changes=tuple(sorted((e for e in [*entries, *ended] if e.change), key=lambda e: CHANGE_ORDER.index(e.change))),
        entries=tuple(entries[:MOST_ENTRIES]),
        open=shown,
        causes=len(groups),
        without_bug=len(without_bug),
        oldest_without_bug_days=None if oldest is None else max(0, int((today.timestamp() - oldest) // 86_400)),
        watching=len(snapshot.regressions) - shown + sum(bool(entry.absent_since) for entry in told.values()),
        trend=trend,
    )
    return digest, Ledger(digest.date, told, trend)


def _weight(members: Sequence[ListedRegression]) -> float:
    lead = members[0]
    reach = len({run.id for member in members for run in member.runs}) + len(members)
    # One whose fix has landed is only waiting for its old failures to leave the window.
    urgency = 0.1 if _fix_pending(members) else 2 if any(member.failed_fix for member in members) else 1
    return urgency * -log10(max(lead.p_value, SMALLEST_P)) * log10(1 + reach) * (0.5 + lead.sample.rate)


def _fix_pending(members: Sequence[ListedRegression]) -> bool:
    return all(member.status == SippyStatus.FIXED for member in members)


def _entry(group: Group[ListedRegression], ledger: Ledger | None) -> DigestEntry:
    members, told = group.members, ledger.told if ledger else {}
    lead = members[0]
    change = change_in(members, ledger) if ledger else None
    if change == "worse":
        lead = max(members, key=lambda member: member.sample.rate - told[member.key].rate if member.key in told else -1)
    onset = max(reversed(episodes(lead.runs)), key=len)[0].started if lead.runs else lead.opened
    quotes = (quote_of(member.failure, member.where) for member in (lead, *members) if member.failure)
    return DigestEntry(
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
        error=next((quote.text for quote in quotes if quote), ""),
        joined_by=group.ties,
        bugs=tuple(dict.fromkeys(bug for member in members for bug in member.bugs)),
        fix_pending=_fix_pending(members),
        url=lead.url,
        target=lead.target,
    )


def _ended(members: Sequence[Announcement], passing: int) -> DigestEntry:
    members = sorted(members, key=lambda told: -told.rate)
    tests, variants = dict.fromkeys(m.test for m in members), dict.fromkeys(m.where for m in members if m.where)
    return DigestEntry(
        tuple(tests), tuple(variants), len(members), "recovered" if passing else "unlisted", confirmed=passing
    )
