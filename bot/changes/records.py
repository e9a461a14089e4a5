"""A pull request's change, a failure to compare it with, and the clues that tie the two."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from bot.model.failure import Failure

MOST_TESTS = 60
LONGEST_TEXT = 300_000

_HUNK = re.compile(r"@@ -\d{1,9}(?:,\d{1,9})? \+(\d{1,9})(?:,\d{1,9})? @@ ?(.*)")
_BULK = re.compile(
    r"(?:^|/)(?:vendor|node_modules|third_party|generated|zz_[^/]*|\.openshift-tests-extension)(?:/|$)"
    r"|(?:^|[/_.])(?:bindata|generated|gen|pb)\.[a-z]+$|\.(?:sum|lock|svg|min\.js|snap)$|-lock\.(?:json|yaml)$"
    r"|(?:^|/)(?:openapi|swagger)[^/]*\.(?:json|yaml)$"
)
_PROSE = re.compile(
    r"\.(?:md|adoc|rst|png)$|^docs?/|^\.(?!ci-operator)[^/]+(?:/|$)|(?:^|/)(?:OWNERS(?:_ALIASES)?|LICENSE)$"
)
_TEST = re.compile(
    r"(?:^|/)(?:(?<!pkg/)tests?|e2e|testdata|[\w-]*tests?-ext\w*|__tests__)/|[_.](?:test|spec)\.[a-z]+$|/test_"
)


class FileRole(StrEnum):
    """What a changed file is for.

    `BULK` is vendored or generated. `PROSE` is documents and the repository's own housekeeping.
    """

    CODE = "code"
    TEST = "test"
    PROSE = "prose"
    BULK = "bulk"


def role_of(path: str) -> FileRole:
    roles = ((_BULK, FileRole.BULK), (_PROSE, FileRole.PROSE), (_TEST, FileRole.TEST))
    return next((role for pattern, role in roles if pattern.search(path)), FileRole.CODE)


class ChangedFile(Struct, frozen=True, dict=True):
    """One file of a change.

    `added`, `removed` and `unchanged` are the lines of its diff. `headings` are the functions that hunks are in.
    `spans` are the first and last numbers of each stretch of added lines.
    """

    path: str
    added: str = ""
    removed: str = ""
    unchanged: str = ""
    headings: str = ""
    spans: tuple[tuple[int, int], ...] = ()

    @cached_property
    def role(self) -> FileRole:
        return role_of(self.path)

    def adds_line(self, number: int) -> bool:
        return any(first <= number <= last for first, last in self.spans)


def changed_file(path: str, patch: str) -> ChangedFile:
    """A changed file, from the hunks of its unified diff."""
    lines: dict[str, list[str]] = {"+": [], "-": [], " ": []}
    headings: list[str] = []
    spans: list[tuple[int, int]] = []
    number = 1
    for line in patch.split("\n"):
        mark = line[:1] or " "
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
            headings.append(hunk[2])
        elif mark in lines:
            lines[mark].append(line[1:])
            if mark == "+":
                first = spans.pop()[0] if spans and spans[-1][1] == number - 1 else number
                spans.append((first, number))
            number += mark != "-"
    added, removed, unchanged = ("\n".join(lines[mark]) for mark in "+- ")
    return ChangedFile(path, added, removed, unchanged, "\n".join(headings), tuple(spans))


class Change(Struct, frozen=True):
    """A pull request and its changed files.

    `pull` is `org/repo#number`, and `images` are the payload's images that its repository builds. Without `is_read` its
    files are unknown. Without `is_whole` some files or lines were left out.
    """

    pull: str
    title: str = ""
    images: tuple[str, ...] = ()
    files: tuple[ChangedFile, ...] = ()
    is_read: bool = False
    is_whole: bool = False
    author: str = ""

    @property
    def repo(self) -> str:
        return self.pull.partition("#")[0]

    @property
    def repo_name(self) -> str:
        return self.repo.partition("/")[2].lower()

    @property
    def url(self) -> str:
        return f"https://github.com/{self.pull.replace('#', '/pull/')}"


class FailureText(Struct, frozen=True, dict=True):
    """The failures that have one cause, the excerpts around them, and the names of the jobs that they failed.

    `component` is the owner of the failed test, if the caller knows it.
    """

    failures: Sequence[Failure]
    text: str = ""
    jobs: Sequence[str] = ()
    component: str = ""

    @cached_property
    def errors(self) -> str:
        return "\n".join(dict.fromkeys(failure.error for failure in self.failures))

    @cached_property
    def tests(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test for failure in self.failures for test in failure.tests))[:MOST_TESTS]

    @cached_property
    def whole(self) -> str:
        return f"{self.errors}\n{self.text[:LONGEST_TEXT]}"

    def is_mostly(self, tests: int) -> bool:
        """Whether so many of the failed tests stand for the failure. In a mass failure any one test is a bystander."""
        return tests * 4 >= len(self.tests)


class Clue(StrEnum):
    COMPILE_ERROR = "compile-error"
    CRASH = "crash"
    CALLER = "caller"
    FAILING_LINE = "failing-line"
    FAILING_FILE = "failing-file"
    TEST_ADDED = "test-added"
    TEST_EDITED = "test-edited"
    GATE_SET = "gate-set"
    GATE_USED = "gate-used"
    MESSAGE = "message"
    FILE_NAME_ADDED = "file-name-added"
    NAME_ADDED = "name-added"
    NAME_REMOVED = "name-removed"
    NAME_NEARBY = "name-nearby"
    TITLE_WORDS = "title-words"
    PATH_WORDS = "path-words"
    DIFF_WORDS = "diff-words"
    OPERATOR = "operator"
    OPERAND = "operand"
    BINARY = "binary"
    UNFINISHED_BINARY = "unfinished-binary"
    IMAGE = "image"
    PROGRAM = "program"
    AREA = "area"
    JOB = "job"


class MatchReason(Struct, frozen=True):
    """One clue that ties a change to a failure.

    `subject` is what the failure and the change share, and `path` the changed file that has it. A `decisive` reason is
    strong evidence alone. Two `specific` ones of different families are so together.
    """

    clue: Clue
    subject: str
    weight: float
    path: str = ""
    decisive: bool = False
    specific: bool = False
