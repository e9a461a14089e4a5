"""Puts the reports together: for a regression, a description with no counts, a view, and a link that failed."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.names import short_test_name
from bot.features.regression.analysis.claims import Contradiction
from bot.features.regression.analysis.codes import RegressionKind
from bot.features.regression.analysis.diagnosis import Investigation, RegressionResults
from bot.features.regression.analysis.failed_runs import find_owner
from bot.features.regression.analysis.overview import ViewOverview
from bot.features.regression.analysis.standing import standing_of
from bot.features.regression.messages import failed_runs
from bot.features.regression.messages.claims import contradictions_finding
from bot.features.regression.messages.counts import comparison, counts_finding, labels
from bot.features.regression.messages.onset import onset_finding, onset_sentence
from bot.features.regression.messages.progress import recent_runs
from bot.features.regression.messages.suspects import blame_sentence, suspects_finding
from bot.features.regression.messages.verdicts import STEPS, next_step, verdict_summary
from bot.features.regression.parsers.description import Claim
from bot.formats.sippy_links import variant_names
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.errors import TriageError
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import clip, counted

TITLE_LENGTH = 200
MOST_CLAIMS_LISTED = 8


def regression_report(
    diagnosis: Diagnosis,
    results: RegressionResults,
    found: Investigation,
    others: Sequence[Finding] = (),
    notes: Sequence[failed_runs.ClusterNote] = (),
    unexamined: int = 0,
) -> Report:
    """`others` are the findings on the bug's other regressions, of which `unexamined` more were not looked at."""
    test, recent = results.assessment.test, results.recent
    owner = find_owner(test, results.component, found.failures)
    errors = [failed_runs.errors_finding(found.failures, notes)] if found.failures else []
    findings = [
        *errors,
        *(failed_runs.duplicate_finding(duplicate, found.own_key) for duplicate in found.duplicates),
        *([onset_finding(found.onset, found.changes)] if found.onset else []),
        *([suspects_finding(found.suspects)] if found.suspects else []),
        counts_finding(results),
        *others,
    ]
    if recent:
        data, said = {"state": recent.state}, not results.contradictions
        findings.append(Finding("regression-state", recent_runs(results), data=data, in_headline=said))
    if unexamined:
        findings.append(Finding("regression-more", f"{counted(unexamined, 'more regression')} of it went unexamined."))
    onset = onset_sentence(found.onset, found.changes) if found.onset else ""
    whose = blame_sentence(found.suspects) or failed_runs.owner_sentence(owner)
    of_owner = failed_runs.owner_suggestions(owner, notes)
    suggestions = [*(() if results.robustness.doubt else labels(results.assessment)), *of_owner]
    if any(suggestion.label == "test-flake" for suggestion in of_owner):  # the test is at fault, not its component
        suggestions = [suggestion for suggestion in suggestions if suggestion.label != "component-regression"]
    report = Report(
        replace(
            _verdict(diagnosis, verdict_summary(diagnosis, results)), evidence=errors[0].evidence[:1] if errors else ()
        ),
        findings=tuple(findings),
        suggestions=() if diagnosis.category == "fixed" else tuple({s.action: s for s in suggestions}.values()),
        subject=Subject("regression", _title(results), results.url or None),
        context=tuple(filter(None, [recent_runs(results), f"{onset} {whose}".strip()])),
        next_step=next_step(diagnosis, results, found),
        timeline=next((note.timeline for note in notes if note.timeline), None),
        diagnosis=diagnosis,
        regression_state=recent.state if recent else "unread",
        standing=standing_of(diagnosis, results, found),
    )
    return _with_contradictions(report, results.contradictions)


def other_regression(results: RegressionResults) -> Finding:
    summary = f"Also {_title(results)}: {comparison(results.assessment)} {recent_runs(results)}".strip()
    return replace(counts_finding(results), summary=summary, details=())


def other_claim(diagnosis: Diagnosis, results: RegressionResults) -> Finding:
    summary = f"{clip(results.assessment.test, TITLE_LENGTH)}: {verdict_summary(diagnosis, results)}"
    return replace(counts_finding(results), summary=summary, details=())


def claim_without_counts(claim: Claim) -> Finding:
    summary = ": ".join(filter(None, [clip(claim.test, TITLE_LENGTH), _rates(claim)]))
    data = dict.fromkeys(("sample", "base", "p_value", "status")) | {"test": claim.test or None}
    # With neither a name nor rates, it adds nothing to the headline.
    return Finding("regression", summary, data=data, in_headline=not summary)


def no_counts_report(diagnosis: Diagnosis, claims: Sequence[Claim], contradictions: Sequence[Contradiction]) -> Report:
    first, *others = claims
    findings = [claim_without_counts(claim) for claim in claims[:MOST_CLAIMS_LISTED]]
    if others:
        title = counted(len(claims), "regressed test")
        summary = "The bug gives no counts for its tests, so the text alone cannot show whether they regressed."
    else:
        title = clip(first.test, TITLE_LENGTH) or "Regression report"
        rates = f" ({_rates(first)})" if _rates(first) else ""
        summary = f"The bug gives no counts for this test{rates}, so the text alone cannot show whether it regressed."
        findings = [replace(findings[0], summary=summary, in_headline=True)]
    report = Report(
        _verdict(diagnosis, summary),
        findings=tuple(findings),
        suggestions=tuple(failed_runs.sippys_owner(diagnosis.owner.component)),
        subject=Subject("regression", title),
        next_step=STEPS[diagnosis.advice.reason],
        diagnosis=diagnosis,
        regression_state="unread",
    )
    return _with_contradictions(report, contradictions)


def overview_report(found: ViewOverview, view: str, component: str, url: str) -> Report:
    diagnosis = found.diagnosis
    subject = Subject("regression", " in ".join(filter(None, [component[:100], view])), url)
    if not found.regressed:
        return Report(_verdict(diagnosis, "Sippy lists no regressed test here."), subject=subject, diagnosis=diagnosis)
    summary = f"{counted(found.regressed, 'regression')}, {found.unowned:,} with no bug or failing after its fix."
    summary += f" The evidence for {found.thin:,} of those is thin." if found.thin else ""
    details = tuple(
        f"{short_test_name(test.test_name)} ({variant_names(test.variants)}): {comparison(assessment)}"
        for assessment, test in found.clearest
    )
    return Report(
        _verdict(diagnosis, summary),
        findings=(Finding("regression-list", "The clearest:", details=details),),
        subject=subject,
        next_step=STEPS[diagnosis.advice.reason],
        diagnosis=diagnosis,
    )


def unread_link_report(error: TriageError) -> Report:
    diagnosis = Diagnosis("unknown", Cause(RegressionKind.LINK_UNREAD))
    return Report(_verdict(diagnosis, f"The Sippy link could not be followed. {error}"), diagnosis=diagnosis)


def _verdict(diagnosis: Diagnosis, summary: str) -> Verdict:
    return Verdict(diagnosis.category, summary, (), diagnosis.confidence)


def _with_contradictions(report: Report, contradictions: Sequence[Contradiction]) -> Report:
    if not contradictions:
        return report
    finding = contradictions_finding(contradictions)
    return replace(report, context=(finding.summary,), findings=(*report.findings, finding))


def _title(results: RegressionResults) -> str:
    test = clip(results.assessment.test, TITLE_LENGTH) or "Test results"
    variants = f"all variants of {results.assessment.sample.release}" if results.all_variants else results.variants
    return f"{test} on {variants}" if variants else test


def _rates(claim: Claim) -> str:
    before, now = claim.rates
    if before and now:
        return f"pass rate down from {before} to {now}"
    return f"passes {now} of runs where {claim.required} is required" if now and claim.required else ""
