"""Ranks the events around each failed test, and groups the tests that fell in one outage."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.cluster.analysis.events import Event
from bot.cluster.analysis.failed_tests import TimedFailure
from bot.cluster.analysis.spans import SpanIndex, length, merged, within
from bot.model.timeline import Span

# An event that ended this shortly before a test began has "just preceded" it.
LEAD_SECONDS = 60
# Stretches of one event further apart than this are separate outages.
EPISODE_GAP = 120
# For a long test, such as an upgrade, what happened near its end matters most.
CLOSING_SECONDS = 600
FEWEST_PASSING = 3
LEAST_SCORE = 0.15
MOST_OUTAGES = 3
SERIOUS = 0.8
CLOSENESS = 2.5
MOST_EVENTS = 1000
MOST_PAIRS = 300_000


class ScoredEvent(NamedTuple):
    """One episode of an event. `scores` are by position in the list of failures.

    `usual` is the share of passing tests that the whole event touched, or None with too few of them to compare.
    """

    event: Event
    scores: dict[int, float]
    close: set[int]
    usual: float | None
    weight: float


class Outage(NamedTuple):
    """Failed tests, and the suspects that they share, best first."""

    failures: tuple[TimedFailure, ...]
    suspects: tuple[ScoredEvent, ...]
    is_close: bool
    is_beyond_chance: bool

    @property
    def event(self) -> Event:
        return self.suspects[0].event

    @property
    def during(self) -> int:
        """How many of the failures overlapped the event. The others came just after it."""
        return sum(bool(within(self.event.spans, *failure.span)) for failure in self.failures)


class Ranking(NamedTuple):
    """The outages that failed tests fell in.

    `background` events overlapped a failure, but also so many passing tests that they explain nothing.
    """

    outages: list[Outage]
    background: list[Event]
    untouched: list[TimedFailure]
    passing: int


def rank(failures: Sequence[TimedFailure], passing: Sequence[Span], events: Sequence[Event]) -> Ranking:
    failed, passed = SpanIndex([failure.span for failure in failures]), SpanIndex(passing)
    suspects: list[ScoredEvent] = []
    background = []
    for event in _candidates(events, failures, failed):
        usual = len(passed.touching(event.spans)) / passed.size if passed.size >= FEWEST_PASSING else None
        episodes = (event.during(*episode) for episode in merged(event.spans, EPISODE_GAP))
        scored = [s for episode in episodes if (s := _suspect(episode, usual, failures, failed)).scores]
        suspects += scored
        if not scored and (usual or 0) > 0.5:
            background.append(event)
    touched = {number for suspect in suspects for number in suspect.scores}
    untouched = [failure for number, failure in enumerate(failures) if number not in touched]
    return Ranking(_outages(suspects, failures, touched), background, untouched, passed.size)


def _candidates(events: Sequence[Event], failures: Sequence[TimedFailure], failed: SpanIndex) -> list[Event]:
    """The events near any failure. A cluster that falls apart has thousands, of which the weightiest are enough."""
    named = {name for failure in failures for name in failure.names}
    near = [
        event
        for event in events
        if event.symptom.weight
        and not (event.symptom.only_if_close and named.isdisjoint(event.symptom.names))
        and failed.touches_any((start, end + LEAD_SECONDS) for start, end in event.spans)
    ]
    near.sort(key=lambda event: -event.symptom.weight * (1 if named.isdisjoint(event.symptom.names) else CLOSENESS))
    return near[: min(MOST_EVENTS, MOST_PAIRS // (len(failures) + 1) + 1)]


def _suspect(event: Event, usual: float | None, failures: Sequence[TimedFailure], failed: SpanIndex) -> ScoredEvent:
    symptom = event.symptom
    # A backend or an operator that blinks for a second or two does so in most runs.
    brief = symptom.kind in ("disruption", "ci-network", "operator", "etcd", "strain") and not event.unclosed
    weight = symptom.weight * (min(1, 0.4 + length(event.spans) / 15) if brief else 1)
    suspect = ScoredEvent(event, {}, set(), usual, weight)
    for number in sorted(failed.touching((start, end + LEAD_SECONDS) for start, end in event.spans)):
        failure = failures[number]
        is_close = not failure.names.isdisjoint(symptom.names)
        if (
            symptom in failure.own
            or (symptom.only_if_close and not is_close)
            or (usual or 0) > (0.9 if is_close else 0.5)
        ):
            continue
        start, end = failure.span
        timing = 1 if within(event.spans, max(start, end - CLOSING_SECONDS), end) else 0.5
        score = weight * (1 - (usual or 0)) * timing * (CLOSENESS if is_close else 1)
        if score > LEAST_SCORE:
            suspect.scores[number] = score
            suspect.close.update([number] if is_close else [])
    return suspect


def _outages(suspects: list[ScoredEvent], failures: Sequence[TimedFailure], touched: set[int]) -> list[Outage]:
    """The failures grouped by outage.

    The suspect that accounts for most takes its tests, and so on with the tests that are left.
    """
    outages: list[Outage] = []
    left = set(touched)
    while left and len(outages) < MOST_OUTAGES:
        best = _ranked(suspects, left)[0]
        members = left.intersection(best.scores)
        left -= members
        is_close = 2 * len(members & best.close) >= len(members)
        is_beyond_chance = _is_beyond_chance(best, [failures[number] for number in members], is_close, len(failures))
        group = tuple(failures[number] for number in sorted(members))
        # An outage may be cached, and an event can have thousands of lines.
        kept = (
            s._replace(event=replace(s.event, lines=(s.event.opening_line,)))
            for s in _varied(_ranked(suspects, members))
        )
        outages.append(Outage(group, tuple(kept), is_close, is_beyond_chance))
    return outages


def _ranked(suspects: Sequence[ScoredEvent], members: set[int]) -> list[ScoredEvent]:
    totals = ((sum(score for number, score in s.scores.items() if number in members), s) for s in suspects)
    ordered = sorted(totals, key=lambda pair: (-round(pair[0], 6), pair[1].event.spans[0], pair[1].event.symptom))
    return [suspect for total, suspect in ordered if total]


def _varied(suspects: Sequence[ScoredEvent]) -> list[ScoredEvent]:
    """The suspects in an order that shows every kind.

    Two of each kind in turn, so that a dozen backends do not crowd out the node that took them down.
    """
    seen: dict[str, int] = defaultdict(int)
    turns, shown = [], set()
    for position, suspect in enumerate(suspects):
        symptom = suspect.event.symptom
        alike = symptom.short_subject, symptom.state, symptom.exit_code
        if alike in shown:  # one alert for several pods, or a later episode
            continue
        shown.add(alike)
        turns.append((seen[symptom.kind] // 2, position))
        seen[symptom.kind] += 1
    return [suspects[position] for _, position in sorted(turns)]


def _is_beyond_chance(best: ScoredEvent, members: Sequence[TimedFailure], is_close: bool, failed: int) -> bool:
    """Whether chance is a poor explanation of the overlap."""
    if is_close and best.weight >= 0.5:
        return True
    if best.usual is None:
        return False
    # A long test overlaps whatever happens in a run.
    short = [member for member in members if length([member.span]) <= CLOSING_SECONDS and not member.own]
    during = [member for member in short if within(best.event.spans, *member.span)]
    crowd = len(during) >= 3 and len(during) / failed >= 3 * best.usual and best.weight >= 0.4
    return crowd or (bool(during) and best.weight >= SERIOUS and best.usual * failed <= 0.05)
