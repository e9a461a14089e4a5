"""What the ClusterVersion and the ClusterOperators say is wrong."""

import re
from collections.abc import Sequence
from math import inf

from bot.cluster.analysis.conclusion import RuleResult, conclude
from bot.cluster.analysis.observations import BlockingConditions, Healthy, OperatorFault, Reason, UnhealthyOperators
from bot.cluster.parsers.conditions import ClusterObject, Condition, masters_not_ready
from bot.formats.clock import iso_time
from bot.model.diagnosis import Advice, Owner
from bot.model.evidence import Evidence

_BAD = {("Available", "False"): "unavailable", ("Degraded", "True"): "degraded", ("Failing", "True"): "failing"}
_WORST_FIRST = ("Failing", "Available", "ReleaseAccepted", "Upgradeable")
# CI jobs bring these about on purpose.
_EXPECTED_BLOCK = re.compile(
    r"FeatureGate|TechPreview|AdminAck|KubeletMinorVersion|UpdateInProgress|Unsupported|Overrides"
)


def installed_at(components: Sequence[ClusterObject]) -> float | None:
    history = next((component.history for component in components if component.history), ())
    return iso_time(history[-1].completion_time) if history else None


def healthy_result(components: Sequence[ClusterObject]) -> RuleResult:
    """The answer when no other rule has one."""
    if not components:
        return RuleResult()
    healthy = Healthy(tuple(component.name for component in components if not component.is_version))
    return RuleResult((), conclude(healthy, "passed", "proven"))


def condition_result(components: Sequence[ClusterObject], with_expected: bool) -> RuleResult:
    unhealthy = _unhealthy_operators(components)
    blocking = _blocking_conditions(components, with_expected, unhealthy)
    in_order = (unhealthy, blocking) if unhealthy and unhealthy.masters else (blocking, unhealthy)
    observations = tuple(found for found in in_order if found)
    if not observations:
        return RuleResult()
    first = observations[0]
    advice = Advice("none", Reason.UNHEALTHY_OPERATOR if unhealthy else Reason.BLOCKING_CONDITION)
    conclusion = conclude(first, "cluster", "proven", advice, Owner("product"), error=first.evidence[0].text)
    return RuleResult(observations, conclusion)


def _blocking_conditions(
    components: Sequence[ClusterObject], with_expected: bool, unhealthy: UnhealthyOperators | None
) -> BlockingConditions | None:
    if not (version := next((component for component in components if component.is_version), None)):
        return None
    blocking = [condition for condition in version.conditions if _blocks(condition, with_expected)]
    blocking.sort(key=lambda condition: _WORST_FIRST.index(condition.type))
    unfinished = next((update for update in version.history[:1] if update.state == "Partial"), None)
    if unfinished and not blocking:
        blocking = [condition for condition in version.conditions if condition.type == "Progressing"]
    if not blocking:
        return None
    evidence = (_quoted(version, blocking[0]),)
    return BlockingConditions(tuple(blocking), unfinished, len(version.history) > 1, unhealthy, evidence=evidence)


def _blocks(condition: Condition, with_expected: bool) -> bool:
    if condition.type == "Upgradeable":
        said = f"{condition.reason} {condition.message}"
        is_news = "deletions are in progress" not in said.partition("*")[0] and (
            with_expected or not _EXPECTED_BLOCK.search(said)
        )
        return condition.status == "False" and is_news
    return (condition.type, condition.status) in (
        ("Failing", "True"),
        ("Available", "False"),
        ("ReleaseAccepted", "False"),
    )


def _unhealthy_operators(components: Sequence[ClusterObject]) -> UnhealthyOperators | None:
    faults = [
        OperatorFault(state, operator, condition)
        for operator in components
        for condition in operator.conditions
        if not operator.is_version and (state := _BAD.get((condition.type, condition.status)))
    ]
    if not faults:
        return None
    # Unavailable before degraded, and then the one that went first, since the others often follow from it.
    faults.sort(key=lambda fault: (fault.state != "unavailable", fault.condition.since or 0, fault.operator.name))
    said = [(node, fault) for fault in faults for node in masters_not_ready(fault.condition)]
    if not said:
        return UnhealthyOperators(tuple(faults), evidence=(_quoted(faults[0].operator, faults[0].condition),))
    said.sort(key=lambda pair: pair[0].since or inf)
    masters = {name: next(node for node, _ in said if node.name == name) for name in (node.name for node, _ in said)}
    first, witness = said[0]
    evidence = (witness.operator.origin.quote(first.words),)
    return UnhealthyOperators(tuple(faults), tuple(masters.values()), evidence=evidence)


def _quoted(component: ClusterObject, condition: Condition) -> Evidence:
    return component.origin.quote(condition.message or f"{condition.type}={condition.status} {condition.reason}")
