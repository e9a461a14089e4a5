"""`/triage digest subscribe`, `list`, `now`, `snooze` and `unsubscribe`."""

from collections.abc import Callable
from typing import Any

import msgspec
from dbos import DBOS
from msgspec import Struct

from bot.clients.slack import SlackRefused
from bot.config.digests import DAYS, Scope, Subscription, find_zone
from bot.engine.inbox import CHORES, Work
from bot.engine.runtime import runtime
from bot.engine.slack_origin import Origin, tell, why_not_posted
from bot.features.digest.delivery import Delivery, delivery_job, digest_store
from bot.features.digest.fetch import resolve
from bot.features.digest.parsers.request import DigestRequest
from bot.features.digest.store import Feed, feed_id
from bot.model.errors import BadRequest, TriageError
from bot.render import slack as render
from bot.render.outline import bullet, line
from bot.text.wording import listed

DIGEST_COMMAND = Work("digest_command", CHORES)
MOST_A_CHANNEL = 20


class DigestOrder(Struct, frozen=True):
    origin: Origin
    request: DigestRequest


@DBOS.workflow(name=DIGEST_COMMAND.name)
def digest_command(order: dict[str, Any]) -> None:
    _obey(str(DBOS.workflow_id), order)


@DBOS.step(name="obey_digest_command")
def _obey(request_id: str, plain: dict[str, Any]) -> None:
    order = msgspec.convert(plain, DigestOrder)
    try:
        _ACTIONS[order.request.action](order, request_id)
    except TriageError as error:
        reason = f"Nothing was changed. {why_not_posted(error.code)}" if isinstance(error, SlackRefused) else str(error)
        tell(order.origin, render.notice(reason), f"{request_id}-refused")


def _subscribe(order: DigestOrder, request_id: str) -> None:
    request, services, now = order.request, runtime(), runtime().clock()
    scope = resolve(Scope(request.view, component=request.component), services.sources)
    zone = request.zone or find_zone(services.slack.time_zone(order.origin.user) or "")
    subscription = Subscription(
        view=scope.view,
        component=scope.component,
        channel=order.origin.channel,
        time=request.time,
        zone=zone or "UTC",
        days=request.days,
        quiet=request.quiet,
    )
    name = feed_id(subscription)
    earlier = digest_store().feed(name)
    if earlier and earlier.declared:
        raise BadRequest(f"{scope.title} is set for this channel in the bot's config file; change it there.")
    if not earlier and len(_feeds(order)) >= MOST_A_CHANNEL:
        raise BadRequest(f"A channel can have {MOST_A_CHANNEL} digests; unsubscribe from one first.")
    why_utc = "" if zone else " Slack did not give your time zone, so it is UTC; add one to change that."
    see_now = f" To see it at once: {services.settings.policy.slack.command} digest now."
    # Announced first, which also shows that the bot can post here.
    _announce(order, f"This channel gets the digest of {_schedule(subscription)}.{why_utc}{see_now}", request_id)
    last_date = f"{subscription.local(now):%F}" if subscription.is_due(now) else earlier.last_date if earlier else ""
    digest_store().set(name, subscription=subscription, last_date=last_date, paused="", snoozed_until=0)


def _list(order: DigestOrder, request_id: str) -> None:
    lines = [bullet(_schedule(feed.subscription), _standing(feed)) for feed in _chosen(order)]
    tell(order.origin, render.message([[line("This channel's digests:"), *lines]]), request_id)


def _now(order: DigestOrder, request_id: str) -> None:
    """A view that the channel does not follow gets a baseline, and nothing is stored."""
    request = order.request
    if request.view and not _matching(order):
        scope = resolve(Scope(request.view, component=request.component), runtime().sources)
        wanted = [Subscription(view=scope.view, component=scope.component, channel=order.origin.channel)]
    else:
        wanted = [feed.subscription for feed in _chosen(order)]
    for number, subscription in enumerate(wanted):
        runtime().inbox.submit(*delivery_job(f"{request_id}-{number}", Delivery(subscription, origin=order.origin)))


def _snooze(order: DigestOrder, request_id: str) -> None:
    feeds, days = _chosen(order), order.request.snooze_days
    until = runtime().clock() + days * 86_400
    news = f"snoozed until {feeds[0].subscription.local(until):%a %d %b, %H:%M}" if days else "no longer snoozed"
    _announce(order, f"The digest of {_titles(feeds)} is {news}.", request_id)
    for feed in feeds:
        digest_store().set(feed.id, snoozed_until=until)


def _unsubscribe(order: DigestOrder, request_id: str) -> None:
    feeds = _chosen(order)
    if len(feeds) > 1 and not order.request.view:
        raise BadRequest(f"This channel has several digests: {_titles(feeds)}. Name one, or say all.")
    if not (ours := [feed for feed in feeds if not feed.declared]):
        raise BadRequest(f"{_titles(feeds)} is set in the bot's config file; remove it there, or snooze it.")
    _announce(order, f"This channel no longer gets the digest of {_titles(ours)}.", request_id)
    for feed in ours:
        digest_store().remove(feed.id)


def _feeds(order: DigestOrder) -> list[Feed]:
    return [feed for feed in digest_store().feeds() if feed.subscription.channel == order.origin.channel]


def _matching(order: DigestOrder) -> list[Feed]:
    view, component = order.request.view.lower(), order.request.component.lower().replace(" ", "")
    return [
        feed
        for feed in _feeds(order)
        if view in ("", "all", *feed.subscription.jobs) or feed.subscription.view.lower() in (view, f"{view}-main")
        if component in ("", feed.subscription.component.lower().replace(" ", ""))
    ]


def _chosen(order: DigestOrder) -> list[Feed]:
    if feeds := _matching(order):
        return feeds
    if others := _feeds(order):
        raise BadRequest(f"This channel has no such digest. It has {_titles(others)}.")
    command = runtime().settings.policy.slack.command
    raise BadRequest(f"This channel has no digest. Start one with: {command} digest subscribe <view or release>.")


def _announce(order: DigestOrder, text: str, request_id: str) -> None:
    message = render.message([[line(text)]], render.asked_by(order.origin.user))
    runtime().slack.post(order.origin.channel, message, request_id, order.origin.thread_ts)


def _titles(feeds: list[Feed]) -> str:
    return listed([feed.subscription.title for feed in feeds], MOST_A_CHANNEL)


def _schedule(subscription: Subscription) -> str:
    named = listed([day.title() for day in subscription.days], 7)
    days = {DAYS: "every day", DAYS[:5]: "on weekdays"}.get(subscription.days, f"on {named}")
    quiet = ", when something has changed" if subscription.quiet else ""
    return f"{subscription.title} {days} at {subscription.time} {subscription.zone}{quiet}"


def _standing(feed: Feed) -> str:
    until = feed.subscription.local(feed.snoozed_until)
    notes = [
        "from the config file" * feed.declared,
        f"snoozed until {until:%a %d %b}" * (feed.snoozed_until > runtime().clock()),
        f"paused because Slack said {feed.paused}; digest now resumes it" * bool(feed.paused),
    ]
    return f" ({'; '.join(filter(None, notes))})" if any(notes) else ""


_ACTIONS: dict[str, Callable[[DigestOrder, str], None]] = {
    "subscribe": _subscribe,
    "list": _list,
    "now": _now,
    "snooze": _snooze,
    "unsubscribe": _unsubscribe,
}
