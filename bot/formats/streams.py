"""Stored bytes to content, a chunk at a time and under a size limit."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from bot.formats.nesting import refuse_deep_json
from bot.model.errors import Unreadable

MEGABYTE = 1_000_000
CHUNK = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"

_REDACTED = b"This file contained potentially sensitive information and has been removed."


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"it is larger than the {round(limit / MEGABYTE, 2):g} MB limit for this kind of file")


def share_of(total: int, size: int, sizes: Sequence[int]) -> int:
    """One file's part of `total`: half is shared equally among the files, and half by their size."""
    return (total // len(sizes) + total * size // max(1, sum(sizes))) // 2


def size_share(size: int, sizes: Sequence[int], total: int) -> int:
    """How far one file may inflate, if all may come to `total`. The `sizes` are as stored."""
    return size + share_of(max(0, total - sum(sizes)), size, sizes)


def content(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """Inflates gzip, whatever the file is called, and refuses a redacted, oversized or deeply nested file."""
    head, stream = peek(chunks, len(GZIP_MAGIC))
    # Prow may compress a file that a step had already compressed.
    for _ in range(2):
        if head.startswith(GZIP_MAGIC):
            head, stream = peek(_capped(_inflated(stream), limit), len(GZIP_MAGIC))
    head, stream = peek(stream, len(_REDACTED))
    if head.startswith(_REDACTED):
        raise Unreadable("CI's leak scanner removed its content")
    refuse_deep_json(head)
    yield from _capped(stream, limit)


def peek(chunks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes, if there are that many, and the whole stream again."""
    rest, head = iter(chunks), b""
    while len(head) < size and (chunk := next(rest, None)) is not None:
        head += chunk
    return head, chain([head] if head else [], rest)


def last_bytes(chunks: Iterable[bytes], size: int) -> bytes:
    """The end of a stream: at most `size` bytes, from the start of a line if it had to be cut."""
    kept = bytearray()
    for chunk in chunks:
        kept += chunk
        del kept[: -size - 1]
    if len(kept) > size:
        del kept[: kept.find(b"\n", 0, size) + 1 or 1]
    return bytes(kept)


def _capped(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    total = 0
    for chunk in chunks:
        total += len(chunk)
        if total > limit:
            raise too_large(limit)
        yield chunk


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(wbits=31)
    try:
        for pending in chunks:
            while pending:
                if inflater.eof:  # files made by appending hold several gzip members, and some are padded
                    if not (pending := pending.lstrip(b"\0")):
                        break
                    inflater = zlib.decompressobj(wbits=31)
                yield inflater.decompress(pending, CHUNK)
                pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error as error:
        raise Unreadable("its gzip data is damaged") from error
    if not inflater.eof:
        raise Unreadable("its gzip data is cut short")
