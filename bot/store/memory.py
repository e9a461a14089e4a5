"""The cache and the failures seen so far. The bot keeps them in the database, and the command line in memory."""

import threading
import time
from collections import defaultdict
from typing import Protocol, TypeVar

import msgspec

from bot.failures.sighting import Sighting

T = TypeVar("T")


class Memory(Protocol):
    def cached(self, key: str) -> bytes | None: ...

    def cache(self, key: str, value: bytes, seconds: float) -> None: ...

    def remember(self, sighting: Sighting) -> None: ...

    def sightings(self, key: str | None, since: float) -> list[Sighting]:
        """Newest first. Those of every failure if `key` is None."""


def recall(memory: Memory, key: str, shape: type[T]) -> T | None:
    """A cached record. None if there is none, or if another version of the bot wrote it in another shape."""
    try:
        return None if (kept := memory.cached(key)) is None else msgspec.json.decode(kept, type=shape)
    except msgspec.DecodeError:
        return None


class ProcessMemory:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cache: dict[str, tuple[bytes, float]] = {}
        self._spent: dict[str, list[float]] = defaultdict(list)
        self._sightings: dict[tuple[str, str], Sighting] = {}

    def cached(self, key: str) -> bytes | None:
        value, expires = self._cache.get(key, (b"", 0))
        return value if expires > time.time() else None

    def cache(self, key: str, value: bytes, seconds: float) -> None:
        self._cache[key] = value, time.time() + seconds

    def spend(self, budget: str, most: int, seconds: float) -> bool:
        """Counts one use, unless there have been `most` in the last `seconds`. It limits each person's requests."""
        with self._lock:
            now = time.monotonic()
            allowed = sum(at > now - seconds for at in self._spent[budget]) < most
            if allowed:
                self._spent[budget].append(now)
            return allowed

    def remember(self, sighting: Sighting) -> None:
        self._sightings[sighting.key, sighting.run_id] = sighting

    def sightings(self, key: str | None, since: float) -> list[Sighting]:
        found = [seen for seen in list(self._sightings.values()) if seen.at >= since and key in (None, seen.key)]
        return sorted(found, key=lambda seen: -seen.at)
