"""A GitHub issue, from what people wrote in it and the runs that they linked."""

import time

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.issue.analysis import flake_label, lifecycle
from bot.features.paste.text import NOTHING_FOUND, analyze_text, merged
from bot.features.pull.analysis.conversation import CATEGORY as CONVERSATION
from bot.features.pull.answer import triage_pull
from bot.features.pull.fetch import for_one_report, refuse_unless_listed
from bot.features.run.answer import run_report
from bot.formats.github import Comment
from bot.formats.links import DeadLink, IssueLink, PullLink, RunLink, created_at, find_links
from bot.formats.streams import MEGABYTE
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Retest, Subject
from bot.text.cleaning import clean
from bot.text.wording import clip, counted

MOST_RUNS = 3
TEXT_LIMIT = 2 * MEGABYTE
NO_FAILURE = ("passed", "running", "aborted")


def triage_issue(link: IssueLink, sources: Sources) -> Report:
    sources = for_one_report(sources)
    issue = sources.github.issue(link.org, link.repo, link.number)
    if issue.pull_request is not None:
        *_, report = triage_pull(PullLink(link.org, link.repo, link.number), sources)
        return report
    if sources.github.is_private(link.org, link.repo):
        refuse_unless_listed(f"{link.org}/{link.repo}", sources)
    comments, unread = _peoples_comments(link, sources)
    text = "\n\n".join([issue.title, issue.text, *(comment.text for comment in comments)])
    if len(text) > TEXT_LIMIT:
        unread.append(Unread("the later comments", "The bot reads only the first 2 MB of an issue."))
    text = clean(text[:TEXT_LIMIT])
    runs = _linked_runs(text, sources, unread)
    failed = [report for _, report in runs if report.verdict.category not in NO_FAILURE]
    written = _without_conversation(analyze_text(text, sources.policy))
    # What someone pasted need not come from the run they linked, so a run adds one entry and none of its detail.
    report = merged([written, *(replace(run, findings=(), suggestions=(), unread=()) for run in failed)])
    ages = [time.time() - at for run, read in runs if read in failed and (at := created_at(run.id))]
    explained = report.verdict.confidence != "unknown"
    idle, revive = lifecycle(issue, comments, explained, min(ages, default=None))
    is_open = issue.state == "open"
    suggestions = (*flake_label(issue, [written, *failed]), *revive) if is_open else ()
    return replace(
        report,
        subject=Subject("issue", f"{link.repo}#{link.number} {clip(issue.title, 80)}", issue.html_url or None),
        # A command that reruns a job does nothing on an issue, and advice on rerunning is for a PR's author.
        retest=Retest(),
        run=None,
        offer=None,
        linked=tuple(read.diagnosis for _, read in runs if read.diagnosis),
        next_step=report.next_step if report.verdict is written.verdict else "Open the linked run for the detail.",
        context=_context(report, written, len(failed), is_open),
        findings=(*report.findings, *(_run_finding(read) for _, read in runs), *(idle if is_open else ())),
        suggestions=suggestions,
        unread=(*report.unread, *unread),
    )


def _peoples_comments(link: IssueLink, sources: Sources) -> tuple[list[Comment], list[Unread]]:
    try:
        comments = sources.github.comments(link.org, link.repo, link.number)
    except Unreadable as error:
        return [], [Unread.because("the issue's comments", error)]
    return [comment for comment in comments if comment.author not in sources.policy.github.bots], []


def _linked_runs(text: str, sources: Sources, unread: list[Unread]) -> list[tuple[RunLink, Report]]:
    """The newest few, which are the least likely to have expired. Adds the others to `unread`."""
    targets = find_links(text)
    unread += [Unread("a link", target.reason) for target in targets if isinstance(target, DeadLink)]
    links = sorted({t.id: t for t in targets if isinstance(t, RunLink)}.values(), key=lambda run: -int(run.id))
    if older := links[MOST_RUNS:]:
        unread.append(Unread(counted(len(older), "older linked run"), f"The bot reads the newest {MOST_RUNS}."))
    runs = []
    for link, outcome in zip(links, in_parallel(lambda run: run_report(run, sources), links[:MOST_RUNS]), strict=False):
        if isinstance(outcome, Report):
            runs.append((link, outcome))
        else:
            unread.append(Unread.because(f"run {link.id}", outcome))
    return runs


def _without_conversation(report: Report) -> Report:
    """The issue's labels show its state better than the commands in its text do."""
    if report.verdict.category == CONVERSATION:
        return NOTHING_FOUND
    return replace(report, findings=tuple(finding for finding in report.findings if finding.rule != CONVERSATION))


def _context(report: Report, written: Report, failed: int, is_open: bool) -> tuple[str, ...]:
    lines = list(report.context[:1]) if report.verdict is written.verdict else ["This is from a run that it links."]
    if failed and report.verdict is written.verdict and report.verdict.evidence:
        lines.append("The quotes are from the issue's text, which need not come from the runs that it links.")
    return tuple(lines if is_open else [*lines[:1], "The issue is closed."])


def _run_finding(report: Report) -> Finding:
    links = (Link("run", report.subject.url),) if report.subject.url else ()
    summary = f"Linked run, {report.subject.title}: {report.verdict.summary}"
    return Finding("linked-run", summary, report.verdict.evidence[:1], {"category": report.verdict.category}, (), links)
