"""Runs the index's feed in the background. Each poll lists what is new, and starts the work that follows from it."""

import time
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from bot.engine.inbox import BACKGROUND, Submission, Work, short_hash
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.index.feed.steps import CALL_SECONDS, Feed
from bot.index.records import IndexScope
from bot.store.database import SKEW_SECONDS

LIST_NEW = Work("index_list_new", BACKGROUND)
LIST_JOBS = Work("index_list_jobs", BACKGROUND)
READ = Work("index_read", BACKGROUND)


class Turn(Struct, frozen=True):
    """Work for one Prow or one reader, which gives way at `until` to the next poll's."""

    name: str
    until: float


def due(now: float) -> Iterator[Submission]:
    """A listing for each Prow whose poll is due, or that has a new scope.

    Its id also names the last poll, because a clock that is set back repeats its minutes.
    """
    feed, seconds = _feed(), runtime().settings.policy.index.poll_seconds
    by_prow = feed.scopes_by_prow()
    tried_at = feed.feeds.tried_at() if by_prow else {}
    for prow, scopes in by_prow.items():
        if _is_due(scopes, tried_at, now):
            poll = short_hash(now // seconds, [(scope, tried_at.get(scope.key)) for scope in scopes])
            yield Submission(LIST_NEW, f"index-{prow}-{poll}", prow, partition=f"index-{prow}")


def _is_due(scopes: list[IndexScope], tried_at: dict[str, float], now: float) -> bool:
    last_poll = now - runtime().settings.policy.index.poll_seconds
    return not all(last_poll < tried_at.get(scope.key, 0) <= now + SKEW_SECONDS for scope in scopes)


@workflow(LIST_NEW, only_step="list_new_runs")
def _list_new(request_id: str, prow: str) -> None:
    feed, now = _feed(), runtime().clock()
    if scopes := feed.scopes_by_prow().get(prow):
        feed.list_new(scopes, now)
        until = time.time() + runtime().settings.policy.index.poll_seconds
        _start_readers(request_id, until)
        runtime().inbox.submit(LIST_JOBS, f"{request_id}-jobs", Turn(prow, until))


@workflow(LIST_JOBS, only_step="list_jobs")
def _list_jobs(request_id: str, turn: Turn) -> None:
    feed = _feed(turn)
    feed.list_jobs()
    if feed.added:
        _start_readers(request_id, time.time() + runtime().settings.policy.index.poll_seconds)


@workflow(READ, only_step="read_failed_runs")
def _read(_request_id: str, turn: Turn) -> None:
    _feed(turn).read_failed(turn.name)


def _start_readers(request_id: str, until: float) -> None:
    """A reader is a partition of the queue, so only one of each name runs at a time across all replicas."""
    if _feed().feeds.has_unread():
        for number in range(runtime().settings.policy.index.readers):
            name = f"index-reader-{number}"
            runtime().inbox.submit(READ, f"{request_id}-read-{number}", Turn(name, until), partition=name)


def _feed(turn: Turn | None = None) -> Feed:
    services = runtime()
    left = min(turn.until - time.time(), services.settings.policy.index.poll_seconds) if turn else 0
    ends = time.monotonic() + left
    call = partial(services.analyst.call_in_background, seconds=CALL_SECONDS)
    return Feed(
        services.database,
        services.settings.policy,
        call,
        lambda: time.monotonic() < ends and not services.stopping.is_set(),
    )
