"""Lines the DaemonSet surge test's pod table up with the kubelet's journal.

The test fails if an old pod and a new one share a node for 60 s. It also deletes pods at random, and before
Kubernetes PR 124795 it did not restart that clock when it did.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from bot.cluster.analysis.conclusion import Conclusion, RuleResult, conclude
from bot.cluster.analysis.failed_tests import ParsedOutput
from bot.cluster.analysis.observations import OldPod, Reason
from bot.cluster.parsers.origin import Excerpt, QuoteOrigin
from bot.cluster.parsers.pods import PodSighting, complaints, kubelet_deletions, pod_table, premature_deletions
from bot.formats.clock import Clock, Record
from bot.model.diagnosis import Advice, Owner

# The controller deletes an old pod within a poll or two of its replacement becoming available.
PROMPT_SECONDS = 10
LONG_UNAVAILABLE = 50
MOST_PODS = 3


class SurgeOverlap(NamedTuple):
    """The test's last look at an old pod, and every sighting of a newer one on its node.

    `complaint` is the test's error about it, and `premature` are the lines in which the test deleted a newer one.
    """

    old: PodSighting
    newer: tuple[PodSighting, ...]
    complaint: str
    premature: list[Record]


def overlaps(text: str, clock: Clock) -> Iterator[SurgeOverlap]:
    """The pods that the failure names or, if it is not quoted, those that shared a node with a newer one at the end."""
    rows = sorted(pod_table(text, clock), key=lambda row: row.at)
    last = {row.uid: row for row in sorted(rows, key=lambda row: not row.deleted)}
    named = {uid: line for uid, line in complaints(text).items() if uid in last}
    final = [row for row in last.values() if not row.deleted and rows[-1].at - row.at < 0.5]
    deleted = premature_deletions(text, clock) if rows else {}
    for old in ([last[uid] for uid in named] or final)[:20]:
        newer = tuple(row for row in rows if row.node == old.node and row.version > old.version)
        if named or any(old.at - row.at < 1 for row in newer):
            replacements = {row.pod for row in newer}
            premature = [record for name, record in deleted.items() if name in replacements]
            yield SurgeOverlap(old, newer, named.get(old.uid, ""), premature)


def surge_result(outputs: Mapping[str, ParsedOutput], journals: Sequence[Excerpt], clock: Clock) -> RuleResult:
    for test, output in outputs.items():
        sources = [Excerpt(output.text, output.log.origin), *journals]
        found = [(overlap, _deletion(overlap.old, sources, clock)) for overlap in overlaps(output.text, clock)]
        # Sharing a node for a while is how a surge works, so a table alone shows nothing.
        found = [(overlap, deletion) for overlap, deletion in found if overlap.complaint or deletion][:MOST_PODS]
        if found:
            pods = tuple(_old_pod(overlap, deletion, output.log.origin) for overlap, deletion in found)
            return RuleResult(pods, _conclusion(test, found[0][0], pods[0], output.log.origin))
    return RuleResult()


def _deletion(old: PodSighting, sources: Sequence[Excerpt], clock: Clock) -> tuple[Record, QuoteOrigin] | None:
    records = [(r, source.origin) for source in sources for r in kubelet_deletions(source.text, old.pod, clock) if r.at]
    return min(records, key=lambda pair: pair[0].at or 0, default=None)


def _old_pod(overlap: SurgeOverlap, deletion: tuple[Record, QuoteOrigin] | None, origin: QuoteOrigin) -> OldPod:
    evidence = [origin.quote(overlap.old.line)]
    if deletion:
        evidence.append(deletion[1].quote(deletion[0].line))
    deleted_at = deletion[0].at if deletion else None
    pod = OldPod(overlap.old, deleted_at, overlap.newer, bool(overlap.premature), evidence=tuple(evidence))
    reason, waited = _why_it_stayed(pod)
    return replace(pod, reason=reason, waited=waited)


def _conclusion(test: str, overlap: SurgeOverlap, pod: OldPod, origin: QuoteOrigin) -> Conclusion:
    evidence = (*(origin.quote(record.line) for record in overlap.premature[-1:]), *pod.evidence)
    concluded = partial(conclude, pod, "test", error=overlap.complaint, tests=[test], evidence=evidence)
    if pod.reason is Reason.SURGE_UNEXPLAINED:
        return concluded("unknown", Advice("none", pod.reason))
    if pod.reason in (Reason.SLOW_CONTROLLER, Reason.SLOW_POD):
        return concluded("likely", Advice("none", pod.reason), Owner("product"))
    return concluded("proven" if pod.deleted_by_test else "likely", Advice("retest", pod.reason), Owner("test"))


def _why_it_stayed(pod: OldPod) -> tuple[Reason, float]:
    """The reason and, where something was slow, the seconds that it took."""
    old, newer, delay = pod.old, pod.newer, pod.delay
    available = [row.at for row in newer if row.ready and not row.deleted and row.pod == newer[-1].pod]
    if available and max(old.at - available[0], delay or 0) > PROMPT_SECONDS:
        return Reason.SLOW_CONTROLLER, old.at + max(0, delay or 0) - available[0]
    if pod.deleted_by_test or len({row.uid for row in newer}) > 1:
        return Reason.TIMER_FAULT, 0
    if newer and not available and old.at - newer[0].at >= LONG_UNAVAILABLE:
        return Reason.SLOW_POD, old.at - newer[0].at
    if delay is not None and abs(delay) <= PROMPT_SECONDS:
        return Reason.TIMER_SUSPECTED, 0
    return Reason.SURGE_UNEXPLAINED, 0
