"""Turns lines into quotes: each said once, and a long one shortened around its decisive words."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.failures.fingerprint import fingerprint
from bot.failures.innermost import innermost, without_label
from bot.failures.key import failure_key
from bot.model.evidence import MOST_QUOTES, QUOTE_LIMIT, Evidence, quote
from bot.model.failure import Failure
from bot.text.masking import mask

# How much is kept before the decisive words when their clause is too long to keep whole.
LEAD_IN = 60

# What goes first from a line that is too long.
_BULK = (
    # What openshift-tests keeps for its own books.
    (re.compile(r"(?: (?:hmsg|uid|mirror-uid|constructed|interesting|pathological|\w+Timestamp)/[\w:-]*\w)++"), " …"),
    (re.compile(r"\b([0-9a-f]{8})[0-9a-f]{24,}"), r"\1…"),
    (re.compile(r"(?<![\w./:@…-])((?:\w+://)?+[\w.:\[\]-]*+/)[\w./:@%-]{30,}(/[\w.@:…-]+)"), r"\1…\2"),
)
# ci-operator's openings for a pod's failure and for its events, whose time and count it often lacks.
_EVENT = r"\* \S+Z \d+x \S*: "
WRAPPER = re.compile(rf"^(?:failed: )?(?:could not watch pod: )?(?:{_EVENT})?")
_POLLED = re.compile(r"\w+\.go:\d+: Failed to (?!wait )\w+ \w+")


class SourceLine(NamedTuple):
    """A line that could be quoted. `focus` is a part of it that must survive the cut."""

    text: str
    source: str
    focus: str = ""


def distinct_quotes(lines: Iterable[SourceLine], most: int = MOST_QUOTES) -> tuple[Evidence, ...]:
    chosen: dict[str, SourceLine] = {}
    for line in (part for whole in lines for part in as_printed(whole)):
        if not any(line.text in kept.text for kept in chosen.values()):
            chosen.setdefault(_gist(line.text), line)
        if len(chosen) == most:
            break
    return tuple(quote(shortened(line.text, QUOTE_LIMIT, line.focus), line.source) for line in chosen.values())


def as_printed(line: SourceLine) -> list[SourceLine]:
    """A pod's failure is ranked together with its events. It is quoted as the decisive event, and then the opening."""
    opening, *events = re.split(f" {_EVENT}", line.text)
    decisive = events and (line.focus[-40:] or innermost(line.text).phrase)
    if not decisive or not (event := next((one for one in events if decisive in one), "")):
        return [line]
    return [line._replace(text=event), SourceLine(opening, line.source)]


def shortened(line: str, limit: int, focus: str = "") -> str:
    """Digests and long paths go first. Then it keeps the line's start, and its innermost cause or the `focus`."""
    text = WRAPPER.sub("", " ".join(mask(line).split()))
    for pattern, shorter in _BULK:
        if len(text) > limit:
            text = pattern.sub(shorter, text)
    if len(text) <= limit:
        return text
    cause = innermost(text)
    start, end = cause.start, cause.end
    decisive = focus[-40:] or cause.phrase
    at = text.find(decisive, 0 if focus else start) if decisive else -1
    room = limit * 2 // 3
    if at >= 0 and not start <= at <= start + room - len(decisive):
        start, end = _word_start(text, at - LEAD_IN), len(text)
    if start < limit - min(end - start, room):
        return cut_at_word(text, limit)
    tail = cut_at_word(text[start:], max(room, min(end - start, limit - LEAD_IN)))
    return f"{cut_at_word(text[:start], limit - len(tail) - 3).rstrip(' -…')} … {tail.lstrip(' -…')}"


def _gist(line: str) -> str:
    """Equal for lines with one innermost cause, and for the many failures of a loop that polls from one place."""
    if polled := _POLLED.match(line):
        return polled[0]
    return failure_key(Failure(line)) if _says_why(line) else fingerprint(without_label(line))


def _says_why(line: str) -> bool:
    cause = innermost(line)
    return cause.is_specific and bool(cause.kind and not cause.kind.symptom)


def _word_start(text: str, near: int) -> int:
    return text.rfind(" ", max(0, near - LEAD_IN), near + 20) + 1 or near if near > 0 else 0


def cut_at_word(text: str, limit: int) -> str:
    """At a space, or else at a mark between two words."""
    if len(text) <= limit:
        return text
    ends = (text.rfind(mark, limit * 2 // 3, limit) for mark in " ,/:-")
    return text[: next((end for end in ends if end > 0), limit - 1)].rstrip(" ,") + "…"
