"""Removes the markup that chat, mail, Markdown and Jira put around pasted text."""

import html
import re

MOST_QUOTE_LAYERS = 8

# Go prints a struct as `{Code:500}`, so a macro with options must be in lower case.
# Backticks that stand as a word in the middle of a line are the line's own.
_BLOCK_MARK = re.compile(
    r"\{(?:(?i:code|noformat|quote|panel)|(?:code|noformat|quote|panel):[^{}\n]{0,80})\}"
    r"|```(?!(?<=\S ```)(?<![\s>]> ```) \S)(?:[\w-]{1,20} ?$)?",
    re.MULTILINE,
)
# These find a line by the break before it, which is several times faster than `^`.
_TILDE_FENCE = re.compile(r"\n[ \t>]{0,24}~~~[\w-]{0,20} ?$", re.MULTILINE)
_MONOSPACED_LINE = re.compile(r"\n([ \t]{0,16}+)(?:\{\{(.*)\}\}|`([^`\n]*)`) *$", re.MULTILINE)
_QUOTE_MARK = re.compile(r"\n[ \t]*+>[ \t]?")
_WRITTEN_LINE = re.compile(r"\n[ \t]*+\S")
_ESCAPE = re.compile(r"\\\\|\\([][{}|*_+^~!?#()-])|&(?:#\d{1,4}|#x[0-9A-Fa-f]{1,4}|quot|apos|amp|lt|gt|nbsp);")


def without_markup(text: str, quoted_share: float = 0) -> str:
    """The text without quote marks, code blocks' marks, and the marks around a monospaced line. Indentation stays."""
    text = _TILDE_FENCE.sub("\n", _BLOCK_MARK.sub("\n", f"\n{text}"))
    text = unquoted(text[1:], quoted_share)
    return _MONOSPACED_LINE.sub(lambda line: f"\n{line[1]}{line[2] or line[3] or ''}", f"\n{text}")[1:]


def unquoted(text: str, share: float = 0) -> str:
    """The text without each layer of `>` that more than this share of its lines have."""
    text = f"\n{text}"
    for _ in range(MOST_QUOTE_LAYERS):
        bare, quoted = _QUOTE_MARK.subn("\n", text)
        if not quoted or quoted <= share * len(_WRITTEN_LINE.findall(text)):
            break
        text = bare
    return text[1:]


def unescaped(text: str) -> str:
    """The text with XML's entities and the backslashes of Jira and Markdown undone. A log's own are best left alone."""
    return _ESCAPE.sub(lambda escape: escape[1] or html.unescape(escape[0]).replace("\xa0", " "), text)
