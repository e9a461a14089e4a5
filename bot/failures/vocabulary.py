r"""Tables of phrases, kept as TOML. A test checks every entry against its own examples.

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

_WILDCARDS = {"*": ".{0,200}?", "%": r"[^\s:]{0,100}", "#": r"\d[\d.,]{0,20}", " ": r"[ \t]+"}
_ONLY_LETTERS = bytes(byte if chr(byte).islower() and byte < 128 else 32 for byte in range(256))


class Term(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """It applies to a line that has one of its `phrases` and none of those in `unless`.

    The phrases of a `cased` term keep their letter case. Those of a `standalone` term do not match inside a path, a
    flag or an identifier.
    """

    name: str
    phrases: tuple[str, ...]
    examples: tuple[str, ...]
    unless: tuple[str, ...] = ()
    cased: bool = False
    standalone: bool = False


T = TypeVar("T", bound=Term)


class Phrase:
    """Every line that it matches has `literal` in it, and `word` as a whole word. Most are never compiled."""

    def __init__(self, phrase: str, cased: bool = False, standalone: bool = False) -> None:
        tokens = re.findall(r"\\.|.", phrase if cased else phrase.lower())
        self._at_start, self._at_end = tokens[0] == "^", tokens[-1] == "$"
        self._tokens = tokens[self._at_start : len(tokens) - self._at_end]
        self._cased, self._standalone = cased, standalone
        plain = "".join({"*": "\0", "%": "\0", "#": "\n", " ": "\n"}.get(t, t[-1]) for t in self._tokens).lower()
        self.literal: str = max(re.split("[\0\n]", plain), key=len)
        self.word: bytes = max(re.findall("(?<![a-z\0])[a-z]++(?!\0)", plain), key=len, default="").encode()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        first, last = self._tokens[0], self._tokens[-1]
        before, after = (r"\w/.-", r"[\w/=-]|\.\w") if self._standalone else ("a-zA-Z0-9", "[a-zA-Z0-9]")
        start = "^" if self._at_start else f"(?<![{before}])" if first.isalnum() or first in "%#" else ""
        end = "$" if self._at_end else f"(?!{after})" if last.isalnum() else ""
        return re.compile(start + "".join(_WILDCARDS.get(t) or re.escape(t[-1]) for t in self._tokens) + end)

    def search(self, line: str, lower: str) -> re.Match[str] | None:
        return self._pattern.search(line if self._cased else lower) if self.literal in lower else None


class Vocabulary(Generic[T]):
    """The `[[terms]]` of one file, in order. The file is read on first use."""

    def __init__(self, file: Path, shape: type[T]) -> None:
        self.file, self._shape = file, shape

    @cached_property
    def terms(self) -> tuple[T, ...]:
        entries = tomllib.loads(self.file.read_text("utf-8"))["terms"]
        return tuple(msgspec.convert(entry, self._shape) for entry in entries)

    @cached_property
    def _wanted(self) -> dict[str, list[Phrase]]:
        return {t.name: [Phrase(phrase, t.cased, t.standalone) for phrase in t.phrases] for t in self.terms}

    @cached_property
    def _unwanted(self) -> dict[str, list[Phrase]]:
        return {t.name: [Phrase(phrase) for phrase in t.unless] for t in self.terms}

    @cached_property
    def _by_word(self) -> dict[bytes, list[tuple[str, Phrase]]]:
        index: dict[bytes, list[tuple[str, Phrase]]] = {b"": []}
        for name, phrases in self._wanted.items():
            for phrase in phrases:
                index.setdefault(phrase.word, []).append((name, phrase))
        return index

    def names(self, line: str) -> set[str]:
        """The names of the terms that apply. Only phrases that share a word with the line are tried."""
        lower, index = line.lower(), self._by_word
        found = set()
        for word in (b"", *index.keys() & lower.encode(errors="replace").translate(_ONLY_LETTERS).split()):
            for name, phrase in index[word]:
                if phrase.literal in lower and name not in found and phrase.search(line, lower):
                    found.add(name)
        return {name for name in found if not _any(self._unwanted[name], line, lower)} if found else found

    def matches(self, line: str) -> Iterator[tuple[T, re.Match[str]]]:
        """Each term that applies, with its first match in the lower-cased line."""
        names, lower = self.names(line), line.lower()
        for term in self.terms:
            if term.name in names:
                found = (match for phrase in self._wanted[term.name] if (match := phrase.search(line, lower)))
                yield term, min(found, key=lambda match: match.start())

    def first(self, line: str) -> T | None:
        names = self.names(line)
        return next((term for term in self.terms if term.name in names), None)

    def has(self, name: str, line: str) -> bool:
        lower = line.lower()
        return _any(self._wanted[name], line, lower) and not _any(self._unwanted[name], line, lower)

    def literals(self, name: str) -> set[str]:
        """Every line that the term applies to has one of these in its lower case, for a quick search of a long text."""
        return {phrase.literal for phrase in self._wanted[name]}


def _any(phrases: Sequence[Phrase], line: str, lower: str) -> bool:
    return any(phrase.search(line, lower) for phrase in phrases if phrase.literal in lower)
