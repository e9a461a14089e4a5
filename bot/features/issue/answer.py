"""A GitHub issue, from what people wrote in it and the runs that they linked."""

import time
from functools import partial

from bot.clients.repositories import Repositories
from bot.clients.sources import Sources
from bot.context.triage import brief_triage
from bot.engine.feature import Ask
from bot.engine.question import QUOTED, Question
from bot.features.issue.analysis import flake_source, idle_issue
from bot.features.issue.fetch import read_content
from bot.features.issue.messages import flake_labels, issue_report, label_advice
from bot.features.pull.answer import triage_pull
from bot.formats.links import IssueLink, PullLink, created_at
from bot.messages.joining import lead_of, with_linked_runs
from bot.model.report import Report

NO_FAILURE = ("passed", "running", "aborted")


def triage_issue(link: IssueLink, sources: Sources, ask: Ask) -> Report:
    sources = sources.for_one_report()
    repositories = Repositories.of(sources)
    issue = repositories.issue(link)
    if issue.pull_request is not None:
        *_, report = triage_pull(PullLink(link.org, link.repo, link.number), sources)
        return report
    comments, text, runs, unread = read_content(link, issue, repositories, partial(brief_triage, sources=sources))
    failed = {run_id: run for run_id, run in runs.items() if run.verdict.category not in NO_FAILURE}
    [written] = ask(Question(QUOTED, text), sources)
    reports = [written, *failed.values()]
    lead = lead_of(reports)
    ages = [time.time() - at for run_id in failed if (at := created_at(run_id))]
    idle = idle_issue(issue, comments, lead.verdict.confidence != "unknown", min(ages, default=None))
    flaky = flake_source(issue, [each.diagnosis for each in reports], [bool(flake_labels(each)) for each in reports])
    report = issue_report(link, issue, written, lead, bool(failed), unread)
    report = with_linked_runs(report, list(runs.values()), labelled=True)
    return label_advice(report, None if flaky is None else reports[flaky], idle)
