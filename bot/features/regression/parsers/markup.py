"""Wiki markup, Markdown or rendered text as plain lines. Brackets stay, since test names are full of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bot.text.markup import unescaped, unquoted, without_markup

LONGEST_LINE = 4000

_URL = re.compile(r"(?:blob:)?https?://[^\s<>|\"`{}]+", re.IGNORECASE)
_SET_OFF = re.compile(
    r"(?:\{(?:code|noformat)(?::[^{}\n]{0,80})?\}|```(?:\w{1,10}(?=\n))?)\s{0,20}"
    r"((?:(?!\{code|\{noformat|```)[^\n]){1,2000}+)\s{0,20}(?:\{(?:code|noformat)\}|```)",
    re.IGNORECASE,
)
_PANEL = re.compile(r"\{panel:[^{}\n]{0,80}?title=([^|{}\n]{0,200})[^{}\n]{0,200}\}", re.IGNORECASE)
_INLINE = re.compile(r"\{color(?::[^{}\n]{0,20})?\}|\{[*_]?\}|\\\\$", re.IGNORECASE)
_HEADING = re.compile(r"(?:h[1-6]\.|#{2,6} )\s*", re.IGNORECASE)
_BULLET = re.compile(r"[-*#•]{1,3}\s+")
_WRAPPERS = (("{{", "}}"), ("`", "`"), ("*", "*"), ("_", "_"), ('"', '"'))


class MarkupLine(NamedTuple):
    """`code` marks a code block of one line, which is kept exactly. An empty line ends a paragraph."""

    text: str
    code: bool = False
    heading: bool = False


def plain_lines(text: str) -> list[MarkupLine]:
    text = _URL.sub("", unquoted(text))
    lines: list[MarkupLine] = []
    for index, part in enumerate(_SET_OFF.split(text)):
        if index % 2:
            lines += [MarkupLine(""), MarkupLine(part.strip(), code=True), MarkupLine("")]
            continue
        rows = [row[:LONGEST_LINE].strip() for row in without_markup(_PANEL.sub("\n\n\\1\n", part)).split("\n")]
        for is_table, block in groupby(rows, key=lambda row: row.startswith("|") or row.count("\t") > 1):
            together = list(block)
            lines += map(_line, _table(together) if is_table else together)
    return lines


def unwrapped(text: str) -> str:
    """The text without the bold, code or quotation marks around the whole of it."""
    for opening, closing in _WRAPPERS * 2:
        if len(text) > 2 and text.startswith(opening) and text.endswith(closing):
            text = text[len(opening) : -len(closing)].strip()
    return text


def _line(row: str) -> MarkupLine:
    row = unescaped(_INLINE.sub("", row)).strip()
    prefix = (heading := _HEADING.match(row)) or _BULLET.match(row)
    return MarkupLine(row[prefix.end() :] if prefix else row, heading=bool(heading))


def _table(rows: Sequence[str]) -> Iterator[str]:
    """A table with the sample and the base as its columns or as its rows, written out as `Label: value` lines."""
    cells = [[cell.strip(" *") for cell in re.split(r"\|+|\t", row.strip("|"))] for row in rows if row.strip("|-: ")]
    width = max(map(len, cells), default=0)
    cells = [[""] * (width - len(row)) + row for row in cells[:50]]
    if width > 2 and any(cell.lower().startswith("sample") for cell in cells[0][1:]):
        cells = [list(column) for column in zip(*cells, strict=True)]
    if width > 2 and any(row[0].lower().startswith("sample") for row in cells[1:]):
        for row in cells[1:]:
            yield row[0]
            yield from (f"{label}: {value}" for label, value in zip(cells[0][1:], row[1:], strict=True))
    else:
        yield from (": ".join(filter(None, row)) for row in cells)
