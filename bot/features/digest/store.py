"""Subscriptions made in Slack, every subscription's state and mutes, and the digests whose buttons still work."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from bot.config.digests import Subscription
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.records import Digest
from bot.features.digest.analysis.schedule import SubscriptionState
from bot.store.database import Database

KEEP_DAYS = 14
# Left out while empty, so that the first release can still read a row that does not use them.
_ADDED_FIELDS = ("components", "weekly", "failures", "landed", "watched", "repo")


class PostedDigest(Struct, frozen=True):
    """`feed` is its subscription's id, or empty if the channel has none."""

    feed: str
    digest: Digest


def subscription_id(subscription: Subscription) -> str:
    parts = subscription.channel, subscription.view, subscription.jobs, subscription.component
    repo = [subscription.repo] if subscription.repo else []
    return hashlib.sha256(msgspec.json.encode((*parts, *subscription.components, *repo))).hexdigest()[:12]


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
        values = {k: _encoded(v) if isinstance(v, Struct) else v for k, v in columns.items()}
        self._database.run(
            f"""INSERT INTO triage_digests (id, {", ".join(values)}) VALUES (:id, :{", :".join(values)})
                ON CONFLICT (id) DO UPDATE SET {", ".join(f"{column} = :{column}" for column in values)}""",
            id=name,
            **values,
        )

    def remove(self, name: str) -> None:
        self._database.run("DELETE FROM triage_digests WHERE id = :id", id=name)
        self._database.run("DELETE FROM triage_digest_mutes WHERE feed = :id", id=name)

    def muted(self, name: str) -> frozenset[str]:
        """The keys of the muted regressions."""
        rows = self._database.run("SELECT regression FROM triage_digest_mutes WHERE feed = :id", id=name)
        return frozenset(row.regression for row in rows)

    def mute(self, name: str, keys: Collection[str]) -> None:
        insert = "INSERT INTO triage_digest_mutes (feed, regression) VALUES (:id, :key) ON CONFLICT DO NOTHING"
        for key in keys:
            self._database.run(insert, id=name, key=key)

    def unmute(self, name: str, keys: Collection[str]) -> None:
        for key in self.muted(name).intersection(keys):
            self._database.run("DELETE FROM triage_digest_mutes WHERE feed = :id AND regression = :k", id=name, k=key)

    def keep(self, marker: str, posted: PostedDigest, now: float) -> None:
        self._database.run("DELETE FROM triage_digest_posts WHERE at < :cutoff", cutoff=now - KEEP_DAYS * 86_400)
        self._database.run(
            "INSERT INTO triage_digest_posts (id, posted, at) VALUES (:id, :posted, :at) ON CONFLICT DO NOTHING",
            id=marker,
            posted=_encoded(posted),
            at=now,
        )

    def posted(self, marker: str) -> PostedDigest | None:
        rows = self._database.run("SELECT posted FROM triage_digest_posts WHERE id = :id", id=marker)
        return msgspec.json.decode(rows[0].posted, type=PostedDigest) if rows else None


def _encoded(record: Struct) -> str:
    fields = {name: value for name, value in msgspec.to_builtins(record).items() if value or name not in _ADDED_FIELDS}
    return msgspec.json.encode(fields).decode()
