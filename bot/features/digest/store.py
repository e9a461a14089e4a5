"""Subscriptions made in Slack, and the state of every subscription, those from the config file included."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from bot.config.digests import Subscription
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.schedule import SubscriptionState
from bot.store.database import Database


def subscription_id(subscription: Subscription) -> str:
    parts = subscription.channel, subscription.view, subscription.jobs, subscription.component
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:12]


class Digests:
    def __init__(self, database: Database, declared: Sequence[Subscription]) -> None:
        self._database = database
        self._declared = {subscription_id(subscription): subscription for subscription in declared}

    def states(self) -> list[SubscriptionState]:
        rows = self._database.run(
            "SELECT id, subscription, last_date, snoozed_until, paused, failing_since FROM triage_digests ORDER BY id"
        )
        stored = {row.id: row[2:] for row in rows}
        made = {row.id: msgspec.json.decode(row.subscription, type=Subscription) for row in rows if row.subscription}
        return [
            SubscriptionState(name, subscription, name in self._declared, *stored.get(name, ()))
            for name, subscription in (made | self._declared).items()
        ]

    def state(self, name: str) -> SubscriptionState | None:
        return next((state for state in self.states() if state.id == name), None)

    def ledger(self, name: str) -> Ledger | None:
        rows = self._database.run("SELECT ledger FROM triage_digests WHERE id = :id AND ledger IS NOT NULL", id=name)
        return msgspec.json.decode(rows[0].ledger, type=Ledger) if rows else None

    def set(self, name: str, **columns: Any) -> None:
        """Changes only the columns named, so that a snooze and a delivery cannot undo each other."""
        values = {k: msgspec.json.encode(v).decode() if isinstance(v, Struct) else v for k, v in columns.items()}
        self._database.run(
            f"""INSERT INTO triage_digests (id, {", ".join(values)}) VALUES (:id, :{", :".join(values)})
                ON CONFLICT (id) DO UPDATE SET {", ".join(f"{column} = :{column}" for column in values)}""",
            id=name,
            **values,
        )

    def remove(self, name: str) -> None:
        self._database.run("DELETE FROM triage_digests WHERE id = :id", id=name)
