"""Refuses documents that are nested deeper than any tool writes them, before they can exhaust memory."""

import re
from contextlib import suppress

import msgspec

from bot.model.errors import Unreadable

DEEPEST_XML = 200

_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=[\[{])")


def too_deep(language: str) -> Unreadable:
    return Unreadable(f"its {language} is nested too deeply to read")


def refuse_deep_json(head: bytes) -> None:
    """`head` is the start of a file of any kind. The decoder skips values without building them."""
    if start := _JSON_START.match(head):
        try:
            with suppress(msgspec.DecodeError):
                msgspec.json.decode(memoryview(head)[start.end() :], type=msgspec.Raw)
        except RecursionError:
            raise too_deep("JSON") from None
