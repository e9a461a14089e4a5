"""What a remark under a verdict asks for."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path

from bot.failures.vocabulary import Term, Vocabulary
from bot.formats.links import BugLink, parse_target

INTENTS = Vocabulary(Path(__file__).with_name("intents.toml"), Term)
LONGEST_REMARK = 400

_EMOJI = re.compile(r"(?<!\w):[\w+-]{1,40}:|[\u2600-\u27bf\U0001f300-\U0001faff]|^\+1$")
_FILLER = re.compile(r"\b(?:please|pls|plz|hey|hi|hmm+|so|but|triage)\b")
_TOOLS_MARKS = re.compile(r'[={}\[\]"]|\w: |\w/\w|\n')


class Intent(StrEnum):
    KNOWN = "known"
    FILE = "file"
    WRONG = "wrong"
    CLOSE = "close"
    COMPARE = "compare"
    BRIEF = "brief"
    OVERRIDE = "override"
    ATTEMPTS = "attempts"
    BLOCKING = "blocking"
    TIMING = "timing"
    TESTED = "tested"
    STEP = "step"
    BUGS = "bugs"
    AGAIN = "again"
    WHOSE = "whose"
    MINE = "mine"
    SINCE = "since"
    RETEST = "retest"
    MORE = "more"
    WHY = "why"
    THANKS = "thanks"


def intent_of(remark: str) -> Intent | None:
    if len(remark) > LONGEST_REMARK or not (term := INTENTS.first(plain_words(remark))):
        return None
    # These two say nothing back or change what the bot knows, so a question is never taken for one.
    return None if term.name in (Intent.THANKS, Intent.KNOWN) and remark.endswith("?") else Intent(term.name)


def is_digging(remark: str) -> bool:
    """Whether it is one of the commands that look further into a run."""
    return remark.lower().split()[:1] in (["grep"], ["files"], ["compare"], ["brief"])


def plain_words(remark: str) -> str:
    """The form in which the table's phrases meet a remark."""
    text = " ".join("bugkey" if isinstance(parse_target(word), BugLink) else word for word in remark.lower().split())
    words = re.findall(r"[^\W_]+", _FILLER.sub(" ", re.sub("['\u2019]", "", _EMOJI.sub(" ", text))))
    return " ".join(words) or ("emoji" if _EMOJI.search(text) else "")


def is_talk(remark: str) -> bool:
    """Whether it reads as a person's words even if it quotes an error, as "why the i/o timeout?" does."""
    return intent_of(remark) is not None and (remark.endswith("?") or not _TOOLS_MARKS.search(remark))


def near_miss(remark: str, understood: Iterable[str]) -> str:
    """The understood words that a remark nearly is, if any."""
    return next(iter(get_close_matches(plain_words(remark[:LONGEST_REMARK]), list(understood), n=1, cutoff=0.65)), "")
