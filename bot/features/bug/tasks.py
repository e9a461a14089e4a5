"""Decides what, if anything, an issue needs from the bot. Webhooks, polling and the daily check all come here."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot.engine.inbox import short_hash
from bot.engine.question import ANYTHING, BUG_TEXT, IN_PUBLIC, Question
from bot.engine.runtime import runtime
from bot.engine.verdicts import question_of
from bot.features.bug.answer import bug_question, bug_text, readable_files, text_of_original
from bot.features.bug.parsers.signs import is_about_ci
from bot.features.bug.records import PayloadQuestion
from bot.features.followup.analysis.intents import Intent, intent_of, is_digging, plain_words
from bot.formats.jira_events import asked
from bot.formats.jira_issue import JiraComment, JiraIssue
from bot.formats.links import BugLink, JobLink, PullLink, RunLink, find_urls, parse_link
from bot.index.known.bugs import refresh_bug
from bot.index.known.store import KnownIssues
from bot.model.privacy import Audience
from bot.store.bugs import BugRecord, Bugs
from bot.store.verdicts import GivenVerdict, Verdicts, jira_place

MAIN = "main"
HELP = "help"
# Stands for any request to dig into a run.
DIG = "grep"
# One comment serves every question that is not understood.
UNCLEAR = "unclear"
MOST_ASKS = 3
MOST_WORDS = 500
NEW_SECONDS = 6 * 3600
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
    backlog: bool = False
    # Who asked, if the remark is about the known issues.
    editor: str = ""

    @property
    def audience(self) -> Audience:
        """A bug's own restriction does not narrow it, since that may be lifted."""
        if self.visibility:
            return Audience("comment", jira_place(self.issue_id, self.visibility))
        return Audience("world", self.key)


def plan(key: str, daily: bool, backlog: bool) -> list[Task]:
    """The comments to consider. A look at the `backlog` only notes where a bug stands."""
    services = runtime()
    jira, policy = services.jira, services.settings.policy
    me = jira.me
    issue = jira.issue(key)
    known = KnownIssues(services.database)
    # Where polling stands in for webhooks, this is the first news of a restriction.
    if known.checked_at(issue.key) and known.bug(issue.key).hidden != issue.restricted:
        refresh_bug(issue.key, known, services.sources, services.clock())
    if issue.project not in policy.jira.projects:
        return []
    record = Bugs(services.database).read(issue.id)
    comments = [comment for comment in jira.comments(issue.key) if comment.author != me]
    asks = [] if backlog else _open_asks(comments, record)
    # Links in comments are left out of the digest, or polling would answer comments that a webhook ignores.
    files = (file.place for file in readable_files(issue, comments))
    read = short_hash(issue.summary, issue.description, policy.jira.dry_run, *files)
    backlog = (backlog and not record.read) or (daily and record.in_backlog and record.read in ("", read))
    changed = read != record.read and (not issue.closed or bool(record.gist)) and not backlog
    is_due = (changed or daily or backlog) and _is_ours(issue, comments, record)
    if not (asks or is_due):
        return []
    # What an edited bug was about before no longer counts.
    question = bug_question(issue, comments, None if changed else record.standing, jira, policy)
    # The backlog may reach a new bug before its webhook does, which must still find it unread.
    is_new = (issue.created or 0) > services.clock() - NEW_SECONDS
    main = Task(issue.id, issue.key, question, read="" if backlog and is_new else read)
    tasks = [task for comment in asks if (task := _answer_to(comment, main, record))]
    if is_due and all(task.slot != MAIN for task in tasks):
        unasked = replace(question, in_bulk=not changed)
        tasks.insert(0, replace(main, question=unasked, daily=not changed, backlog=backlog))
    return [replace(task, closed=issue.closed, restricted=issue.restricted or bool(task.visibility)) for task in tasks]


def _is_ours(issue: JiraIssue, comments: list[JiraComment], record: BugRecord) -> bool:
    """Whether to look at a bug unasked. Most bugs are not about CI, and are not even read for a cause."""
    if record.gist or record.standing or record.follow_until:
        return True
    policy = runtime().settings.policy
    text = f"{bug_text(issue, comments)}\n{text_of_original(issue, runtime().jira, policy)}"
    return is_about_ci(text, issue.labels, policy.prows)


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

    given = Verdicts(runtime().database).latest(jira_place(main.issue_id), jira_place(main.issue_id, visibility))
    if is_digging(remark):
        return replace(task, slot=task.ask, remark=DIG)
    if intent is Intent.KNOWN or (words.split()[:1] == ["known"] and not remark.endswith("?")):
        return replace(task, slot=task.ask, remark=remark, about=given, editor=f"Jira user {comment.author}")
    if isinstance(runtime().routes.find_target(remark, runtime().settings.policy.prows), PayloadQuestion):
        return asking(Question(ANYTHING, remark))
    if intent is Intent.CLOSE:  # the answer must be today's
        return replace(task, slot=task.ask, remark=remark)
    if named := _named_in(comment, remark, main.key):
        return asking(Question(ANYTHING, " ".join(named)))
    if words == HELP or remark == "?":
        return replace(task, slot=short_hash(HELP, visibility), remark=HELP)
    if runtime().routes.is_pasted(remark, runtime().settings.policy):
        return asking(Question(ANYTHING, remark))
    if intent is Intent.THANKS:
        return None
    if intent is Intent.AGAIN and given and (earlier := question_of(given.answer_id)) and earlier.kind != BUG_TEXT:
        return asking(earlier)
    if not words or intent is Intent.AGAIN or not (given or record.gist):
        return anew
    return replace(task, slot=task.ask if intent else short_hash(UNCLEAR, visibility), remark=remark, about=given)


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
