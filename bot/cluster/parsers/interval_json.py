"""The three JSON forms of monitor intervals: current, transitional and legacy."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from bot.cluster.parsers.intervals import Interval, IntervalLog, collect, split_tags
from bot.cluster.parsers.log_text import LONGEST_LINE
from bot.cluster.parsers.origin import QuoteOrigin
from bot.formats.clock import iso_time
from bot.formats.json_items import Items, embedded_objects
from bot.formats.streams import MEGABYTE, peek
from bot.model.errors import Unreadable
from bot.text.cleaning import as_utf8

INTERVAL_LIMIT = 500 * MEGABYTE
# Below this size every interval is kept, and so compared with the others.
SMALL_FILE = MEGABYTE

_NULL = Raw(b"null")
_REASON = re.compile(r"reason/(\w+)")
_POD_KEY = re.compile(rb'pod(?:"\s*:|/)')
_ONLY_EMPTY_ITEMS = re.compile(rb'\s*\{\s*"items"\s*:\s*(?:null|\[\s*\])\s*\}\s*')


class _Locator(Struct, gc=False):
    keys: dict[str, str] | None = None


class _Message(Struct, gc=False, rename="camel"):
    reason: str | None = None
    cause: str | None = None
    human_message: Raw = _NULL
    annotations: Raw = _NULL


class _Item(Struct, gc=False, rename="camel"):
    """One interval as the file has it.

    Most items are dropped on their reason alone, so the bulky parts stay undecoded until they are needed.
    """

    locator: Raw
    level: str | None = None
    message: _Message | str | None = None
    temp_structured_locator: Raw = _NULL
    temp_structured_message: _Message | None = None
    start: str | None = field(name="from", default=None)
    to: str | None = None


_decode_locator = msgspec.json.Decoder(_Locator | str | None).decode
_decode_text = msgspec.json.Decoder(str | None).decode
_decode_annotations = msgspec.json.Decoder(dict[str, str] | None).decode


class Selection(NamedTuple):
    """What to keep of a large file. An interval whose pod, UID or namespace is among `watched` is always kept."""

    routine: frozenset[str]
    routine_for_pods: frozenset[str]
    wanted: Callable[[Interval], bool]
    watched: frozenset[str] = frozenset()


def is_interval_file(head: bytes) -> bool:
    """Whether a file holds monitor intervals.

    Judged from the first `SMALL_FILE` bytes or more, in any layout, key order or encoding. A small file that is not
    just valid JSON may be a damaged paste or have logs after it, so it is read as text.
    """
    data = b"".join(as_utf8([head]))
    if not data.lstrip().startswith((b"{", b"[")):
        return False
    if len(head) < SMALL_FILE:
        try:
            msgspec.json.decode(data, type=Raw)
        except (msgspec.DecodeError, RecursionError):
            return False
    return any(items for _, items in Items(_Item).batches([data])) or bool(_ONLY_EMPTY_ITEMS.fullmatch(data))


def read_intervals(chunks: Iterable[bytes], origin: QuoteOrigin, selection: Selection) -> IntervalLog:
    head, stream = peek(chunks, SMALL_FILE)
    if not head.strip():
        raise Unreadable("it is empty")
    reader = Items(_Item)
    log = collect(_selected(reader, stream, selection if len(head) >= SMALL_FILE else None), origin)
    if not reader.found:
        raise Unreadable('it is not JSON with an "items" list of intervals')
    if not log.intervals and not reader.closed:
        raise Unreadable("its JSON is cut short or damaged; fetch the file again")
    return replace(log, is_cut_short=not (reader.closed or log.is_capped), malformed=reader.skipped)


def _selected(reader: Items[_Item], chunks: Iterable[bytes], selection: Selection | None) -> Iterator[Interval]:
    for data, items in reader.batches(chunks):
        for item in _worth_decoding(items, data, selection) if selection else items:
            if not (interval := _interval(item)):
                reader.skipped += 1
            elif not selection or selection.wanted(interval) or interval.is_about(selection.watched):
                yield interval


def _worth_decoding(items: list[_Item], data: bytes | bytearray, selection: Selection) -> list[_Item]:
    """The items that the selection may keep. The only step that runs for every item of a large file."""
    routine, for_pods = selection.routine, selection.routine_for_pods
    present = [re.escape(needle) for name in selection.watched if (needle := name.encode()) in data]
    watched = re.compile(b"|".join(present)).search if present else None
    return [
        item
        for item in items
        if (
            (reason := message.reason if type(message := item.message) is _Message else _legacy_reason(message))
            not in routine
            and not (reason in for_pods and _POD_KEY.search(item.locator))
        )
        or (watched and watched(item.locator))
    ]


def _legacy_reason(message: object) -> str:
    found = _REASON.search(message, 0, 100) if isinstance(message, str) else None
    return found[1] if found else ""


def _interval(item: _Item) -> Interval | None:
    start, end = iso_time(item.start), iso_time(item.to)
    try:
        tags, text = _message(item)
        tags.update(_keys(item))
    except (msgspec.DecodeError, RecursionError):
        return None
    if (start := start or end) is None:
        return None
    return Interval(item.level or "Info", tags, text, start, end and max(start, end))


def _keys(item: _Item) -> dict[str, str]:
    locator = _decode_locator(item.locator)
    if isinstance(locator, str):
        structured = _decode_locator(item.temp_structured_locator)
        if not (isinstance(structured, _Locator) and structured.keys):
            return split_tags(locator[:LONGEST_LINE])[0]
        locator = structured
    return (locator and locator.keys) or {}


def _message(item: _Item) -> tuple[dict[str, str], str]:
    message = item.message if isinstance(item.message, _Message) else item.temp_structured_message
    if message:
        tags = _decode_annotations(message.annotations) or {}
        if message.reason:
            tags["reason"] = message.reason
        if message.cause:
            tags["cause"] = message.cause
        if (text := _decode_text(message.human_message) or "") or tags:
            return tags, text[:LONGEST_LINE].strip()
    return split_tags(item.message[:LONGEST_LINE]) if isinstance(item.message, str) else ({}, "")


def embedded_intervals(text: str) -> tuple[list[Interval], str, bool]:
    """The JSON intervals in a text, however they are wrapped; the text without them; and whether any were broken."""
    if '"locator"' not in text:
        return [], text, False
    intervals: list[Interval] = []
    rest, position, broken = [], 0, False
    for value, start, end in embedded_objects(text):
        if value is None:
            broken = broken or '"locator"' in text[start : start + 500]
        elif found := list(filter(None, map(_from_object, _listed(value)))):
            intervals += found
            rest.append(text[position:start])
            position = end
    return intervals, "".join([*rest, text[position:]]), broken


def _listed(value: dict[str, Any]) -> list[Any]:
    items = value.get("items")
    return items if isinstance(items, list) else [value]


def _from_object(value: Any) -> Interval | None:
    try:
        return _interval(msgspec.json.decode(msgspec.json.encode(value), type=_Item))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
