"""The cache. The bot keeps it in the database, and the command line in memory."""

import threading
import time
import zlib
from collections import defaultdict
from typing import Protocol, TypeVar

import msgspec

T = TypeVar("T")

PROCESS_BYTES = 40_000_000


class Memory(Protocol):
    def cached(self, key: str) -> bytes | None: ...

    def cache(self, key: str, value: bytes, seconds: float) -> None: ...


def recall(memory: Memory, key: str, shape: type[T]) -> T | None:
    """A cached record. None if there is none, or if another version of the bot wrote it in another shape."""
    try:
        return None if (kept := memory.cached(key)) is None else msgspec.json.decode(kept, type=shape)
    except msgspec.DecodeError:
        return None


class ProcessMemory:
    """Past PROCESS_BYTES, the oldest entries make room."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cache: dict[str, tuple[bytes, float]] = {}
        self._size = 0
        self._spent: dict[str, list[float]] = defaultdict(list)

    def cached(self, key: str) -> bytes | None:
        packed, expires = self._cache.get(key, (b"", 0))
        return zlib.decompress(packed) if expires > time.time() else None

    def cache(self, key: str, value: bytes, seconds: float) -> None:
        packed = zlib.compress(value, 1)
        with self._lock:
            self._size += len(packed) - len(self._cache.pop(key, (b"", 0))[0])
            self._cache[key] = packed, time.time() + seconds
            while self._size > PROCESS_BYTES:
                self._size -= len(self._cache.pop(next(iter(self._cache)))[0])

    def spend(self, budget: str, most: int, seconds: float) -> bool:
        """Counts one use, unless there have been `most` in the last `seconds`. It limits each person's requests."""
        with self._lock:
            now = time.monotonic()
            allowed = sum(at > now - seconds for at in self._spent[budget]) < most
            if allowed:
                self._spent[budget].append(now)
            return allowed
