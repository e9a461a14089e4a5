"""Chooses the lines to quote, and cuts a long one around the part that matters."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.failures.fingerprint import fingerprint, says_the_same
from bot.failures.ranking import Clues
from bot.failures.strength import FAILURE_WORDS, HINT, last_trouble
from bot.model.evidence import MOST_QUOTES, QUOTE_LIMIT, Evidence, quote
from bot.text.masking import mask

# A weak line this far below the best is noise beside it.
MARGIN = 5.0
KEPT_START = 110

_BULK = (
    # What openshift-tests keeps for its own books, and the settings that CNI appends to its errors.
    (re.compile(r"(?: (?:hmsg|uid|mirror-uid|constructed|interesting|pathological|\w+Timestamp)/[\w:-]*\w)++"), " …"),
    (re.compile(r" '?: StdinData: \{.*"), " …"),
    (re.compile(r"\b([0-9a-f]{8})[0-9a-f]{24,}"), r"\1…"),
    (re.compile(r"(?<![\w./:@…-])((?:\w+://)?+[\w.:\[\]-]*+/)[\w./:@%-]{30,}(/[\w.@:…-]+)"), r"\1…\2"),
)
_POD_WRAPPER = re.compile(r"^(?:failed: )?(?:could not watch pod: )?")
_CONTROL_FLOW = re.compile(
    r"<|\++(?:\S+: )* ?(?:(?:exit|set|trap|echo|return|wait|local|export|rm|sleep|cat)\b|'?\[|\w+=(?![1-9]\d?$))"
)
_POLLED = re.compile(r"\w+\.go:\d+: Failed to \w+ \w+")


class Line(NamedTuple):
    """A line that could be quoted. `focus` is a part of it that must survive the cut."""

    text: str
    source: str
    focus: str = ""


def worth_quoting(clues: Clues, or_last_words: bool = True) -> list[str]:
    """The best lines and, where none is convincing, the last thing said and the last command run."""
    best = clues.ranked[0].score if clues.ranked else 0
    lines = [clue.text for clue in clues.ranked if clue.score >= max(min(best - MARGIN, HINT), 0.5)]
    if not or_last_words or (best > HINT and clues.ranked[0].strength >= FAILURE_WORDS):
        return lines
    said = [
        text
        for text in clues.ending[:12]
        if (len(text.split()) > 3 or text[0] == "+") and not _CONTROL_FLOW.match(text)
    ]
    return list(dict.fromkeys([*lines[:2], *said[:2]]))


def distinct_quotes(lines: Iterable[Line], most: int = MOST_QUOTES) -> tuple[Evidence, ...]:
    chosen: dict[str, Line] = {}
    for line in lines:
        # A loop that polls fails many times from one place, and only its last failure counts.
        mark = (
            polled[0] if (polled := _POLLED.match(line.text)) and " wait " not in polled[0] else fingerprint(line.text)
        )
        if not any(says_the_same(mark, other) or line.text in kept.text for other, kept in chosen.items()):
            chosen[mark] = line
        if len(chosen) == most:
            break
    return tuple(quote(_cut(line), line.source) for line in chosen.values())


def _cut(line: Line) -> str:
    """Digests and long paths go first. Then the middle goes, since a chain of wrapped errors ends in its cause."""
    text = _POD_WRAPPER.sub("", " ".join(mask(line.text).split()))
    for pattern, shorter in _BULK:
        if len(text) > QUOTE_LIMIT:
            text = pattern.sub(shorter, text)
    if len(text) <= QUOTE_LIMIT:
        return text
    room = QUOTE_LIMIT - KEPT_START - 3
    start = len(text) - room
    if line.focus and (at := text.find(line.focus[:40])) >= 0:
        if at + min(len(line.focus), room) + 40 < QUOTE_LIMIT:
            return text
        start = min(start, at - 20)
    elif text.endswith(("}", "]")):  # a dump of some value, which may follow the cause
        if (at := last_trouble(text)) < QUOTE_LIMIT - 40:
            return text
        start = min(start, at - room // 2)
    elif ": " not in text[QUOTE_LIMIT - 100 :]:
        return text
    start = text.find(" ", start, start + 19) + 1 or start
    head = text[:KEPT_START].rpartition(" ")[0] or text[:KEPT_START]
    return f"{head.rstrip(' -…')} … {text[start:].lstrip(' -…')}"
