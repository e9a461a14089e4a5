"""One check of a Jira issue, which ends in one comment, an edit of it, or nothing. Checks of one issue take turns."""

import logging
import time
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clients.access import speaking_to
from bot.engine import analysis
from bot.engine.inbox import JIRA, Inbox, Work, short_hash
from bot.engine.pictures import timeline_picture
from bot.engine.question import ANYTHING, Question
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.workflows import step, workflow
from bot.features.bug.analysis.comment import BugTriage, CommentOccasion, plan_comment
from bot.features.bug.answer import bug_triage
from bot.features.bug.messages import comment as messages
from bot.features.bug.messages.report import without_reruns
from bot.features.bug.tasks import DIG, HELP, MAIN, Task, plan
from bot.features.bug.waiting import WaitingChecks
from bot.features.followup.answer import reply_to
from bot.features.followup.messages.notices import DIG_IN_SLACK, jira_help
from bot.features.known.in_jira import obey_known
from bot.formats.jira_events import SIGNATURE
from bot.formats.jira_issue import VERIFIED_STATUSES
from bot.index.known.bugs import refresh_bug
from bot.index.known.records import Editor
from bot.index.known.store import KnownIssues
from bot.model.bug import BugFields
from bot.model.errors import BadRequest, Missing, TriageError, Unavailable, Unreadable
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
    """An order to read an issue and comment if need be. `again` marks a retry after waiting for Jira.

    A check of the `backlog` only learns the issue.
    """

    issue: str
    daily: bool = False
    again: bool = False
    backlog: bool = False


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
            if not check.backlog:  # tomorrow's round comes back to it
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
    return plan(check.issue, check.daily, check.backlog)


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
            record = _to_retry(record) if task.editor else record  # the bug may now have a failure to follow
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
    """The answer to a remark in a comment."""
    if task.remark == HELP:
        return jira_help()
    if task.remark == DIG:
        return [line(DIG_IN_SLACK)]
    sources = speaking_to(task.audience, runtime().sources)
    if task.editor:
        by, store = Editor(task_id, task.editor, "", runtime().clock()), KnownIssues(runtime().database)
        return obey_known(task.remark, task.key, by, partial(_report_on, task_id, task), store, sources)
    try:
        report = _report_on(task_id, task)
    except BadRequest as error:
        return [line(str(error))]
    return reply_to(task.remark, report, time.time() - task.about.at if task.about else 0, sources, in_slack=False)


def _report_on(task_id: str, task: Task, text: str = "") -> Report:
    """The report on a text, or else the one that a remark is about. Raises BadRequest if there is none.

    A comment can outlast its stored answer, and the first release recorded none. The bug is then read again.
    """
    if text:
        task = replace(task, question=Question(ANYTHING, text, audience=task.audience), about=None)
    answer = runtime().answers.read(task.about.answer_id) if task.about else _analyzed(task_id, task)[1]
    if answer.report is None:
        raise BadRequest(answer.error or TOO_OLD)
    return answer.report


def _refresh_main(task: Task, answer_id: str, answer: Answer, record: BugRecord) -> BugRecord:
    record = replace(record, in_backlog=task.backlog)
    if (report := answer.report) is None:
        _explain(task, answer.error)
        return _to_retry(record) if answer.outage else record
    triage, fields = bug_triage(report), task.question.bug or BugFields()
    told = record.told if record.gist else record.told or ()
    occasion = CommentOccasion(
        bool(task.ask), task.daily, task.closed, bool(fields.clone_of), task.backlog, record.gist, record.state, told
    )
    planned = plan_comment(triage, occasion)
    if planned.action == "retry":
        _explain(task, next(unread.reason for unread in report.unread if unread.outage))
        return _to_retry(record)
    if planned.action == "write":
        _put_verdict(task, answer_id, answer)
        record = replace(record, labelled=_apply_labels(task, report, record.labelled))
    elif planned.action == "announce":
        if record.gist and triage.standing.news:  # or the main comment would contradict the new one
            _put_answer(task, answer)
        is_verified = fields.status.lower() in VERIFIED_STATUSES
        _put(task, short_hash(triage.turn), messages.turn_comment(triage.standing, is_verified), edit=False)
        Verdicts(runtime().database).add(jira_place(task.issue_id), answer_id)
    if planned.action == "write" or (planned.action == "announce" and record.gist):
        record = replace(record, gist=triage.gist)
    _read_if_learned(task.key)
    return _noted(task, triage, replace(record, told=told), planned.follow)


def _noted(task: Task, triage: BugTriage, record: BugRecord, follow: bool) -> BugRecord:
    """The record after a look. One at runs that could not be read leaves the last standing as it was."""
    now, earlier, standing = runtime().clock(), record.standing, triage.standing
    if standing.state == "unread" and earlier:
        standing = earlier
    has_moved = (earlier.group, record.closed) != (standing.group, task.closed) if earlier else not task.backlog
    follow_until = now + runtime().settings.policy.jira.follow_days * 86_400
    return replace(
        record,
        read=task.read,
        state=record.state if standing.state == "unread" else standing.state,
        standing=standing,
        looked_at=now,
        changed_at=now if has_moved else record.changed_at,
        closed=task.closed,
        components=task.question.bug.components if task.question.bug else (),
        told=tuple(dict.fromkeys([*(record.told or ()), *filter(None, [triage.turn])])),
        # A bug that is closed before its fix is proven is followed until the time runs out.
        follow_until=0 if not follow else record.follow_until if task.closed and record.follow_until else follow_until,
    )


def _read_if_learned(key: str) -> None:
    """A learned bug is not named until its state has been read, and the next bug may be its duplicate."""
    store = KnownIssues(runtime().database)
    if store.knows_bug(key) and not store.checked_at(key):
        refresh_bug(key, store, runtime().sources, runtime().clock())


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
    body = render.report_comment(without_reruns(report)) if report else messages.error_comment(str(answer.error))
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
