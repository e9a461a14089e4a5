"""A Jira bug: its regression, its linked runs and its quoted logs."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from bot.clients.access import may_show_bug
from bot.clients.sources import Sources
from bot.engine.feature import Ask
from bot.engine.question import BUG_TEXT, Question
from bot.features.bug import messages
from bot.features.bug.analysis import BugTriage
from bot.formats.jira_issue import FIXED_STATUSES, JiraComment, JiraIssue
from bot.formats.links import RunLink, find_urls, parse_link
from bot.model.errors import Denied
from bot.model.report import Report, Subject

if TYPE_CHECKING:
    from bot.clients.jira import Jira

MOST_COMMENT_LINKS = 3


def triage_bug(key: str, sources: Sources, ask: Ask) -> Iterable[Report]:
    """Triages a bug for readers outside Jira, who must not see what it restricts."""
    projects = sources.policy.jira.projects
    outside = Denied(messages.outside_projects(key, projects))
    if key.rpartition("-")[0] not in projects:
        raise outside
    if sources.offline:
        raise Denied(messages.NEEDS_NETWORK)
    issue = sources.jira.issue(key)
    if not may_show_bug(issue, sources):
        raise Denied(messages.restricted(key)) if issue.project in projects else outside  # it may have been moved
    return ask(bug_question(issue, sources.jira.comments(issue.key), sources.jira), sources)


def bug_question(issue: JiraIssue, comments: Sequence[JiraComment], jira: "Jira") -> Question:
    """The bug's own text and attachments, and the runs that people have added in unrestricted comments."""
    added = [c.body for c in comments if not c.visibility and c.author != jira.me]
    urls = [url for body in added for url in find_urls(body) if isinstance(parse_link(url), RunLink)]
    text = "\n\n".join([issue.summary, issue.description, *list(dict.fromkeys(urls))[-MOST_COMMENT_LINKS:]])
    fixed_at = (jira.status_reached_at(issue.key, FIXED_STATUSES) or issue.resolved_at) if issue.fixed else None
    # A file that a restricted comment names may have come with it. The bot's own attachments are pictures.
    restricted = "\n".join(comment.body for comment in comments if comment.visibility)
    files = tuple(file for file in issue.attachments if not file.is_media and file.name not in restricted)
    return Question(BUG_TEXT, text, Subject("bug", issue.key, jira.browse_url(issue.key)), fixed_at, files)


def bug_triage(report: Report) -> BugTriage:
    """The report's typed facts, on which a comment is decided."""
    second = report.diagnosis and report.diagnosis.second_reading
    ranked = second or report.verdict  # a model's answer alone is no reason to comment
    return BugTriage(
        ranked.category,
        ranked.confidence,
        report.regression_state,
        linked_categories=tuple(diagnosis.category for diagnosis in report.linked),
        has_context=bool(report.context),
        stuck_deletion=bool(report.about("stuck-deletion")),
        outage=any(unread.outage for unread in report.unread),
    )
