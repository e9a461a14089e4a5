"""Joins reports to each other, and to what features add. No feature changes another's report but through these."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.model.evidence import Link
from bot.model.report import Addition, Finding, Report


def with_addition(report: Report, added: Addition) -> Report:
    report = replace(
        report,
        context=(*added.context, *report.context) if added.leads else (*report.context, *added.context),
        findings=(*added.findings, *report.findings) if added.contradicts else (*report.findings, *added.findings),
        unread=(*report.unread, *added.unread),
    )
    if added.advised:
        retest = replace(report.retest, advice=added.advised.advice.action, command=added.command)
        report = replace(report, retest=retest, diagnosis=added.advised)
    if added.next_step:
        report = replace(report, retest=replace(report.retest, reason=added.next_step), next_step="")
    return report


def lead_of(reports: Sequence[Report]) -> Report:
    """The first report that has a cause or is about a regression, or else the first. A lone error line comes last."""
    knowing = [r for r in reports if r.verdict.confidence != "unknown" or r.subject.kind == "regression"]
    return min(knowing, key=lambda r: r.verdict.category == "unknown" and r.subject.kind == "text", default=reports[0])


def merged(reports: Sequence[Report]) -> Report:
    """The leading report, with the detail of all."""
    lead = lead_of(reports)
    findings = [report.findings if report is lead else outside_headline(report.findings) for report in reports]
    return replace(
        lead,
        findings=tuple(finding for each in findings for finding in each),
        suggestions=tuple({s.action: s for report in reports for s in report.suggestions}.values()),
        unread=tuple(unread for report in reports for unread in report.unread),
        linked=tuple(diagnosis for report in reports for diagnosis in report.linked),
        regression_state=next((report.regression_state for report in reports if report.regression_state), ""),
        standing=next(filter(None, (report.standing for report in reports)), None),
        explanation=next(filter(None, (report.explanation for report in (lead, *reports))), None),
        timeline=next(filter(None, (report.timeline for report in (lead, *reports))), None),
    )


def with_linked_runs(report: Report, runs: Sequence[Report], labelled: bool = False) -> Report:
    """Adds an entry for each run. `labelled` starts each with "Linked run"."""
    findings = [
        Finding(
            "linked-run",
            f"{'Linked run, ' if labelled else ''}{run.subject.title}: {run.verdict.summary}",
            run.verdict.evidence[:1],
            {"category": run.verdict.category},
            links=(Link("run", run.subject.url),) if run.subject.url else (),
        )
        for run in runs
    ]
    linked = (*report.linked, *(run.diagnosis for run in runs if run.diagnosis))
    return replace(report, findings=(*report.findings, *findings), linked=linked)


def outside_headline(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """The findings as they stand in a report with another headline."""
    return tuple(replace(finding, in_headline=False) for finding in findings)


def with_merge_in_headline(report: Report) -> Report:
    """For a paste whose headline is about a log that a conversation quotes: that its PR has merged still matters."""
    merges = [finding for finding in report.about("merged-since") if not finding.in_headline]
    if not merges or report.subject.kind not in ("text", "run"):
        return report
    findings = tuple(replace(one, in_headline=True) if one in merges else one for one in report.findings)
    return replace(report, findings=findings, context=(merges[0].summary, *report.context))
