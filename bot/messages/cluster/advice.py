"""The next step and the suggestions that follow from a conclusion."""

from bot.cluster.analysis.conclusion import Conclusion
from bot.cluster.analysis.leases import moment
from bot.cluster.analysis.observations import (
    BlockingConditions,
    DuplicateIntervals,
    LeaseOutage,
    OldPod,
    OutageOverlap,
    Reason,
    UnhealthyOperators,
)
from bot.cluster.analysis.symptoms import short_name
from bot.formats.clock import time_of_day
from bot.model.report import Suggestion
from bot.text.wording import counted

_LOOK_FOR_DELETION = 'Look for "Deleted pod … prematurely" in the test output'
_FIXED_STEPS: dict[str, str] = {
    Reason.NONE: "",
    Reason.DOUBLE_READ: "A rerun will probably pass. The double read belongs to Test Framework (OCPBUGS-66065)",
    Reason.MONITOR_BROKE: "Rerun once, and report it to Test Framework if it comes back",
    Reason.CI_NETWORK_DISRUPTION: "The fault was in the CI cluster's network, so a rerun will probably pass",
    Reason.CI_NETWORK_OVERLAP: "The CI cluster lost its own network, so a rerun will probably pass",
    Reason.NOTHING_OVERLAPPED: "Start from the test's own output",
    Reason.MAY_BE_CHANCE: "The overlap may be chance, so start from the test's own output",
    Reason.NEEDS_RUN: "Give the run's Prow link to line this up with the tests that failed",
    Reason.LEASE_LOST: (
        "A rerun will probably pass; if the loss comes back, compare the client's renew deadline with API latency then"
    ),
    Reason.SLOW_CONTROLLER: "Read kube-controller-manager's log for this DaemonSet at that time",
    Reason.TIMER_FAULT: (
        "Check that this branch has Kubernetes PR 124795, which restarts the timer; a rerun will probably pass"
    ),
    Reason.TIMER_SUSPECTED: f"{_LOOK_FOR_DELETION}, which would confirm it",
    Reason.YOUNG_DELETION: "Look again in ten minutes",
    Reason.STUCK_DELETION: (
        "A rerun will not clear it. See whether the object has finalizers or, if not, which manifest recreates it"
    ),
    Reason.BLOCKING_CONDITION: "Start with what the condition names",
}


def next_step(conclusion: Conclusion) -> str:
    reason = conclusion.diagnosis.advice.reason
    match conclusion.basis:
        case OutageOverlap(outage=outage, failed=failed) if reason == Reason.OTHER_FAILURES:
            return f"Look first at the {counted(failed - len(outage.failures), 'failure')} outside this outage"
        case OutageOverlap(outage=outage) if reason == Reason.OUTAGE:
            node = outage.event.symptom.node
            where = f"the journal of {node}" if node else "the outage rather than the test"
            return f"Rerun once; if the same outage comes back, look into {where}"
        case LeaseOutage(losses=losses):
            began = time_of_day(moment(losses[0].lost))
            return f"Look at kube-apiserver and etcd in the two minutes before {began} UTC"
        case OldPod(reason=Reason.SLOW_POD, newer=newer):
            return f"Read the events and journal lines of {newer[-1].pod}"
        case OldPod(reason=Reason.SURGE_UNEXPLAINED, old=old):
            return f"{_LOOK_FOR_DELETION}, and in the journal of {old.node} for SyncLoop DELETE"
        case UnhealthyOperators(masters=(first, *_)):
            return f"Start with the kubelet's journal of {short_name(first.name)}; the operators may recover with it"
        case UnhealthyOperators(faults=faults) | BlockingConditions(unhealthy=UnhealthyOperators(faults=faults)):
            return f"Start with the pods of {faults[0].operator.name} and its operator's log"
    return _FIXED_STEPS[reason]


def suggestions(conclusion: Conclusion) -> tuple[Suggestion, ...]:
    owner = conclusion.diagnosis.owner
    match conclusion.basis:
        case DuplicateIntervals(failed_a_test=True):
            why = "The monitor read the same log lines twice"
            return (Suggestion("jira", f"component {owner.component}", why, component=owner.component),)
        case OldPod() if owner.side == "test":
            why = "The timing matches a known fault in the test, not in the product"
            return (Suggestion.to_label("test-flake", why),)
    return ()
