"""Reads a text file without holding all of a long log: its end, and the earlier lines that a rule looks for."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from bot.clients.artifacts import RunFiles
from bot.cluster.parsers.conditions import DELETION_NEEDLES
from bot.cluster.parsers.interval_json import SMALL_FILE
from bot.cluster.parsers.leases import LEASE_NEEDLES
from bot.cluster.parsers.log_text import lines_with
from bot.formats.streams import MEGABYTE, last_bytes
from bot.runs.text import LOG_TAIL
from bot.text.cleaning import as_utf8, decode

T = TypeVar("T")

TEXT_LIMIT = 50 * MEGABYTE
LONG_LOG = 2 * LOG_TAIL
MANY_INTERVALS = 100

# XML, YAML, and JSON that is indented or on one line. A log of JSON lines is none of these.
_DOCUMENT = re.compile(rb"\s*+(?:<|[\[{]\s*\n|apiVersion:|items:|---\s*\n|[^\n]*\Z)")


def text_of(files: RunFiles, name: str, head: bytes) -> str:
    """The text to analyze. A document or a list of intervals is read whole.

    `head` is at least the file's first `SMALL_FILE` bytes.
    """
    if len(head) < SMALL_FILE:
        return decode(head)

    def scan(parse: Callable[[Iterator[bytes]], T]) -> T:
        return files.scan(name, lambda chunks: parse(as_utf8(chunks)), TEXT_LIMIT)

    head = b"".join(as_utf8([head]))
    size = 0 if _DOCUMENT.match(head) else scan(lambda chunks: sum(map(len, chunks)))
    tail = scan(lambda chunks: last_bytes(chunks, LOG_TAIL)) if size > LONG_LOG else b""
    if not tail or max(part.count(b" reason/") for part in (head, tail)) > MANY_INTERVALS:
        return decode(files.read(name, TEXT_LIMIT))
    earlier = scan(lambda chunks: lines_with(_first(chunks, size - len(tail)), (*LEASE_NEEDLES, *DELETION_NEEDLES)))
    return f"{earlier}\n{decode(tail)}"


def _first(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (chunk := next(chunks, None)) is not None:
        yield chunk[:size]
        size -= len(chunk)
