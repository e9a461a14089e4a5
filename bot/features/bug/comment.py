"""One check of a Jira issue, which ends in one comment, an edit of it, or nothing. Checks of one issue take turns."""

import logging
import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clients.access import speaking_to
from bot.engine import analysis
from bot.engine.inbox import JIRA, Inbox, Work, short_hash
from bot.engine.pictures import timeline_picture
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.workflows import step, workflow
from bot.features.bug import messages
from bot.features.bug.analysis import CommentOccasion, plan_comment
from bot.features.bug.answer import bug_triage
from bot.features.bug.tasks import HELP, MAIN, Task, plan
from bot.features.bug.waiting import WaitingChecks
from bot.features.followup.answer import reply_to
from bot.features.followup.messages.notices import jira_help
from bot.formats.jira_events import SIGNATURE
from bot.model.errors import Missing, TriageError, Unavailable, Unreadable
from bot.model.report import Report
from bot.render import jira as render
from bot.render.outline import Paragraph, line
from bot.store.answers import Answer
from bot.store.bugs import BugRecord, Bugs
from bot.store.verdicts import Verdicts, jira_place
from bot.text.masking import mask_all

log = logging.getLogger(__name__)

COMMENT = Work("jira_comment", JIRA)

MOST_ASKS_KEPT = 50
RETRY_SECONDS = 3 * 86_400


class IssueCheck(Struct, frozen=True):
    """An order to read an issue and comment if need be. `again` marks a retry after waiting for Jira."""

    issue: str
    daily: bool = False
    again: bool = False


def submit_check(inbox: Inbox, check: IssueCheck, change: object) -> str:
    request_id = f"jira-{check.issue}-{short_hash(change)}"
    inbox.submit(COMMENT, request_id, check, partition=check.issue)
    return request_id


@workflow(COMMENT)
def _check_issue(request_id: str, check: IssueCheck) -> None:
    for number, task in enumerate(_plan(request_id, check)):
        _comment(f"{request_id}-{number}", task)


@step("plan")
def _plan(request_id: str, check: IssueCheck) -> list[Task]:
    if check.again and not _jira_accepts_us():
        return []
    try:
        tasks = _tasks(request_id, check)
    except Unreadable as error:
        if isinstance(error, Unavailable) or not _jira_accepts_us():
            _keep_waiting(check.issue, check.daily)
            return []
        log.log(logging.INFO if isinstance(error, Missing) else logging.WARNING, "Nothing to do: %s", error)
        tasks = []
    if check.again:
        WaitingChecks(runtime().database).release(check.issue)
    return msgspec.convert(mask_all(msgspec.to_builtins(tasks)), list[Task])


def _tasks(request_id: str, check: IssueCheck) -> list[Task]:
    if check.issue.isdecimal():  # checks take turns by key, so one that came by id goes round again
        submit_check(runtime().inbox, IssueCheck(runtime().jira.issue(check.issue).key, check.daily), request_id)
        return []
    return plan(check.issue, check.daily)


def _jira_accepts_us() -> bool:
    """Whether the token works. Jira may serve a bad one as it does a stranger, so any refusal can be its fault."""
    try:
        runtime().sources.jira.whoami()
    except Unreadable:
        return False
    return True


def _keep_waiting(issue: str, daily: bool) -> None:
    log.warning("Jira is down or refuses the bot's token, so %s will be looked at again later", issue)
    WaitingChecks(runtime().database).keep(issue, daily, runtime().clock())


@step("comment")
def _comment(task_id: str, task: Task) -> None:
    bugs = Bugs(runtime().database)
    record = bugs.read(task.issue_id)
    try:
        if task.remark:
            _put(task, task.slot, render.comment([_reply(task_id, task)]))
        elif task.slot == MAIN:
            record = _refresh_main(task, *_analyzed(task_id, task), record)
        else:
            _put_verdict(task, *_analyzed(task_id, task))
    except Unavailable as error:
        log.error("Could not comment on %s, and will look again tomorrow: %s", task.key, error)
        record, task = _to_retry(record), replace(task, ask="")
    except TriageError as error:  # such as a restriction that we may not set; never resend without it
        log.warning("Could not comment on %s: %s", task.key, error)
        if not _jira_accepts_us():
            _keep_waiting(task.key, task.daily)
            return
    asks = (*record.asks, task.ask)[-MOST_ASKS_KEPT:] if task.ask else record.asks
    bugs.write(task.issue_id, task.key, replace(record, asks=asks))


def _analyzed(task_id: str, task: Task) -> tuple[str, Answer]:
    answer_id = analysis.start(task.question, task_id, shared=False)
    return answer_id, analysis.wait(answer_id, final=True)


def _reply(task_id: str, task: Task) -> Paragraph:
    """The answer to a remark in a comment.

    A comment can outlast its stored answer, and the first release recorded none. The bug is then read again.
    """
    if task.remark == HELP:
        return jira_help()
    answer = runtime().answers.read(task.about.answer_id) if task.about else _analyzed(task_id, task)[1]
    if answer.report is None:
        return [line(answer.error or TOO_OLD)]
    age = time.time() - task.about.at if task.about else 0
    sources = speaking_to(task.audience, runtime().sources)
    return reply_to(task.remark, answer.report, age, sources, in_slack=False)


def _refresh_main(task: Task, answer_id: str, answer: Answer, record: BugRecord) -> BugRecord:
    if (report := answer.report) is None:
        _explain(task, answer.error)
        return _to_retry(record) if answer.outage else record
    triage = bug_triage(report)
    occasion = CommentOccasion(task.question.text, bool(task.ask), task.daily, task.closed, record.gist, record.state)
    planned = plan_comment(triage, occasion)
    match planned.action:
        case "retry":
            _explain(task, next(unread.reason for unread in report.unread if unread.outage))
            return _to_retry(record)
        case "keep":
            return record
        case "skip":
            return replace(record, read=task.read)
    _put_verdict(task, answer_id, answer)
    if planned.announce:
        _put(task, short_hash(triage.state, task.question.fixed_at), messages.news_comment(report), edit=False)
    follow_seconds = runtime().settings.policy.jira.follow_days * 86_400
    return replace(
        record,
        read=task.read,
        gist=triage.gist,
        state=record.state if triage.state == "unread" else triage.state,
        labelled=_apply_labels(task, report, record.labelled),
        follow_until=runtime().clock() + follow_seconds if planned.follow else 0,
    )


def _explain(task: Task, error: str | None) -> None:
    """Tells whoever asked why there is no analysis. The main comment is left as it is."""
    log.info("No analysis of %s: %s", task.key, error)
    if task.ask:
        _put_answer(replace(task, slot="error"), Answer(error=error))


def _to_retry(record: BugRecord) -> BugRecord:
    """Has the daily check come back to it."""
    return replace(record, follow_until=max(record.follow_until, runtime().clock() + RETRY_SECONDS))


def _put_verdict(task: Task, answer_id: str, answer: Answer) -> None:
    _put_answer(task, answer)
    Verdicts(runtime().database).add(jira_place(task.issue_id, task.visibility), answer_id)


def _put_answer(task: Task, answer: Answer) -> None:
    report = answer.report
    body = render.report_comment(report) if report else messages.error_comment(str(answer.error))
    if _put(task, task.slot, body) and report and report.timeline:
        name = f"ci-triage-timeline-{short_hash(report.timeline)[:8]}.png"
        try:
            runtime().jira.attach(task.key, name, timeline_picture(report.timeline))
        except TriageError as error:
            log.warning("The timeline was not attached to %s: %s", task.key, error)


def _put(task: Task, slot: str, body: str, edit: bool = True) -> bool:
    """Posts or edits the comment in a slot, and says whether an unrestricted one is now in place.

    Cloud does not give back the bytes it was sent, so the last line carries a digest by which to tell a change.
    """
    if runtime().settings.policy.jira.dry_run:
        log.info("Dry run: not posting on %s:\n%s", task.key, "(restricted)" if task.restricted else body)
        return False
    marker, revision = f"{SIGNATURE} {short_hash(task.issue_id, slot)[:8]}", short_hash(body)[:8]
    signed = messages.with_footer(body, runtime().clock(), marker, revision)

    def stale(present: str) -> bool:
        return edit and (bool(task.ask) or revision not in present)

    return runtime().jira.put_comment(task.key, marker, signed, task.visibility, stale)


def _apply_labels(task: Task, report: Report, applied: tuple[str, ...]) -> tuple[str, ...]:
    """Adds the suggested labels that the policy allows, and gives all that were ever added.

    Each label is added once, so that one which a person has removed stays removed.
    """
    policy = runtime().settings.policy.jira
    suggested = {suggestion.label for suggestion in report.suggestions}
    labels = [label for label in policy.apply_labels if label in suggested and label not in applied]
    if not labels or policy.dry_run:
        return applied
    try:
        runtime().jira.add_labels(task.key, labels)
    except TriageError as error:
        log.warning("Could not label %s: %s", task.key, error)
        return applied
    return (*applied, *labels)
