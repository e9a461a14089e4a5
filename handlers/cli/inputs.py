"""A file, or standard input as `-`, read whole as text."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.clients.artifacts import FolderRun
from bot.formats.paths import shown_path
from bot.formats.streams import CHUNK, content
from bot.model.errors import Unreadable
from bot.text.cleaning import decode


def is_input(argument: str) -> bool:
    try:
        return argument == "-" or Path(argument).is_file()
    except (OSError, ValueError):  # a long link is too long for a file name
        return False


def input_name(argument: str) -> str:
    return "standard input" if argument == "-" else shown_path(Path(argument).name)


@contextmanager
def naming(argument: str) -> Iterator[None]:
    """Says which input it was that could not be read."""
    try:
        yield
    except Unreadable as error:
        raise Unreadable(f"Cannot read {input_name(argument)}: {error}.") from error


def read_text(argument: str, limit: int) -> str:
    """Gzip is removed, and `limit` is in bytes."""
    with naming(argument):
        if argument == "-":
            return decode(b"".join(content(iter(lambda: sys.stdin.buffer.read(CHUNK), b""), limit)))
        return decode(FolderRun(Path(argument).parent).read(Path(argument).name, limit))
