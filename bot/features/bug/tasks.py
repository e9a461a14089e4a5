"""Decides what, if anything, an issue needs from the bot. Webhooks, polling and the daily check all come here."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot.engine.inbox import short_hash
from bot.engine.question import ANYTHING, BUG_TEXT, IN_PUBLIC, Question
from bot.engine.runtime import runtime
from bot.engine.verdicts import question_of
from bot.features.bug.answer import bug_question
from bot.features.followup.analysis.intents import Intent, intent_of, plain_words
from bot.features.known.checking import refresh
from bot.formats.jira_events import asked
from bot.formats.jira_issue import JiraComment
from bot.formats.links import BugLink, JobLink, PullLink, RunLink, find_urls, parse_link
from bot.index.known.store import KnownIssues
from bot.model.privacy import Audience
from bot.store.bugs import BugRecord, Bugs
from bot.store.verdicts import GivenVerdict, Verdicts, jira_place

MAIN = "main"
HELP = "help"
MOST_ASKS = 3
MOST_WORDS = 500
OLDEST_ASK_SECONDS = 7 * 86_400

_COMMON_IN_PROSE = (BugLink, JobLink, PullLink, RunLink)


class Task(Struct, frozen=True):
    """One comment to add or edit. `slot` names it; `ask` is a digest of the `/triage` comment that it answers.

    With a `remark`, the comment replies to that, about the verdict `about` or else a fresh answer to `question`.
    """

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
    remark: str = ""
    about: GivenVerdict | None = None

    @property
    def audience(self) -> Audience:
        """A bug's own restriction does not narrow it, since that may be lifted."""
        if self.visibility:
            return Audience("comment", jira_place(self.issue_id, self.visibility))
        return Audience("world", self.key)


def plan(key: str, daily: bool) -> list[Task]:
    jira, policy = runtime().jira, runtime().settings.policy.jira
    me = jira.me
    issue = jira.issue(key)
    known = KnownIssues(runtime().database)
    # Where polling stands in for webhooks, this is the first news of a restriction.
    if known.checked_at(issue.key) and known.bug(issue.key).hidden != issue.restricted:
        refresh(issue.key)
    if issue.project not in policy.projects:
        return []
    record = Bugs(runtime().database).read(issue.id)
    comments = [comment for comment in jira.comments(issue.key) if comment.author != me]
    question = bug_question(issue, comments, jira)
    # Links in comments are left out of the digest, or polling would answer comments that a webhook ignores.
    read = short_hash(issue.summary, issue.description, policy.dry_run, *(file.place for file in question.attachments))
    main = Task(issue.id, issue.key, question, read=read)
    tasks = [task for comment in _open_asks(comments, record) if (task := _answer_to(comment, main, record))]
    closed = issue.status.lower() == "closed"
    changed = read != record.read and (not closed or record.gist)
    if (changed or daily) and all(task.slot != MAIN for task in tasks):
        tasks.insert(0, replace(main, daily=not changed))
    return [replace(task, closed=closed, restricted=issue.restricted or bool(task.visibility)) for task in tasks]


def _open_asks(comments: list[JiraComment], record: BugRecord) -> list[JiraComment]:
    oldest = runtime().clock() - OLDEST_ASK_SECONDS
    asks = [c for c in comments if asked(c.body) is not None and (c.created or oldest) >= oldest]
    return [comment for comment in asks[-MOST_ASKS:] if _digest(comment) not in record.asks]


def _answer_to(comment: JiraComment, main: Task, record: BugRecord) -> Task | None:
    """A bare, unrestricted ask refreshes the main comment. Any other gets a comment with the ask's own restriction."""
    remark, visibility = asked(comment.body) or "", comment.visibility
    words, intent = plain_words(remark), intent_of(remark)
    task = replace(main, ask=_digest(comment), visibility=visibility)
    anew = replace(task, slot=short_hash("", visibility)) if visibility else task

    def asking(question: Question) -> Task:
        question = Question(question.kind if visibility else IN_PUBLIC, question.text, audience=task.audience)
        return replace(task, question=question, slot=short_hash(question.text, visibility))

    if (named := _named_in(comment, remark, main.key)) and intent is not Intent.KNOWN:
        return asking(Question(ANYTHING, " ".join(named)))
    if words == HELP or remark == "?":
        return replace(task, slot=short_hash(HELP, visibility), remark=HELP)
    if runtime().routes.is_pasted(remark, runtime().settings.policy):
        return asking(Question(ANYTHING, remark))
    if intent is Intent.THANKS:
        return None
    given = Verdicts(runtime().database).latest(jira_place(main.issue_id), jira_place(main.issue_id, visibility))
    if intent is Intent.AGAIN and given and (earlier := question_of(given.answer_id)) and earlier.kind != BUG_TEXT:
        return asking(earlier)
    if not words or intent is Intent.AGAIN or not (given or record.gist):
        return anew
    return replace(task, slot=task.ask, remark=remark, about=given)


def _named_in(comment: JiraComment, remark: str, own_key: str) -> list[str]:
    """Links and payloads count anywhere in the comment. Other names are common in prose, so only the ask's do."""
    routes, policy = runtime().routes, runtime().settings.policy
    links = [url for url in find_urls(comment.body) if parse_link(url)]
    names = (name for word in comment.body.split()[:MOST_WORDS] for name in routes.references(word, policy))
    anywhere = [name for name in names if not isinstance(routes.find_target(name, policy.prows), _COMMON_IN_PROSE)]
    on_its_line = [name for name in routes.references(remark, policy) if name.upper() != own_key]
    return list(dict.fromkeys([*links, *on_its_line])) or anywhere[:1]


def _digest(comment: JiraComment) -> str:
    return short_hash(comment.id, asked(comment.body))
