"""Carries out `/triage digest subscribe`, `list`, `now`, `snooze` and `unsubscribe`."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import asdict

from bot.clients.slack import SlackRefused
from bot.config.digests import Scope, Subscription, find_zone, squeezed
from bot.engine.inbox import CHORES, Work
from bot.engine.runtime import runtime
from bot.engine.slack_notice import tell, why_not_posted
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import workflow
from bot.features.digest.analysis.schedule import SubscriptionState
from bot.features.digest.answer import check_scope
from bot.features.digest.delivery import Delivery, delivery_job, digest_store
from bot.features.digest.messages import commands as messages
from bot.features.digest.parsers.request import DigestRequest
from bot.features.digest.store import subscription_id
from bot.index.feed.store import Feeds
from bot.model.errors import BadRequest, TriageError
from bot.render import slack as render
from bot.render.outline import line

DIGEST_COMMAND = Work("digest_command", CHORES)
MOST_A_CHANNEL = 20


class DigestOrder(Struct, frozen=True):
    origin: SlackOrigin
    request: DigestRequest


@workflow(DIGEST_COMMAND, only_step="obey_digest_command")
def _carry_out(request_id: str, order: DigestOrder) -> None:
    try:
        _ACTIONS[order.request.action](order, request_id)
    except TriageError as error:
        reason = messages.unchanged(why_not_posted(error.code)) if isinstance(error, SlackRefused) else str(error)
        tell(order.origin, render.notice(reason), f"{request_id}-refused")


def _subscribe(order: DigestOrder, request_id: str) -> None:
    request, services, now = order.request, runtime(), runtime().clock()
    scope = _checked(request)
    # A subscription to one component alone stays so when its schedule is changed.
    scope = next((state.subscription for state in _in_channel(order) if _is_for(state.subscription, scope)), scope)
    zone = request.zone or find_zone(services.slack.time_zone(order.origin.user) or "")
    subscription = Subscription(
        view=scope.view,
        jobs=scope.jobs,
        component=scope.component,
        components=scope.components,
        repo=scope.repo,
        channel=order.origin.channel,
        time=request.time,
        zone=zone or "UTC",
        days=request.days,
        quiet=request.quiet,
        weekly=request.weekly,
    )
    name = subscription_id(subscription)
    earlier = digest_store().state(name)
    if earlier and earlier.declared:
        raise BadRequest(messages.change_in_config(scope))
    if not earlier and len(_in_channel(order)) >= MOST_A_CHANNEL:
        raise BadRequest(messages.too_many(MOST_A_CHANNEL))
    command = services.settings.policy.slack.command
    # Announced first, which also shows that the bot can post here.
    _announce(order, messages.subscribed(subscription, bool(zone), command), request_id)
    last_date = subscription.local_date(now) if subscription.is_due(now) else earlier.last_date if earlier else ""
    digest_store().set(name, subscription=subscription, last_date=last_date, paused="", snoozed_until=0)


def _list(order: DigestOrder, request_id: str) -> None:
    tell(order.origin, render.message([messages.listing(_chosen(order), runtime().clock())]), request_id)


def _now(order: DigestOrder, request_id: str) -> None:
    """Orders the chosen digests at once.

    A view that the channel does not follow gets a baseline, and nothing is stored.
    """
    request = order.request
    if request.names_a_scope and not _matching(order):
        scope = _checked(request)
        wanted = [Subscription(**asdict(scope), channel=order.origin.channel)]
    else:
        wanted = [state.subscription for state in _chosen(order)]
    for number, subscription in enumerate(wanted):
        runtime().inbox.submit(*delivery_job(f"{request_id}-{number}", Delivery(subscription, origin=order.origin)))


def _snooze(order: DigestOrder, request_id: str) -> None:
    states, days = _chosen(order), order.request.snooze_days
    until = runtime().clock() + days * 86_400
    _announce(order, messages.snoozed(states, until if days else None), request_id)
    for state in states:
        digest_store().set(state.id, snoozed_until=until)


def _unsubscribe(order: DigestOrder, request_id: str) -> None:
    states = _chosen(order)
    if len(states) > 1 and not order.request.names_a_scope:
        raise BadRequest(messages.name_one(states))
    if not (ours := [state for state in states if not state.declared]):
        raise BadRequest(messages.remove_in_config(states))
    _announce(order, messages.unsubscribed(ours), request_id)
    for state in ours:
        digest_store().remove(state.id)


def _checked(request: DigestRequest) -> Scope:
    services = runtime()
    if not request.repo:
        return services.analyst.call(check_scope, request.scope, services.clock())
    policy = services.settings.policy
    if not any(scope.has(request.repo) for scope in Feeds(services.database, policy.index).wanted()):
        raise BadRequest(messages.not_indexed(request.repo, policy.slack.command))
    return request.scope


def _is_for(subscription: Subscription, scope: Scope) -> bool:
    return _names(subscription) == _names(scope) and subscription.view.lower() in _views(scope)


def _views(scope: Scope) -> tuple[str, str]:
    return scope.view.lower(), f"{scope.view.lower()}-main"


def _names(scope: Scope) -> set[str]:
    return {squeezed(name) for name in (*scope.named_components, *scope.jobs, scope.repo) if name}


def _in_channel(order: DigestOrder) -> list[SubscriptionState]:
    return [state for state in digest_store().states() if state.subscription.channel == order.origin.channel]


def _matching(order: DigestOrder) -> list[SubscriptionState]:
    """Those of the view, and with just the components or jobs named, if any are."""
    scope = order.request.scope
    view, names = scope.view.lower(), _names(scope)
    states = [
        state
        for state in _in_channel(order)
        if view in ("", "all", *state.subscription.jobs) or state.subscription.view.lower() in _views(scope)
    ]
    return [state for state in states if not names or _names(state.subscription) == names]


def _chosen(order: DigestOrder) -> list[SubscriptionState]:
    if states := _matching(order):
        return states
    raise BadRequest(messages.no_such_digest(_in_channel(order), runtime().settings.policy.slack.command))


def _announce(order: DigestOrder, text: str, request_id: str) -> None:
    message = render.message([[line(text)]], render.asked_by(order.origin.user))
    runtime().slack.post(order.origin.channel, message, request_id, order.origin.thread_ts)


_ACTIONS: dict[str, Callable[[DigestOrder, str], None]] = {
    "subscribe": _subscribe,
    "list": _list,
    "now": _now,
    "snooze": _snooze,
    "unsubscribe": _unsubscribe,
}
