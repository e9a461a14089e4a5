"""Quoted lines and links."""

from msgspec import Struct

from bot.text.masking import mask
from bot.text.wording import clip

QUOTE_LIMIT = 300
MOST_QUOTES = 3


class Link(Struct, frozen=True):
    label: str
    url: str


class Evidence(Struct, frozen=True):
    """A line that a tool or a person wrote, and the file that holds it."""

    text: str
    source: str
    url: str | None = None


def quote(text: str, source: str, url: str | None = None) -> Evidence:
    """A quoted line. It is masked before it is cut, since half a credential no longer looks like one."""
    return Evidence(clip(mask(text[:20_000]), QUOTE_LIMIT), source, url)
