"""The runs that a search of the index finds, and what counts as a word."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple
from unicodedata import normalize

from msgspec import Struct

from bot.index.records import start_of

MOST_WORDS = 60

# `phrase`: the words in their order. `cause`: a failure with the same key. `prefix`: the phrase, with its last word
# going on. `words`: all of them, in any order.
MatchKind = Literal["phrase", "cause", "prefix", "words"]

_WORD = re.compile(r"[^\W_]+")


class MatchedRun(NamedTuple):
    """`key` is that of the run's cause, if it has one. Its repository may have turned private since it was read."""

    number: int
    job: str
    repo: str
    pull: str
    key: str

    @property
    def started(self) -> float:
        return start_of(self.number)


class Matches(Struct, frozen=True):
    """The runs, newest first, which may be capped. `first` is when the oldest began, counted here or not."""

    kind: MatchKind
    runs: tuple[MatchedRun, ...] = ()
    first: float = 0
    is_capped: bool = False

    @property
    def last(self) -> float:
        return self.runs[0].started if self.runs else 0

    @property
    def pulls(self) -> set[str]:
        return {run.pull for run in self.runs if run.pull}

    @property
    def jobs(self) -> set[str]:
        return {run.job for run in self.runs}


def words_of(text: str) -> list[str]:
    """As the databases divide text. Case and punctuation do not count."""
    return _WORD.findall(normalize("NFC", text.lower()))


def has_words(text: str, words: Sequence[str], kind: MatchKind) -> bool:
    """Whether a search of this kind would find the text."""
    if kind in ("phrase", "prefix"):
        return f" {' '.join(words[:MOST_WORDS])}{' ' * (kind == 'phrase')}" in f" {' '.join(words_of(text))} "
    return set(words[:MOST_WORDS]) <= set(words_of(text))
