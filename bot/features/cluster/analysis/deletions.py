"""Deletions that the cluster-version operator (CVO) asked for and never saw finish.

It asks once, and blocks minor-version updates until a later pass finds the object missing.
"""

from collections.abc import Sequence

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.parsers.conditions import Component, Deletion, deletion_progress, deletions
from bot.features.cluster.parsers.origin import Excerpt
from bot.model.report import Finding, Verdict
from bot.text.wording import duration, listed

# The CVO looks again every few minutes, so a younger deletion may be quite normal.
NORMAL_SECONDS = 600
FEWEST_REMINDERS = 2
MOST_DELETIONS = 3


def deletions_in(components: Sequence[Component]) -> list[Deletion]:
    return [
        deletion
        for component in components
        for condition in component.conditions
        if condition.status == "False"
        for deletion in deletions(condition.message, component.origin, condition.since)
    ]


def deletion_result(
    components: Sequence[Component], quoted: Sequence[Deletion], cvo_logs: Sequence[Excerpt], run_ended: float | None
) -> Result:
    logged = _never_completed(cvo_logs)
    distinct: dict[tuple[str, ...], Deletion] = {}
    for deletion in [*deletions_in(components), *quoted] or logged.values():
        distinct.setdefault(deletion.resources, deletion)
    # The state was gathered some time between its last change and the end of the run.
    last_change = max((c.since or 0 for component in components for c in component.conditions), default=0)
    findings = []
    for deletion in list(distinct.values())[:MOST_DELETIONS]:
        proof = next((logged[name] for name in map(str.lower, deletion.resources) if name in logged), None)
        is_young = bool(deletion.since and run_ended and run_ended - deletion.since < NORMAL_SECONDS)
        findings.append(
            _finding(deletion, last_change - (deletion.since or last_change), is_young and not proof, proof)
        )
    if not findings:
        return Result()
    first = findings[0]
    verdict = Verdict("cluster", first.summary, first.evidence, "likely")
    if not first.data["stuck"]:
        return Result(tuple(findings), Conclusion(first.rule, verdict, next_step="Look again in ten minutes"))
    next_step = (
        "A rerun will not clear it. See whether the object has finalizers or, if not, which manifest recreates it"
    )
    aside = f"Minor-version updates are blocked by a stuck deletion of {_named(first.data['resources'])}."
    return Result(tuple(findings), Conclusion(first.rule, verdict, "wait", next_step, aside=aside))


def _never_completed(cvo_logs: Sequence[Excerpt]) -> dict[str, Deletion]:
    """By the resource's name in lower case, since the case of its kind varies."""
    reminders: dict[str, list[Deletion]] = {}
    for log in cvo_logs:
        for resource, is_done, line in deletion_progress(log.text):
            earlier = reminders.setdefault(resource.lower(), [])
            earlier[:] = [] if is_done else [*earlier[-FEWEST_REMINDERS:], Deletion((resource,), line, log.origin)]
    return {name: lines[-1] for name, lines in reminders.items() if len(lines) >= FEWEST_REMINDERS}


def _named(resources: Sequence[str]) -> str:
    return listed(resources, 1 if len("".join(resources[:2])) > 120 else 2)


def _finding(deletion: Deletion, least_age: float, is_young: bool, proof: Deletion | None) -> Finding:
    waited = f"has waited at least {duration(least_age)}" if least_age >= NORMAL_SECONDS else "is waiting"
    summary = (
        f"The cluster-version operator {waited} for the deletion of {_named(deletion.resources)}, "
        "which blocks minor-version updates. "
    )
    if is_young:
        summary += "That began only minutes before the run ended, so it may be a normal deletion."
    else:
        summary += "It looks stuck, possibly because one manifest deletes what another creates."
    evidence = dict.fromkeys(said.origin.quote(said.line) for said in (deletion, proof) if said)
    return Finding(
        "stuck-deletion", summary, tuple(evidence), {"resources": list(deletion.resources), "stuck": not is_young}
    )
