"""Shows corrections on later verdicts."""

import time

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.failures.key import failure_key, same_failure
from bot.features.followup.messages.corrections import CREDIT, correction_finding
from bot.features.followup.records import VERDICT_WAS_RIGHT, Correction, diagnosis_of
from bot.features.followup.store import Corrections
from bot.model.report import Report

SHOWN_DAYS = 90
MOST_SHOWN = 3


def with_corrections(report: Report, sources: Sources) -> Report:
    """They stand beside the verdict and do not replace it, since anyone may make one."""
    findings = [
        correction_finding(
            correction,
            same_failure(correction.failure, diagnosis_of(report).cause.failure),
            sources.jira.browse_url(correction.bug) if correction.bug and sources.settings.jira_url else "",
        )
        for correction in _corrections(report, sources)
    ]
    said = tuple(finding.summary for finding in findings if finding.in_headline)
    return replace(report, context=(*said, *report.context), findings=(*findings, *report.findings))


def credits_for(report: Report, sources: Sources) -> list[tuple[str, str]]:
    if not any(finding.rule == "correction" for finding in report.findings):
        return []
    return [(CREDIT, user) for user in dict.fromkeys(correction.user for correction in _corrections(report, sources))]


def _corrections(report: Report, sources: Sources) -> list[Correction]:
    failures = report.diagnosis.failures if report.diagnosis else ()
    if not (keys := list(dict.fromkeys(filter(None, map(failure_key, failures))))) or not sources.database:
        return []
    found = Corrections(sources.database).newest(keys, time.time() - SHOWN_DAYS * 86_400)
    return [found[key] for key in keys if key in found and found[key].advice != VERDICT_WAS_RIGHT][:MOST_SHOWN]
