"""Clues from where a failure is in the code: stack frames, compile errors, the failed tests and their feature gates."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.changes.records import Change, ChangedFile, Clue, FailureText, FileRole, MatchReason
from bot.changes.words import fixed_part, is_rare, words_of

MOST_FRAMES = 12
SWEEPING_CHANGE = 50
SHORTEST_TEST_TITLE = 4

_LOCATION = re.compile(r"(?<![\w@.+/-])([\w@.+/-]{1,300}\.(?:go|py|sh|tsx?|jsx?|rs|c))(?::|\", line |: line )(\d{1,7})")
_COMPILER = re.compile(r"(?m)(?:^|\s)([\w.+/-]{1,300}\.(?:go|tsx?|rs|c)):(\d{1,7}):\d{1,4}: \S")
_CRASH = re.compile(r"\bpanic: (?!test timed out)|\bfatal error: |Observed a panic|Test Panicked|\[PANICKED\]")
_NEXT_GOROUTINE = re.compile(r"\bgoroutine \d+ ")
_RUNTIME = re.compile(r"/(?:golang|go)/src/(?![\w-]+\.[a-z]+/)|^(?:runtime|testing)/|/pkg/util/runtime/|/onsi/")
_LIBRARY = re.compile(r"(?:^|/)vendor/|@v\d")
_MODULE = re.compile(r"github\.com/([\w.-]+/[\w.-]+)/")
_GATE = re.compile(r"\[(?:OCP)?FeatureGate:(\w+)\]|(?i:feature ?gate):? \\?\"?([A-Z][a-z]*[A-Z]\w+)")
_GATE_LIST = re.compile(r"(?i)(?:^|/)(?:feature_?gates?/|(?:kube_)?features\.go$)")
_GO_TEST = re.compile(r"(?:\S+[ .])?(Test\w+(?:/\S+)?)")
_TEST_TITLE = re.compile(r"\b(?:It|Entry|Specify|Run|it|test)\(\s*[\"`']([^\"`\n]{10,300})[\"`']")
_TEST_NAME = re.compile(r"(?:[tT]estName\w{0,40} *:?=|\b[nN]ame:) *(?:fmt\.Sprintf\()?[\"`]([^\"`\n]{10,300})[\"`]")
_COMMENT = re.compile(r"(?m)^[ \t]*(?://|#).*")
# Failures of every kind surface in these.
_HELPER = re.compile(r"util|framework|helper|common")
_TAG = re.compile(r"\[[^\]]*\]")


class _Location(NamedTuple):
    path: str
    line: int


class CodeClues:
    def __init__(self, failure: FailureText) -> None:
        self._failure = failure
        self._compiled = _locations(_COMPILER, failure.errors)
        self._frames = _crash_frames(failure)
        self._asserted = [] if self._frames else _locations(_LOCATION, failure.errors)
        self._gates = {
            gate: sum(f":{gate}]" in test for test in failure.tests) or len(failure.tests)
            for gate in map("".join, _GATE.findall("\n".join([failure.errors, *failure.tests])))
        }
        self._titles = {test: _plain(test) for test in failure.tests}

    def places(self, change: Change) -> Iterator[MatchReason]:
        for location in self._compiled:
            if file := _file_at(location, change):
                yield MatchReason(Clue.COMPILE_ERROR, _shown(file, location), 10, file.path, decisive=True)
        yield from self._crashes(change)
        for location in self._asserted:
            if not (file := _file_at(location, change)) or file.role is FileRole.BULK:
                continue
            has_folder = "/" in location.path
            if file.adds_line(location.line):
                sure = has_folder and not _HELPER.search(file.path) and not _is_sweeping(change)
                yield MatchReason(Clue.FAILING_LINE, _shown(file, location), 8 if sure else 4, file.path, sure, True)
            elif has_folder:
                yield MatchReason(Clue.FAILING_FILE, file.path, 2 if _HELPER.search(file.path) else 4, file.path)

    def tests(self, change: Change) -> Iterator[MatchReason]:
        files = [file for file in change.files if file.role is FileRole.TEST or "test" in file.path]
        if not files or not self._titles:
            return
        before = "\n".join(f"{file.removed}\n{file.unchanged}\n{file.headings}" for file in files)
        found: dict[str, tuple[Clue, str]] = {}
        for file in files:
            for test, name in self._tests_in(file.added):
                found.setdefault(test, (Clue.TEST_EDITED if name in before else Clue.TEST_ADDED, file.path))
        for file in files:
            for test, _ in self._tests_in(file.headings):
                found.setdefault(test, (Clue.TEST_EDITED, file.path))
        leads = self._failure.is_mostly(len(found))
        for test, (clue, path) in found.items():
            is_new = clue is Clue.TEST_ADDED
            weight = (10 if is_new else 6) if leads else 3
            yield MatchReason(clue, test, weight, path, decisive=leads and is_new, specific=leads)

    def gates(self, change: Change) -> Iterator[MatchReason]:
        for gate, tests in self._gates.items():
            leads, named = self._failure.is_mostly(tests), re.compile(rf"{gate}(?![A-Za-z0-9])")
            if named.search(change.title):
                yield MatchReason(Clue.GATE_USED, gate, 5 if leads else 2)
            for file in change.files:
                added, removed = len(named.findall(file.added)), len(named.findall(file.removed))
                if (added or removed) and _GATE_LIST.search(file.path):
                    yield MatchReason(Clue.GATE_SET, gate, 7 if leads else 2, file.path, specific=leads)
                elif added != removed:
                    weight = (4 if file.role is FileRole.CODE else 3) if leads else 1
                    yield MatchReason(Clue.GATE_USED, gate, weight, file.path)

    def _crashes(self, change: Change) -> Iterator[MatchReason]:
        """Reasons from the changed files that a crash's stack passes through.

        The program's own innermost frame is what called a library wrongly.
        """
        innermost = next((frame for frame in self._frames if not _LIBRARY.search(frame.path)), None)
        is_own_program = any(f"/{change.repo_name}/" in frame.path for frame in self._frames)
        for frame in self._frames:
            if not (file := _file_at(frame, change)):
                continue
            clue, shown = Clue.CRASH if frame == self._frames[0] else Clue.CALLER, _shown(file, frame)
            if file.role is not FileRole.BULK:
                sure = file.adds_line(frame.line) or (frame == innermost and not _is_sweeping(change))
                yield MatchReason(clue, shown, 10 if sure else 4, file.path, decisive=sure)
            elif is_own_program:  # many programs vendor the same file
                yield MatchReason(clue, shown, 4, file.path)

    def _tests_in(self, lines: str) -> Iterator[tuple[str, str]]:
        """The failed tests that these lines declare, each with its name as the lines have it."""
        lines = _COMMENT.sub("", lines)
        titles = [*_TEST_TITLE.findall(lines), *map(fixed_part, _TEST_NAME.findall(lines))]
        long = {title: words for title in titles if len((words := _plain(title)).split()) >= SHORTEST_TEST_TITLE}
        for test, plain in self._titles.items():
            if (go_test := _GO_TEST.fullmatch(test)) and _declares(go_test[1].rpartition("/")[2], lines):
                yield test, go_test[1].rpartition("/")[2]
            yield from ((test, title) for title, words in long.items() if _is_title_of(words, plain))


def _is_sweeping(change: Change) -> bool:
    """Whether the change is too wide for a stack frame to point at it.

    A change to very many files is in most stacks by chance.
    """
    return sum(file.role in (FileRole.CODE, FileRole.TEST) for file in change.files) > SWEEPING_CHANGE


def _declares(name: str, lines: str) -> bool:
    """Whether the lines declare the name as a function or, if it is distinctive, as anything but a call."""
    if name not in lines:
        return False
    is_distinctive = is_rare(name) and len(words_of(name)) > 2
    is_named = is_distinctive and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w(])", lines)
    return bool(is_named) or f"func {name}(" in lines


def _is_title_of(title: str, test: str) -> bool:
    """Whether a title is that of this test.

    Many suites have a test with a title such as "should not return an error".
    """
    return test.endswith(title) and (is_rare(title) or len(title) * 2 > len(test))


def _plain(title: str) -> str:
    return " ".join(_TAG.sub(" ", title).replace("_", " ").replace("/", " ").split())


def _locations(pattern: re.Pattern[str], text: str) -> list[_Location]:
    return list(dict.fromkeys(_Location(path, int(line)) for path, line in pattern.findall(text)))


def _crash_frames(failure: FailureText) -> list[_Location]:
    """The crashed goroutine's frames outside Go's runtime, innermost first, if the error is a crash."""
    if not _CRASH.search(failure.errors):
        return []
    for text in (failure.whole[len(failure.errors) :], failure.errors):
        for crash in list(_CRASH.finditer(text))[:MOST_FRAMES]:
            after = text[crash.start() : crash.start() + 12_000].replace("\\n", "\n").replace("\\t", "\t")
            stack = "".join(_NEXT_GOROUTINE.split(after)[:2])
            if frames := [at for at in _locations(_LOCATION, stack) if "/" in at.path and not _RUNTIME.search(at.path)]:
                return frames[:MOST_FRAMES]
    return []


def _file_at(location: _Location, change: Change) -> ChangedFile | None:
    """The changed file that a location in the failure is in.

    A path that names a repository matches only that repository's files, or a vendored copy of them.
    """
    path = re.sub(r"@v[^/]+", "", location.path).removeprefix("./")
    module = _MODULE.search(path)
    for file in change.files:
        if "/" not in path:
            is_same = file.path.rpartition("/")[2] == path
        elif file.path.startswith("vendor/"):
            is_same = f"/{path}".endswith(file.path.removeprefix("vendor"))
        elif module:
            is_same = module[1].lower().endswith(f"/{change.repo_name}") and path[module.end() :] == file.path
        else:
            is_same = path == file.path or (
                "/" in file.path and path.endswith(f"/{file.path}") and "vendor/" not in path
            )
        if is_same:
            return file
    return None


def _shown(file: ChangedFile, location: _Location) -> str:
    return f"{file.path}:{location.line}"
