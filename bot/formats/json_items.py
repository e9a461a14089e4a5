"""The elements of a large JSON array, a batch at a time, so that memory does not depend on the file."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

import msgspec

from bot.formats.streams import MEGABYTE
from bot.text.cleaning import as_utf8

T = TypeVar("T")

LARGEST_ITEM = 8 * MEGABYTE

# A lone quote is a string that the buffer cuts short.
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{}"]', re.DOTALL)
_ITEMS_VALUE = re.compile(rb"\s*:\s*(\[|null)")
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,\s*(?=\{)")
_BOUNDARY_REACH = 16_384
_UNREADABLE = (msgspec.DecodeError, RecursionError)
_OBJECT_START = re.compile(r'\{\s*"')
_ARRAY_END = re.compile(rb"\]\s*(?:[},]|\Z)")
_MOST_SKIPPED = 50_000
_MOST_BROKEN = 50


class Items(Generic[T]):
    """Reads `{"items": [...]}`, or a bare array. Afterwards the attributes say what was wrong with it."""

    def __init__(self, shape: type[T]) -> None:
        self._one = msgspec.json.Decoder(shape)
        self._many = msgspec.json.Decoder(list[shape])  # type: ignore[valid-type]
        self.found = False
        self.closed = False
        self.skipped = 0
        self._stopped = False

    def batches(self, chunks: Iterable[bytes]) -> Iterator[tuple[bytes | bytearray, list[T]]]:
        """Each batch comes with the bytes that it was decoded from."""
        stream = as_utf8(chunks)
        pending = self._opening(stream)
        while self.found and not (self.closed or self._stopped) and len(pending) <= LARGEST_ITEM:
            chunk = next(stream, None)
            buffer = bytearray().join((b"[", pending, chunk or b""))
            guess = self._guessed(buffer)
            items, pending = guess or self._walked(buffer)
            yield buffer, items
            self._stopped |= (chunk is None and not guess) or self.skipped > _MOST_SKIPPED

    def _opening(self, stream: Iterator[bytes]) -> bytes:
        """Reads up to the array's opening bracket, and gives what was read past it."""
        head = b""
        for chunk in stream:
            head = (head + chunk).lstrip()
            if head.startswith(b"["):
                self.found = True
                return head[1:]
            for token, depth in _tokens(head):
                if depth == 1 and token[0] == b'"items"' and (value := _ITEMS_VALUE.match(head, token.end())):
                    self.found, self.closed = True, value[1] == b"null"
                    return head[value.end() :]
            if len(head) > LARGEST_ITEM:
                break
        return b""

    def _guessed(self, buffer: bytearray) -> tuple[list[T], bytes] | None:
        """Cuts at the last `}, {`. If that is inside a string or a nested value, decoding fails, so a guess is safe."""
        boundaries = list(_BETWEEN_OBJECTS.finditer(buffer, max(0, len(buffer) - _BOUNDARY_REACH)))
        if not boundaries:
            return None
        cut = boundaries[-1].start() + 1
        displaced, buffer[cut] = buffer[cut], ord("]")
        try:
            return self._many.decode(memoryview(buffer)[: cut + 1]), bytes(buffer[boundaries[-1].end() :])
        except _UNREADABLE:
            return None
        finally:
            buffer[cut] = displaced

    def _walked(self, buffer: bytearray) -> tuple[list[T], bytes]:
        """Finds each element by its brackets and decodes it alone, so that a bad one loses no other."""
        data = bytes(buffer)
        items, begin, done = [], 0, 1
        for token, depth in islice(_tokens(data), 1, None):
            if depth == 0:
                # Damage, such as a lost quote, also leads here, but not to a bracket that closes the array.
                self.closed = bool(_ARRAY_END.match(data, token.start()))
                self._stopped = True
                break
            if depth == 2 and token[0] in b"{[":
                begin = token.start()
            elif depth == 1 and token[0] in b"}]":
                done = token.end()
                try:
                    items.append(self._one.decode(data[begin:done]))
                except _UNREADABLE:
                    self.skipped += 1
        return items, data[done:].lstrip(b", \t\r\n")


def _tokens(data: bytes) -> Iterator[tuple[re.Match[bytes], int]]:
    """Strings and brackets, each with the depth after it."""
    depth = 0
    for token in _TOKEN.finditer(data):
        if (text := token[0]) == b'"':
            return
        depth += (text in b"{[") - (text in b"}]")
        yield token, depth


def embedded_objects(text: str) -> Iterator[tuple[dict[str, Any] | None, int, int]]:
    """The JSON objects in a text, with where each starts and ends.

    A broken one gives None, and then the whole objects inside it.
    """
    decoder, position, broken = json.JSONDecoder(strict=False), 0, 0
    while broken < _MOST_BROKEN and (opening := _OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            value, position, broken = None, opening.start() + 1, broken + 1
        yield value, opening.start(), position
