"""Everything learned about a regression as one reply: is it real, since when, whose, and is it fixed."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.features.regression.analysis.assessment import STATUS_NAMES, Assessment, failed_of
from bot.features.regression.analysis.decision import Status, p_value, strength, tally
from bot.features.regression.analysis.duplicates import TIED, Duplicate, duplicate_finding
from bot.features.regression.analysis.failed_runs import (
    Failure,
    common_error,
    failures_finding,
    ownership,
    same_since_fix,
)
from bot.features.regression.analysis.onset import Changes, Onset, onset_finding, onset_sentence, suspects_finding
from bot.features.regression.analysis.progress import WORST_FIRST, Progress
from bot.features.regression.analysis.robustness import Check
from bot.features.regression.pasted import TITLE_LENGTH, owner_suggestion, step_from_counts
from bot.formats.readiness import Counts
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import clip, counted


class Standing(Struct, frozen=True, kw_only=True):
    """One test in one set of variants: its counts and its recent runs.

    `status` is what Sippy shows for it now. `later` are the results between the sample's end and any fix.
    """

    assessment: Assessment
    progress: Progress | None = None
    fixed_at: float | None = None
    variants: str = ""
    component: str = ""
    url: str = ""
    status: int | None = None
    later: Counts = Counts()
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def urgency(self) -> tuple[int, bool]:
        """Lowest first. One whose recent runs could not be read ranks below the failing and above the quiet."""
        return 2 * WORST_FIRST.index(self.progress.state) if self.progress else 3, not self.assessment.is_real


class Inquiry(Struct, frozen=True, kw_only=True):
    """What was fetched for the one regression that leads the reply."""

    onset: Onset | None = None
    changes: Changes | None = None
    failures: tuple[Failure, ...] = ()
    duplicates: tuple[Duplicate, ...] = ()


def regression_report(lead: Standing, inquiry: Inquiry, others: Sequence[Standing], own_key: str) -> Report:
    assessment, failures = lead.assessment, inquiry.failures
    messenger, suggestions = ownership(assessment.test, lead.component, failures)
    if lead.component and not any(suggestion.action.startswith("component ") for suggestion in suggestions):
        suggestions.append(owner_suggestion(lead.component))
    errors = [failures_finding(failures)] if failures else []
    about = " ".join([assessment.test, lead.component, common_error(failures)])
    findings = [
        *errors,
        *(duplicate_finding(duplicate, own_key) for duplicate in inquiry.duplicates),
        *([onset_finding(inquiry.onset, inquiry.changes)] if inquiry.onset else []),
        *([suspects_finding(inquiry.changes, about)] if inquiry.changes else []),
        _statistics(lead),
        *map(_in_brief, others),
    ]
    context = [f"{onset_sentence(inquiry.onset, inquiry.changes) if inquiry.onset else ''} {messenger}".strip()]
    if lead.progress:
        context.insert(0, lead.progress.sentence)
        findings.append(Finding("regression-state", lead.progress.sentence, data={"state": lead.progress.state}))
    verdict = _verdict(lead, failures)
    suggestions = [] if verdict.category == "fixed" else [*([] if _doubt(lead) else assessment.labels()), *suggestions]
    return Report(
        replace(verdict, evidence=errors[0].evidence[:1] if errors else ()),
        findings=tuple(findings),
        suggestions=tuple({s.action: s for s in suggestions}.values()),
        subject=Subject("regression", _title(lead), lead.url or None),
        context=tuple(filter(None, context)),
        next_step=_next_step(lead, inquiry, own_key),
        timeline=next((failure.timeline for failure in failures if failure.timeline), None),
        regression_state=lead.progress.state if lead.progress else "unread",
    )


def _title(standing: Standing) -> str:
    test = clip(standing.assessment.test, TITLE_LENGTH) or "Test results"
    return f"{test} on {standing.variants}" if standing.variants else test


def _doubt(standing: Standing) -> str:
    return next((check.doubt for check in standing.checks if check.doubt), "")


def _verdict(standing: Standing, failures: Sequence[Failure]) -> Verdict:
    assessment = standing.assessment
    state = standing.progress and standing.progress.state
    was = f"At the time, {assessment.comparison()}" if assessment.p_value is not None else ""
    if state == "failing-after-fix":
        same = same_since_fix(failures, standing.fixed_at or 0)
        how = {True: ", with the same error", False: ", but with a different error", None: ""}[same]
        return Verdict(
            "regression", f"Failing again after the fix{how}. {was}".strip(), (), "proven" if same else "likely"
        )
    if state == "fixed" and (standing.fixed_at or assessment.is_real or assessment.decision.regressed):
        opening = "Fixed." if standing.fixed_at else "It has stopped failing."
        return Verdict("fixed", f"{opening} {was}".strip(), (), "likely")
    if doubt := _doubt(standing):
        return assessment.verdict(doubt)
    # The sample was picked from thousands for looking bad. The runs after it were not, so they are a fair test.
    is_confirmed = strength(p_value(standing.later, assessment.base, assessment.rules)) in ("strong", "fair")
    if is_confirmed and assessment.is_real and assessment.strength != "strong":
        later = failed_of(tally(standing.later, assessment.rules))
        return Verdict("regression", f"Real, as later runs confirm. {was} Since then, {later}.", (), "proven")
    one_error = assessment.is_real and assessment.strength == "thin" and len(failures) > 2 and common_error(failures)
    return assessment.verdict("Probably real: few failures, but one error." if one_error else "")


def _statistics(standing: Standing) -> Finding:
    notes = [*(check.note for check in standing.checks), *standing.notes]
    if standing.status in STATUS_NAMES and standing.status not in (standing.assessment.decision.status, None):
        by_triage = standing.status not in (Status.SIGNIFICANT, Status.EXTREME) and (standing.status or 0) < -100
        why = "" if by_triage else ", by adjustments that its answer does not list"
        notes.append(f"Sippy's page shows it as {STATUS_NAMES[standing.status or 0]}{why}.")
    return standing.assessment.finding(tuple(notes), (Link("Sippy", standing.url),) if standing.url else ())


def _in_brief(standing: Standing) -> Finding:
    words = [
        f"Also {_title(standing)}:",
        standing.assessment.comparison(),
        standing.progress and standing.progress.sentence,
    ]
    return replace(_statistics(standing), summary=" ".join(filter(None, words)), details=())


def _next_step(standing: Standing, inquiry: Inquiry, own_key: str) -> str:
    if step := _step_after_failing(standing, inquiry, own_key):
        return step
    if not standing.assessment.is_real:
        return step_from_counts(standing.assessment)
    if bug := next((duplicate for duplicate in inquiry.duplicates if not duplicate.triage.resolved), None):
        if own_key:
            return f"Compare with {bug.triage.key}, and close one as a duplicate if they match."
        if bug.reason != TIED:
            return f"Compare with {bug.triage.key} before filing a new bug."
    if any(failure.category == "infrastructure" for failure in inquiry.failures[:1]):
        return "Take the quoted error to the owners of the CI job before looking at the product."
    doubt = next((check for check in standing.checks if check.doubt), None)
    # One error in every mass failure can be this test's own, or the cause of the rest.
    if doubt and not (doubt.by_mass and common_error(inquiry.failures)):
        return doubt.step
    if inquiry.changes and inquiry.changes.pulls:
        return "Check the suspect PRs against the error, and try a revert of the likeliest in a payload job."
    if step := next((check.step for check in standing.checks if check.step and not check.doubt), ""):
        return step
    if inquiry.onset and inquiry.onset.good:
        return "Compare the first bad run with the last good one."
    return "Start from the quoted error." if inquiry.failures else step_from_counts(standing.assessment)


def _step_after_failing(standing: Standing, inquiry: Inquiry, own_key: str) -> str:
    progress = standing.progress
    if not progress or not (standing.fixed_at or standing.assessment.is_real):
        return ""
    if progress.state == "failing-after-fix":
        if same_since_fix(inquiry.failures, standing.fixed_at or 0) is False:
            return "File a new bug: a different error points to a new cause."
        return "Check that the failed runs' payloads hold the fix; if they do, reopen the bug."
    if progress.state == "fixed":
        return "The bug can be closed." if own_key or standing.fixed_at else "Close its bug, if it has one."
    if progress.state == "quiet" and progress.missing is None:
        return "Check that the test and its jobs still run under these names."
    if progress.state == "quiet" and not progress.missing:
        return "Wait for Sippy to close the other regressions."
    if progress.state == "quiet" and progress.missing and standing.fixed_at:
        return f"Wait for {counted(progress.missing, 'more clean run')} before closing it."
    return ""
