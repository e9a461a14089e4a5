"""What the cluster adds to a run's own verdict."""

import re

from msgspec.structs import replace

from bot.features.cluster import messages as words
from bot.features.cluster.analysis.assessment import Assessment
from bot.features.cluster.analysis.conclusion import Conclusion
from bot.features.cluster.answer import ClusterReading
from bot.features.run.analysis.advice import advise
from bot.model.evidence import MOST_QUOTES
from bot.model.report import SUMMARY_LIMIT, Report

# A verdict that opens like this only lists the tests. One with a known cause opens with that.
_BARE_COUNT = re.compile(r"[\d,]+ tests? failed[^:]*")
# These show what went wrong with the test itself, which is more than an overlap does.
_EXPLANATIONS = ("ci-network-outage", "duplicate-intervals", "pod-overlap")
_FOR_ANY_RUN = ("stuck-deletion",)
_FOR_BROKEN_CLUSTERS = ("blocking-condition", "unhealthy-operators", "lease-outage")


def with_cluster(report: Report, reading: ClusterReading) -> Report:
    if reading.stands_alone and reading.found.conclusions:
        return words.assessment_report(reading.found, report.subject)
    return _with_assessment(report, reading.found)


def _with_assessment(report: Report, found: Assessment) -> Report:
    report = replace(
        report,
        findings=(*report.findings, *words.findings(found)),
        unread=(*report.unread, *found.unread),
        timeline=words.timeline(found),
    )
    sure = [conclusion for conclusion in found.conclusions if conclusion.bears_on_a_run]
    failed = set(report.failed_tests)
    for conclusion in sure:
        if explained := failed & conclusion.tests:
            return _explained(report, conclusion, len(explained) / len(failed))
    rules = _FOR_ANY_RUN + (_FOR_BROKEN_CLUSTERS if report.verdict.confidence == "unknown" else ())
    asides = [words.aside(conclusion) for conclusion in sure if conclusion.rule in rules]
    return replace(report, context=(*report.context, *asides[:1]))


def _explained(report: Report, conclusion: Conclusion, share: float) -> Report:
    verdict = report.verdict
    opening = _BARE_COUNT.match(verdict.summary) if verdict.category == "test" else None
    if not opening or share < 0.5:
        report = replace(report, context=(*report.context, words.aside(conclusion)))
        return _advised(report, conclusion) if share == 1 and conclusion.rule in _EXPLANATIONS else report
    summary = f"{verdict.summary} {words.aside(conclusion)}"
    if len(summary) > SUMMARY_LIMIT:  # the thread lists the tests anyway
        summary = f"{opening[0]}. {words.aside(conclusion)}"
    extra = [
        line for line in conclusion.diagnosis.evidence if all(line.text not in own.text for own in verdict.evidence)
    ]
    evidence = (*verdict.evidence, *extra)[:MOST_QUOTES]
    report = replace(report, verdict=replace(verdict, summary=summary, evidence=evidence))
    return _advised(report, conclusion) if share == 1 else report


def _advised(report: Report, conclusion: Conclusion) -> Report:
    category, confidence = conclusion.diagnosis.category, conclusion.diagnosis.confidence
    retest = advise(conclusion.diagnosis.advice.action, f"{words.next_step(conclusion)}.", report.run, category)
    return replace(report, verdict=replace(report.verdict, category=category, confidence=confidence), retest=retest)
