"""Text as it read before HTML, JSON, a URL or a terminal escaped it, with the way back to places in the original."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

# Each branch starts with a fixed character, which lets the search skip ahead. Escaping may have been done twice.
_ESCAPE = re.compile(
    r"""
      &(?:amp;){0,3}(?:lt|gt|amp|quot|apos|nbsp|[lr][sd]quo|colon|equals|commat|\#\d{2,5}|\#[xX][0-9a-fA-F]{2,4});
    | \\\\{0,7}(?:[nrt/*_<>@=:"']|(?:u001[bB]|x1[bB]|033|e)\[[\d;]{0,20}m|u[0-9a-fA-F]{4}|x[2-7][0-9a-fA-F])
    | %(?:25)?(?:[2-7][0-9a-fA-F]|0[9aAdD])
    | \x1b\[[\d;]{0,20}[mK]
    | \xad | \u200b | \u200c | \u200d | \u2060 | \ufeff
    """,
    re.VERBOSE,
)
_SHORT_ESCAPES = {"n": "\n", "r": "", "t": "\t"}
_PLAIN = {
    **dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("“”„‟«»″＂", '"'),
    **dict.fromkeys("‘’‚‛′＇", "'"),
    **dict.fromkeys("\u2010\u2011–—−", "-"),
    **dict(zip("：＝＠＜＞", ":=@<>", strict=True)),
}
_FANCY = re.compile(f"[{''.join(_PLAIN)}]")


def plain_punctuation(text: str) -> str:
    """A text of the same length, with the quotes, dashes and spaces of word processors made plain."""
    return text if text.isascii() else _FANCY.sub(lambda fancy: _PLAIN[fancy[0]], text)


class Unescaped:
    """A stretch of a longer text, which starts there at `offset`."""

    def __init__(self, original: str, offset: int) -> None:
        self._original = original
        self._offset = offset
        self._escapes: list[re.Match[str]] = []
        self._starts: list[int] = []
        self.text = _ESCAPE.sub(lambda escape: _meaning(escape[0]), original)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Never splits an escape, and leaves out those at either end that stand for nothing."""
        if not self._escapes:  # few texts hold a credential, so this is seldom needed
            self._locate_escapes()
        return self._offset + self._original_character(start)[0], self._offset + self._original_character(end - 1)[1]

    def _original_character(self, position: int) -> tuple[int, int]:
        if (index := bisect_right(self._starts, position) - 1) < 0:
            return position, position + 1
        escape = self._escapes[index]
        beyond = position - self._starts[index] - len(_meaning(escape[0]))
        return escape.span() if beyond < 0 else (escape.end() + beyond, escape.end() + beyond + 1)

    def _locate_escapes(self) -> None:
        """Notes where each one's meaning is in `text`."""
        self._escapes, saved = list(_ESCAPE.finditer(self._original)), 0
        for escape in self._escapes:
            self._starts.append(escape.start() - saved)
            saved += len(escape[0]) - len(_meaning(escape[0]))


def unescaped_stretches(text: str) -> Iterator[Unescaped]:
    """The lines that have escapes, each with the line before and the line after, where a name or its value may be."""
    escape = _ESCAPE.search(text)
    while escape:
        start, end = _line_start(text, max(0, _line_start(text, escape.start()) - 1)), escape.start()
        while escape and escape.start() <= _line_end(text, end + 1):
            line_end = _line_end(text, escape.end())
            end, escape = _line_end(text, line_end + 1), _ESCAPE.search(text, line_end)
        yield Unescaped(text[start:end], start)


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _line_end(text: str, position: int) -> int:
    return end if (end := text.find("\n", position)) >= 0 else len(text)


@lru_cache(maxsize=1024)
def _meaning(escape: str) -> str:
    """One character, or none for a colour code or an invisible character."""
    if escape[0] == "&":
        return plain_punctuation(html.unescape("&" + (escape[1:].replace("amp;", "") or "amp;")))
    if escape[0] == "%":
        return chr(int(escape[-2:], 16)).replace("\r", "")
    code = escape.lstrip("\\")
    if escape[0] != "\\" or "[" in code:
        return ""
    return _SHORT_ESCAPES.get(code, code) if len(code) == 1 else plain_punctuation(chr(int(code[1:], 16)))
