"""What the cluster was doing, in words."""

from bot.features.cluster.analysis.assessment import Assessment
from bot.features.cluster.analysis.conclusion import Conclusion
from bot.model.report import Finding, Report, Subject, Suggestion
from bot.model.timeline import Timeline


def aside(conclusion: Conclusion) -> str:
    """The conclusion in one sentence, for use under another verdict."""
    return conclusion.aside


def next_step(conclusion: Conclusion) -> str:
    return conclusion.next_step


def suggestions(conclusion: Conclusion) -> tuple[Suggestion, ...]:
    return conclusion.suggestions


def findings(found: Assessment) -> tuple[Finding, ...]:
    return found.findings


def timeline(found: Assessment) -> Timeline | None:
    return found.timeline


def assessment_report(found: Assessment, subject: Subject) -> Report:
    return found.report(subject)
