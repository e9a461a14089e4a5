"""Clues from text that a failure and a change share: a rare name, a message, or uncommon words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from math import log10
from typing import NamedTuple

from bot.failures.change_records import Change, ChangedFile, Clue, FailureText, FileRole, MatchReason
from bot.failures.change_repos import is_well_known
from bot.failures.vocabulary import TABLES

MOST_NAMES = 60
MOST_PHRASES = 80
NEARBY_SIZE = 6000
SHORTEST_MESSAGE = 5
ORDINARY_DIFF = 20_000

_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_.][A-Za-z0-9]+)*")
_FILE_NAME = re.compile(r"\.(?:gz|tar|ya?ml|json|sh|conf|service|crt|pem|toml|rpm)$")
# Addresses, source locations, a Go value's type and tests' tags say where a failure is, not what it is.
_NOT_CONTENT = re.compile(
    r"\b(?:https?://|(?:quay|registry|github|k8s|sigs)\.[\w.]{2,60}/)\S+|(?<!\S)\S{1,300}\.go:\d+|<\*?[\w.]{1,60}[ |>]"
    r"|\[(?:Suite|Skipped|apigroup|Monitor|Jira|Timeout|OCPFeatureGate|FeatureGate|sig|bz)[:-][^\]]{0,100}\]"
    r"|(?<!\S)--[\w-]{1,40}=\S+|(?m:^\{\"component\":\"entrypoint\".*)"
)
_ABSENT = re.compile(r"(?i)not (?:exist|found|find|defined)|no such|unknown (?:field|flag)|undefined|unrecognized")
_LITERAL = re.compile(r"\"([^\"\n]{25,300})\"")
_FORMAT_VERB = re.compile(r"%[-+#\d.]*[a-zA-Z]|\\.|\{\w*\}")
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly")


def words_of(text: str) -> list[str]:
    """Names are split too: `minTLSVersion` has three words."""
    return [word.lower() for word in _WORD.findall(text)]


def is_rare(text: str) -> bool:
    """Whether it has a word that is not among CI's common ones."""
    return any(map(_is_uncommon, words_of(text)))


def _is_uncommon(word: str) -> bool:
    return len(word) > 2 and word not in _common_words()


@cache
def _common_words() -> frozenset[str]:
    lines = (TABLES / "common-words.txt").read_text("utf-8").splitlines()
    words = [word for line in lines if not line.startswith("#") for word in line.split()]
    stems = {
        stem for word in words for stem in (word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word))
    }
    return frozenset(stem + ending for stem in stems for ending in _ENDINGS if ending or stem in words)


class _Diff(NamedTuple):
    """The lines of all of a change's files. `squeezed` is the added code and the paths, with only the letters left."""

    added: str
    before: str
    squeezed: str


class WordClues:
    """A name or phrase counts for less when several of the changes have it, and when the diff is large."""

    def __init__(self, failure: FailureText, changes: Sequence[Change]) -> None:
        self._errors = failure.errors
        errors = _NOT_CONTENT.sub(" ", failure.errors)
        tests = _NOT_CONTENT.sub(" ", "\n".join(failure.tests[:4])) if failure.is_mostly(4) else ""
        self._names = _names(errors)
        nearby = _names(f"{tests}\n{_NOT_CONTENT.sub(' ', _around_errors(failure))}")
        self._nearby = [name for name in nearby if name not in self._names and is_rare(name)]
        self._phrases = _phrases(f"{tests}\n{errors}")
        self._diffs = {change.pull: _diff(change) for change in changes}
        self._changes_with: Counter[str] = Counter()
        for change in changes:
            diff, title = self._diffs[change.pull], _spaced(change.title)
            self._changes_with.update(name for name in (*self._names, *self._nearby) if name in diff.added)
            self._changes_with.update(
                f" {phrase} " for phrase in self._phrases if f" {phrase} " in title or _is_in(phrase, diff)
            )

    def names(self, change: Change) -> Iterator[MatchReason]:
        diff = self._diffs[change.pull]
        for name in self._names:
            if name in diff.added and name not in diff.before and (file := _file_with(name, change, "added")):
                clue = Clue.FILE_NAME_ADDED if _FILE_NAME.search(name) else Clue.NAME_ADDED
                yield self._name_reason(clue, name, file, diff)
            is_gone = name not in diff.added and not any(name in other.unchanged for other in change.files)
            if is_gone and name in diff.before and (file := _file_with(name, change, "removed")):
                yield self._name_reason(Clue.NAME_REMOVED, name, file, diff)
        for name in self._nearby:
            if name in diff.added and name not in diff.before and (file := _file_with(name, change, "added")):
                weight = 3 * _for_size(diff) * _for_role(file) / self._changes_with[name]
                yield MatchReason(Clue.NAME_NEARBY, name, weight, file.path)
        yield from self._messages(change, diff)

    def words(self, change: Change) -> Iterator[MatchReason]:
        diff, title = self._diffs[change.pull], _spaced(change.title)
        for phrase in self._phrases:
            rare = sum(map(_is_uncommon, phrase.split()))
            weight = (1 + rare if " " in phrase else 1.5) / max(1, self._changes_with[f" {phrase} "]) ** 0.5
            if f" {phrase} " in title:
                yield MatchReason(Clue.TITLE_WORDS, phrase, 1.4 * weight)
            elif _is_in(phrase, diff):
                yield MatchReason(Clue.DIFF_WORDS, phrase, weight * _for_size(diff))

    def _name_reason(self, clue: Clue, name: str, file: ChangedFile, diff: _Diff) -> MatchReason:
        is_long, others = len(words_of(name)) > 2, max(1, self._changes_with[name])
        is_telling = is_rare(name) or clue is Clue.FILE_NAME_ADDED
        specific = (is_long or is_telling) and others == 1 and file.role is FileRole.CODE
        is_absent = any(name in line and _ABSENT.search(line) for line in self._errors.splitlines())
        weight = (1.5 + 2 * is_long + 2.5 * is_telling) * _for_role(file) * _for_size(diff) / others
        decisive = specific and is_long and is_telling and is_absent and len(diff.added) < 5 * ORDINARY_DIFF
        return MatchReason(clue, name, weight, file.path, decisive, specific)

    def _messages(self, change: Change, diff: _Diff) -> Iterator[MatchReason]:
        for file in change.files:
            for literal in _LITERAL.findall(file.added):
                text = max(_FORMAT_VERB.split(literal), key=len).strip(" :,.'")
                if len(text.split()) >= SHORTEST_MESSAGE and text in self._errors and text not in diff.before:
                    is_telling = is_rare(text) or len(text.split()) >= 2 * SHORTEST_MESSAGE
                    weight = (6 if is_telling else 2.5) * _for_role(file)
                    specific = is_telling and file.role is FileRole.CODE
                    yield MatchReason(Clue.MESSAGE, text, weight, file.path, specific=specific)


def _names(text: str) -> list[str]:
    """Identifiers of several words, with the parts of dotted ones, but not those that every cluster has."""
    whole = [name for name in _NAME.findall(text) if len(name) <= 100]
    parts = [part for name in whole if not _FILE_NAME.search(name) for part in name.split(".")]
    names = dict.fromkeys(name for name in (*whole, *parts) if len(name) > 7 and len(words_of(name)) > 1)
    return [name for name in names if not is_well_known(name)][:MOST_NAMES]


def _phrases(text: str) -> list[str]:
    """Uncommon words, and pairs of words with one."""
    lines = [words_of(line) for line in text.splitlines()]
    pairs = (pair for words in lines for pair in pairwise(words) if min(map(len, pair)) > 1)
    phrases = [word for words in lines for word in words if _is_uncommon(word)]
    phrases += (" ".join(pair) for pair in pairs if any(map(_is_uncommon, pair)))
    return list(dict.fromkeys(phrases))[:MOST_PHRASES]


def _around_errors(failure: FailureText) -> str:
    """A failed test's own text. A step's log names everything that the step did, so it is left out."""
    return failure.text[:NEARBY_SIZE] if failure.tests else ""


def _diff(change: Change) -> _Diff:
    added = "\n".join(file.added for file in change.files)
    before = "\n".join(f"{file.removed}\n{file.unchanged}\n{file.headings}" for file in change.files)
    code = "\n".join(f"{file.path}\n{file.added}" for file in change.files if file.role is FileRole.CODE)
    return _Diff(added, before, code.lower().replace("-", "").replace("_", "").replace(" ", ""))


def _is_in(phrase: str, diff: _Diff) -> bool:
    """One word in a diff is too likely to be chance."""
    return " " in phrase and len(phrase) > 9 and phrase.replace(" ", "") in diff.squeezed


def _file_with(name: str, change: Change, side: str) -> ChangedFile | None:
    """Code comes before tests."""
    whole = re.compile(rf"(?<![A-Za-z0-9-]){re.escape(name)}(?![A-Za-z0-9-])")
    files = [file for file in change.files if name in getattr(file, side) and whole.search(getattr(file, side))]
    return max(files, key=_for_role, default=None)


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def _for_role(file: ChangedFile) -> float:
    return 1 if file.role is FileRole.CODE else 0.5


def _for_size(diff: _Diff) -> float:
    return 1 / (1 + log10(max(1, len(diff.added) / ORDINARY_DIFF)))
