"""The cache in the database, shared by all workers."""

import hashlib
import time
import zlib

from bot.store.database import SKEW_SECONDS, Database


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


def _short(key: str) -> str:
    """Sippy's addresses are longer than PostgreSQL can index."""
    return hashlib.sha256(key.encode()).hexdigest()
