"""The life of a pod that a failure names, from the monitor, the kubelet and the test, on one clock."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.cluster.analysis.failed_tests import ParsedOutput
from bot.cluster.analysis.observations import NamedPod, PodEvent, PodLife
from bot.cluster.analysis.surge import overlaps
from bot.cluster.analysis.symptoms import LEASE_REASONS
from bot.cluster.parsers.intervals import Interval, IntervalLog
from bot.cluster.parsers.origin import Excerpt
from bot.cluster.parsers.pods import error_part, mentions, named_pods
from bot.formats.clock import STAMP, Clock

MOST_PODS = 2
MOST_STEPS = 12
MOST_TESTS = 5

_HEADER_REST = re.compile(r"^[:\s]*(?:INFO:|\d+ \S+\.go:\d+\])?\s*")
_KUBELET_MILESTONE = re.compile(r"SyncLoop (?:\(?(?:ADD|DELETE|REMOVE)|\(PLEG|\(probe)|Killing|Error|[Ff]ailed|Evict")
_KUBELET_MESSAGE = re.compile(r'(?:"|(?=SyncLoop ))([^"]{1,120})"')
_KUBELET_DETAIL = re.compile(r'Container(?:Started|Died)|(?:probe|probeType|status)="\w+"|err="(?:[^"\\]|\\.){1,100}')


def pods_in_question(outputs: Mapping[str, ParsedOutput], logs: Sequence[IntervalLog], clock: Clock) -> list[NamedPod]:
    """The pods that the first failures name and that the intervals or a pod table can place."""
    pods: dict[str, NamedPod] = {}
    for test, output in list(outputs.items())[:MOST_TESTS]:
        rows = {overlap.old.uid: overlap.old for overlap in overlaps(output.text, clock)}
        for name in named_pods(error_part(output.text))[:MOST_PODS]:
            row = rows.get(name)
            own = _intervals_of(frozenset([name, row.pod] if row else [name]), logs, output.text)
            pod = row.pod if row else next((line.tags["pod"] for line in own), "")
            node = row.node if row else next((line.tags["node"] for line in own if line.tags.get("node")), "")
            if pod:
                pods.setdefault(pod, NamedPod(pod, node, test, own))
    return list(pods.values())[:MOST_PODS]


def _intervals_of(names: frozenset[str], logs: Sequence[IntervalLog], output: str) -> list[Interval]:
    """The intervals about a pod.

    Many tests call their pod the same, so with several namespaces the test's own is taken, or none.
    """
    lines = [line for log in logs for line in log.intervals if "pod" in line.tags and line.is_about(names)]
    namespaces = {line.tags.get("namespace", "") for line in lines}
    if len(namespaces) > 1:
        namespaces = {name for name in namespaces if re.search(rf"{re.escape(name)}(?![\w-])", output)}
    return [line for line in lines if line.tags.get("namespace", "") in namespaces and "alert" not in line.tags]


def life_of(pod: NamedPod, output: ParsedOutput, journals: Sequence[Excerpt], clock: Clock) -> PodLife | None:
    """What the test, the monitor and the kubelet said of a pod, in order.

    None if there is nothing to line up. A paste can hold the kubelet's lines as well as the test's.
    """
    said = [PodEvent(record.at or 0, "test", _said(record.line)) for record in mentions(output.text, pod.name, clock)]
    by_test = [step for step in said if not _KUBELET_MESSAGE.match(step.text)]
    sources = [*journals, Excerpt(output.text, output.log.origin)]
    seen = [*_monitor_steps(pod), *(step for source in sources for step in _kubelet_steps(pod, source, clock))]
    is_pasted = not pod.test
    if not seen or (is_pasted and (len({step.witness for step in (*by_test, *seen)}) < 2 or len(seen) < 2)):
        return None
    steps = _around_failure([*_changes(by_test), *by_test[-1:], *_changes(seen)], by_test[-1].at if by_test else None)
    journal_url = next((j.origin.url for j in journals if j.origin.url and pod.name in j.text), None)
    return PodLife(pod, tuple(steps), journal_url)


def _said(line: str) -> str:
    stamp = STAMP.match(line)
    return _HEADER_REST.sub("", line[stamp.end() :] if stamp else line)


def _monitor_steps(pod: NamedPod) -> Iterator[PodEvent]:
    for line in pod.intervals:
        # What was "missed" is made up to close a gap in the monitor's chart.
        if not line.text.startswith("missed real") and line.reason not in LEASE_REASONS:
            container, code = line.tags.get("container"), line.tags.get("code")
            yield PodEvent(line.start, "monitor", line.text, line.reason, container, code)


def _kubelet_steps(pod: NamedPod, journal: Excerpt, clock: Clock) -> Iterator[PodEvent]:
    namespace = next((line.tags.get("namespace", "") for line in pod.intervals), "")
    for record in mentions(journal.text, pod.name, clock):
        said = _said(record.line)
        if (message := _KUBELET_MESSAGE.match(said)) and _KUBELET_MILESTONE.search(message[1]) and namespace in said:
            text = " ".join([message[1].removesuffix(": event for pod"), *_KUBELET_DETAIL.findall(said)])
            yield PodEvent(record.at or 0, "kubelet", text)


def _changes(steps: Sequence[PodEvent]) -> list[PodEvent]:
    """The first time that each thing was said. Polls differ only in their elapsed time."""
    first: dict[PodEvent, PodEvent] = {}
    for step in sorted(steps, key=lambda step: step.at):
        first.setdefault(step._replace(at=0, text=re.sub(r"\d[\d.]*[mµ]?s\b", "", step.text)), step)
    return list(first.values())


def _around_failure(steps: Sequence[PodEvent], last_look: float | None) -> list[PodEvent]:
    """The pod's beginning, what led up to the test's last word on it, and a little of what followed."""
    ordered = sorted(dict.fromkeys(steps), key=lambda step: step.at)
    if len(ordered) <= MOST_STEPS:
        return ordered
    end = len(ordered) if last_look is None else max(MOST_STEPS, sum(step.at <= last_look for step in ordered) + 3)
    return [*ordered[:2], *ordered[2:end][2 - MOST_STEPS :]]
