"""Shows corrections on later verdicts."""

import time
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.access import may_show
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.followup.analysis.lines import has_line
from bot.features.followup.messages.corrections import CREDIT, correction_finding
from bot.features.followup.records import VERDICT_WAS_RIGHT, Correction, diagnosis_of
from bot.features.followup.store import Corrections
from bot.index.known.store import KnownIssues
from bot.model.failure import Failure
from bot.model.report import Addition, Finding, Report

if TYPE_CHECKING:
    from bot.store.database import Database

SHOWN_DAYS = 90
MOST_SHOWN = 3


def corrections_of(report: Report, sources: Sources) -> Addition:
    """What readers said of the same failure. Anyone may say it, so it stands beside the verdict."""
    corrections = _corrections(report, sources.database)
    findings = [_finding(correction, failure, report, sources) for failure, correction in corrections]
    said = tuple(finding.summary for finding in findings if finding.in_headline)
    return Addition(said, tuple(findings), leads=True, contradicts=True)


def credits_for(report: Report, sources: Sources) -> list[tuple[str, str]]:
    if not any(finding.rule == "correction" for finding in report.findings):
        return []
    return [(CREDIT, user) for user in dict.fromkeys(one.user for _, one in _corrections(report, sources.database))]


def _finding(correction: Correction, failure: Failure, report: Report, sources: Sources) -> Finding:
    """A correction as the audience may see it. The words of the report's own `failure` replace the stored ones."""
    own = diagnosis_of(report)
    quoted = "\n".join([*(one.text for one in report.verdict.evidence), *(one.error for one in own.failures)])
    is_private = not (has_line(quoted, correction.line) or may_show(correction.origins, sources))
    shown = replace(correction, failure=failure, line="" if is_private else correction.line)
    bug_url = sources.jira.browse_url(shown.bug) if shown.bug and sources.settings.jira_url else ""
    return correction_finding(shown, failure == own.cause.failure, is_private, bug_url)


def _corrections(report: Report, database: "Database | None") -> list[tuple[Failure, Correction]]:
    """The corrections of the report's failures that say something, without the bugs that are known to be restricted."""
    failures: dict[str, Failure] = {}
    for failure in report.diagnosis.failures if report.diagnosis else ():
        if key := failure_key(failure):
            failures.setdefault(key, failure)
    former = set(diagnosis_of(report).former_keys) - failures.keys()
    if not (failures or former) or not database:
        return []
    found = Corrections(database).newest({*failures, *former}, time.time() - SHOWN_DAYS * 86_400)
    cause = diagnosis_of(report).cause.failure
    if failure_key(cause) not in found:
        failures = {key: cause for key in sorted(former) if key in found and not found[key].is_ranked} | failures
    shown = []
    for key, failure in failures.items():
        if (correction := found.get(key)) and correction.advice != VERDICT_WAS_RIGHT:
            if correction.bug and KnownIssues(database).bug(correction.bug).hidden:
                correction = replace(correction, bug="")
            if correction.line or correction.advice or correction.bug:
                shown.append((failure, correction))
    return shown[:MOST_SHOWN]
