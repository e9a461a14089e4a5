"""Tables of phrases, kept as TOML. A test checks every entry against its own examples.

A phrase is plain words in any letter case, and matches whole words. `*` stands for any text, `%` for a word's rest,
and `#` for a number. A leading `^` ties it to the start of the line, and a closing `$` to the end. A backslash takes
the next character literally.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

TABLES = Path(__file__).with_name("tables")

_WILDCARDS = {"*": ".{0,200}?", "%": r"[^\s:]{0,100}", "#": r"\d[\d.,]{0,20}", " ": " +"}


class Term(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """It applies to a line that has one of its `phrases` and none of those in `unless`."""

    name: str
    phrases: tuple[str, ...]
    examples: tuple[str, ...]
    unless: tuple[str, ...] = ()


T = TypeVar("T", bound=Term)


class Vocabulary(Generic[T]):
    """The `[[terms]]` of one file, in order. The file is read on first use."""

    def __init__(self, file: Path, shape: type[T]) -> None:
        self._file, self._shape = file, shape

    @cached_property
    def terms(self) -> tuple[T, ...]:
        entries = tomllib.loads(self._file.read_text("utf-8"))["terms"]
        return tuple(msgspec.convert(entry, self._shape) for entry in entries)

    @cached_property
    def _patterns(self) -> dict[str, tuple[re.Pattern[str], re.Pattern[str] | None]]:
        return {t.name: (_compiled(t.phrases), _compiled(t.unless) if t.unless else None) for t in self.terms}

    def matches(self, line: str) -> Iterator[tuple[T, re.Match[str]]]:
        """Each term that applies, with its first match in the lower-cased line."""
        lower = line.lower()
        return ((term, match) for term in self.terms if (match := self._search(term.name, lower)))

    def first(self, line: str) -> T | None:
        return next((term for term, _ in self.matches(line)), None)

    def has(self, name: str, line: str) -> bool:
        return bool(self._search(name, line.lower()))

    def _search(self, name: str, lower: str) -> re.Match[str] | None:
        wanted, unwanted = self._patterns[name]
        match = wanted.search(lower)
        return None if match and unwanted and unwanted.search(lower) else match


def _compiled(phrases: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(_as_pattern, phrases)))


def _as_pattern(phrase: str) -> str:
    tokens = re.findall(r"\\.|.", phrase.lower())
    start = "^" if tokens[0] == "^" else r"(?<![a-z0-9])" if tokens[0].isalnum() or tokens[0] in "%#" else ""
    end = "$" if tokens[-1] == "$" else r"(?![a-z0-9])" if tokens[-1].isalnum() else ""
    inner = tokens[start == "^" : len(tokens) - (end == "$")]
    return start + "".join(_WILDCARDS.get(token) or re.escape(token[-1]) for token in inner) + end
