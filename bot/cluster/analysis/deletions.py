"""Deletions that the cluster-version operator (CVO) asked for and never saw finish.

It asks once, and blocks minor-version updates until a later pass finds the object missing.
"""

from collections.abc import Sequence

from bot.cluster.analysis.conclusion import RuleResult, conclude
from bot.cluster.analysis.observations import PendingDeletion, Reason
from bot.cluster.parsers.conditions import ClusterObject, Deletion, deletion_progress, deletions
from bot.cluster.parsers.origin import Excerpt
from bot.model.diagnosis import Advice, Owner

# The CVO looks again every few minutes, so a younger deletion may be quite normal.
NORMAL_SECONDS = 600
FEWEST_REMINDERS = 2
MOST_DELETIONS = 3


def deletions_in(components: Sequence[ClusterObject]) -> list[Deletion]:
    return [
        deletion
        for component in components
        for condition in component.conditions
        if condition.status == "False"
        for deletion in deletions(condition.message, component.origin, condition.since)
    ]


def deletion_result(
    components: Sequence[ClusterObject],
    quoted: Sequence[Deletion],
    cvo_logs: Sequence[Excerpt],
    run_ended: float | None,
) -> RuleResult:
    logged = _never_completed(cvo_logs)
    distinct: dict[tuple[str, ...], Deletion] = {}
    for deletion in [*deletions_in(components), *quoted] or logged.values():
        distinct.setdefault(deletion.resources, deletion)
    # The state was gathered some time between its last change and the end of the run.
    last_change = max((c.since or 0 for component in components for c in component.conditions), default=0)
    pending = []
    for deletion in list(distinct.values())[:MOST_DELETIONS]:
        proof = next((logged[name] for name in map(str.lower, deletion.resources) if name in logged), None)
        is_young = bool(deletion.since and run_ended and run_ended - deletion.since < NORMAL_SECONDS)
        evidence = tuple(dict.fromkeys(said.origin.quote(said.line) for said in (deletion, proof) if said))
        least_age = last_change - (deletion.since or last_change)
        pending.append(PendingDeletion(deletion.resources, least_age, bool(proof) or not is_young, evidence=evidence))
    if not pending:
        return RuleResult()
    first = pending[0]
    advice = Advice("wait", Reason.STUCK_DELETION) if first.is_stuck else Advice("none", Reason.YOUNG_DELETION)
    owner = Owner("product" if first.is_stuck else "unknown")
    return RuleResult(tuple(pending), conclude(first, "cluster", "likely", advice, owner, error=first.evidence[0].text))


def _never_completed(cvo_logs: Sequence[Excerpt]) -> dict[str, Deletion]:
    """The deletions never seen to finish, by the resource's name in lower case, since its kind's case varies."""
    reminders: dict[str, list[Deletion]] = {}
    for log in cvo_logs:
        for resource, is_done, line in deletion_progress(log.text):
            earlier = reminders.setdefault(resource.lower(), [])
            earlier[:] = [] if is_done else [*earlier[-FEWEST_REMINDERS:], Deletion((resource,), line, log.origin)]
    return {name: lines[-1] for name, lines in reminders.items() if len(lines) >= FEWEST_REMINDERS}
