"""Lines the DaemonSet surge test's pod table up with the kubelet's journal.

The test fails if an old pod and a new one share a node for 60 s. It also deletes pods at random, and before
Kubernetes PR 124795 it did not restart that clock when it did.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from bot.features.cluster.analysis.conclusion import Conclusion, Observation, Reason, RuleResult, conclude
from bot.features.cluster.analysis.failed_tests import ParsedOutput
from bot.features.cluster.parsers.origin import Excerpt, QuoteOrigin
from bot.features.cluster.parsers.pods import (
    Complaint,
    PodSighting,
    complaints,
    kubelet_deletions,
    pod_table,
    premature_deletions,
)
from bot.formats.clock import Clock, Record
from bot.model.diagnosis import Advice, Confidence, Owner

# The controller deletes an old pod within a poll or two of its replacement becoming available.
PROMPT_SECONDS = 10
LONG_UNAVAILABLE = 50
MOST_PODS = 3


class SurgeOverlap(NamedTuple):
    """The test's last look at an old pod, and every sighting of a newer one on its node."""

    old: PodSighting
    newer: list[PodSighting]
    complaint: Complaint | None


class OldPod(Observation, frozen=True):
    """An old pod at the test's last look, and when the kubelet learnt of its deletion."""

    rule: ClassVar[str] = "pod-overlap"
    old: PodSighting
    deleted_at: float | None

    @property
    def delay(self) -> float | None:
        return None if self.deleted_at is None else round(self.deleted_at - self.old.at, 6)


class SurgeCause(Observation, frozen=True):
    """Why an old pod stayed. `waited` is how many seconds the slow controller or the slow `new_pod` took."""

    rule: ClassVar[str] = "pod-overlap"
    pod: OldPod
    reason: Reason
    new_pod: str
    waited: float
    deleted_by_test: bool


def overlaps(text: str, clock: Clock) -> Iterator[SurgeOverlap]:
    """The pods that the failure names or, if it is not quoted, those that shared a node with a newer one at the end."""
    rows = sorted(pod_table(text, clock), key=lambda row: row.at)
    last = {row.uid: row for row in sorted(rows, key=lambda row: not row.deleted)}
    named = {complaint.uid: complaint for complaint in complaints(text) if complaint.uid in last}
    final = [row for row in last.values() if not row.deleted and rows[-1].at - row.at < 0.5]
    for old in ([last[uid] for uid in named] or final)[:20]:
        newer = [row for row in rows if row.node == old.node and row.version > old.version]
        if named or any(old.at - row.at < 1 for row in newer):
            yield SurgeOverlap(old, newer, named.get(old.uid))


def surge_result(outputs: Mapping[str, ParsedOutput], journals: Sequence[Excerpt], clock: Clock) -> RuleResult:
    for test, output in outputs.items():
        sources = [Excerpt(output.text, output.log.origin), *journals]
        found = [(overlap, _deletion(overlap.old, sources, clock)) for overlap in overlaps(output.text, clock)]
        # Sharing a node for a while is how a surge works, so a table alone shows nothing.
        found = [(overlap, deletion) for overlap, deletion in found if overlap.complaint or deletion][:MOST_PODS]
        if found:
            pods = tuple(_old_pod(overlap.old, deletion, output.log.origin) for overlap, deletion in found)
            return RuleResult(pods, _conclusion(test, found[0][0], pods[0], output, clock))
    return RuleResult()


def _deletion(old: PodSighting, sources: Sequence[Excerpt], clock: Clock) -> tuple[Record, QuoteOrigin] | None:
    records = [(r, source.origin) for source in sources for r in kubelet_deletions(source.text, old.pod, clock) if r.at]
    return min(records, key=lambda pair: pair[0].at or 0, default=None)


def _old_pod(old: PodSighting, deletion: tuple[Record, QuoteOrigin] | None, origin: QuoteOrigin) -> OldPod:
    if not deletion:
        return OldPod(old, None, evidence=(origin.quote(old.line),))
    record, journal = deletion
    return OldPod(old, record.at, evidence=(origin.quote(old.line), journal.quote(record.line)))


def _conclusion(test: str, overlap: SurgeOverlap, pod: OldPod, output: ParsedOutput, clock: Clock) -> Conclusion:
    newer = overlap.newer
    replacements = {row.pod for row in newer}
    premature = [record for name, record in premature_deletions(output.text, clock).items() if name in replacements]
    evidence = (*(output.log.origin.quote(record.line) for record in premature[-1:]), *pod.evidence)
    reason, waited = _why_it_stayed(pod, newer, bool(premature))
    cause = SurgeCause(pod, reason, newer[-1].pod if newer else "", waited, bool(premature), evidence=evidence)
    error = overlap.complaint.line if overlap.complaint else ""
    if reason is Reason.SURGE_UNEXPLAINED:
        return conclude(cause, "test", "unknown", Advice("none", reason), error=error, tests=[test])
    if reason in (Reason.SLOW_CONTROLLER, Reason.SLOW_POD):
        return conclude(cause, "test", "likely", Advice("none", reason), Owner("product"), error=error, tests=[test])
    confidence: Confidence = "proven" if premature else "likely"
    return conclude(cause, "test", confidence, Advice("retest", reason), Owner("test"), error=error, tests=[test])


def _why_it_stayed(pod: OldPod, newer: Sequence[PodSighting], deleted_by_test: bool) -> tuple[Reason, float]:
    """The reason and, where something was slow, the seconds that it took."""
    old, delay = pod.old, pod.delay
    available = [row.at for row in newer if row.ready and not row.deleted and row.pod == newer[-1].pod]
    if available and max(old.at - available[0], delay or 0) > PROMPT_SECONDS:
        return Reason.SLOW_CONTROLLER, old.at + max(0, delay or 0) - available[0]
    if deleted_by_test or len({row.uid for row in newer}) > 1:
        return Reason.TIMER_FAULT, 0
    if newer and not available and old.at - newer[0].at >= LONG_UNAVAILABLE:
        return Reason.SLOW_POD, old.at - newer[0].at
    if delay is not None and abs(delay) <= PROMPT_SECONDS:
        return Reason.TIMER_SUSPECTED, 0
    return Reason.SURGE_UNEXPLAINED, 0
