"""Decides whether a subscription is owed a digest."""

from msgspec import Struct

from bot.config.digests import Subscription


class SubscriptionState(Struct, frozen=True):
    """`declared` ones come from the config file. `last_date` is local and ISO; `paused` is Slack's error code."""

    id: str
    subscription: Subscription
    declared: bool = False
    last_date: str = ""
    snoozed_until: float = 0
    paused: str = ""
    failing_since: float = 0

    def is_owed(self, date: str, now: float) -> bool:
        resting = self.paused or now < self.snoozed_until
        today = self.subscription.local_date(now)
        return self.last_date < date == today and self.subscription.is_due(now) and not resting
