"""Lines the DaemonSet surge test's pod table up with the kubelet's journal.

The test fails if an old pod and a new one share a node for 60 s. It also deletes pods at random, and before
Kubernetes PR 124795 it did not restart that clock when it did.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.analysis.failed_tests import Output
from bot.features.cluster.parsers.origin import Excerpt, Origin
from bot.features.cluster.parsers.pods import (
    Complaint,
    Sighting,
    complaints,
    kubelet_deletions,
    pod_table,
    premature_deletions,
)
from bot.formats.clock import Clock, Record, time_of_day
from bot.model.diagnosis import Action, Confidence
from bot.model.report import Finding, Suggestion, Verdict
from bot.text.wording import duration

# The controller deletes an old pod within a poll or two of its replacement becoming available.
PROMPT_SECONDS = 10
LONG_UNAVAILABLE = 50
MOST_PODS = 3


class Overlap(NamedTuple):
    """The test's last look at an old pod, and every sighting of a newer one on its node."""

    old: Sighting
    newer: list[Sighting]
    complaint: Complaint | None


class _Reading(NamedTuple):
    says: str
    confidence: Confidence
    next_step: str
    blames_test: bool


def overlaps(text: str, clock: Clock) -> Iterator[Overlap]:
    """The pods that the failure names or, if it is not quoted, those that shared a node with a newer one at the end."""
    rows = sorted(pod_table(text, clock), key=lambda row: row.at)
    last = {row.uid: row for row in sorted(rows, key=lambda row: not row.deleted)}
    named = {complaint.uid: complaint for complaint in complaints(text) if complaint.uid in last}
    final = [row for row in last.values() if not row.deleted and rows[-1].at - row.at < 0.5]
    for old in ([last[uid] for uid in named] or final)[:20]:
        newer = [row for row in rows if row.node == old.node and row.version > old.version]
        if named or any(old.at - row.at < 1 for row in newer):
            yield Overlap(old, newer, named.get(old.uid))


def surge_result(outputs: Mapping[str, Output], journals: Sequence[Excerpt], clock: Clock) -> Result:
    for test, output in outputs.items():
        sources = [Excerpt(output.text, output.log.origin), *journals]
        found = [(overlap, _deletion(overlap.old, sources, clock)) for overlap in overlaps(output.text, clock)]
        # Sharing a node for a while is how a surge works, so a table alone shows nothing.
        found = [(overlap, deletion) for overlap, deletion in found if overlap.complaint or deletion][:MOST_PODS]
        if found:
            findings = tuple(_finding(overlap, deletion, output.log.origin) for overlap, deletion in found)
            return Result(findings, _conclusion(test, found[0][0], findings[0], output, clock))
    return Result()


def _deletion(old: Sighting, sources: Sequence[Excerpt], clock: Clock) -> tuple[Record, Origin] | None:
    records = [(r, source.origin) for source in sources for r in kubelet_deletions(source.text, old.pod, clock) if r.at]
    return min(records, key=lambda pair: pair[0].at or 0, default=None)


def _finding(overlap: Overlap, deletion: tuple[Record, Origin] | None, origin: Origin) -> Finding:
    old = overlap.old
    summary = f"The test last saw the old pod {old.pod} on {old.node} at {time_of_day(old.at, milliseconds=True)} UTC. "
    evidence, delay = [origin.quote(old.line)], None
    if deletion and deletion[0].at:
        delay = round(deletion[0].at - old.at, 6)
        summary += f"The kubelet learnt of its deletion at {time_of_day(deletion[0].at, milliseconds=True)}."
        evidence.append(deletion[1].quote(deletion[0].line))
    else:
        summary += "No kubelet line here shows when it was deleted."
    data = {"pod": old.pod, "node": old.node, "deleted_after_seconds": delay, "uid": old.uid}
    return Finding("pod-overlap", summary, tuple(evidence), data)


def _conclusion(test: str, overlap: Overlap, finding: Finding, output: Output, clock: Clock) -> Conclusion:
    old, newer, delay = overlap.old, overlap.newer, finding.data["deleted_after_seconds"]
    replacements = {row.pod for row in newer}
    sabotage = [r for pod, r in premature_deletions(output.text, clock).items() if pod in replacements]
    evidence = (*(output.log.origin.quote(record.line) for record in sabotage[-1:]), *finding.evidence)
    timing = ""
    if delay is not None:
        order = "after" if delay >= 0 else "before"
        timing = f"The old pod was deleted {duration(abs(delay))} {order} the test's last look. "
    says, confidence, next_step, blames_test = _diagnosis(old, newer, delay, bool(sabotage))
    verdict = Verdict("test", timing + says, evidence, confidence)
    flake = (
        Suggestion("jira", "label test-flake", "The timing matches a known fault in the test, not in the product"),
    )
    advice: Action = "retest" if blames_test else "none"
    return Conclusion(
        finding.rule, verdict, advice, next_step, flake if blames_test else (), frozenset([test]), verdict.summary
    )


def _diagnosis(old: Sighting, newer: Sequence[Sighting], delay: float | None, sabotaged: bool) -> _Reading:
    available = [row.at for row in newer if row.ready and not row.deleted and row.pod == newer[-1].pod]
    if (available and old.at - available[0] > PROMPT_SECONDS) or (available and (delay or 0) > PROMPT_SECONDS):
        waited = duration(old.at + max(0, delay or 0) - available[0])
        says = f"The old pod stayed at least {waited} after the new one was available, so suspect the controller."
        return _Reading(says, "likely", "Read kube-controller-manager's log for this DaemonSet at that time", False)
    if sabotaged or len({row.uid for row in newer}) > 1:
        how = "The test deleted the new pod on that node" if sabotaged else "The new pod on that node was replaced"
        says = f"{how} while the test's 60 s timer kept running, which is a known fault in the test."
        fix = "Check that this branch has Kubernetes PR 124795, which restarts the timer; a rerun will probably pass"
        return _Reading(says, "proven" if sabotaged else "likely", fix, True)
    if newer and (not available or (delay or 0) > PROMPT_SECONDS) and old.at - newer[0].at >= LONG_UNAVAILABLE:
        waited = duration(old.at - newer[0].at)
        says = f"The new pod {newer[-1].pod} stayed unavailable for {waited}, so it was slow to start."
        return _Reading(says, "likely", f"Read the events and journal lines of {newer[-1].pod}", False)
    look = 'Look for "Deleted pod … prematurely" in the test output'
    if delay is not None and abs(delay) <= PROMPT_SECONDS:
        return _Reading(
            "This matches a known fault in the test's timer.", "likely", f"{look}, which would confirm it", True
        )
    says = f"The old pod {old.pod} shared a node with its replacement for too long; these lines do not show why."
    return _Reading(says, "unknown", f"{look}, and in the journal of {old.node} for SyncLoop DELETE", False)
