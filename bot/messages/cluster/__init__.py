"""Turns an assessment of the cluster into findings, headlines and reports. Each topic's words are in its module."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from bot.cluster.analysis.assessment import ClusterAssessment
from bot.cluster.analysis.conclusion import Conclusion
from bot.cluster.analysis.observations import (
    CiNetworkOutage,
    ClusterActivity,
    DuplicateIntervals,
    LeaseOutage,
    LostLease,
    MonitorFault,
    NoOverlap,
    Observation,
    OldPod,
    OutageOverlap,
    RoutineLeases,
)
from bot.cluster.records import ClusterInText
from bot.failures.names import short_test_name
from bot.messages.cluster import leases, monitor, outages, pods, state
from bot.messages.cluster.advice import next_step, suggestions
from bot.messages.cluster.order import order_of_events
from bot.messages.cluster.picture import timeline
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.report import Finding, Report, Retest, Subject, Verdict

__all__ = ["aside", "assessment_report", "findings", "next_step", "suggestions", "text_report", "timeline"]

_FINDINGS: dict[str, Callable[[Any], Finding]] = {
    "overlap": outages.overlap_finding,
    "other-overlaps": outages.other_overlaps_finding,
    "no-overlap": outages.no_overlap_finding,
    "cluster-activity": outages.activity_finding,
    "disruption": outages.disruption_finding,
    "ci-network-outage": outages.ci_network_finding,
    "duplicate-intervals": monitor.duplicates_finding,
    "monitor-fault": monitor.fault_finding,
    "lease-acquired": leases.acquired_finding,
    "lease-lost": leases.loss_finding,
    "lease-outage": leases.outage_finding,
    "lease-released": leases.released_finding,
    "lease-standby": leases.standby_finding,
    "pod-overlap": pods.old_pod_finding,
    "pod-life": pods.life_finding,
    "stuck-deletion": state.deletion_finding,
    "blocking-condition": state.conditions_finding,
    "unhealthy-operators": state.operators_finding,
}
# Any other rule's headline is its finding's summary, and its aside is its headline.
_HEADLINES: dict[str, Callable[[Any], str]] = {
    "no-activity": outages.no_activity_headline,
    "duplicate-intervals": monitor.duplicates_headline,
    "lease-lost": leases.loss_headline,
    "lease-routine": lambda routine: f"No lease was lost in these lines. {_finding(routine.example).summary}",
    "pod-overlap": pods.surge_headline,
    "healthy": state.healthy_headline,
}
_ASIDES: dict[str, Callable[[Any], str]] = {"overlap": outages.overlap_aside, "stuck-deletion": state.deletion_aside}


def aside(conclusion: Conclusion) -> str:
    """A conclusion that `bears_on_a_run`, in one line for use under another verdict."""
    return _ASIDES.get(conclusion.rule, _headline)(conclusion.basis)


def findings(found: ClusterAssessment, headlined: Conclusion | None = None) -> tuple[Finding, ...]:
    """The thread under another verdict. `headlined` is the conclusion whose aside is in the headline."""
    said = _in_headline(headlined.basis) if headlined and headlined.rule not in _ASIDES else None
    return tuple(_finding(observation, observation == said) for observation in found.observations)


def assessment_report(found: ClusterAssessment, subject: Subject) -> Report:
    """The report whose verdict is the cluster's leading conclusion.

    A real lease loss behind a fault of the monitor gets its own line, so that neither hides the other.
    """
    lead, diagnosis = found.lead, found.lead.diagnosis
    losses = [observation for observation in found.observations if isinstance(observation, LeaseOutage | LostLease)]
    behind = losses[:1] if isinstance(lead.basis, DuplicateIntervals | MonitorFault) else []
    thread = (_under_own_verdict(observation, lead.basis, behind) for observation in found.observations)
    step = next_step(lead)
    return Report(
        Verdict(diagnosis.category, _headline(lead.basis), diagnosis.evidence, diagnosis.confidence),
        Retest(diagnosis.advice.action, None, step),
        found.failed_tests,
        tuple(thread),
        suggestions(lead),
        found.unread,
        subject,
        tuple(_finding(loss).summary for loss in behind),
        step,
        timeline=timeline(found) or order_of_events([lead.basis, *behind], found.observations),
        tests_named=int(_names_the_only_test(found)),
        diagnosis=diagnosis,
    )


def text_report(shown: ClusterInText) -> Report:
    """The report on a text that shows a cluster.

    Unless the cluster explains the text, the confidence is unknown, so that whoever can explain it leads.
    """
    found = shown.found
    if shown.part == "unreadable":
        verdict = Verdict("unknown", f"This text cannot be read: {found.unread[0].reason}.")
        return Report(verdict, diagnosis=Diagnosis("unknown", Cause("unreadable")))
    if shown.part == "incidental":
        first = found.observations[0]
        return Report(
            Verdict("unknown", _finding(first).summary, first.evidence),
            findings=tuple(_finding(observation, observation is first) for observation in found.observations),
            diagnosis=Diagnosis("unknown", Cause(first.rule), first.evidence),
        )
    report = assessment_report(found, Subject())
    if shown.part == "explains":
        return report
    unsure = replace(found.lead.diagnosis, confidence="unknown")
    return replace(report, verdict=replace(report.verdict, confidence="unknown"), diagnosis=unsure)


def _finding(observation: Observation, in_headline: bool = False) -> Finding:
    return replace(_FINDINGS[observation.rule](observation), in_headline=in_headline)


def _headline(basis: Observation) -> str:
    return _HEADLINES[basis.rule](basis) if basis.rule in _HEADLINES else _finding(basis).summary


def _in_headline(basis: Observation) -> Observation | None:
    """The observation whose summary is part of the headline for `basis`."""
    if isinstance(basis, RoutineLeases):
        return basis.example
    is_reworded = isinstance(basis, OldPod) or (isinstance(basis, DuplicateIntervals) and basis.failed_a_test)
    return None if is_reworded else basis


def _under_own_verdict(observation: Observation, basis: Observation, in_context: Sequence[Observation]) -> Finding:
    """The finding in a report whose verdict is drawn from `basis`."""
    is_said = observation in (_in_headline(basis), *in_context)
    if isinstance(basis, CiNetworkOutage) and isinstance(observation, ClusterActivity):
        worst = observation.worst[0]  # a single outage is worded alike in both
        is_said = worst.symptom.kind == "ci-network" and len(basis.spans) == 1 and not worst.unclosed
    finding = _finding(observation, is_said)
    if observation == basis and finding.details:
        return replace(finding, summary="In more detail:", in_headline=False)
    return finding


def _names_the_only_test(found: ClusterAssessment) -> bool:
    """Whether one test failed and the headline has its whole name."""
    if len(found.failed_tests) != 1 or not isinstance(found.lead.basis, OutageOverlap | NoOverlap):
        return False
    return short_test_name(found.failed_tests[0], outages.LONGEST_NAME) == found.failed_tests[0]
