"""The one cleaning that a paste, a file and a step's log all get."""

import re

from bot.failures.prefixes import without_shared_prefix
from bot.text.markup import without_markup

MOST_LAYERS = 8
# npm, Gradle and pytest begin a few lines with `>`. It marks a quote only if more than this share have it.
QUOTED_SHARE = 0.33

_ESCAPES = ("\ufffd", "␛", "^[", "\\x1b", "\\x1B", "\\033", "\\u001b", "\\u001B", "\\e", "ESC", "<0x1b>", "#033", "←")
_COLOUR = r"\[[\d;]{0,30}[mK]"
# Not PromQL's `rate(x[5m])`, nor a duration such as `[1m30s]`.
_BARE_COLOUR = re.compile(r"\[(?:0{1,2}m|m(?![a-zA-Z])|[012]?K(?![a-z])|\d{1,3}(?:;\d{1,3}){0,9}m(?![\]:]|[\d.]+s\]))")
_SURE_COLOUR = re.compile(r"\[(?:0{1,2}m|0K|\d;\d\dm|[39]\dm(?![\]:\d]))")
_SPYGLASS = re.compile(r"\n[ \t]*\{(?:Failed {1,2}|  (?=[^\s\"]))")


def clean_log(text: str) -> str:
    """Without chat and wiki markup, remains of colour codes, Spyglass's wrapper, and any prefix most lines have."""
    # The patterns find a line by the break before it, which is several times faster than `^`.
    text = "\n" + text
    for _ in range(MOST_LAYERS):
        cleaned = _without_wrapper(without_shared_prefix(without_markup(_without_colours(text), QUOTED_SHARE)))
        if cleaned == text:
            break
        text = cleaned
    return text[1:]


def _without_colours(text: str) -> str:
    for escape in _ESCAPES:
        if f"{escape}[" in text:
            text = re.sub(re.escape(escape) + _COLOUR, "", text)
    return _BARE_COLOUR.sub("", text) if _SURE_COLOUR.search(text) else text


def _without_wrapper(text: str) -> str:
    """Spyglass shows a JUnit failure as `{message  text}`."""
    opening = _SPYGLASS.search(text, 0, 2000)
    if not opening:
        return text
    body = text[opening.end() :]
    if body.count("}") > body.count("{"):
        before, _, after = body.rpartition("}")
        body = before + after
    return f"{text[: opening.start()]}\n{body}"
