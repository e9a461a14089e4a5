"""Words the reply about a GitHub issue."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.features.issue.analysis import IdleEvidence, IdleIssue
from bot.features.pull.messages.lifecycle import lifecycle_note, revival
from bot.formats.github import Issue
from bot.formats.links import IssueLink
from bot.messages.joining import outside_headline
from bot.model.errors import Unread, Unreadable
from bot.model.report import Finding, Report, Subject, Suggestion
from bot.text.wording import clip, counted, duration


def issue_report(
    link: IssueLink, issue: Issue, written: Report, lead: Report, runs_failed: bool, unread: Sequence[Unread]
) -> Report:
    """Gives the verdict of `lead`, which is the report on what is `written` in the issue, or on a linked run.

    The detail is only the text's, which need not come from those runs. Advice on rerunning is for a PR's author.
    """
    from_text = lead is written
    context = list(lead.context[:1]) if from_text else ["This is from a run that it links."]
    if from_text and runs_failed and lead.verdict.evidence:
        context.append("The quotes are from the issue's text, which need not come from the runs that it links.")
    if issue.state != "open":
        context[1:] = ["The issue is closed."]
    return Report(
        lead.verdict,
        failed_tests=lead.failed_tests,
        findings=written.findings if from_text and not lead.context[1:] else outside_headline(written.findings),
        unread=(*written.unread, *unread),
        subject=Subject("issue", f"{link.repo}#{link.number} {clip(issue.title, 80)}", issue.html_url or None),
        context=tuple(context),
        next_step=lead.next_step if from_text else "Open the linked run for the detail.",
        timeline=lead.timeline or written.timeline,
        cause=lead.cause,
        place=lead.place,
        tests_named=lead.tests_named,
        diagnosis=lead.diagnosis,
        linked=written.linked,
        regression_state=written.regression_state,
        quotes=lead.quotes,
        explanation=lead.explanation or written.explanation,
    )


def flake_labels(report: Report) -> list[Suggestion]:
    """The report's suggestions of Jira's label for a flaky test."""
    return [suggestion for suggestion in report.suggestions if suggestion.label == "test-flake"]


def label_advice(report: Report, flaky: Report | None, idle: IdleIssue | None) -> Report:
    """The report with the issue's label commands as its only suggestions. `flaky` is the one that shows a flake."""
    suggestions = []
    if flaky:
        labels = flake_labels(flaky)
        reason = labels[0].reason if labels else "The evidence points to a test failure that comes and goes."
        suggestions.append(Suggestion("github", "/kind flake", reason, "anyone"))
    if not idle:
        return replace(report, suggestions=tuple(suggestions))
    note = lifecycle_note(idle.stage)
    match idle.evidence:
        case IdleEvidence.RECENT_FAILURE:
            suggestions.append(revival(idle.stage, f"A linked run failed {duration(idle.failed_ago)} ago."))
        case IdleEvidence.DEFINITE_FAULT:
            suggestions.append(revival(idle.stage, "It shows a definite fault, and no comment reports a fix."))
        case IdleEvidence.SAID_OVER:
            note += f" A comment from {idle.said_by} suggests that the problem is over."
        case IdleEvidence.NONE:
            note += " Nothing in it shows that the problem still occurs."
    finding = Finding("lifecycle", note, data={"stage": idle.stage})
    return replace(report, findings=(*report.findings, finding), suggestions=tuple(suggestions))


def unread_comments(error: Unreadable) -> Unread:
    return Unread.because("the issue's comments", error)


def later_comments(megabytes: int) -> Unread:
    return Unread("the later comments", f"The bot reads only the first {megabytes} MB of an issue.")


def older_runs(count: int, most: int) -> Unread:
    return Unread(counted(count, "older linked run"), f"The bot reads the newest {most}.")


def unread_run(run_id: str, error: Unreadable) -> Unread:
    return Unread.because(f"run {run_id}", error)
