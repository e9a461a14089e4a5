"""A Component Readiness bug, or bare counts, judged from the text alone."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.features.regression.analysis.assessment import Assessment
from bot.features.regression.analysis.claims import assess, contradictions, remarks
from bot.features.regression.analysis.statistics import clean_runs_needed
from bot.features.regression.parsers.description import Claim, Description, read_description
from bot.model.report import Finding, Report, Subject, Suggestion, Verdict
from bot.text.wording import clip, counted

TITLE_LENGTH = 200
MOST_LISTED = 8


def analyze_regression_text(text: str) -> Report | None:
    description = read_description(text)
    return description_report(description) if description else None


def description_report(description: Description) -> Report:
    """Led by the claim with the strongest evidence."""
    assessed = [(assessment, claim) for claim in description.claims if (assessment := assess(claim))]
    if assessed:
        assessment, claim = min(assessed, key=lambda pair: 1 if pair[0].p_value is None else pair[0].p_value)
        report = assessment_report(assessment, remarks(claim, assessment))
        others = [other for other in description.claims if other is not claim]
        report = replace(report, findings=(*report.findings, *map(_in_brief, others[:MOST_LISTED])))
    else:
        claim, report = description.claims[0], _without_counts(description.claims)
    if claim.page and (component := claim.page.get("component")):
        report = replace(report, suggestions=(*report.suggestions, owner_suggestion(component)))
    return with_contradictions(report, claim)


def assessment_report(assessment: Assessment, notes: tuple[str, ...] = ()) -> Report:
    return Report(
        assessment.verdict(),
        findings=(assessment.finding(notes),),
        suggestions=tuple(assessment.labels()),
        subject=Subject("regression", clip(assessment.test, TITLE_LENGTH) or "Test results"),
        next_step=step_from_counts(assessment),
        regression_state="unread",
    )


def with_contradictions(report: Report, claim: Claim) -> Report:
    if not (finding := contradictions(claim)):
        return report
    verdict = replace(report.verdict, confidence="likely") if report.verdict.confidence == "proven" else report.verdict
    return replace(report, verdict=verdict, context=(finding.summary,), findings=(*report.findings, finding))


def owner_suggestion(component: str) -> Suggestion:
    return Suggestion("jira", f"component {clip(component, 100)}", "Sippy lists it as the owner of this test.")


def step_from_counts(assessment: Assessment) -> str:
    if not assessment.now.total:
        return "Check that the test still runs under this name."
    if assessment.p_value is None:
        return "Give the base's counts too, as in 27/3/0 vs 83/0/0, or the Sippy link."
    if assessment.is_real and assessment.strength == "thin":
        return "Check whether the failed runs share one error, which would settle it sooner than more runs."
    if assessment.is_real:
        return "Find the first failed run and look at the PRs that entered its payload."
    if assessment.decision.regressed or assessment.strength == "thin":
        return f"Wait for more runs: {clean_runs_needed(assessment.now.rate):,} clean ones in a row would rule it out."
    return "Look at why the first attempt fails." if assessment.flakier else "Nothing to fix on these counts."


def _rates(claim: Claim) -> str:
    before, now = claim.rates
    if before and now:
        return f"pass rate down from {before} to {now}"
    return f"passes {now} of runs where {claim.required} is required" if now and claim.required else ""


def _in_brief(claim: Claim) -> Finding:
    name = clip(claim.test, TITLE_LENGTH)
    if assessment := assess(claim):
        return replace(assessment.finding(), summary=f"{name}: {assessment.verdict().summary}", details=())
    data = dict.fromkeys(("sample", "base", "p_value", "status")) | {"test": claim.test or None}
    return Finding("regression", ": ".join(filter(None, [name, _rates(claim)])), data=data)


def _without_counts(claims: Sequence[Claim]) -> Report:
    first, *others = claims
    findings = [_in_brief(claim) for claim in claims[:MOST_LISTED]]
    if others:
        title = counted(len(claims), "regressed test")
        summary = "The bug gives no counts for its tests, so the text alone cannot show whether they regressed."
    else:
        title = clip(first.test, TITLE_LENGTH) or "Regression report"
        rates = f" ({_rates(first)})" if _rates(first) else ""
        summary = f"The bug gives no counts for this test{rates}, so the text alone cannot show whether it regressed."
        findings = [replace(findings[0], summary=summary)]
    return Report(
        Verdict("unknown", summary),
        findings=tuple(findings),
        subject=Subject("regression", title),
        next_step="Add the counts from the test's details page in Sippy, or a failed run's link.",
        regression_state="unread",
    )
