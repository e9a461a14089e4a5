"""Answers a Component Readiness bug, or bare counts, from the text alone."""

from collections.abc import Sequence

from bot.features.regression.analysis.claims import assess, contradictions, remarks
from bot.features.regression.analysis.diagnosis import (
    Investigation,
    RegressionResults,
    diagnose,
    diagnose_without_counts,
)
from bot.features.regression.messages import reports
from bot.features.regression.parsers.description import Claim, Description, read_description
from bot.model.report import Finding, Report


def analyze_regression_text(text: str) -> Report | None:
    description = read_description(text)
    return description_report(description) if description else None


def description_report(description: Description) -> Report:
    """The claim with the strongest evidence leads."""
    claims = description.claims
    assessed = [(assessment, claim) for claim in claims if (assessment := assess(claim))]
    if not assessed:
        diagnosis = diagnose_without_counts(claims[0].component)
        return reports.no_counts_report(diagnosis, claims, contradictions(claims[0]))
    assessment, lead = min(assessed, key=lambda pair: 1 if pair[0].p_value is None else pair[0].p_value)
    results = RegressionResults(
        assessment=assessment,
        component=lead.component,
        remarks=remarks(lead, assessment),
        contradictions=contradictions(lead),
    )
    others = [claim for claim in claims if claim is not lead][: reports.MOST_CLAIMS_LISTED]
    return counts_report(results, [_claim_finding(claim) for claim in others])


def counts_report(results: RegressionResults, others: Sequence[Finding] = ()) -> Report:
    return reports.regression_report(diagnose(results, Investigation()), results, Investigation(), others)


def _claim_finding(claim: Claim) -> Finding:
    if not (assessment := assess(claim)):
        return reports.claim_without_counts(claim)
    results = RegressionResults(assessment=assessment)
    return reports.other_claim(diagnose(results, Investigation()), results)
