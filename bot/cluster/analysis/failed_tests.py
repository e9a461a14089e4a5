"""When each failed test ran, and which pods, namespaces and nodes it involved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from bot.cluster.analysis.spans import merged
from bot.cluster.analysis.symptoms import Symptom, short_name, status_of_test, symptom_of
from bot.cluster.parsers.interval_json import embedded_intervals
from bot.cluster.parsers.intervals import Interval, IntervalLog, collect, interval_lines
from bot.cluster.parsers.origin import QuoteOrigin
from bot.cluster.parsers.pods import error_part, named_pods, own_namespaces
from bot.formats.clock import Clock
from bot.model.timeline import Span

_SUITE_TAG = re.compile(r" ?\[Suite:[^\]]{0,100}\]", re.IGNORECASE)
_NOT_PASSED = ("Failed", "Flaked", "DidNotFinish")
_WORD = re.compile(r"[a-z0-9][a-z0-9-]*")


class ParsedOutput(NamedTuple):
    """A failed test's output or a whole paste: its intervals, and the rest of its text."""

    log: IntervalLog
    text: str


class TimedFailure(NamedTuple):
    """A failed test, with when it ran.

    `names` are the words that make an event close to it. `own` is the trouble that a monitor test is about.
    """

    name: str
    span: Span
    names: frozenset[str] = frozenset()
    own: frozenset[Symptom] = frozenset()
    line: tuple[Interval, QuoteOrigin] | None = None


def read_output(text: str, clock: Clock, origin: QuoteOrigin) -> ParsedOutput:
    from_json, rest, is_broken = embedded_intervals(text)
    from_lines, rest = interval_lines(rest, clock)
    log = collect([*from_json, *from_lines], origin)
    return ParsedOutput(replace(log, is_cut_short=is_broken), rest)


def matching_name(test: str) -> str:
    """The name by which JUnit and the intervals are matched: without suite tags, on which they can disagree."""
    return _SUITE_TAG.sub("", test).strip()


def involved(output: str) -> list[str]:
    """The pods that a failure names, then the test's own namespaces."""
    return [*named_pods(error_part(output))[:2], *own_namespaces(output)[:1]]


def unsuccessful_tests(logs: Sequence[IntervalLog]) -> list[str]:
    """The tests that did not pass, including flakes and tests that do not block."""
    names = (line.tags["e2e-test"] for log in logs for line in log.intervals if status_of_test(line) in _NOT_PASSED)
    return list(dict.fromkeys(names))


def failures_and_passes(
    logs: Sequence[IntervalLog], outputs: Mapping[str, ParsedOutput], only: Iterable[str] | None
) -> tuple[list[TimedFailure], list[Span]]:
    """The failed tests, and when each passing one ran.

    With `only`, JUnit has said which failures block. Otherwise a test that also passed is taken for a flake.
    """
    passing: list[Span] = []
    passed: set[str] = set()
    failed: dict[str, tuple[Interval, QuoteOrigin]] = {}
    for log in logs:
        for interval in log.intervals:
            status = status_of_test(interval)
            if status in ("Passed", "Flaked"):
                passed.add(interval.tags["e2e-test"])
            if status == "Passed":
                passing.append((interval.start, interval.end or interval.start))
            elif status in _NOT_PASSED:
                # The first attempt, since a retry runs alone after the suite.
                earlier = failed.setdefault(name := matching_name(interval.tags["e2e-test"]), (interval, log.origin))
                failed[name] = (interval, log.origin) if interval.start < earlier[0].start else earlier
    if only is None:
        only = [name for line, _ in failed.values() if (name := line.tags["e2e-test"]) not in passed]
    nodes = _nodes_by_name(logs) if outputs else {}
    found = (_failure(name, failed.get(matching_name(name)), outputs.get(name), nodes) for name in only)
    return sorted(filter(None, found), key=lambda failure: (failure.span, failure.name)), passing


def _failure(
    name: str, line: tuple[Interval, QuoteOrigin] | None, output: ParsedOutput | None, nodes: Mapping[str, set[str]]
) -> TimedFailure | None:
    text = output.text if output else ""
    things = involved(text)
    names = frozenset(
        [*_WORD.findall(error_part(text).lower()), *things, *(n for t in things for n in nodes.get(t, ()))]
    )
    if line:
        return TimedFailure(name, (line[0].start, line[0].end or line[0].start), names, line=line)
    # A monitor test has no span of its own, but it quotes the intervals that it objects to.
    quoted = [
        i for i in (output.log.intervals if output else ()) if i.level == "Error" and "(exception: " not in i.text
    ]
    if not quoted:
        return None
    longest = max(merged(((i.start, i.end or i.start) for i in quoted), 60), key=lambda span: span[1] - span[0])
    return TimedFailure(name, longest, names, frozenset(filter(None, map(symptom_of, quoted))))


def _nodes_by_name(logs: Sequence[IntervalLog]) -> dict[str, set[str]]:
    """The nodes on which each pod, and the pods of each test namespace, ran."""
    nodes = defaultdict(set)
    for tags in (interval.tags for log in logs for interval in log.intervals):
        if tags.get("node") and "pod" in tags and "alert" not in tags:
            for key in ("pod", "uid", "namespace"):
                nodes[tags.get(key, "")].add(short_name(tags["node"]))
    return nodes
