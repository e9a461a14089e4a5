"""Decides what, if anything, an issue needs from the bot. Webhooks, polling and the daily check all come here."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot.engine.inbox import short_hash
from bot.engine.question import ANYTHING, Question
from bot.engine.runtime import runtime
from bot.features.bug.answer import bug_question
from bot.formats.jira_events import asked
from bot.formats.jira_issue import JiraComment, JiraIssue
from bot.formats.links import IssueLink, PullLink, find_urls, parse_link
from bot.store.bugs import BugRecord, Bugs

MAIN = "main"
MOST_ASKS = 3
OLDEST_ASK_SECONDS = 7 * 86_400


class Task(Struct, frozen=True):
    """One comment to add or edit. `slot` names it; `ask` is a digest of the `/triage` comment that it answers."""

    issue_id: str
    key: str
    question: Question
    slot: str = MAIN
    read: str = ""
    ask: str = ""
    daily: bool = False
    closed: bool = False
    restricted: bool = False
    visibility: dict[str, Any] | None = None


def plan(key: str, daily: bool) -> list[Task]:
    jira, policy = runtime().jira, runtime().settings.policy.jira
    me = jira.me
    issue = jira.issue(key)
    if issue.project not in policy.projects:
        return []
    record = Bugs(runtime().database).read(issue.id)
    comments = [comment for comment in jira.comments(issue.key) if comment.author != me]
    question = bug_question(issue, comments, jira)
    # Links in comments are left out of the digest, or polling would answer comments that a webhook ignores.
    read = short_hash(issue.summary, issue.description, policy.dry_run)
    tasks = [_answer_to(comment, issue, question, read) for comment in _open_asks(comments, record)]
    closed = issue.status.lower() == "closed"
    changed = read != record.read and (not closed or record.gist)
    if (changed or daily) and all(task.slot != MAIN for task in tasks):
        tasks.insert(0, Task(issue.id, issue.key, question, read=read, daily=not changed))
    return [replace(task, closed=closed, restricted=issue.restricted or bool(task.visibility)) for task in tasks]


def _open_asks(comments: list[JiraComment], record: BugRecord) -> list[JiraComment]:
    oldest = runtime().clock() - OLDEST_ASK_SECONDS
    asks = [c for c in comments if asked(c.body) is not None and (c.created or oldest) >= oldest]
    return [comment for comment in asks[-MOST_ASKS:] if _digest(comment) not in record.asks]


def _answer_to(comment: JiraComment, issue: JiraIssue, question: Question, read: str) -> Task:
    """A bare, unrestricted ask refreshes the main comment. Any other gets a comment with the ask's own restriction."""
    links = " ".join(url for url in find_urls(comment.body) if _may_repeat(url, comment))
    if links:
        question = Question(ANYTHING, links)
    slot = short_hash(links, comment.visibility) if links or comment.visibility else MAIN
    return Task(issue.id, issue.key, question, slot, read, _digest(comment), visibility=comment.visibility)


def _may_repeat(url: str, comment: JiraComment) -> bool:
    """The config opens private repositories to Slack's users, not to everyone who can comment on a public bug."""
    link, private = parse_link(url), [name.lower() for name in runtime().settings.policy.github.private_repos]
    if isinstance(link, PullLink | IssueLink) and f"{link.org}/{link.repo}".lower() in private:
        return bool(comment.visibility)
    return link is not None


def _digest(comment: JiraComment) -> str:
    return short_hash(comment.id, asked(comment.body))
