"""Groups regressions by cause, ranks the causes, and compares them with the ledger."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime, timedelta
from math import log10
from typing import get_args

from msgspec.structs import replace

from bot.failures.build import quote_of
from bot.failures.grouping import Group, group_by_cause
from bot.failures.owners import component_of
from bot.features.digest.analysis.ledger import (
    Announcement,
    Change,
    Ledger,
    announcements_after,
    change_in,
    ended_causes,
    is_fix_pending,
    is_shown,
)
from bot.features.digest.analysis.records import Digest, DigestEntry, WatchedTest, WeekCounts
from bot.features.digest.analysis.regressions import TREND_DAYS, ListedRegression, Snapshot
from bot.model.failure import Failure
from bot.statistics.shared_runs import DAY, FailingTest, episodes, ties

MOST_ENTRIES = 5
# A watched regression that comes back within this time is not named again.
WATCHED_SECONDS = 14 * DAY
# Past this, more certainty does not make a regression more urgent, and reach decides.
SMALLEST_P = 1e-8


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
    snapshot: Snapshot, ledger: Ledger | None, passing: Mapping[str, int], today: datetime, muted: Collection[str]
) -> tuple[Digest, Ledger]:
    """`passing` has, for each cause that has left the list, how many of its tests were seen to run and pass."""
    groups, before = shown_groups(snapshot, ledger), ledger or Ledger()
    entries = [_entry(group, ledger, today, muted) for group in groups]
    over = {members[0].cause: members for members in ended_causes(snapshot, before)}
    ended = [_ended(members, passing.get(cause, 0), before) for cause, members in over.items()]
    told = dict(announcements_after([group.members for group in groups], snapshot, before, over))
    watched, seen_watched = _watched(snapshot, told, before)
    without_bug = [entry for entry in entries if not entry.bugs]
    still_open = sum(entry.regressions for entry in entries)
    counts = snapshot.trend(today) | before.counts | {f"{today:%F}": still_open + len(watched)}
    trend = {day: counts[day] for day in sorted(counts) if day > f"{today - timedelta(days=TREND_DAYS):%F}"}
    changes = sorted((e for e in [*entries, *ended] if e.change), key=lambda e: get_args(Change).index(e.change))
    posted = ([entry for entry in changes if entry.is_bad_news] if ledger else entries)[:MOST_ENTRIES]
    digest = Digest(
        title="",
        date=f"{today:%F}",
        since=before.date,
        url=snapshot.url,
        changes=tuple(changes),
        entries=tuple(posted),
        open=still_open,
        causes=len(groups),
        without_bug=sum(entry.regressions for entry in without_bug),
        oldest_without_bug_days=max((e.open_days for e in without_bug if e.open_days is not None), default=None),
        watching=len(watched),
        trend=trend,
        other_entries=tuple(entry for entry in entries if entry not in posted),
        watched=watched,
    )
    failures = before.failures | {r.key: r.failure for r in snapshot.regressions if r.failure}
    landed = tuple(key for entry in entries if entry.fix_pending for key in entry.keys)
    return digest, Ledger(
        digest.date, told, trend, {key: failures[key] for key in told if key in failures}, landed, seen_watched
    )


def with_week(digest: Digest, snapshot: Snapshot, ledger: Ledger | None, today: datetime) -> Digest:
    """Adds what opened and closed since the last digest, including what no digest saw."""
    days = (today.date() - date.fromisoformat(digest.since)).days if digest.since else 7
    start = today.timestamp() - days * DAY
    opened = [span for span in snapshot.history if span.opened > start]
    closed = [span for span in snapshot.history if span.closed and span.closed > start]
    seen = {*(ledger.told if ledger else ()), *(regression.key for regression in snapshot.regressions)}
    unseen = {span.key: span for span in opened if span.closed and span.key not in seen}
    passed = (DigestEntry((span.test,), (span.where,), 1, "came-and-went") for span in unseen.values())
    return replace(digest, changes=(*digest.changes, *passed), week=WeekCounts(len(opened), len(closed)))


def _watched(
    snapshot: Snapshot, told: Mapping[str, Announcement], before: Ledger
) -> tuple[tuple[WatchedTest, ...], dict[str, float]]:
    """Those on thin evidence and those that have just left the list, and the ledger's record of them."""
    named = {name: at for name, at in before.watched.items() if snapshot.as_of - at <= WATCHED_SECONDS}
    thin = sorted((r for r in snapshot.regressions if r.key not in told), key=lambda r: r.p_value)
    today = {r.key: WatchedTest(r.test, r.where, r.sample, r.base, r.url) for r in thin}
    today |= {f"left {key}": WatchedTest(one.test, one.where) for key, one in told.items() if one.absent_since}
    watched = tuple(replace(test, is_new=name not in named) for name, test in today.items())
    return watched, named | dict.fromkeys(today, snapshot.as_of)


def _weight(members: Sequence[ListedRegression]) -> float:
    lead = members[0]
    reach = len({run.id for member in members for run in member.runs}) + len(members)
    # One whose fix has landed is only waiting for its old failures to leave the window.
    urgency = 0.1 if is_fix_pending(members) else 2 if any(member.failed_fix for member in members) else 1
    return urgency * -log10(max(lead.p_value, SMALLEST_P)) * log10(1 + reach) * (0.5 + lead.sample.rate)


def _entry(
    group: Group[ListedRegression], ledger: Ledger | None, today: datetime, muted: Collection[str]
) -> DigestEntry:
    members, told = group.members, ledger.told if ledger else {}
    lead = members[0]
    change = change_in(members, ledger) if ledger else None
    if change == "worse":
        lead = max(members, key=lambda member: member.sample.rate - told[member.key].rate if member.key in told else -1)
    onset = max(reversed(episodes(lead.runs)), key=len)[0].started if lead.runs else lead.opened
    failure = next((member.failure for member in (lead, *members) if member.failure), None)
    quote = quote_of(failure, lead.where) if failure else None
    tests = tuple(dict.fromkeys(member.test for member in (lead, *members)))
    component = Counter(member.component for member in members).most_common(1)[0][0]
    opened = min((member.opened for member in members if member.opened), default=None)
    return DigestEntry(
        tests=tests,
        variants=tuple(dict.fromkeys(member.where for member in (lead, *members) if member.where)),
        regressions=len(members),
        change=change,
        component=component,
        sample=lead.sample,
        base=lead.base,
        p_value=lead.p_value,
        rate_before=told[lead.key].rate if lead.key in told else None,
        added=sum(member.key not in told for member in members) if change == "worse" else 0,
        onset=onset,
        error=quote.text if quote else "",
        joined_by=group.ties,
        bugs=tuple(dict.fromkeys(bug for member in members for bug in member.bugs)),
        fix_pending=is_fix_pending(members),
        url=lead.url,
        target=lead.target,
        keys=tuple(member.key for member in members),
        failure=failure,
        owner=_owner(replace(failure or Failure(), tests=tests), component),
        open_days=None if opened is None else max(0, int((today.timestamp() - opened) // DAY)),
        similar_bug=next((member.similar_bug for member in members if member.similar_bug), None),
        failed_fix=any(member.failed_fix for member in members),
        muted=not change and any(member.key in muted for member in members),
    )


def _owner(failure: Failure, component: str) -> str:
    """The team of the operator at fault comes before the test's, since the test may only be the messenger."""
    owner = component_of(failure)
    return owner.name if owner and (owner.source == "operator" or not component) else component


def _ended(members: Sequence[Announcement], passing: int, ledger: Ledger) -> DigestEntry:
    members = sorted(members, key=lambda told: -told.rate)
    tests, variants = dict.fromkeys(m.test for m in members), dict.fromkeys(m.where for m in members if m.where)
    change: Change = "recovered" if passing else "unlisted"
    failure = ledger.failures.get(members[0].cause)
    return DigestEntry(tuple(tests), tuple(variants), len(members), change, confirmed=passing, failure=failure)
