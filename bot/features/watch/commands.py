"""Carries out `watch`, `watch list` and `unwatch`."""

from typing import Any

from msgspec import Struct

from bot.clients.slack import NOT_INVITED, SlackRefused
from bot.engine.inbox import REPLIES, Work, short_hash
from bot.engine.runtime import runtime
from bot.engine.slack_notice import tell
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import step, workflow
from bot.features.watch import messages
from bot.features.watch.analysis import current_results, initial_state
from bot.features.watch.delivery import with_how_to_stop
from bot.features.watch.fetch import take_snapshot
from bot.features.watch.polling import seconds_between_polls
from bot.features.watch.records import Watched, WatchRequest, WatchSnapshot
from bot.features.watch.store import Watch, Watches
from bot.model.errors import BadRequest, TriageError
from bot.render import slack as render
from bot.text.masking import mask

WATCH_COMMAND = Work("watch_command", REPLIES)
MOST_A_CHANNEL = 50
MOST_WATCHES = 2000
MOST_ANONYMOUS_PULLS = 10


class WatchOrder(Struct, frozen=True):
    origin: SlackOrigin
    request: WatchRequest


class _WatchPlan(Struct, frozen=True):
    """What to say, and to do. With nothing to do, only the asker is told. A long list goes on in `more`."""

    message: dict[str, Any]
    start: Watch | None = None
    due_at: float = 0
    stop: tuple[str, ...] = ()
    more: tuple[dict[str, Any], ...] = ()


@workflow(WATCH_COMMAND)
def _watch_command(request_id: str, order: WatchOrder) -> None:
    _carry_out(request_id, order.origin, _plan(request_id, order))


@step("plan_watch")
def _plan(request_id: str, order: WatchOrder) -> _WatchPlan:
    here = Watches(runtime().database).in_channel(order.origin.channel)
    try:
        if order.request.action == "start" and order.request.watched:
            return _starting(short_hash(request_id), order.origin, order.request.watched, here)
        return _about_existing(order, here)
    except TriageError as error:
        return _WatchPlan(render.notice(mask(str(error))))


@step("carry_out_watch")
def _carry_out(request_id: str, origin: SlackOrigin, plan: _WatchPlan) -> None:
    watches = Watches(runtime().database)
    if not (plan.start or plan.stop):
        for number, message in enumerate((plan.message, *plan.more)):
            tell(origin, message, f"{request_id}-{number}")
        return
    for watch_id in plan.stop:
        watches.remove(watch_id)
    try:
        runtime().slack.post(origin.channel, plan.message, request_id, origin.thread_ts)
    except SlackRefused as refusal:
        why = render.notice(messages.cannot_post(refusal.code, refusal.code not in NOT_INVITED))
        tell(origin, why if plan.start else plan.message, f"{request_id}-refused")
        return
    if plan.start:
        watches.add(plan.start, plan.due_at)


def _starting(watch_id: str, origin: SlackOrigin, watched: Watched, here: list[Watch]) -> _WatchPlan:
    services, watches = runtime(), Watches(runtime().database)
    if any(_is_on(watch, watched) for watch in here):
        raise BadRequest(messages.already_watched(watched))
    if len(here) >= MOST_A_CHANNEL:
        raise BadRequest(messages.too_many(MOST_A_CHANNEL, "channel"))
    if watches.count() >= MOST_WATCHES:
        raise BadRequest(messages.too_many(MOST_WATCHES, "bot"))
    pulls = watches.pulls()
    is_new_pull = watched.kind == "pull" and watched.name not in pulls
    if is_new_pull and not services.settings.github_token and len(pulls) >= MOST_ANONYMOUS_PULLS:
        raise BadRequest(messages.too_many(MOST_ANONYMOUS_PULLS, "anonymous"))
    snapshot = WatchSnapshot() if watched.kind == "here" else services.analyst.call(take_snapshot, watched, None)
    if snapshot.closed:
        raise BadRequest(messages.already_closed(watched, snapshot.closed))
    now, seconds = services.clock(), seconds_between_polls(watched.kind, is_new_pull)
    watch = Watch(watch_id, origin.channel, watched, origin.user, initial_state(watched.kind, snapshot, now))
    words = messages.started(watched, snapshot, current_results(watched.kind, snapshot), seconds)
    message = with_how_to_stop(render.message([words], render.asked_by(origin.user)), watch)
    return _WatchPlan(dict(message), watch, now + seconds)


def _about_existing(order: WatchOrder, here: list[Watch]) -> _WatchPlan:
    watched = order.request.watched
    if not (chosen := [watch for watch in here if not watched or _is_on(watch, watched)]):
        raise BadRequest(messages.not_watched(watched, runtime().settings.policy.slack.command))
    if order.request.action == "list":
        seconds = {kind: seconds_between_polls(kind) for kind in {watch.watched.kind for watch in chosen}}
        entries = [(watch.watched, watch.state, seconds[watch.watched.kind]) for watch in chosen]
        first, *more = render.messages([messages.listing(entries)])
        return _WatchPlan(first, more=tuple(more))
    words = messages.stopped([watch.watched for watch in chosen])
    return _WatchPlan(render.message([words], render.asked_by(order.origin.user)), stop=tuple(w.id for w in chosen))


def _is_on(watch: Watch, watched: Watched) -> bool:
    return (watch.watched.kind, watch.watched.name) == (watched.kind, watched.name)
