"""An outline as GitHub's Markdown."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from bot.render.outline import OutlineLine, Paragraph, Span
from bot.text.cleaning import printable

_MARKUP = re.compile(r"[][\\`*_~<>&|!#]")
# GitHub would notify the person, and Prow would run a line that starts with a slash.
_ACTS = re.compile(r"(?<=@)(?=\w)|^(?=\s*/)")
_JOINER = "\u2060"


def document(paragraphs: Sequence[Paragraph]) -> str:
    return "\n\n".join(_line(line) for paragraph in paragraphs for line in paragraph)


def _line(line: OutlineLine) -> str:
    if line.kind == "quote":
        quoted, source = line.spans
        text = re.sub(r"^(?=\s*/)", _JOINER, _one_line(quoted.text))
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
        named = f"\n{_span(source._replace(text=f'from {source.text}'))}" if source.text else ""
        return f"{fence}\n{text}\n{fence}{named}"
    return ("- " if line.kind == "bullet" else "") + "".join(map(_span, line.spans))


def _span(span: Span) -> str:
    text = _ACTS.sub(_JOINER, _MARKUP.sub(r"\\\g<0>", _one_line(span.text)))
    if span.url and span.url.startswith(("https://", "http://")):
        text = f"[{text}]({quote(span.url, safe='%/:?&=#+,;@')})"
    return f"**{text}**" if span.style == "bold" else text


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")
