"""Words the answers to `/triage digest subscribe`, `list`, `snooze` and `unsubscribe`."""

from collections.abc import Sequence

from bot.config.digests import DAYS, Scope, Subscription
from bot.features.digest.analysis.schedule import SubscriptionState
from bot.features.digest.messages.digest import title_of
from bot.render.outline import Paragraph, bullet, line
from bot.text.wording import listed

MOST_TITLES = 20


def subscribed(subscription: Subscription, zone_known: bool, command: str) -> str:
    why_utc = "" if zone_known else " Slack did not give your time zone, so it is UTC; add one to change that."
    see_now = f" To see it at once: {command} digest now."
    children = " Subcomponents are included." if subscription.components else ""
    children += " It covers that component alone, without subcomponents." if subscription.component else ""
    return f"This channel gets the digest of {_schedule(subscription)}.{children}{why_utc}{see_now}"


def listing(states: Sequence[SubscriptionState], now: float) -> Paragraph:
    return [line("This channel's digests:"), *(bullet(_schedule(s.subscription), _remarks(s, now)) for s in states)]


def snoozed(states: Sequence[SubscriptionState], until: float | None) -> str:
    news = f"snoozed until {states[0].subscription.local(until):%a %d %b, %H:%M}" if until else "no longer snoozed"
    return f"The digest of {_titles(states)} is {news}."


def unsubscribed(states: Sequence[SubscriptionState]) -> str:
    return f"This channel no longer gets the digest of {_titles(states)}."


def unchanged(reason: str) -> str:
    return f"Nothing was changed. {reason}"


def change_in_config(scope: Scope) -> str:
    return f"{title_of(scope)} is set for this channel in the bot's config file; change it there."


def remove_in_config(states: Sequence[SubscriptionState]) -> str:
    return f"{_titles(states)} is set in the bot's config file; remove it there, or snooze it."


def not_indexed(repo: str, command: str) -> str:
    return f"The index does not follow {repo}, so its digest would be empty. Start with: {command} watch {repo}."


def too_many(most: int) -> str:
    return f"A channel can have {most} digests; unsubscribe from one first."


def name_one(states: Sequence[SubscriptionState]) -> str:
    return f"This channel has several digests: {_titles(states)}. Name one, or say all."


def no_such_digest(others: Sequence[SubscriptionState], command: str) -> str:
    if others:
        return f"This channel has no such digest. It has {_titles(others)}."
    return f"This channel has no digest. Start one with: {command} digest subscribe <view or release>."


def _titles(states: Sequence[SubscriptionState]) -> str:
    return listed([title_of(state.subscription) for state in states], MOST_TITLES)


def _schedule(subscription: Subscription) -> str:
    named = listed([day.title() for day in subscription.days], 7)
    days = {DAYS: "every day", DAYS[:5]: "on weekdays"}.get(subscription.days, f"on {named}")
    days = f"weekly {days}" if subscription.weekly else days
    quiet = ", when something has changed" if subscription.quiet else ""
    return f"{title_of(subscription)} {days} at {subscription.time} {subscription.zone}{quiet}"


def _remarks(state: SubscriptionState, now: float) -> str:
    remarks = [
        "from the config file" * state.declared,
        f"snoozed until {state.subscription.local(state.snoozed_until):%a %d %b}" * (state.snoozed_until > now),
        f"paused because Slack said {state.paused}; digest now resumes it" * bool(state.paused),
    ]
    return f" ({'; '.join(filter(None, remarks))})" if any(remarks) else ""
