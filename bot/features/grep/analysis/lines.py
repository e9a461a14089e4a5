"""Finds lines in a stream of bytes. A quick search for one word comes first, so few lines are ever decoded."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from bot.text.cleaning import clean
from bot.text.masking import MASK, mask

# A longer line is searched in pieces.
LONGEST_LINE = 4_000_000
# Enough to reach the start of a private key from its last line.
CONTEXT = 6000
NEARBY = 2000
SHOWN_CHARACTERS = 280

_XML_TEXT = re.compile(r"</?(?:failure|error|system-out|system-err|testcase)\b|<!\[CDATA\[")

# The offsets in a block of whole lines at which a line may match, in order.
Locate = Callable[[bytes], Iterable[int]]


class RawLine(NamedTuple):
    """The line from `start` to `end` of `data`, which also holds the text around it."""

    number: int
    data: bytes
    start: int
    end: int

    def texts(self, is_xml: bool) -> list[str]:
        """As a reader sees it. Escaped line breaks and carriage returns make several of one."""
        return _plain(self.data[self.start : self.end], is_xml).split("\n")

    def neighbours(self, is_xml: bool) -> list[str]:
        """Its texts, among those of the lines around it."""
        return _plain(self.data[max(0, self.start - NEARBY) : self.end + NEARBY], is_xml).split("\n")

    def detached(self) -> "RawLine":
        """With only the text that masking needs, so that its block can be freed."""
        first = max(0, self.start - CONTEXT)
        return RawLine(self.number, self.data[first : self.end + CONTEXT], self.start - first, self.end - first)


def candidate_lines(chunks: Iterable[bytes], locate: Locate) -> Iterator[RawLine]:
    before, number = b"", 1
    for block in _blocks(chunks):
        data, counted, end = before + block, 0, -1
        for at in locate(block):
            if at > end:
                start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at)
                end = len(block) if end < 0 else end
                number += block.count(b"\n", counted, start)
                counted = start
                yield RawLine(number, data, len(before) + start, len(before) + end)
        number += block.count(b"\n", counted)
        before = data[-CONTEXT:]


def by_words(texts: Iterable[str]) -> Locate:
    """Locates each text by its longest run of letters and digits, which no colour code or escape can split."""
    needles = {max(re.findall(rb"[a-z0-9]+", text.encode().lower()), key=len, default=b"") for text in texts}

    def locate(block: bytes) -> list[int]:
        lower = block.lower()
        return sorted(at for needle in needles for at in _once_a_line(needle, lower))

    return locate


def shown_text(line: RawLine, part: int, span: tuple[int, int], is_xml: bool) -> str:
    """The `part` of a line's texts, masked and cut around `span`. A credential may be named on another line."""
    texts = line.texts(is_xml)
    text, first = texts[part], max(0, span[0] - CONTEXT)
    above = "\n".join([_plain(line.data[: line.start], is_xml).removesuffix("\n"), *texts[:part]])[-CONTEXT:]
    below = "\n".join([*texts[part + 1 :], _plain(line.data[line.end + 1 :], is_xml)])[:CONTEXT]
    near = f"{above}\n{text[first : span[0] + CONTEXT]}"
    masked = mask(near).rpartition("\n")[2]
    if masked not in mask(f"{near}\n{below}"):
        return MASK
    at = masked.find(text[span[0] : span[1]][:SHOWN_CHARACTERS])
    if len(masked := masked.rstrip()) - (indent := len(masked) - len(masked.lstrip())) <= SHOWN_CHARACTERS:
        return masked.lstrip()
    room = max(0, SHOWN_CHARACTERS - (span[1] - span[0]))
    start = max(indent, min(at - room // 3, len(masked) - SHOWN_CHARACTERS))
    end = start + SHOWN_CHARACTERS
    return f"{'…' * (start > indent)}{masked[start:end]}{'…' * (end < len(masked))}"


def comparable(text: str) -> str:
    """A log's text and the words sought in it both take this form."""
    return unicodedata.normalize("NFC", clean(text))


def _plain(data: bytes, is_xml: bool) -> str:
    text = data.decode(errors="replace").removesuffix("\r")
    if is_xml:
        text = html.unescape(re.sub(r'\n(?:<(?:failure|error)(?: message="")?>|<system-\w+>)', "\n", _apart(text)))
    return comparable(text)


def _apart(xml: str) -> str:
    return _XML_TEXT.sub(r"\n\g<0>", xml)


def _once_a_line(needle: bytes, block: bytes) -> Iterator[int]:
    at = block.find(needle)
    while 0 <= at < len(block):
        yield at
        end = block.find(b"\n", at)
        at = block.find(needle, end + 1) if end >= 0 else -1


def _blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines."""
    held = b""
    for chunk in chunks:
        held += chunk
        if end := len(held) if len(held) > LONGEST_LINE else held.rfind(b"\n") + 1:
            yield held[:end]
            held = held[end:]
    if held:
        yield held
