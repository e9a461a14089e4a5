"""Keeps the states of the known issues' bugs fresh: all on a schedule, and one when Jira says that it changed."""

import time
from collections.abc import Iterator

from bot.engine.inbox import Inbox, Submission, short_hash
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.features.known.orders import CHECK, RECHECK
from bot.formats.jira_events import StateHint
from bot.index.known.bugs import refresh_bug
from bot.index.known.matching import DAY
from bot.index.known.records import KnownBug
from bot.index.known.store import KnownIssues

CHECK_SECONDS = 900
# So many failures in a row are Jira's or the token's, and not one bug's.
MOST_FAILURES = 3


def due(now: float) -> Iterator[Submission]:
    """A check every quarter of an hour, and one more when a bug is learned, which is not named until it has been read.

    Checks take turns, and each reads only what the last one left.
    """
    store = KnownIssues(runtime().database)
    if store.has_entries() or _bugs_of_signatures():
        yield Submission(
            CHECK, f"known-check-{now // CHECK_SECONDS:.0f}-{short_hash(store.last_learned_at())[:8]}", now
        )


def recheck_bugs(hint: StateHint, inbox: Inbox) -> None:
    """Has the bugs that a webhook names read again.

    A bug that is said to be restricted is hidden without waiting for Jira, whose answer then settles it.
    """
    store = KnownIssues(inbox.database)
    for key in filter(store.knows_bug, hint.keys):
        if hint.hides:
            store.put_bug(KnownBug(key, hidden=True), time.time())
        inbox.submit(RECHECK, f"known-recheck-{key}-{time.time_ns()}", key)


def refresh(key: str) -> bool:
    """Reads one bug, and says whether Jira answered. If it did not, the last state stands."""
    return refresh_bug(key, KnownIssues(runtime().database), runtime().sources, runtime().clock())


@workflow(RECHECK, only_step="recheck_known_bug")
def _recheck_bug(_request_id: str, key: str) -> None:
    refresh(key)


@workflow(CHECK, only_step="check_known_bugs")
def _check_bugs(_request_id: str, due_at: float) -> None:
    store, failures = KnownIssues(runtime().database), 0
    bugs = {key: store.bug(key) for key in _bugs_of_signatures()} | {one.bug.key: one.bug for one in store.every()}
    checked_at, now = store.checked_at(), runtime().clock()
    for key, bug in sorted(bugs.items(), key=lambda item: checked_at.get(item[0], 0)):
        # A check that lies far in the future was dated by a clock that has since been set back.
        if abs(now - checked_at.get(key, 0)) > (DAY if bug.closed else CHECK_SECONDS / 2):
            failures = 0 if refresh(key) else failures + 1
        if failures == MOST_FAILURES:
            break
    store.forget_lapsed(min(due_at, now))


def _bugs_of_signatures() -> set[str]:
    policy = runtime().settings.policy
    return {one.bug for one in policy.signatures if one.bug.rpartition("-")[0] in policy.jira.projects}
