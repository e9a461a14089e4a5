"""Clues from what a change's repository builds: the operator, image or test binary that a failure names."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec import Struct

from bot.changes.records import Change, Clue, FailureText, FileRole, MatchReason
from bot.failures.operators import known_operators, operators_named
from bot.failures.vocabulary import TABLES

_BINARY = re.compile(r"(?<![\w-])([a-z][a-z0-9-]{0,80}?)-tests?(?:-ext)?(?![\w-])")
_LISTING = re.compile(r"\b(Listing|Listed \d+) [a-z ]{1,20} for \\?\"?([\w-]{1,100})")
_BINARY_SOURCE = re.compile(r"tests?-ext|^test/extended")
_ADDRESS = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.(?:com|io|org)/\S+")
_NAMESPACE = re.compile(r"(?<![\w.-])openshift-[a-z-]*[a-z]")
_TAG = re.compile(r"\[(?:Jira: ?\"?|bz-|(?=sig-|Feature:))([^\]\"]{1,100})\"?\]")


class BuiltComponent(Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of tables/repos.toml, which explains the fields."""

    repo: str
    operators: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    binaries: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()


class _RepoTable(Struct, frozen=True, forbid_unknown_fields=True):
    components: tuple[BuiltComponent, ...]
    platforms: dict[str, tuple[str, ...]]


@cache
def repo_table() -> _RepoTable:
    return msgspec.convert(tomllib.loads((TABLES / "repos.toml").read_text("utf-8")), _RepoTable)


def is_well_known(name: str) -> bool:
    """Whether it is the name of a repository, an operator or a namespace, which any change may mention."""
    return name in _well_known() or f"openshift-{name}" in _well_known() or f"cluster-{name}" in _well_known()


@cache
def _well_known() -> frozenset[str]:
    parts = repo_table().components
    names = {name for part in parts for name in (part.repo, *part.operators, *part.operands, *part.namespaces)}
    return frozenset(names | {operator.namespace for operator in known_operators().values()})


class RepoClues:
    def __init__(self, failure: FailureText) -> None:
        self._errors = _ADDRESS.sub(" ", failure.errors)
        self._crashed = failure.errors if "panic" in failure.errors else ""
        stated = [each.operator for each in failure.failures if each.operator] or operators_named(failure.errors)
        tested = Counter(name for test in failure.tests for name in operators_named(test))
        self._operators = dict.fromkeys(stated or [name for name, n in tested.items() if failure.is_mostly(n)])
        areas = Counter(area for test in failure.tests for area in {*_TAG.findall(test), *_NAMESPACE.findall(test)})
        shared = [area for area, n in areas.items() if failure.is_mostly(n)]
        self._areas = dict.fromkeys([*shared, *_NAMESPACE.findall(self._errors), failure.component])
        self._binaries = {match[0]: match[1] for match in _BINARY.finditer(failure.errors) if match[0].endswith("-ext")}
        self._unfinished = _unfinished_binary(failure)
        self._jobs = [f"-{job}-" for job in failure.jobs or [each.place.job for each in failure.failures] if job]

    def builds(self, change: Change) -> Iterator[MatchReason]:
        own = [part for part in repo_table().components if part.repo == change.repo_name]
        served = [part for part in repo_table().components if change.repo_name in part.operands]
        yield from self._binary_reasons(change, own)
        ships = _ships(change)
        for operator in self._operators:
            # An error that lists many operators says little about each.
            share = ships / len(self._operators) ** 0.5
            if any(operator in part.operators for part in own):
                yield MatchReason(Clue.OPERATOR, operator, 6 * share, specific=share == 1)
            elif any(operator in part.operators for part in served):
                yield MatchReason(Clue.OPERAND, operator, 3.5 * share, specific=share == 1)
        for name in dict.fromkeys((change.repo_name, *change.images)):
            if "-" in name and re.search(rf"(?<![\w.-]){re.escape(name)}(?![a-z0-9])", self._errors):
                yield MatchReason(Clue.IMAGE, name, 4 * ships)
        if f"github.com/{change.repo}/" in self._crashed:
            yield MatchReason(Clue.PROGRAM, change.repo, 4 * ships)
        for area in self._areas:
            for part in (*own, *served):
                if _is_area_of(area, part):
                    yield MatchReason(Clue.AREA, area, (3 if part in own else 2.2) * ships)
        for word in (word for part in own for word in part.jobs):
            if self._jobs and all(f"-{word}-" in job for job in self._jobs):
                yield MatchReason(Clue.JOB, word, 1.5)

    def fit(self, change: Change) -> float:
        """A factor for the score: low for another platform's repository, high for that of the failed jobs' platform."""
        platforms, failed = _platforms(f"-{change.repo_name}-"), list(map(_platforms, self._jobs))
        if not platforms or not failed or not all(failed):
            return 1
        sharing = [bool(job & platforms) for job in failed]
        return 1.3 if all(sharing) else 1 if any(sharing) else 0.3

    def _binary_reasons(self, change: Change, own: list[BuiltComponent]) -> Iterator[MatchReason]:
        stems = {
            change.repo_name,
            *change.images,
            *(name for part in own for name in (*part.binaries, *part.operators)),
        }
        source = next((file.path for file in change.files if _BINARY_SOURCE.search(file.path)), "")
        if (binary := _BINARY.fullmatch(self._unfinished)) and binary[1] in stems:
            yield MatchReason(Clue.UNFINISHED_BINARY, binary[0], 8 if source else 5, source, bool(source), True)
        for name, stem in self._binaries.items():
            if stem in stems:
                yield MatchReason(Clue.BINARY, name, 6 if source else 4, source, specific=True)


def _unfinished_binary(failure: FailureText) -> str:
    """When listing tests failed, the one binary that began to list and never finished."""
    if "listing" not in failure.errors.lower():
        return ""
    # Excerpts of several runs may be joined, so a binary is unfinished if it began more often than it ended.
    is_open: Counter[str] = Counter()
    for verb, binary in _LISTING.findall(failure.whole):
        is_open[binary] = is_open[binary] + 1 if verb == "Listing" else max(0, is_open[binary] - 1)
    unfinished = list(+is_open)
    return unfinished[0] if len(unfinished) == 1 else ""


def _ships(change: Change) -> float:
    """A factor for how much the change can affect the product.

    A change to only tests and documents leaves the repository's images as they were.
    """
    is_inert = change.is_whole and all(file.role in (FileRole.TEST, FileRole.PROSE) for file in change.files)
    return 0.25 if is_inert else 1


def _is_area_of(area: str, part: BuiltComponent) -> bool:
    namespaces = (*part.namespaces, *(f"{namespace}-operator" for namespace in part.namespaces))
    return area.lower() in (*namespaces, *map(str.lower, part.tags), *part.operators, part.repo)


def _platforms(name: str) -> set[str]:
    return {key for key, words in repo_table().platforms.items() if any(f"-{word}-" in name for word in words)}
