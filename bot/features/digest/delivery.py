"""The daily digest: one for each subscription and local date. Digests of one view take turns and share one fetch."""

import logging
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.slack import CLOSED, NOT_INVITED, SlackRefused
from bot.config.digests import Subscription
from bot.engine.inbox import DIGESTS, Submission, Work
from bot.engine.runtime import runtime
from bot.engine.slack_notice import tell, why_not_posted
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import step, workflow
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.records import Digest
from bot.features.digest.analysis.schedule import SubscriptionState
from bot.features.digest.answer import DigestQuestion, make_digest
from bot.features.digest.messages import digest as messages
from bot.features.digest.messages.root import digest_root
from bot.features.digest.posting import post_digest
from bot.features.digest.repository import ask_health, health_headline, post_health
from bot.features.digest.store import Digests, PostedDigest, subscription_id
from bot.model.errors import BadRequest, TriageError
from bot.render import slack as render
from bot.render.outline import line

log = logging.getLogger(__name__)

DIGEST = Work("digest", DIGESTS)

RETRY_SECONDS = 20 * 60
GIVE_UP_SECONDS = 3600
# Ten jobs' histories take longer than one analysis may.
MAKE_SECONDS = 600


class Delivery(Struct, frozen=True):
    """An order to post one digest.

    A scheduled delivery has a local `date`, and one that someone asked for has an `origin`.
    """

    subscription: Subscription
    date: str = ""
    origin: SlackOrigin | None = None


class PreparedDigest(Struct, frozen=True):
    """The stored result of the first step: a digest and its ledger, or the `trouble` that prevented one.

    A repository's digest is the answer about its health that has the `answer_id`.
    """

    digest: Digest | None = None
    ledger: Ledger | None = None
    trouble: str = ""
    answer_id: str = ""


def digest_store() -> Digests:
    return Digests(runtime().database, runtime().settings.policy.digests)


def delivery_job(request_id: str, delivery: Delivery) -> Submission:
    return Submission(DIGEST, request_id, delivery, partition=delivery.subscription.view or "jobs")


def due(now: float) -> Iterator[Submission]:
    """The digests to post. Only today's is ever due, so after downtime it is late and older ones are skipped."""
    for state in digest_store().states() if runtime().settings.slack_bot_token else ():
        date = state.subscription.local_date(now)
        if state.is_owed(date, now):
            yield delivery_job(
                f"digest-{state.id}-{date}-{now // RETRY_SECONDS:.0f}", Delivery(state.subscription, date)
            )


@workflow(DIGEST)
def _digest(request_id: str, delivery: Delivery) -> None:
    if prepared := _prepare(delivery, request_id):
        _deliver(request_id, delivery, prepared)


@step("prepare_digest")
def _prepare(delivery: Delivery, request_id: str) -> PreparedDigest | None:
    digests, now = digest_store(), runtime().clock()
    subscription = delivery.subscription
    state = digests.state(subscription_id(subscription))
    if not (delivery.origin or (state and state.is_owed(delivery.date, now))):
        return None
    ledger = digests.ledger(state.id) if state else None
    muted = digests.muted(state.id) if state else frozenset()
    question = DigestQuestion(subscription, subscription.local(now), ledger, muted, subscription.weekly)
    try:
        if subscription.repo:
            return PreparedDigest(answer_id=ask_health(subscription, state, delivery.origin, request_id))
        made, after = runtime().analyst.call(make_digest, question, seconds=MAKE_SECONDS)
    except TriageError as error:
        log.warning("No digest of %s: %s", messages.title_of(subscription), error)
        if state and delivery.date and not isinstance(error, BadRequest) and _will_try_again(state, delivery.date, now):
            return None
        return PreparedDigest(trouble=str(error))
    if ledger and _is_silent(delivery, made):
        after = replace(after, watched=ledger.watched)
    return PreparedDigest(made, after)


def _is_silent(delivery: Delivery, made: Digest) -> bool:
    return (
        delivery.subscription.quiet
        and bool(made.since)
        and not (made.changes or made.moved_bugs or made.notes or delivery.origin)
    )


def _will_try_again(state: SubscriptionState, date: str, now: float) -> bool:
    since = state.failing_since if state.subscription.local_date(state.failing_since) == date else now
    digest_store().set(state.id, failing_since=since)
    return now - since < GIVE_UP_SECONDS and state.subscription.local_date(now + RETRY_SECONDS) == date


@step("deliver_digest")
def _deliver(request_id: str, delivery: Delivery, prepared: PreparedDigest) -> None:
    digests, name = digest_store(), subscription_id(delivery.subscription)
    # The marker names the date, not the attempt, so that no later attempt can post a second one.
    marker = f"digest-{name}-{delivery.date}" if delivery.date else request_id
    try:
        _post(delivery, prepared, marker)
    except SlackRefused as refusal:
        if delivery.origin:
            shown = digest_root(prepared.digest) if prepared.digest else [line(prepared.trouble)]
            shown = health_headline(prepared.answer_id) or shown
            tell(delivery.origin, render.message([shown, [line(why_not_posted(refusal.code))]]), f"{marker}-refused")
        elif refusal.code in CLOSED + NOT_INVITED:
            log.warning("Paused the digest in %s: %s", delivery.subscription.channel, refusal.code)
            digests.set(name, paused=refusal.code)
        else:
            raise
        return
    if digests.state(name):
        done = {"last_date": delivery.date, "ledger": prepared.ledger}
        digests.set(name, paused="", **{column: value for column, value in done.items() if value})
    if prepared.digest and prepared.ledger:
        changed = {key for entry in prepared.digest.changes for key in entry.keys}
        digests.unmute(name, changed | (digests.muted(name) - prepared.ledger.told.keys()))


def _post(delivery: Delivery, prepared: PreparedDigest, marker: str) -> None:
    subscription, made, digests = delivery.subscription, prepared.digest, digest_store()
    if prepared.answer_id:
        post_health(subscription, prepared.answer_id, marker, only_news=subscription.quiet and not delivery.origin)
    elif made is None:
        trouble = render.message([messages.no_digest(subscription, prepared.trouble)])
        runtime().slack.post(subscription.channel, trouble, marker)
    elif not _is_silent(delivery, made):
        state = digests.state(subscription_id(subscription))
        posted = PostedDigest(state.id if state else "", made)
        digests.keep(marker, posted, runtime().clock())
        post_digest(subscription.channel, posted, marker)
