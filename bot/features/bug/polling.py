"""Checks Jira issues unasked: by JQL polling, daily for regressions, and again after an outage."""

import math
import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from bot.engine.inbox import BACKGROUND, CHORES, Submission, Work, short_hash
from bot.engine.runtime import Runtime, runtime
from bot.engine.workflows import workflow
from bot.features.bug.comment import COMMENT, IssueCheck, submit_check
from bot.features.bug.waiting import WaitingChecks
from bot.store.bugs import Bugs

POLL = Work("jira_poll", CHORES)
FOLLOW = Work("jira_follow", BACKGROUND)

# Search results lag behind writes.
OVERLAP_MINUTES = 5
# Sippy moves its sample window at 04:00 UTC.
CHECK_AFTER_SECONDS = 6 * 3600

_started_at: WeakKeyDictionary[Runtime, float] = WeakKeyDictionary()


def due(now: float) -> Iterator[Submission]:
    settings = runtime().settings
    if not settings.jira_url:
        return
    yield Submission(FOLLOW, f"jira-follow-{(now - CHECK_AFTER_SECONDS) // 86_400:.0f}", now)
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
        submit_check(runtime().inbox, IssueCheck(key, daily=True), request_id)
