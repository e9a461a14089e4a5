"""The ClusterVersion, the ClusterOperators and pending deletions in words."""

from collections.abc import Sequence

from bot.cluster.analysis.deletions import NORMAL_SECONDS
from bot.cluster.analysis.observations import BlockingConditions, Healthy, PendingDeletion, UnhealthyOperators
from bot.cluster.analysis.symptoms import short_name
from bot.cluster.parsers.conditions import NodeNotReady, masters_not_ready
from bot.formats.clock import time_of_day
from bot.model.report import Finding
from bot.text.wording import clip, counted, duration, listed

MOST_LISTED = 4


def healthy_headline(healthy: Healthy) -> str:
    if not (operators := healthy.operators):
        return "The ClusterVersion has no blocking condition."
    who = f"All {len(operators)} cluster operators are" if len(operators) > 1 else f"Operator {operators[0]} is"
    return f"{who} available and not degraded."


def conditions_finding(blocking: BlockingConditions) -> Finding:
    first = blocking.conditions[0]
    summary = f"The ClusterVersion is {first.type}={first.status}"
    if first.type == "Upgradeable":
        summary = "Minor-version updates are blocked"
    summary += f" ({first.reason})." if first.reason else "."
    if blocking.unfinished:
        what = "update to" if blocking.is_update else "install of"
        summary = f"The {what} {blocking.unfinished.version} has not finished. {summary}"
    data = {"conditions": [{"type": c.type, "status": c.status, "reason": c.reason} for c in blocking.conditions]}
    return Finding(blocking.rule, summary, blocking.evidence, data)


def operators_finding(unhealthy: UnhealthyOperators) -> Finding:
    faults, masters = unhealthy.faults, unhealthy.masters
    names = {state: [fault.operator.name for fault in faults if fault.state == state] for state, _, _ in faults}
    clauses = [f"{listed(group)} {'is' if len(group) == 1 else 'are'} {state}" for state, group in names.items()]
    count = len({fault.operator.name for fault in faults})
    summary = f"{counted(count, 'cluster operator is', 'cluster operators are')} unhealthy: {'; '.join(clauses)}."
    # The first fault is the evidence, unless a node is.
    others = [fault for fault in faults if not any(masters_not_ready(fault.condition))] if masters else faults[1:]
    details = [f"{o.name} {state}: {clip(c.message or c.reason, 160)}" for state, o, c in others[: MOST_LISTED - 1]]
    data = dict(names) | ({"nodes_not_ready": [node.name for node in masters]} if masters else {})
    return Finding(unhealthy.rule, f"{_not_ready(masters)}{summary}", unhealthy.evidence, data, tuple(details))


def _not_ready(masters: Sequence[NodeNotReady]) -> str:
    if not masters:
        return ""
    noun, has, is_ = ("node", "has", "is") if len(masters) == 1 else ("nodes", "have", "are")
    since = masters[-1].since
    state = f"{has} not been ready since {time_of_day(since)} UTC" if since else f"{is_} not ready"
    return f"Control-plane {noun} {listed([short_name(node.name) for node in masters])} {state}. "


def deletion_finding(deletion: PendingDeletion) -> Finding:
    age = deletion.least_age
    waited = f"has waited at least {duration(age)}" if age >= NORMAL_SECONDS else "is waiting"
    summary = (
        f"The cluster-version operator {waited} for the deletion of {_named(deletion.resources)}, "
        "which blocks minor-version updates. "
    )
    if deletion.is_stuck:
        summary += "It looks stuck, possibly because one manifest deletes what another creates."
    else:
        summary += "That began only minutes before the run ended, so it may be a normal deletion."
    data = {"resources": list(deletion.resources), "stuck": deletion.is_stuck}
    return Finding(deletion.rule, summary, deletion.evidence, data, topic="stuck-deletion")


def deletion_aside(deletion: PendingDeletion) -> str:
    return f"Minor-version updates are blocked by a stuck deletion of {_named(deletion.resources)}."


def _named(resources: Sequence[str]) -> str:
    return listed(resources, 1 if len("".join(resources[:2])) > 120 else 2)
