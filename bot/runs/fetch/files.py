"""Reads a run's files in parallel, and keeps account of what could not be read."""

from collections.abc import Callable, Mapping
from typing import Any

from bot.clients.artifacts import RunFiles, in_parallel
from bot.failures.logs import clean_log
from bot.formats.paths import label
from bot.model.errors import Denied, Missing, Unavailable, Unread, Unreadable
from bot.text.cleaning import decode, printable


class FileFetcher:
    """Reads one run's files, and notes in `unread` what it could not.

    `final` is whether reading again would give the same.
    """

    def __init__(self, files: RunFiles) -> None:
        self.files = files
        self.unread: list[Unread] = []
        self.final = True

    def all(self, reads: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
        """What could be read, by name. A missing file is ordinary; any other failure is told to the reader."""
        found = {}
        for name, result in zip(reads, in_parallel(lambda read: read(), reads.values(), 16), strict=True):
            if not isinstance(result, Unreadable):
                found[name] = result
            elif not isinstance(result, Missing):
                self.final &= not isinstance(result, Unavailable | Denied)
                self.unread.append(Unread.because(label(name), result))
        return found

    def log(self, path: str, size: int) -> str:
        return log_tail(self.files, path, size)


def log_tail(files: RunFiles, path: str, size: int) -> str:
    return clean_log(printable(decode(files.tail(path, size))))
