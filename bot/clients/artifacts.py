"""The files of one run, read in the same way from a bucket or from a folder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from bot.formats.globs import glob_pattern
from bot.formats.paths import shown_path
from bot.formats.streams import CHUNK, MEGABYTE, content, last_bytes, too_large
from bot.model.errors import Missing, Unreadable

T = TypeVar("T")
R = TypeVar("R")

FILE_LIMIT = 100 * MEGABYTE
TAIL_SCAN_LIMIT = 1000 * MEGABYTE


class File(NamedTuple):
    """`size` is the stored size, which for gzip is far less than the content."""

    path: str
    size: int


class RunFiles(ABC):
    """Paths are relative to the run. Reads raise Missing or Unreadable, and give content with gzip removed.

    `bucket` is empty for a folder, whose `path` may still end in the job's name and the run's id.
    """

    bucket: str = ""
    path: str

    @abstractmethod
    def find(self, glob: str, under: str = "") -> list[File]:
        """Files below the folder `under` whose path from there matches the glob, in name order."""

    @abstractmethod
    def scan(self, path: str, parse: Callable[[Iterator[bytes]], T], limit: int = FILE_LIMIT) -> T:
        """Streams a file through `parse`, which is called afresh if the download breaks off."""

    def read(self, path: str, limit: int = FILE_LIMIT) -> bytes:
        return self.scan(path, b"".join, limit)

    def tail(self, path: str, size: int, limit: int = TAIL_SCAN_LIMIT) -> bytes:
        """The whole lines among the last `size` bytes. `limit` is how much may be read to reach them."""
        return self.scan(path, partial(last_bytes, size=size), limit)

    def url(self, path: str = "") -> str | None:
        """Where a person can open the file, or the run itself."""
        return None


class FolderRun(RunFiles):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._on_disk: dict[str, Path] = {}
        self.path = shown_path(folder.resolve().as_posix())

    def name_of(self, file: Path) -> str:
        """The path by which to read a file of the folder, and to cite it."""
        self._on_disk[path := shown_path(file.relative_to(self._folder).as_posix())] = file
        return path

    def find(self, glob: str, under: str = "") -> list[File]:
        root, pattern = self._folder / under, glob_pattern(glob)
        return sorted(
            File(self.name_of(file), file.stat().st_size)
            for file in root.rglob("*")
            if pattern.fullmatch(file.relative_to(root).as_posix()) and file.is_file()
        )

    def scan(self, path: str, parse: Callable[[Iterator[bytes]], T], limit: int = FILE_LIMIT) -> T:
        file = self._on_disk.get(path) or self._folder / path
        try:
            if file.stat().st_size > limit:
                raise too_large(limit)
            with file.open("rb", buffering=0) as stream:
                return parse(content(iter(partial(stream.read, CHUNK), b""), limit))
        except (FileNotFoundError, NotADirectoryError) as error:
            raise Missing("there is no such file") from error
        except OSError as error:
            raise Unreadable(str(error.strerror).lower()) from error


def in_parallel(read: Callable[[T], R], items: Iterable[T], most: int = 8) -> list[R | Unreadable]:
    """Reads every item, in order. One that cannot be read gives its error, so that it never loses the others."""

    def attempt(item: T) -> R | Unreadable:
        try:
            return read(item)
        except Unreadable as error:
            return error

    with ThreadPoolExecutor(most) as pool:
        futures = [pool.submit(copy_context().run, attempt, item) for item in items]
        return [future.result() for future in futures]
