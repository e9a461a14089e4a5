"""Clues from text that a failure and a change share: a rare name, a message, or uncommon words."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from math import log10
from typing import NamedTuple

from msgspec.structs import replace

from bot.changes.records import Change, ChangedFile, Clue, FailureText, FileRole, MatchReason
from bot.changes.repos import is_well_known
from bot.failures.vocabulary import TABLES

MOST_NAMES = 60
MOST_PHRASES = 80
NEARBY_SIZE = 6000
SHORTEST_MESSAGE = 5
SHORTEST_IN_CODE = 6
ORDINARY_DIFF = 20_000

_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_.][A-Za-z0-9]+)*")
_FILE_NAME = re.compile(r"\.(?:gz|tar|ya?ml|json|sh|conf|service|crt|pem|toml|rpm)$")
# Addresses, source locations, a Go value's type and tests' tags say where a failure is, not what it is.
_NOT_CONTENT = re.compile(
    r"\b(?:https?://|(?:quay|registry|github|k8s|sigs)\.[\w.]{2,60}/)\S+|(?<!\S)\S{1,300}\.go:\d+|<\*?[\w.]{1,60}[ |>]"
    r"|\[(?:Suite|Skipped|apigroup|Monitor|Jira|Timeout|sig|bz)[:-][^\]]{0,100}\]|\[(?:OCP)?Feature(?:Gate)?:"
    r"|(?<!\S)--[\w-]{1,40}=\S+|(?m:^\{\"component\":\"entrypoint\".*)"
)
_ABSENT = re.compile(r"(?i)not (?:exist|found|find|defined)|no such|unknown (?:field|flag)|undefined|unrecognized")
_LITERAL = re.compile(r"\"([^\"\n]{25,300})\"")
_FORMAT_VERB = re.compile(r"%[-+#\d.]*[a-zA-Z]|\\.|\{\w*\}")
_ENDINGS = ("s", "es", "d", "ed", "ing", "ly")


def words_of(text: str) -> list[str]:
    """The words of a text. Names are split too: `minTLSVersion` has three words."""
    return [word.lower() for word in _WORD.findall(text)]


def fixed_part(template: str) -> str:
    """The longest part of a format string that has no placeholder."""
    return max(_FORMAT_VERB.split(template), key=len).strip(" :,.'")


def is_rare(text: str) -> bool:
    """Whether it has a word that is not among CI's common ones."""
    return any(map(_is_uncommon, words_of(text)))


def _is_uncommon(word: str) -> bool:
    return is_subject(word) and word not in _common_words("cluster")


def is_subject(word: str) -> bool:
    """Whether it names a thing, as plain English and the words of any program do not."""
    return len(word) > 2 and word not in _common_words("general")


@cache
def _common_words(kind: str) -> frozenset[str]:
    words = tomllib.loads((TABLES / "common-words.toml").read_text("utf-8"))[kind].split()
    stems = (stem for word in words for stem in _stems(word))
    return frozenset({*words, *(stem + ending for stem in stems for ending in _ENDINGS)})


def _stems(word: str) -> tuple[str, ...]:
    """A word and what it may be a form of. As in "failed", "updating", "stopped" and "retried"."""
    return word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)


class _Diff(NamedTuple):
    """The lines of all of a change's files. `before` are those that it removed or left."""

    added: str
    before: str


class WordClues:
    """Finds the names, messages and phrases that a failure shares with changes.

    A name or phrase counts for less when several of the changes have it, and when the diff is large.
    """

    def __init__(self, failure: FailureText, changes: Sequence[Change]) -> None:
        self._errors = failure.errors
        errors = _NOT_CONTENT.sub(" ", failure.errors)
        tests = _NOT_CONTENT.sub(" ", "\n".join(failure.tests[:4])) if failure.is_mostly(4) else ""
        self._names = _names(errors)
        nearby = _names(f"{tests}\n{_NOT_CONTENT.sub(' ', _around_errors(failure))}")
        self._nearby = [name for name in nearby if name not in self._names and is_rare(name)]
        phrases = _phrases(f"{tests}\n{errors}")
        self._diffs = {change.pull: _diff(change) for change in changes}
        self._shared = {change.pull: _shared_with(change, phrases) for change in changes}
        self._changes_with = Counter(f" {phrase} " for shared in self._shared.values() for phrase in shared)
        for diff in self._diffs.values():
            self._changes_with.update(name for name in (*self._names, *self._nearby) if name in diff.added)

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
        """The best shared phrase. Each further one adds half as much as the one before."""
        found = sorted(self._shared_phrases(change), key=lambda reason: -reason.weight)
        if found:
            others = [reason for reason in found if not set(reason.subject.split()) & set(found[0].subject.split())]
            more = sum(reason.weight / 2**place for place, reason in enumerate(others, 2))
            yield replace(found[0], weight=found[0].weight + more)

    def _shared_phrases(self, change: Change) -> Iterator[MatchReason]:
        diff = self._diffs[change.pull]
        for phrase, clue in self._shared[change.pull].items():
            weight = 1 + sum(map(_is_uncommon, phrase.split())) if " " in phrase else 1.3
            weight *= {Clue.TITLE_WORDS: 1.4, Clue.PATH_WORDS: _for_size(diff)}.get(clue, 0.7 * _for_size(diff))
            yield MatchReason(clue, phrase, weight / self._changes_with[f" {phrase} "] ** 0.5)

    def _name_reason(self, clue: Clue, name: str, file: ChangedFile, diff: _Diff) -> MatchReason:
        is_long, others = len(words_of(name)) > 2, max(1, self._changes_with[name])
        is_distinctive = is_rare(name) or clue is Clue.FILE_NAME_ADDED
        specific = (is_long or is_distinctive) and others == 1 and file.role is FileRole.CODE
        is_absent = any(name in line and _ABSENT.search(line) for line in self._errors.splitlines())
        weight = (1.5 + 2 * is_long + 2.5 * is_distinctive) * _for_role(file) * _for_size(diff) / others
        decisive = specific and is_long and is_distinctive and is_absent and len(diff.added) < 5 * ORDINARY_DIFF
        return MatchReason(clue, name, weight, file.path, decisive, specific)

    def _messages(self, change: Change, diff: _Diff) -> Iterator[MatchReason]:
        for file in change.files:
            for literal in _LITERAL.findall(file.added):
                text = fixed_part(literal)
                if len(text.split()) >= SHORTEST_MESSAGE and text in self._errors and text not in diff.before:
                    is_distinctive = is_rare(text) or len(text.split()) >= 2 * SHORTEST_MESSAGE
                    weight = (6 if is_distinctive else 2.5) * _for_role(file)
                    specific = is_distinctive and file.role is FileRole.CODE
                    yield MatchReason(Clue.MESSAGE, text, weight, file.path, specific=specific)


def _names(text: str) -> list[str]:
    """Identifiers of several words, with the parts of dotted ones, but not those that every cluster has."""
    whole = [name for name in _NAME.findall(text) if len(name) <= 100]
    parts = [part for name in whole if not _FILE_NAME.search(name) for part in name.split(".")]
    names = dict.fromkeys(name for name in (*whole, *parts) if len(name) > 7 and len(words_of(name)) > 1)
    return [name for name in names if not is_well_known(name)][:MOST_NAMES]


def _phrases(text: str) -> list[str]:
    """Uncommon words, pairs of words with one, and pairs that name a subject."""
    lines = [words_of(line) for line in text.splitlines()]
    pairs = (pair for words in lines for pair in pairwise(words) if min(map(len, pair)) > 2)
    phrases = [word for words in lines for word in words if _is_uncommon(word)]
    phrases += (" ".join(pair) for pair in pairs if any(map(_is_uncommon, pair)) or all(map(is_subject, pair)))
    return list(dict.fromkeys(phrases))[:MOST_PHRASES]


def _around_errors(failure: FailureText) -> str:
    """A failed test's own text. A step's log names everything that the step did, so it is left out."""
    return failure.text[:NEARBY_SIZE] if failure.tests else ""


def _diff(change: Change) -> _Diff:
    added = "\n".join(file.added for file in change.files)
    return _Diff(added, "\n".join(f"{file.removed}\n{file.unchanged}\n{file.headings}" for file in change.files))


def _shared_with(change: Change, phrases: Sequence[str]) -> dict[str, Clue]:
    """The failure's phrases that a change has too.

    Code joins words in many ways, so it is searched without spaces, and only for phrases too long for chance.
    """
    files = [file for file in change.files if file.role in (FileRole.CODE, FileRole.TEST)]
    title = f" {' '.join(words_of(change.title))} ".replace("s ", " ")
    paths = _squeezed("\n".join(file.path for file in files))
    lines = _squeezed("\n".join(file.added for file in files if not file.path.endswith("_test.go")))
    shared = {}
    for phrase in phrases:
        joined = phrase.replace(" ", "")
        if f" {phrase} ".replace("s ", " ") in title:
            shared[phrase] = Clue.TITLE_WORDS
        elif len(joined) >= SHORTEST_IN_CODE and (joined in paths or joined in lines):
            shared[phrase] = Clue.PATH_WORDS if joined in paths else Clue.DIFF_WORDS
    return shared


def _squeezed(text: str) -> str:
    return text.lower().replace("-", "").replace("_", "").replace(" ", "")


def _file_with(name: str, change: Change, side: str) -> ChangedFile | None:
    """The changed file that has the text. Code comes before tests."""
    whole = re.compile(rf"(?<![A-Za-z0-9-]){re.escape(name)}(?![A-Za-z0-9-])")
    files = [file for file in change.files if name in getattr(file, side) and whole.search(getattr(file, side))]
    return max(files, key=_for_role, default=None)


def _for_role(file: ChangedFile) -> float:
    return 1 if file.role is FileRole.CODE else 0.5


def _for_size(diff: _Diff) -> float:
    return 1 / (1 + log10(max(1, len(diff.added) / ORDINARY_DIFF)))
