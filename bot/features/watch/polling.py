"""Polls whatever is due, once for all the channels that watch it, and fills their outboxes."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct
from msgspec.structs import replace

from bot.engine.inbox import BACKGROUND, Submission, Work
from bot.engine.question import OUTAGE
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.failures.key import failure_key
from bot.features.watch import delivery, messages
from bot.features.watch.analysis import already_handled, news_of, news_of_trouble, poll_seconds
from bot.features.watch.fetch import take_snapshot
from bot.features.watch.outages import announced_keys, news_of_outages
from bot.features.watch.records import News, NewsKind, Watched, WatchKind, WatchState
from bot.features.watch.store import OwedPost, Watches
from bot.model.errors import TriageError
from bot.render import slack as render
from bot.text.masking import mask

log = logging.getLogger(__name__)

SWEEP = Work("watch_sweep", BACKGROUND)
POLLED: tuple[WatchKind, ...] = ("pull", "job", "stream", "repo")
SWEEP_SECONDS = 60
# Keeps a backlog below GitHub's limit of 900 calls a minute.
MOST_A_SWEEP = 200
AT_ONCE = 4


class Sweep(Struct, frozen=True):
    kind: WatchKind
    at: float


def seconds_between_polls(kind: WatchKind, new_pulls: int = 0) -> float:
    pulls = len(Watches(runtime().database).pulls()) + new_pulls if kind == "pull" else 0
    return poll_seconds(kind, pulls, bool(runtime().settings.github_token))


def due(now: float) -> Iterator[Submission]:
    """The sweeps to start: one a minute for each kind of watch that has any due.

    A sweep's id also names the last sweep, because a clock that is set back repeats its minutes.
    """
    watches, minute = Watches(runtime().database), now // SWEEP_SECONDS
    for kind in POLLED if runtime().settings.slack_bot_token else ():
        if not watches.due(kind, now, seconds_between_polls(kind), 1):
            continue
        if (last := watches.swept_at(kind)) // SWEEP_SECONDS != minute:
            name = f"watch-sweep-{kind}"
            yield Submission(SWEEP, f"{name}-{minute:.0f}-{last:.3f}", Sweep(kind, now), partition=name)


@workflow(SWEEP, only_step="sweep_watches")
def _sweep(_request_id: str, sweep: Sweep) -> None:
    """Polls the watches of one kind that are due. What it does not reach in a minute is left for the next sweep."""
    now = runtime().clock()
    if now - sweep.at > 2 * SWEEP_SECONDS:  # a later one is in the queue
        return
    seconds, deadline = seconds_between_polls(sweep.kind), time.monotonic() + SWEEP_SECONDS
    watches = Watches(runtime().database)
    watches.begin_sweep(sweep.kind, now)

    def poll(name: str) -> None:
        if time.monotonic() < deadline:
            _poll(watches, sweep.kind, name)
            watches.postpone(sweep.kind, name, now + seconds)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(poll, watches.due(sweep.kind, now, seconds, MOST_A_SWEEP)))
    for submission in delivery.due(runtime().clock()):
        runtime().inbox.submit(*submission)


def _poll(watches: Watches, kind: WatchKind, name: str) -> None:
    """Takes one snapshot of the named thing, and puts each channel's news in its outbox.

    The watches are read first, so that none is compared with a snapshot older than its start. One that is still owed
    posts sits this poll out, which keeps its news in order.
    """
    ready = [watch for watch in watches.on(kind, name) if not watch.outbox]
    for watched in {watch.watched for watch in ready}:
        sharing, snapshot, trouble = [watch for watch in ready if watch.watched == watched], None, ""
        try:
            known = (announced_keys if kind == "repo" else already_handled)([watch.state for watch in sharing])
            snapshot = runtime().analyst.call(take_snapshot, watched, known)
        except TriageError as error:
            log.warning("Could not poll %s: %s", name, error)
            trouble = mask(str(error))
        now = runtime().clock()
        for watch in sharing:
            state = _without_future_times(now, watch.state)
            if not snapshot:
                news, state = news_of_trouble(state, trouble, now)
            else:
                news, state = (
                    news_of_outages(state, snapshot, now) if kind == "repo" else news_of(kind, state, snapshot, now)
                )
            if news or state != watch.state:
                watches.save_state(watch, state, [_owed_post(watched, item, state) for item in news])


def _without_future_times(now: float, state: WatchState) -> WatchState:
    """The state with no time later than `now`.

    Times noted by a clock that was ahead would put off a warning, or keep a cause as old news.
    """
    causes = {mark: min(at, now) for mark, at in state.causes.items()}
    return replace(state, causes=causes, trouble_since=min(state.trouble_since, now))


def _owed_post(watched: Watched, news: News, state: WatchState) -> OwedPost:
    brief = render.message([messages.in_brief(watched, news, state)])
    if news.kind == NewsKind.OUTAGE and news.outage:
        return OwedPost(brief, f"{watched.name} {failure_key(news.outage.failure)}", question=OUTAGE)
    if news.kind != NewsKind.FAILED or not news.endings[0].is_readable:
        return OwedPost(brief, ends_watch=news.ends_watch)
    first, note = news.endings[0], messages.beside_verdict(news)
    return OwedPost(
        brief, first.id if watched.kind == "stream" else first.url, render.message([note]) if note else None
    )
