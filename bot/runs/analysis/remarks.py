"""What the author of a report states about the failure. That, and no other wording of theirs, bears on the advice."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bot.failures.pasted import heading_of
from bot.model.diagnosis import Advice
from bot.runs.advice import RunReason
from bot.runs.analysis.vocabularies import REMARKS

MOST_NAMED = 10

_SENTENCE = re.compile(r"[^.?!]+[.?!]*")
_NEW_SENTENCE = re.compile(r"(?<![.?!])\n(?![a-z])")
_NO_ANSWER = ("_no response_", "n/a", "none", "unknown", "not sure", "-")


def stated_advice(remarks: Sequence[str], own: Advice) -> Advice:
    """The advice, given what the author states.

    `own` is what the quoted output suggests. A question states nothing, and a template's heading very little.
    """
    headings = [heading for line in remarks if (heading := heading_of(line))]
    prose = _NEW_SENTENCE.sub(". ", "\n".join(remarks)).replace("\n", " ")
    stated = {name for text in _SENTENCE.findall(prose) if not text.endswith("?") for name in REMARKS.names(text)}
    if not stated & {"lasting", "flaky"}:
        stated |= {name for name in ("lasting", "flaky") if any(REMARKS.has(f"{name}-template", h) for h in headings)}
    if "lasting" in stated and "flaky" not in stated:
        return own if own.action in ("fix", "wait") else Advice("wait", RunReason.SAID_LASTING)
    if "flaky" in stated and "lasting" not in stated:
        return Advice("retest", RunReason.SAID_FLAKY)
    if "unrelated" in stated and own.reason in (
        RunReason.SAME_STATE,
        RunReason.NOTHING_PASSING,
        RunReason.SAME_ASSERTION,
    ):
        return Advice("retest", RunReason.SAID_UNRELATED)
    return own


def tests_named(text: str) -> list[str]:
    """The answers under an issue template's heading that asks for the tests."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    for at, line in enumerate(lines):
        if REMARKS.has("asks-for-tests", heading_of(line)):
            answers = takewhile(lambda below: not heading_of(below), lines[at + 1 : at + 1 + MOST_NAMED])
            names = (answer.lstrip("-* ").strip("`") for answer in answers)
            return [name for name in names if name and name.lower() not in _NO_ANSWER and "://" not in name]
    return []
