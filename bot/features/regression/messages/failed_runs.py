"""What the failed runs show: their errors, whose they are, and which bugs may cover them."""

from collections.abc import Sequence

from msgspec import Struct

from bot.failures.build import quote_of
from bot.failures.owners import names_nobody
from bot.features.regression.analysis.duplicates import Duplicate
from bot.features.regression.analysis.failed_runs import OwnerEvidence, RunFailure, common_failure, error_groups
from bot.features.regression.messages.numbers import day
from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Suggestion
from bot.model.timeline import Timeline
from bot.text.wording import clip, counted


class ClusterNote(Struct, frozen=True):
    """What the cluster feature says about the run that began at `started`. `component` is the owner that it names."""

    started: float
    aside: str
    suggestions: tuple[Suggestion, ...]
    component: str
    timeline: Timeline | None


def errors_finding(failures: Sequence[RunFailure], notes: Sequence[ClusterNote]) -> Finding:
    groups, read = error_groups(failures), len(failures)
    if read == 1:
        summary = "Only one failed run could be read."
    elif len(groups) == 1:
        vague = "" if common_failure(failures) else ", though it is too general to prove one cause"
        summary = f"{'Both' if read == 2 else f'All {read}'} failed runs read have the same error{vague}."
    elif len(groups) == read:
        summary = f"The {read} failed runs read each have a different error, so there may be no single cause."
    else:
        summary = f"{len(groups[0])} of the {read} failed runs read have the same error; the rest differ."
    quotes = tuple(filter(None, (_quote(group[0]) for group in groups)))
    cluster = {note.aside: f"On {day(note.started)}: {note.aside}" for note in notes}
    return Finding("regression-errors", summary, quotes, {"read": read, "errors": len(groups)}, tuple(cluster.values()))


def owner_sentence(evidence: OwnerEvidence) -> str:
    if not evidence.runs:
        return ""
    opening = "The test may be only the messenger." if evidence.operator else "Probably not the product."
    return f"{opening} {_owner_reason(evidence)}"


def owner_suggestions(evidence: OwnerEvidence, notes: Sequence[ClusterNote]) -> list[Suggestion]:
    suggestions = [suggestion for note in notes for suggestion in note.suggestions if suggestion.target == "jira"]
    component = evidence.owner.component
    if evidence.operator:
        return [*suggestions, Suggestion("jira", f"component {component}", _owner_reason(evidence))]
    if evidence.owner.side == "ci":
        suggestions.append(Suggestion.to_label("ci-infra", _owner_reason(evidence)))
    return suggestions if any(note.component for note in notes) else [*suggestions, *sippys_owner(component)]


def sippys_owner(component: str) -> list[Suggestion]:
    why = "Sippy lists it as the owner of this test."
    return [] if names_nobody(component) else [Suggestion("jira", f"component {clip(component, 100)}", why)]


def duplicate_finding(duplicate: Duplicate, own_key: str) -> Finding:
    triage = duplicate.triage
    lead = "Likely a duplicate of" if own_key else "Filed as" if duplicate.is_filed else "May be the same as"
    lead = "Likely duplicated by the newer" if duplicate.is_newer else lead
    status = (triage.bug and triage.bug.status) or ("resolved" if triage.resolved else "open")
    reasons = [
        "Sippy ties this regression to it" if duplicate.is_filed else "",
        "the same error" if duplicate.same_error else "",
        f"{duplicate.shared_runs} of the same failed runs" if duplicate.shared_runs else "",
    ]
    summary = f"{lead} {triage.key} ({status}): {' and '.join(filter(None, reasons))}."
    links = (Link(triage.key, triage.url),) if triage.url.startswith("https://") else ()
    return Finding("regression-duplicate", summary, data={"key": triage.key}, links=links)


def _quote(run: RunFailure) -> Evidence | None:
    return quote_of(run.failure, f"run of {day(run.started)}" if run.started else "a recent run", run.url or None)


def _owner_reason(evidence: OwnerEvidence) -> str:
    what = f"The error names the {evidence.operator} operator" if evidence.operator else "CI infrastructure failed"
    return f"{what} in {evidence.runs} of the {counted(evidence.read, 'failed run')} read."
