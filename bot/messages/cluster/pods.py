"""Pods in words: the surge test's old pod, and the life of a pod that a failure names."""

from bot.cluster.analysis.observations import OldPod, PodEvent, PodLife, Reason
from bot.formats.clock import time_of_day
from bot.model.evidence import Link
from bot.model.report import Finding
from bot.text.wording import clip, duration


def old_pod_finding(pod: OldPod) -> Finding:
    old = pod.old
    summary = f"The test last saw the old pod {old.pod} on {old.node} at {time_of_day(old.at, milliseconds=True)} UTC. "
    if pod.deleted_at:
        summary += f"The kubelet learnt of its deletion at {time_of_day(pod.deleted_at, milliseconds=True)}."
    else:
        summary += "No kubelet line here shows when it was deleted."
    data = {"pod": old.pod, "node": old.node, "deleted_after_seconds": pod.delay, "uid": old.uid}
    return Finding(pod.rule, summary, pod.evidence, data)


def surge_headline(pod: OldPod) -> str:
    return f"{deletion_order(pod)}. {_why_it_stayed(pod)}" if pod.deleted_at else _why_it_stayed(pod)


def deletion_order(pod: OldPod) -> str:
    delay = pod.delay or 0
    return f"The old pod was deleted {duration(abs(delay))} {'after' if delay >= 0 else 'before'} the test's last look"


def _why_it_stayed(pod: OldPod) -> str:
    waited, old = duration(pod.waited), pod.old.pod
    match pod.reason:
        case Reason.SLOW_CONTROLLER:
            return f"The old pod stayed at least {waited} after the new one was available, so suspect the controller."
        case Reason.SLOW_POD:
            return f"The new pod {pod.newer[-1].pod} stayed unavailable for {waited}, so it was slow to start."
        case Reason.TIMER_FAULT:
            how = "The new pod on that node was replaced"
            if pod.deleted_by_test:
                how = "The test deleted the new pod on that node"
            return f"{how} while the test's 60 s timer kept running, which is a known fault in the test."
        case Reason.TIMER_SUSPECTED:
            return "This matches a known fault in the test's timer."
    return f"The old pod {old} shared a node with its replacement for too long; these lines do not show why."


def life_finding(life: PodLife) -> Finding:
    pod = life.pod
    place = f" on {pod.node}" if pod.node else ""
    return Finding(
        life.rule,
        f"The life of pod {pod.name}{place}, in UTC. Order within a second is approximate across machines.",
        data={"pod": pod.name, "node": pod.node or None, "test": pod.test},
        details=tuple(map(_step, life.steps)),
        links=(Link("journal", life.journal_url),) if life.journal_url else (),
    )


def _step(step: PodEvent) -> str:
    container = "" if step.container is None else f"({step.container})"
    code = "" if step.exit_code is None else f"code {step.exit_code}"
    said = clip(f"{step.reason} {container} {code} {step.text}", 140)
    return f"{time_of_day(step.at, bool(step.at % 1))} {step.witness}: {said}"
