"""Intervals to events: each kind of trouble in each place, with the stretches of time that it lasted."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.analysis.spans import hull, length, merged, within
from bot.cluster.analysis.symptoms import (
    CI_NETWORK,
    ETCD_BURST,
    ETCD_ELECTION,
    ETCD_SLOW,
    UNEXPECTED_REASONS,
    Symptom,
    is_node_update,
    is_notable,
    is_recovery,
    short_name,
    symptom_of,
)
from bot.cluster.parsers.intervals import Interval, IntervalLog
from bot.cluster.parsers.origin import QuoteOrigin
from bot.model.evidence import Evidence
from bot.model.timeline import Span

# A node that stays away longer than this after a planned reboot has a real problem.
LONGEST_REBOOT = 1800
REBOOT_DELAY = 300
# Clocks differ between machines, and JSON times are whole seconds.
SLACK = 2
BURST_SECONDS = 60
# These are sampled from inside the cluster, so the CI cluster's network is not on their path.
_SAMPLED_INSIDE = ("pod-to-", "host-to-", "localhost", "internal-lb", "service-network")


class Event(Struct, frozen=True):
    """One kind of trouble in one place, and when it lasted.

    `spans` are merged. `lines` are the intervals to quote, and `unclosed` means that no recovery was seen.
    """

    symptom: Symptom
    spans: tuple[Span, ...]
    lines: tuple[Interval, ...]
    origin: QuoteOrigin
    unclosed: bool = False

    def during(self, start: float, end: float) -> "Event":
        spans = tuple(within(self.spans, start, end))
        return replace(self, spans=spans, unclosed=self.unclosed and spans[-1:] == self.spans[-1:])

    @property
    def opening_line(self) -> Interval:
        return min(self.lines, key=lambda line: (abs(line.start - self.spans[0][0]), -(line.end or line.start)))

    @property
    def evidence(self) -> Evidence:
        return self.origin.quote(self.opening_line.line)


def events_of(log: IntervalLog) -> list[Event]:
    notable = sorted(filter(is_notable, log.intervals), key=lambda interval: interval.start)
    if not notable:
        return []
    bounds = hull((interval.start, interval.end or interval.start) for interval in notable)
    symptoms: dict[Symptom, list[Interval]] = defaultdict(list)
    for interval in notable:
        if symptom := symptom_of(interval):
            symptoms[symptom].append(interval)
    events = [
        event for symptom, lines in symptoms.items() if (event := _event(symptom, lines, bounds[1], log.origin)).spans
    ]
    events = _without_joining(events, symptoms)
    events += _etcd_bursts(events, bounds)
    return list(_without_ci_network(list(_without_planned(events, _planned_windows(notable)))))


def _event(symptom: Symptom, intervals: list[Interval], last: float, origin: QuoteOrigin) -> Event:
    is_state = symptom.kind in ("node", "operator")
    lines = [line for line in intervals if not (is_state and is_recovery(line))]
    spans = [(line.start, last if line.end is None else line.end) for line in lines]
    unclosed = any(line.end is None for line in lines)
    if is_state:
        lasting = merged(span for span in spans if span[1] > span[0])
        changes, never_recovered = _between_changes(intervals, lasting, last)
        spans, unclosed = lasting + changes, unclosed or never_recovered
    elif symptom.backend:  # origin counts a single failed sample as a second
        spans = [(start, max(end, start + 1)) for start, end in spans]
    elif symptom.kind == "exit" or symptom == ETCD_ELECTION:  # a constructed span runs on to the next start or term
        spans, unclosed = [(start, start) for start, _ in spans], False
    gap = {"etcd": 5, "strain": 5, "node": SLACK}.get(symptom.kind, 0)
    return Event(symptom, tuple(merged(spans, gap)), tuple(lines), origin, unclosed)


def _between_changes(intervals: list[Interval], lasting: list[Span], last: float) -> tuple[list[Span], bool]:
    """Spans from the instants at which a condition changed, where the monitor has not already made them."""
    spans: list[Span] = []
    began = None
    for line in intervals:
        if is_recovery(line):
            spans += [] if began is None else [(began, line.start)]
            began = None
        elif began is None and line.end == line.start and not within(lasting, line.start - SLACK, line.start + SLACK):
            if line.reason in UNEXPECTED_REASONS:  # a remark on an outage, which no recovery need follow
                spans.append((line.start, line.start))
            else:
                began = line.start
    return (spans, False) if began is None else ([*spans, (began, last)], True)


def _without_joining(events: list[Event], symptoms: dict[Symptom, list[Interval]]) -> list[Event]:
    """The events without new nodes' first moments of not being ready.

    The monitor begins by noting each ready node. One that it first sees as not ready is new, as in a scale-up.
    """
    nodes = {symptom: lines for symptom, lines in symptoms.items() if symptom.kind == "node"}
    if sum(is_recovery(lines[0]) for lines in nodes.values()) < 2:
        return events
    joining = {
        symptom
        for symptom, lines in nodes.items()
        if not is_recovery(lines[0])
        and any(map(is_recovery, lines))
        and not any(line.reason in UNEXPECTED_REASONS for line in lines)
    }
    return [rest for e in events for rest in _apart_from(e, e.spans[:1] if e.symptom in joining else ())]


def _etcd_bursts(events: Sequence[Event], bounds: Span) -> list[Event]:
    """An event for the bursts among etcd's slow requests.

    Many clusters log slow requests all the time, which would hide the minute in which there were ten times more.
    """
    slow = next((event for event in events if event.symptom == ETCD_SLOW), None)
    if not slow:
        return []
    counts: Counter[float] = Counter()
    for line in slow.lines:
        batched = line.tags.get("count", "")  # newer monitors write one interval a minute
        counts[line.start // BURST_SECONDS] += int(batched[:9]) if batched.isdecimal() else 1
    quiet = int((bounds[1] - bounds[0]) // BURST_SECONDS) + 1 - len(counts)
    if quiet > 3 * len(counts):
        return []
    least = 4 * median([*counts.values(), *[0] * quiet]) + 10
    busy = [(line.start, line.end or line.start) for line in slow.lines if counts[line.start // BURST_SECONDS] >= least]
    return [replace(slow, symptom=ETCD_BURST, spans=tuple(merged(busy, BURST_SECONDS)), unclosed=False)] if busy else []


def _planned_windows(intervals: Sequence[Interval]) -> dict[str, list[Span]]:
    windows: dict[str, list[Span]] = defaultdict(list)
    for update in filter(is_node_update, intervals):
        end = update.end if update.end and update.end > update.start else update.start + REBOOT_DELAY
        windows[short_name(update.tags["node"])].append((update.start, end))
    return {node: merged(spans) for node, spans in windows.items()}


def _without_planned(events: Sequence[Event], windows: dict[str, list[Span]]) -> Iterator[Event]:
    """The events with planned reboots discounted.

    A node's planned reboot becomes an event of no weight, and what it does to the node's containers is dropped.
    """
    for event in events:
        if not (updates := windows.get(event.symptom.node)):
            yield event
            continue
        surprises = merged((line.start, line.start) for line in event.lines if line.reason in UNEXPECTED_REASONS)
        planned = {
            (start, end)
            for start, end in event.spans
            if within(updates, start - SLACK, start + SLACK)
            and end - start <= LONGEST_REBOOT
            and not within(surprises, start - SLACK, end)
        }
        yield from _apart_from(event, planned)
        if planned and event.symptom.kind == "node":
            node = event.symptom.node
            symptom = Symptom("reboot", node, "planned-reboot", 0, node=node)
            yield replace(event, symptom=symptom, spans=tuple(sorted(planned)), unclosed=False)


def _without_ci_network(events: Sequence[Event]) -> Iterator[Event]:
    """The events without the disruption that the CI network explains.

    A backend that was down only while the sampler's own network was says nothing about the cluster.
    """
    outages = merged(
        ((s - SLACK, e + SLACK) for event in events if event.symptom == CI_NETWORK for s, e in event.spans)
    )
    for event in events:
        backend = event.symptom.backend
        if not outages or not backend or any(part in backend for part in _SAMPLED_INSIDE):
            yield event
            continue
        unseen = {
            (start, end)
            for start, end in event.spans
            if length((max(start, s), min(end, e)) for s, e in within(outages, start, end)) >= 0.8 * (end - start)
        }
        yield from _apart_from(event, unseen)
        if unseen:
            yield replace(event, symptom=event.symptom._replace(kind="unseen", weight=0), spans=tuple(sorted(unseen)))


def _apart_from(event: Event, spans: Collection[Span]) -> Iterator[Event]:
    if rest := tuple(span for span in event.spans if span not in spans):
        yield replace(event, spans=rest, unclosed=event.unclosed and event.spans[-1] not in spans)
