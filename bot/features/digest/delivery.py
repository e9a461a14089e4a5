"""The daily digest: one for each subscription and local date. Digests of one view take turns and share one fetch."""

import logging
from collections.abc import Iterator
from typing import Any

import msgspec
from dbos import DBOS
from msgspec import Struct

from bot.clients.slack import CLOSED, NOT_INVITED, SlackRefused
from bot.config.digests import Subscription
from bot.engine.inbox import DIGESTS, Job, Work
from bot.engine.pictures import trend_picture
from bot.engine.runtime import runtime
from bot.engine.slack_origin import Origin, tell, why_not_posted
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.summary import Digest
from bot.features.digest.fetch import make_digest
from bot.features.digest.messages import digest_entry, digest_root
from bot.features.digest.store import Digests, Feed, feed_id
from bot.model.errors import BadRequest, TriageError
from bot.render import slack as render
from bot.render.outline import Span, line
from bot.store.posts import Post

log = logging.getLogger(__name__)

DIGEST = Work("digest", DIGESTS)

RETRY_SECONDS = 20 * 60
GIVE_UP_SECONDS = 3600
BUTTON_VALUE_LIMIT = 2000


class Delivery(Struct, frozen=True):
    """A scheduled delivery has a local `date`, and one that someone asked for has an `origin`."""

    subscription: Subscription
    date: str = ""
    origin: Origin | None = None


class _Prepared(Struct, frozen=True):
    digest: Digest | None = None
    ledger: Ledger | None = None
    trouble: str = ""


def digest_store() -> Digests:
    return Digests(runtime().database, runtime().settings.policy.digests)


def delivery_job(request_id: str, delivery: Delivery) -> Job:
    return Job(DIGEST, request_id, delivery, partition=delivery.subscription.view or "jobs")


def due(now: float) -> Iterator[Job]:
    """Only today's is ever due, so after downtime it goes out late and older ones are skipped."""
    for feed in digest_store().feeds() if runtime().settings.slack_bot_token else ():
        date = f"{feed.subscription.local(now):%F}"
        if _is_owed(feed, date, now):
            yield delivery_job(f"digest-{feed.id}-{date}-{now // RETRY_SECONDS:.0f}", Delivery(feed.subscription, date))


def _is_owed(feed: Feed, date: str, now: float) -> bool:
    today = f"{feed.subscription.local(now):%F}"
    resting = feed.paused or now < feed.snoozed_until
    return feed.last_date < date == today and feed.subscription.is_due(now) and not resting


@DBOS.workflow(name=DIGEST.name)
def digest(order: dict[str, Any]) -> None:
    if prepared := _prepare(order):
        _deliver(str(DBOS.workflow_id), order, prepared)


@DBOS.step(name="prepare_digest")
def _prepare(order: dict[str, Any]) -> Any:
    delivery, digests, now = msgspec.convert(order, Delivery), digest_store(), runtime().clock()
    subscription = delivery.subscription
    feed = digests.feed(feed_id(subscription))
    if not (delivery.origin or (feed and _is_owed(feed, delivery.date, now))):
        return None
    ledger = digests.ledger(feed.id) if feed else None
    try:
        made = make_digest(subscription, ledger, subscription.local(now), runtime().sources)
    except TriageError as error:
        log.warning("No digest of %s: %s", subscription.title, error)
        if feed and delivery.date and not isinstance(error, BadRequest) and _will_try_again(feed, delivery.date, now):
            return None
        return msgspec.to_builtins(_Prepared(trouble=str(error)))
    return msgspec.to_builtins(_Prepared(*made))


def _will_try_again(feed: Feed, date: str, now: float) -> bool:
    since = feed.failing_since if f"{feed.subscription.local(feed.failing_since):%F}" == date else now
    digest_store().set(feed.id, failing_since=since)
    return now - since < GIVE_UP_SECONDS and f"{feed.subscription.local(now + RETRY_SECONDS):%F}" == date


@DBOS.step(name="deliver_digest")
def _deliver(request_id: str, order: dict[str, Any], plain: Any) -> None:
    delivery, prepared = msgspec.convert(order, Delivery), msgspec.convert(plain, _Prepared)
    digests, name = digest_store(), feed_id(delivery.subscription)
    # The marker names the date, not the attempt, so that no later attempt can post a second one.
    marker = f"digest-{name}-{delivery.date}" if delivery.date else request_id
    try:
        _post(delivery, prepared, marker)
    except SlackRefused as refusal:
        if delivery.origin:
            shown = digest_root(prepared.digest) if prepared.digest else [line(prepared.trouble)]
            tell(delivery.origin, render.message([shown, [line(why_not_posted(refusal.code))]]), f"{marker}-refused")
        elif refusal.code in CLOSED + NOT_INVITED:
            log.warning("Paused the digest in %s: %s", delivery.subscription.channel, refusal.code)
            digests.set(name, paused=refusal.code)
        else:
            raise
        return
    if digests.feed(name):
        done = {"last_date": delivery.date, "ledger": prepared.ledger}
        digests.set(name, paused="", **{column: value for column, value in done.items() if value})


def _post(delivery: Delivery, prepared: _Prepared, marker: str) -> None:
    slack, subscription, made = runtime().slack, delivery.subscription, prepared.digest
    if made is None:
        words = f": no digest today, and this is not an all-clear. {prepared.trouble}"
        slack.post(subscription.channel, render.message([[line(Span(subscription.title, "bold"), words)]]), marker)
        return
    uneventful = made.since and not made.changes and not delivery.origin
    if uneventful and subscription.quiet and not made.notes:
        return
    root = slack.post(subscription.channel, render.message([digest_root(made)]), marker)
    if not uneventful:
        _fill_thread(root, made, marker)


def _fill_thread(root: Post, made: Digest, marker: str) -> None:
    slack = runtime().slack
    for number, entry in enumerate(made.entries):
        button = render.buttons(render.button("Triage", render.TRIAGE_ACTION, entry.target))
        message = render.message([digest_entry(entry)], *[button] * (len(entry.target) <= BUTTON_VALUE_LIMIT))
        slack.post(root.channel, message, f"{marker}-{number}", root.ts)
    if len(made.trend) > 1 and any(made.trend.values()):
        try:
            picture = trend_picture(made.title, made.trend)
            slack.upload(root, f"trend-{made.date}.png", picture, "The last two weeks", f"{marker}-chart")
        except TriageError as error:
            log.warning("The chart was not uploaded: %s", error)
