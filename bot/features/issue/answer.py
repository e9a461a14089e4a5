"""A GitHub issue, from what people wrote in it and the runs that they linked."""

import time

from msgspec.structs import replace

from bot.clients.repositories import read_issue
from bot.clients.sources import Sources
from bot.features.issue.analysis import flake_source, idle_issue
from bot.features.issue.fetch import read_content
from bot.features.issue.messages import flake_labels, issue_report, label_advice
from bot.features.paste.messages import with_linked_runs
from bot.features.paste.text import as_reply, find_in_text, lead_of, merged
from bot.features.pull.analysis.conversation import CATEGORY as CONVERSATION
from bot.features.pull.answer import triage_pull
from bot.features.pull.fetch import for_one_report
from bot.formats.links import IssueLink, PullLink, created_at
from bot.model.report import Report

NO_FAILURE = ("passed", "running", "aborted")


def triage_issue(link: IssueLink, sources: Sources) -> Report:
    sources = for_one_report(sources)
    issue = read_issue(link, sources)
    if issue.pull_request is not None:
        *_, report = triage_pull(PullLink(link.org, link.repo, link.number), sources)
        return report
    comments, text, runs, unread = read_content(link, issue, sources)
    failed = {run_id: run for run_id, run in runs.items() if run.verdict.category not in NO_FAILURE}
    written = as_reply(_without_conversation(find_in_text(text, sources.policy)), text)
    reports = [written, *failed.values()]
    # What someone pasted need not come from the run they linked, so a run adds one entry and none of its detail.
    report = merged([written, *(replace(run, findings=(), suggestions=(), unread=()) for run in failed.values())])
    ages = [time.time() - at for run_id in failed if (at := created_at(run_id))]
    idle = idle_issue(issue, comments, report.verdict.confidence != "unknown", min(ages, default=None))
    flaky = flake_source(issue, [each.diagnosis for each in reports], [bool(flake_labels(each)) for each in reports])
    report = issue_report(link, issue, report, from_text=lead_of(reports) is written, runs_failed=bool(failed))
    report = with_linked_runs(replace(report, unread=(*report.unread, *unread)), list(runs.values()), labelled=True)
    return label_advice(report, None if flaky is None else reports[flaky], idle)


def _without_conversation(report: Report | None) -> Report | None:
    """The issue's labels show its state better than the commands in its text do."""
    if not report or report.verdict.category == CONVERSATION:
        return None
    return replace(report, findings=tuple(finding for finding in report.findings if finding.rule != CONVERSATION))
