"""A log's line as words fit for a summary: no debris, and no cut inside a word, a bracket or a quotation."""

import re

from bot.failures.innermost import innermost, last_clauses, without_label
from bot.failures.kinds import kinds_in
from bot.failures.quotes import WRAPPER, cut_at_word, shortened
from bot.text.masking import mask

_DEBRIS = (
    (re.compile(r"[\x1b\ufffd]?\[\d\d?(?:;\d+)*m(?![\]:\d])"), ""),
    (re.compile(r"\S*\ufffd\S*|X{8,}"), "…"),
    (re.compile(r"([0-9a-f]{8})[0-9a-f]{24,}"), r"\1…"),
    # Gomega's dump of a value, and the packages of a Java exception.
    (re.compile(r"<[\w*.\[\]/ {}]{1,80}(?:\| ?[\w:, ]{1,40})?>: ?"), ""),
    (re.compile(r'\{ s: (".*?"),? \}|\{ s: '), r"\1"),
    (re.compile(r"^Caused by: |\b(?:[a-z]+\.){2,}(?:\w+\$)?(?=[A-Z]\w+(?:Exception|Error)\b)"), ""),
    # A table's row, and line breaks and quotation marks that a logger escaped.
    (re.compile(r"(?:\\+n)+ *"), " "),
    (re.compile(r"^\| | \|$|(?<=:) \|(?= )"), ""),
    (re.compile(r" \|(?: \|)* "), ", "),
    (re.compile(r'\\+"'), '"'),
    # A test cluster's address, of which only the first label says anything.
    (re.compile(r"\bhttps?://([\w-]{1,63}\.apps)(?:\.[\w…-]{1,63}){2,8}"), r"\1…"),
)
_LONG_GROUP = re.compile(r"\[[^][]{70,}\]|\{[^{}]{70,}\}")
_PAUSE = re.compile(r'[,.;] |="|[\[{]')
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def cause_words(error: str, limit: int) -> str:
    """The error without its label. If that is too long, its lists are cut first, and then all but its last clauses."""
    text = without_debris(bare(mask(error)))
    cause = innermost(text)
    phrase = cause.phrase or next((text[one.start : one.end] for one in kinds_in(text) if not one.kind.loose), "")
    if len(text) > limit and phrase in text[: cause.end]:
        text = text[: cause.end]
    if len(text) > limit:
        text = _LONG_GROUP.sub(lambda group: group[0] if phrase and phrase in group[0] else _start_of(group[0]), text)
    if len(text) > limit and (cause.phrase or not phrase):
        text = bare(last_clauses(text, limit))
    if len(text) > limit and (at := text.find(phrase)) > limit // 3:
        text = text[max((mark.end() for mark in _PAUSE.finditer(text, 0, at)), default=0) :]
    return balanced(shortened(text, limit) if phrase else cut_at_word(text, limit))


def bare(error: str) -> str:
    """Without what ci-operator, a test or a logger puts before any error."""
    return without_label(WRAPPER.sub("", error))


def without_debris(text: str) -> str:
    for pattern, plain in _DEBRIS:
        text = pattern.sub(plain, text)
    return " ".join(text.split())


def balanced(text: str) -> str:
    """Drops each bracket that a cut left without its opening, and closes what a cut left open."""
    kept, waiting = [], []
    for character in text:
        if character in _CLOSERS:
            waiting.append(_CLOSERS[character])
        elif character in _CLOSERS.values():
            if character not in waiting:
                continue
            del waiting[len(waiting) - 1 - waiting[::-1].index(character)]
        kept.append(character)
    text = "".join(kept).rstrip(" ,:")
    if text.count('"') % 2:
        text = text[:-1] if text.endswith('"') else text[1:] if text.startswith('"') else f'{text}"'
    return text + "".join(reversed(waiting))


def _start_of(group: str) -> str:
    return (
        f"{re.split(r'[ ,](?=[^ ,]*$)', group[:50])[0].rstrip(',')} …{group[-1]}"
        if " " in group[:50]
        else f"{group[0]}…{group[-1]}"
    )
