"""JUnit XML of any dialect, streamed. Only failures keep their text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import Literal
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser
from msgspec import Struct
from msgspec.structs import replace

from bot.formats.nesting import DEEPEST_XML, too_deep
from bot.formats.streams import peek, share_of
from bot.model.errors import Unreadable
from bot.text.cleaning import as_utf8, printable

KEPT_START = 16_000
KEPT_END = 112_000
# A file may hold thousands of failures. Past this many characters in all, each keeps only a little.
TEXT_BUDGET = 8_000_000
KEPT_PAST_BUDGET = 1_000
KEPT_PAST_TWICE_THE_BUDGET = 150
# About the bytes that tests take without their text. Reading stops past this: 100,000 tests, or 40,000 failed ones.
TEST_BUDGET = 50_000_000
TEST_COST, FAILED_TEST_COST = 300, 1000
# Each piece is copied several times on its way to the parser, and a run's files are read at once.
PIECE = 1 << 16

Outcome = Literal["passed", "failed", "flaky", "informing", "skipped"]

_PAST_SHARE = "it inflates past its share of what is read of one run"
_FAILURES = ("failure", "error")
_OUTPUTS = ("system-out", "system-err")
_RERUNS = ("flakyFailure", "flakyError")
_EMPTY_MESSAGES = ("", "Failed", "failed")
# Test output holds colour codes and other control characters, which XML forbids even when they are escaped.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}m")
_ESCAPED_CONTROL = re.compile(
    rb"&#(?:(?:x1[bB]|27);\[[0-9;]{0,20}m|x0{0,3}(?:[0-8bcefBCEF]|1[0-9a-fA-F]);|(?:[0-8]|1[124-9]|2[0-9]|3[01]);)"
)
_SECONDS = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,20})?")
_LATIN = re.compile(rb"""<\?xml[^>]{0,60}encoding=["'](?:iso-8859-1|windows-1252|latin-?1)["']""", re.IGNORECASE)


class Case(Struct, frozen=True):
    """`failed` is a blocking failure. `informing` failed too, but cannot fail the job; `flaky` failed and passed."""

    name: str
    outcome: Outcome
    suite: str = ""
    classname: str = ""
    failure: str = ""
    output: str = ""
    seconds: float = 0


class JUnit(Struct, frozen=True):
    """One entry per test. `damage` says why reading stopped early, in which case the tests are those before it."""

    cases: tuple[Case, ...]
    damage: str = ""
    is_too_long: bool = False

    def having(self, outcome: Outcome) -> list[Case]:
        return [case for case in self.cases if case.outcome == outcome]


def text_share(files: int) -> int:
    """The budget for each of a run's files. Fixed shares make the result the same in whatever order they arrive."""
    return TEXT_BUDGET // max(1, files)


def room_share(size: int, sizes: Sequence[int]) -> int:
    """One file's part of a run's room for tests."""
    return share_of(TEST_BUDGET, size, sizes)


def parse_junit(
    chunks: Iterable[bytes], budget: int = TEXT_BUDGET, room: int = TEST_BUDGET, longest: float = inf
) -> JUnit:
    """Stops after `longest` bytes. Raises Unreadable when not even one test can be read from a broken file."""
    reader = _Reader(budget)
    parser = DefusedXMLParser(target=reader)
    damage, started, length = "", False, 0

    def pieces() -> Iterator[bytes]:
        nonlocal length
        for piece in (chunk[at : at + PIECE] for chunk in chunks for at in range(0, len(chunk), PIECE)):
            length += len(piece)
            yield piece

    try:
        for text in _decoded(pieces()):
            if text := text if started else text.lstrip():
                started = True
                parser.feed(text)
            if reader.room_taken > room or length > longest:
                damage = _PAST_SHARE if length > longest else "it has more tests than the bot can hold"
                return JUnit(tuple(_one_per_test(reader.cases)), damage, is_too_long=True)
        if not started:
            raise Unreadable("it is empty")
        parser.close()
    except DefusedXmlException as error:
        raise Unreadable("it declares XML entities, which the bot refuses to expand") from error
    except ParseError as error:
        damage = f"its XML is broken or cut short ({error})"
        if not reader.cases:
            raise Unreadable(damage) from error
    return JUnit(tuple(_one_per_test(reader.cases)), damage)


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    head, stream = peek(chunks, 100)
    held = b""
    for chunk in as_utf8(stream, "windows-1252" if _LATIN.match(head) and not _is_utf8(head) else "utf-8"):
        data = held + chunk
        # An escape or a colour code that straddles two chunks waits for its other half.
        cut = max(data.rfind(mark, max(0, len(data) - 32)) for mark in (b"&", b"\x1b"))
        data, held = (data, b"") if cut < 0 else (data[:cut], data[cut:])
        yield _legal(data).decode()
    yield _legal(held).decode()


def _is_utf8(head: bytes) -> bool:
    """Pasted text has been decoded already, whatever its declaration still says."""
    return not head.isascii() and "\ufffd" not in head.decode("utf-8", "replace")[:-1]


def _legal(data: bytes) -> bytes:
    return _ESCAPED_CONTROL.sub(b"", _COLOUR.sub(b"", data)).translate(None, _CONTROLS)


class _Ends:
    """Collects text of any length, keeping its start and its end."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)
        if self._size > 8 * KEPT_END:
            self._parts = [self.text(KEPT_START, KEPT_END)]
            self._size = len(self._parts[0])

    def text(self, start: int, end: int) -> str:
        text = "".join(self._parts)
        return text if len(text) <= start + end else f"{text[:start]}\n...\n{text[-end:]}"


class _Reader:
    """The parser's target: it is told of each tag and each piece of text."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._depth = 0
        self.cases: list[Case] = []
        self._suites: list[tuple[str, int]] = []
        self._case: dict[str, str] | None = None
        self._outcome: Outcome = "passed"
        self._message = ""
        self._texts: dict[str, _Ends] = {}
        self._into: _Ends | None = None
        self._kept = self.room_taken = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > DEEPEST_XML:
            raise too_deep("XML")
        tag = tag.rpartition("}")[2]
        if tag == "testcase":
            self._case, self._message, self._texts = attributes, "", {}
            self._outcome = "skipped" if attributes.get("status") in ("skipped", "pending", "notrun") else "passed"
        elif tag == "testsuite":
            self._suites.append((attributes.get("name", ""), len(self.cases)))
        elif tag in _OUTPUTS:
            self._into = self._texts.setdefault("output", _Ends())
        elif tag in _FAILURES:
            self._outcome = "failed"
            self._message = self._message or attributes.get("message", "")[:KEPT_START].strip()
            self._into = self._texts.setdefault("failure", _Ends())
        elif self._outcome == "passed" and (tag == "skipped" or tag in _RERUNS):
            self._outcome = "skipped" if tag == "skipped" else "flaky"

    def data(self, text: str) -> None:
        if self._into:
            self._into.add(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        tag = tag.rpartition("}")[2]
        if self._into and (tag in _OUTPUTS or tag in _FAILURES):
            self._into.add("\n")
            self._into = None
        elif tag == "testcase" and self._case is not None:
            self.cases.append(case := self._finished(self._case))
            cost = FAILED_TEST_COST if self._outcome == "failed" else TEST_COST
            self.room_taken += cost + len(case.name) + len(case.classname)
            self._case, self._texts = None, {}
        elif tag == "testsuite":
            first = self._suites.pop()[1]
            # Bazel reports one case to a suite and puts its output beside it.
            if len(self.cases) == first + 1 and self.cases[-1].outcome == "failed" and not self.cases[-1].output:
                self.cases[-1] = replace(self.cases[-1], output=self._text("output"))
            self._texts = {}

    def close(self) -> None:
        """The cases are already collected."""

    def _finished(self, attributes: dict[str, str]) -> Case:
        suite, classname = self._suites[-1][0] if self._suites else "", attributes.get("classname", "")
        name = attributes.get("name", "")[:2000].strip() or classname
        seconds = float(took[0]) if (took := _SECONDS.fullmatch(attributes.get("time", ""))) else 0
        if self._outcome != "failed":
            return Case(name, self._outcome, suite, classname, seconds=seconds)
        failure, output = self._text("failure"), self._text("output")
        if self._message not in _EMPTY_MESSAGES and self._message.partition("\n")[0][:80] not in failure:
            message = printable(self._message[: self._ends()[0]])
            self._kept += len(message)
            failure = f"{message}\n{failure}".strip()
        informing = attributes.get("lifecycle") == "informing" or any(
            text.startswith("*** NON-BLOCKING FAILURE") for text in (failure, output)
        )
        return Case(name, "informing" if informing else "failed", suite, classname, failure, output, seconds)

    def _ends(self) -> tuple[int, int]:
        """How much of a text's start and end to keep."""
        if self._kept < self._budget:
            return KEPT_START, KEPT_END
        kept = KEPT_PAST_BUDGET if self._kept < 2 * self._budget else KEPT_PAST_TWICE_THE_BUDGET
        return kept, kept

    def _text(self, kind: str) -> str:
        text = printable(self._texts[kind].text(*self._ends())).strip() if kind in self._texts else ""
        self._kept += len(text)
        return text


def _one_per_test(cases: list[Case]) -> Iterator[Case]:
    """No attribute marks a flake: it is the same test, failed and passed."""
    passes = Counter((case.suite, case.classname, case.name) for case in cases if case.outcome == "passed")
    tests: dict[tuple[str, str, str], Case] = {}
    rank = {"skipped": 0, "passed": 1, "flaky": 2, "informing": 3, "failed": 4}
    for case in cases:
        key = case.suite, case.classname, case.name
        if key not in tests or rank[case.outcome] > rank[tests[key].outcome]:
            tests[key] = case
    for key, case in tests.items():
        # A retry stops at its first pass, so several passes are different tests that share a name. openshift-tests
        # is the exception: it adds passes on purpose, to report a failure without blocking.
        retried = passes[key] == 1 or (passes[key] > 1 and case.suite.startswith("openshift-tests"))
        yield replace(case, outcome="flaky") if retried and case.outcome in ("failed", "informing") else case
