"""Questions about a Jira bug, and about the payload that has a PR."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from bot.clients.access import bug_openness, may_show_bug
from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.engine.feature import Ask
from bot.engine.question import BUG_TEXT, Question
from bot.features.bug.analysis.comment import BugTriage
from bot.features.bug.fetch_fix import landing_of, read_pull
from bot.features.bug.messages import problems
from bot.features.bug.messages.payload import landing_report, unmerged_report
from bot.features.bug.messages.report import without_reruns
from bot.features.bug.records import PayloadQuestion
from bot.formats.attachments import Attachment
from bot.formats.jira_issue import FIXED_STATUSES, UNFIXED_STATUSES, JiraComment, JiraIssue
from bot.formats.links import PullLink, RunLink, find_urls, parse_link
from bot.index.known.matching import release_of_bug
from bot.model.bug import BugFields, BugStanding, News
from bot.model.errors import Denied, Missing, Unavailable, Unreadable
from bot.model.report import Report, Subject

if TYPE_CHECKING:
    from bot.clients.jira import Jira

MOST_COMMENT_LINKS = 3


def triage_bug(key: str, sources: Sources, ask: Ask) -> Iterable[Report]:
    """Triages a bug for readers outside Jira, who must not see what it restricts."""
    projects = sources.policy.jira.projects
    outside = Denied(problems.outside_projects(key, projects))
    if key.rpartition("-")[0] not in projects:
        raise outside
    if sources.offline:
        raise Denied(problems.NEEDS_NETWORK)
    issue = sources.jira.issue(key)
    if not may_show_bug(issue, sources):
        raise Denied(problems.restricted(key)) if issue.project in projects else outside  # it may have been moved
    earlier = None
    if sources.database:
        from bot.store.bugs import Bugs

        earlier = Bugs(sources.database).read(issue.id).standing
    question = bug_question(issue, sources.jira.comments(issue.key), earlier, sources.jira, sources.policy)
    return map(without_reruns, ask(question, sources))


def triage_payload_question(asked: PayloadQuestion, sources: Sources) -> list[Report]:
    found = read_pull(PullLink(asked.org, asked.repo, asked.number), sources)
    subject = Subject("landing", found.name, found.url)
    if not found.merged_at:
        return [unmerged_report(subject, found.pull.state == "open")]
    landing = landing_of(found, asked.release, sources)
    return [landing_report(subject, found.merged_at, landing, sources.releases.url(landing.stream))]


def bug_text(issue: JiraIssue, comments: Sequence[JiraComment] = (), own_account: str = "") -> str:
    """The bug's own text, and the runs that people have added in unrestricted comments."""
    added = [c.body for c in comments if not c.visibility and c.author != own_account]
    urls = [url for body in added for url in find_urls(body) if isinstance(parse_link(url), RunLink)]
    return "\n\n".join([issue.summary, issue.description, *list(dict.fromkeys(urls))[-MOST_COMMENT_LINKS:]])


def bug_question(
    issue: JiraIssue, comments: Sequence[JiraComment], earlier: BugStanding | None, jira: "Jira", policy: Policy
) -> Question:
    """All that Jira has on a bug. `earlier` is where it stood at the last look."""
    text = "\n\n".join(filter(None, [bug_text(issue, comments, jira.me), text_of_original(issue, jira, policy)]))
    fixed_at = (jira.status_reached_at(issue.key, FIXED_STATUSES) or issue.resolved_at) if issue.fixed else None
    pulls = _pulls(issue.key, jira)
    is_reopened = pulls and issue.status.lower() in UNFIXED_STATUSES
    fields = BugFields(
        created=issue.created or 0,
        status=issue.status,
        components=issue.components,
        labels=issue.labels,
        release=release_of_bug(issue),
        clone_of=issue.clone_of,
        linked=issue.linked,
        pulls=pulls,
        reopened_at=(jira.status_reached_at(issue.key, UNFIXED_STATUSES) or 0) if is_reopened else 0,
        restricted=issue.restricted,
        earlier=earlier,
    )
    subject = Subject("bug", issue.key, jira.browse_url(issue.key))
    return Question(BUG_TEXT, text, subject, fixed_at, readable_files(issue, comments), bug=fields)


def readable_files(issue: JiraIssue, comments: Sequence[JiraComment]) -> tuple[Attachment, ...]:
    """A file that a restricted comment names may have come with it. The bot's own attachments are pictures."""
    restricted = "\n".join(comment.body for comment in comments if comment.visibility)
    return tuple(file for file in issue.attachments if not file.is_media and file.name not in restricted)


def text_of_original(issue: JiraIssue, jira: "Jira", policy: Policy) -> str:
    """The description of the public bug that this one is a clone of, unless the clone has it already."""
    if issue.clone_of.rpartition("-")[0] not in policy.jira.projects:
        return ""
    with suppress(Missing, Denied):
        original = jira.issue(issue.clone_of)
        if bug_openness(original, policy) == "open" and original.description not in issue.description:
            return original.description
    return ""


def bug_triage(report: Report) -> BugTriage:
    """The report's typed facts, on which a comment is decided."""
    ranked = (report.diagnosis and report.diagnosis.second_reading) or report.verdict
    standing = report.standing or _standing_of_stored(report)
    return BugTriage(ranked.category, ranked.confidence, standing, any(unread.outage for unread in report.unread))


def _standing_of_stored(report: Report) -> BugStanding:
    """For an answer that an earlier release finished, and had not yet posted."""
    news: list[News] = ["regression"] if report.regression_state else ["cause"] if report.subject.kind == "run" else []
    return BugStanding(
        state=report.regression_state, news=tuple(news) if report.verdict.confidence != "unknown" else ()
    )


def _pulls(key: str, jira: "Jira") -> tuple[str, ...]:
    """A site may have switched web links off."""
    try:
        return tuple(url for url in jira.web_links(key) if isinstance(parse_link(url), PullLink))
    except Unavailable:
        raise
    except Unreadable:
        return ()
