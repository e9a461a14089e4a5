"""Words the reply about a GitHub issue."""

from msgspec.structs import replace

from bot.features.issue.analysis import IdleEvidence, IdleIssue
from bot.features.paste.messages import outside_headline
from bot.features.pull.messages.lifecycle import lifecycle_note, revival
from bot.formats.github import Issue
from bot.formats.links import IssueLink
from bot.model.errors import Unread, Unreadable
from bot.model.report import Finding, Report, Retest, Subject, Suggestion
from bot.text.wording import clip, counted, duration


def issue_report(link: IssueLink, issue: Issue, lead: Report, from_text: bool, runs_failed: bool) -> Report:
    """`lead` has the verdict, which is from the issue's own text or from a linked run."""
    context = list(lead.context[:1]) if from_text else ["This is from a run that it links."]
    if from_text and runs_failed and lead.verdict.evidence:
        context.append("The quotes are from the issue's text, which need not come from the runs that it links.")
    if issue.state != "open":
        context[1:] = ["The issue is closed."]
    return replace(
        lead,
        subject=Subject("issue", f"{link.repo}#{link.number} {clip(issue.title, 80)}", issue.html_url or None),
        # A command that reruns a job does nothing on an issue, and advice on rerunning is for a PR's author.
        retest=Retest(),
        offer=None,
        run=None,
        next_step=lead.next_step if from_text else "Open the linked run for the detail.",
        context=tuple(context),
        findings=outside_headline(lead.findings) if lead.context[1:] else lead.findings,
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
