"""An outline as GitHub's Markdown: a short text, or a page with headings and blocks of log."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from bot.render.outline import OutlineLine, Paragraph, Span
from bot.text.cleaning import printable

_MARKUP = re.compile(r"[][\\`*_~<>&|!#]")
# GitHub would notify the person, and Prow would run a line that starts with a slash.
_ACTS = re.compile(r"(?<=@)(?=\w)|^(?=\s*/)")
_JOINER = "\u2060"
# Prow runs such a line even inside a fence. A stack's paths also start with a slash, and must stay as they are.
_COMMAND = re.compile(r"^(?=[^\S\n]*/[\w-]+(?:\s|$))", re.MULTILINE)


class PageSection(NamedTuple):
    """`block` is shown after the lines, with its own line breaks."""

    title: str
    level: int
    lines: Paragraph = []
    block: str = ""


def document(paragraphs: Sequence[Paragraph]) -> str:
    return "\n\n".join(_line(line, _span) for paragraph in paragraphs for line in paragraph)


def page(sections: Sequence[PageSection]) -> str:
    parts = []
    for title, level, lines, block in sections:
        parts += [f"{'#' * level} {_span(Span(title))}"] if title else []
        for is_list, group in groupby(lines, key=lambda line: line.kind == "bullet"):
            parts.append(("\n" if is_list else "\n\n").join(_line(line, _code_or_span) for line in group))
        parts += [_fenced(printable(block).strip("\n"))] if block.strip() else []
    return "\n\n".join(parts) + "\n"


def _line(line: OutlineLine, marked: Callable[[Span], str]) -> str:
    if line.kind == "quote":
        quoted, source = line.spans
        named = f"\n{_span(source._replace(text=f'from {source.text}'))}" if source.text else ""
        return _fenced(_one_line(quoted.text)) + named
    return ("- " if line.kind == "bullet" else "") + "".join(map(marked, line.spans))


def _fenced(text: str) -> str:
    fence = _ticks(text, 3)
    return f"{fence}\n{_COMMAND.sub(_JOINER, text)}\n{fence}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _code_or_span(span: Span) -> str:
    if span.style != "code" or not (text := _one_line(span.text).strip()):
        return _span(span)
    ticks, gap = _ticks(text, 1), " " * ("`" in text)
    return _linked(f"{ticks}{gap}{text}{gap}{ticks}", span.url)


def _span(span: Span) -> str:
    text = _linked(_ACTS.sub(_JOINER, _MARKUP.sub(r"\\\g<0>", _one_line(span.text))), span.url)
    if span.style != "bold":
        return text
    # A mark that follows a space does not close.
    return f"**{text.rstrip()}**{text[len(text.rstrip()) :]}"


def _linked(text: str, url: str | None) -> str:
    return f"[{text}]({quote(url, safe='%/:?&=#+,;@')})" if url and url.startswith(("https://", "http://")) else text


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")
