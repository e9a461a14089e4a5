"""What kind of error a line reports, which says whether a rerun will meet the same state."""

import re
from typing import Literal, NamedTuple

from bot.failures.vocabulary import TABLES, Term, Vocabulary

# What follows is what a test hoped to see, up to what it got.
_EXPECTED = re.compile(
    r"(?i)\b(?:to (?:equal|match(?: error)?|contain(?: substring)?|be|have \w+)|(?:want(?:ed)?|expected)(?: \w+){0,3}?)"
    r"(?: <[^>]{1,60}>)?:? (?:\"[^\"]{1,300}\"|'[^']{1,300}')"
    r"|\bto (?:equal|match error|contain substring)\b.*"
    r"|\b(?:want(?:ed)?|expected)(?<!unexpected)\b(?! success)(?:(?!\bgot\b).){1,200}(?=\b(?:got|actual)\b)"
)
# A common word in a value that was compared says nothing of the error.
_COMPARED = re.compile(r"(?i)\b(?:got|actual|received) ?:? +[\"']")


class ErrorKind(Term, frozen=True, kw_only=True):
    """tables/kinds.toml explains the fields."""

    rerun: Literal["fails", "may-pass", "unclear"]
    outside: bool = False
    symptom: bool = False
    effect: bool = False
    identifies: bool = False
    one_key: bool = False
    by_host: bool = False
    loose: bool = False


class KindMatch(NamedTuple):
    """The kind, and where its words are in the line."""

    kind: ErrorKind
    start: int
    end: int


KINDS = Vocabulary(TABLES / "kinds.toml", ErrorKind)


def without_expected(line: str) -> str:
    """The line, at the same length, with blanks for the text that a test expected and did not get."""
    return _EXPECTED.sub(lambda match: " " * len(match[0]), line)


def kinds_in(line: str) -> list[KindMatch]:
    """In the table's order."""
    found = [KindMatch(kind, *match.span()) for kind, match in KINDS.matches(without_expected(line))]
    return [match for match in found if not (match.kind.loose and _COMPARED.search(line))]


def kind_of(line: str) -> ErrorKind | None:
    return next((found.kind for found in kinds_in(line)), None)
