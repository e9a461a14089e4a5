"""The cache and the failures seen so far, in the database, shared by all workers."""

import hashlib
import time
import zlib
from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Row

from bot.failures.key import KEY_VERSION
from bot.failures.sighting import Sighting
from bot.store.database import SKEW_SECONDS, Database
from bot.store.key_versions import has_other_versions

MOST_SIGHTINGS = 5000
MOST_REKEYED = 100


class SharedMemory:
    def __init__(self, database: Database, cache_bytes: int) -> None:
        self._database = database
        self._cache_bytes = cache_bytes
        self._added = 0

    def cached(self, key: str) -> bytes | None:
        now = time.time()
        sql = "SELECT value FROM triage_cache WHERE key = :key AND expires > :now AND stored <= :ahead"
        rows = self._database.run(sql, key=_short(key), now=now, ahead=now + SKEW_SECONDS)
        return zlib.decompress(rows[0].value) if rows else None

    def cache(self, key: str, value: bytes, seconds: float) -> None:
        packed, now = zlib.compress(value, 1), time.time()
        self._database.run(
            """INSERT INTO triage_cache VALUES (:key, :value, :size, :now, :expires) ON CONFLICT (key)
               DO UPDATE SET value = :value, size = :size, stored = :now, expires = :expires""",
            key=_short(key),
            value=packed,
            size=len(packed),
            now=now,
            expires=now + seconds,
        )
        self._added += len(packed)
        if self._added > self._cache_bytes / 20:
            self.trim()

    def trim(self) -> None:
        """Drops what has expired, and then the oldest entries until the rest fit under the cap."""
        self._added = 0
        self._database.run("DELETE FROM triage_cache WHERE expires <= :now", now=time.time())
        self._database.run(
            """DELETE FROM triage_cache WHERE stored <= (
                   SELECT MAX(stored) FROM (
                       SELECT stored, SUM(size) OVER (ORDER BY stored DESC) AS total FROM triage_cache
                   ) AS sizes WHERE total > :cap
               )""",
            cap=self._cache_bytes,
        )

    def remember(self, sighting: Sighting) -> None:
        self._database.run(
            """INSERT INTO triage_failures_seen (key, run_id, key_version, at, record)
               VALUES (:key, :run_id, :version, :at, :record) ON CONFLICT DO NOTHING""",
            key=sighting.key,
            run_id=sighting.run_id,
            version=KEY_VERSION,
            at=sighting.at,
            record=msgspec.json.encode(sighting).decode(),
        )

    def sightings(self, key: str | None, since: float) -> list[Sighting]:
        """What another release keyed is keyed again from its failure."""
        rows = self._rows(f"{'key = :key AND' if key else ''} at >= :since", key=key, since=since)
        found = [msgspec.json.decode(row.record, type=Sighting) for row in rows]
        if key and has_other_versions(self._database, "triage_failures_seen"):
            found = sorted([*found, *self._rekeyed(since)], key=lambda seen: -seen.at)
        return list({(seen.key, seen.run_id): seen for seen in found if key in (None, seen.key)}.values())

    def _rekeyed(self, since: float) -> list[Sighting]:
        """Each look-up also rewrites the newest of an older release's rows, so that look-ups soon need none of this."""
        rows = self._rows(f"key_version <> {KEY_VERSION} AND at >= :since", since=since)
        found = [msgspec.json.decode(row.record, type=Sighting) for row in rows]
        for row, seen in list(zip(rows, found, strict=True))[:MOST_REKEYED]:
            if row.key_version < KEY_VERSION and row.key != seen.key:
                self.remember(seen)
                sql = "DELETE FROM triage_failures_seen WHERE key = :key AND run_id = :run_id"
                self._database.run(sql, key=row.key, run_id=seen.run_id)
        return found

    def _rows(self, condition: str, **values: object) -> Sequence[Row[Any]]:
        columns = "SELECT key, key_version, record FROM triage_failures_seen"
        return self._database.run(f"{columns} WHERE {condition} ORDER BY at DESC LIMIT {MOST_SIGHTINGS}", **values)


def _short(key: str) -> str:
    """Sippy's addresses are longer than PostgreSQL can index."""
    return hashlib.sha256(key.encode()).hexdigest()
