"""Checks Jira issues unasked: by JQL polling, the backlog, daily for the bugs it follows, and after an outage."""

import logging
import math
import re
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from weakref import WeakKeyDictionary

from bot.engine.inbox import BACKGROUND, CHORES, JIRA, Submission, Work, short_hash
from bot.engine.runtime import Runtime, runtime
from bot.engine.workflows import workflow
from bot.features.bug.answer import bug_text
from bot.features.bug.comment import COMMENT, IssueCheck, submit_check
from bot.features.bug.parsers.signs import is_about_ci
from bot.features.bug.waiting import WaitingChecks
from bot.model.errors import Missing, Unreadable
from bot.store.bugs import Bugs

log = logging.getLogger(__name__)

POLL = Work("jira_poll", CHORES)
FOLLOW = Work("jira_follow", BACKGROUND)
BACKLOG = Work("jira_backlog", BACKGROUND)

# Search results lag behind writes.
OVERLAP_MINUTES = 5
# Sippy moves its sample window at 04:00 UTC.
CHECK_AFTER_SECONDS = 6 * 3600
# Checks that nobody waits for are handed over a few at a time, so that a new bug is never behind them.
MOST_QUEUED = 2
ROOM_POLL_SECONDS = 0.1

_started_at: WeakKeyDictionary[Runtime, float] = WeakKeyDictionary()


def due(now: float) -> Iterator[Submission]:
    settings = runtime().settings
    if not settings.jira_url:
        return
    yield Submission(FOLLOW, f"jira-follow-{(now - CHECK_AFTER_SECONDS) // 86_400:.0f}", now)
    if settings.policy.limits.backlog_bugs:
        started_at = _started_at.setdefault(runtime(), now)
        yield Submission(BACKLOG, f"jira-backlog-{now // 86_400:.0f}-{started_at:.0f}", now)
    if settings.policy.jira.poll_jql:
        yield Submission(POLL, f"jira-poll-{now // settings.policy.jira.poll_seconds:.0f}", now)


def retries_due(now: float) -> Iterator[Submission]:
    """The waiting checks to try again. Each is also tried at every start, when a new token takes effect."""
    if not runtime().settings.jira_url:
        return
    started_at = _started_at.setdefault(runtime(), now)
    for check in WaitingChecks(runtime().database).all():
        start, retries = started_at if check.since < started_at else 0, check.retries_due(now)
        if start or retries:
            request_id = f"jira-{check.issue}-{short_hash(check.since, retries, start)}"
            yield Submission(COMMENT, request_id, IssueCheck(check.issue, check.daily, again=True), check.issue)


@workflow(POLL, only_step="poll")
def _poll(_request_id: str, _due_at: float) -> None:
    services, now = runtime(), runtime().clock()
    bugs = Bugs(services.database)
    since = bugs.polled_until(now)
    services.sources.jira.whoami()  # with a bad token the search would look empty, and its issues be passed over
    wanted = re.split(r"(?i)\border\s+by\b", services.settings.policy.jira.poll_jql)[0].strip()
    # Relative, because JQL reads a date in the account's time zone. Ordered by something that edits do not change.
    jql = f"({wanted}) AND updated >= -{math.ceil((now - since) / 60) + OVERLAP_MINUTES}m ORDER BY created ASC"
    for key, updated in services.sources.jira.updated_issues(jql):
        submit_check(services.inbox, IssueCheck(key), updated)
    bugs.polled(now)


@workflow(FOLLOW, only_step="follow")
def _follow(request_id: str, due_at: float) -> None:
    WaitingChecks(runtime().database).drop_old(due_at)
    for key in Bugs(runtime().database).followed(due_at):
        _submit_in_turn(IssueCheck(key, daily=True), request_id)


@workflow(BACKLOG, only_step="learn_backlog")
def _learn_backlog(request_id: str, _due_at: float) -> None:
    """Looks at the open CI bugs that have not been, the oldest first, so that a duplicate finds its original."""
    policy, bugs = runtime().settings.policy, Bugs(runtime().database)
    try:
        issues = runtime().jira.open_issues(policy.jira.projects)
        ours = (one for one in issues if one.project in policy.jira.projects and not one.restricted)
        about_ci = ((one.id, one.key) for one in ours if is_about_ci(bug_text(one), one.labels, policy.prows))
        newest = list(islice(about_ci, policy.limits.backlog_bugs))
    except Unreadable as error:
        log.log(logging.INFO if isinstance(error, Missing) else logging.WARNING, "The backlog was not read: %s", error)
        return
    for issue_id, key in reversed(newest):
        if not (record := bugs.read(issue_id)).standing and record.follow_until < runtime().clock():
            _submit_in_turn(IssueCheck(key, backlog=True), request_id)


def _submit_in_turn(check: IssueCheck, request_id: str) -> None:
    client = runtime().inbox.client
    queued = partial(client.list_queued_workflows, queue_name=JIRA, load_input=False, load_output=False)
    while len(queued(limit=MOST_QUEUED)) == MOST_QUEUED:
        time.sleep(ROOM_POLL_SECONDS)
    submit_check(runtime().inbox, check, request_id)
