"""What the ClusterVersion and the ClusterOperators say is wrong."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.parsers.conditions import Component, Condition
from bot.formats.clock import iso_time
from bot.model.evidence import Evidence
from bot.model.report import Finding, Verdict
from bot.text.wording import clip, counted, listed

MOST_LISTED = 4

_BAD = {("Available", "False"): "unavailable", ("Degraded", "True"): "degraded", ("Failing", "True"): "failing"}
# CI jobs bring these about on purpose.
_EXPECTED_BLOCK = re.compile(
    r"FeatureGate|TechPreview|AdminAck|KubeletMinorVersion|UpdateInProgress|Unsupported|Overrides"
)


def installed_at(components: Sequence[Component]) -> float | None:
    history = next((component.history for component in components if component.history), ())
    return iso_time(history[-1].completion_time) if history else None


def healthy_result(components: Sequence[Component]) -> Result:
    """The answer when no other rule has one."""
    if not components:
        return Result()
    operators = [component.name for component in components if not component.is_version]
    who = f"All {len(operators)} cluster operators are" if len(operators) > 1 else f"Operator {listed(operators)} is"
    summary = f"{who} available and not degraded." if operators else "The ClusterVersion has no blocking condition."
    return Result((), Conclusion("healthy", Verdict("passed", summary, confidence="proven")))


def condition_result(components: Sequence[Component], with_expected: bool) -> Result:
    findings = (*_version_findings(components, with_expected), *_operator_findings(components))
    if not findings:
        return Result()
    first = findings[0]
    verdict = Verdict("cluster", first.summary, first.evidence, "proven")
    sick = [
        name for finding in findings if finding.rule == "unhealthy-operators" for name in chain(*finding.data.values())
    ]
    next_step = (
        f"Start with the pods of {sick[0]} and its operator's log" if sick else "Start with what the condition names"
    )
    return Result(findings, Conclusion(first.rule, verdict, "none", next_step, aside=first.summary))


def _version_findings(components: Sequence[Component], with_expected: bool) -> Iterator[Finding]:
    for version in [component for component in components if component.is_version][:1]:
        blocking = [condition for condition in version.conditions if _blocks(condition, with_expected)]
        blocking.sort(
            key=lambda condition: ("Failing", "Available", "ReleaseAccepted", "Upgradeable").index(condition.type)
        )
        latest = version.history[0] if version.history else None
        unfinished = ""
        if latest and latest.state == "Partial":
            unfinished = (
                f"The {'update to' if len(version.history) > 1 else 'install of'} {latest.version} has not finished."
            )
            blocking = blocking or [c for c in version.conditions if c.type == "Progressing"]
        if not blocking:
            continue
        first = blocking[0]
        state = (
            "Minor-version updates are blocked"
            if first.type == "Upgradeable"
            else f"The ClusterVersion is {first.type}={first.status}"
        )
        summary = f"{unfinished} {state}{f' ({first.reason})' if first.reason else ''}.".strip()
        data = {"conditions": [{"type": c.type, "status": c.status, "reason": c.reason} for c in blocking]}
        yield Finding("blocking-condition", summary, (_quoted(version, first),), data)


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


def _operator_findings(components: Sequence[Component]) -> Iterator[Finding]:
    sick = [
        (state, operator, condition)
        for operator in components
        for condition in operator.conditions
        if not operator.is_version and (state := _BAD.get((condition.type, condition.status)))
    ]
    if not sick:
        return
    # Unavailable before degraded, and then the one that went first, since the others often follow from it.
    sick.sort(key=lambda entry: (entry[0] != "unavailable", entry[2].since or 0, entry[1].name))
    names = {state: [operator.name for s, operator, _ in sick if s == state] for state, _, _ in sick}
    clauses = [f"{listed(group)} {'is' if len(group) == 1 else 'are'} {state}" for state, group in names.items()]
    count = len({operator.name for _, operator, _ in sick})
    summary = f"{counted(count, 'cluster operator is', 'cluster operators are')} unhealthy: {'; '.join(clauses)}."
    details = [f"{o.name} {state}: {clip(c.message or c.reason, 160)}" for state, o, c in sick[1:MOST_LISTED]]
    yield Finding("unhealthy-operators", summary, (_quoted(*sick[0][1:]),), dict(names), tuple(details))


def _quoted(component: Component, condition: Condition) -> Evidence:
    return component.origin.quote(condition.message or f"{condition.type}={condition.status} {condition.reason}")
