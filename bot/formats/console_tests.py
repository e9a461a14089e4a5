"""Failed tests as test runners print them, for when there is no JUnit file."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from bot.formats.junit import Case

MOST_LINES = 50_000
MOST_TESTS = 500
MOST_LINES_OF_A_TEST = 300

_GO_EVENT = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)|=== FAIL: \S+ +(Test\S+)|--- (FAIL|PASS|SKIP): (\S+) \(\d")
_GO_STILL_RUNNING = re.compile(r"(Test\S*) \([\dhms.]+\)$")
_GO_END = re.compile(r"(?:FAIL|ok|PASS)(?:\s|$)|DONE \d+ tests")
_LIST_HEADING = re.compile(r"(?:Failing tests|Blocking test failures|Failing invariants):$")
_LISTED = re.compile(r"(?:\* )?(\[.*)|\* (.+)")
_ORIGIN_RESULT = re.compile(r'(started|passed|failed|skipped): (?:\S+ ){1,2}"(.+)"$')
_GINKGO_SUMMARY = re.compile(r"\[(?:FAIL|Fail|PANICKED!|TIMEDOUT)\] (.+)")
_GINKGO_FAILURE = re.compile(r"• (?:\[(?:FAILED|PANICKED|TIMEDOUT)\]|Failure)")
_AGGREGATED = re.compile(r"Test Failed! suite=\[[^\]]*\], testCase=(.+)")
_PYTEST = re.compile(r"(?:FAILED|ERROR) (\S+::\S+)(?: - (.*))?")
_JEST = re.compile(r"● (?!Console$)(.+)")
_JEST_TOTALS = re.compile(r"Test Suites: +[1-9]\d* failed")


def failed_in_console(output: str) -> list[Case]:
    lines = [line.strip()[:4000] for line in output.splitlines()[-MOST_LINES:]]
    for dialect in (_aggregated, _openshift_tests, _ginkgo, _go, _pytest, _jest):
        if found := dict(islice(dialect(lines), MOST_TESTS)):
            return [_case(name, text, dialect is _aggregated) for name, text in found.items()]
    return []


def _case(name: str, text: str, aggregated: bool) -> Case:
    """The aggregator follows its message with the YAML that it also puts in the JUnit file's output."""
    message, key, details = text.partition("\nname: ") if aggregated else (text, "", "")
    return Case(name, "failed", failure=message, output=(key + details).strip())


def _aggregated(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines):
        if match := _AGGREGATED.match(line):
            block = takewhile(bool, lines[index + 1 : index + MOST_LINES_OF_A_TEST])
            own = takewhile(lambda text: not text.startswith(("Test Failed!", "time=")), block)
            yield match[1], "\n".join(own).removeprefix("Message: ")


def _openshift_tests(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A test's output comes before its `failed:` line. Only the closing list tells a failure from a flake."""
    outputs, start = {}, 0
    listed: list[str] = []
    for index, line in enumerate(lines):
        if result := _ORIGIN_RESULT.match(line):
            if result[1] == "failed":
                outputs[result[2]] = "\n".join(lines[max(start, index - MOST_LINES_OF_A_TEST) : index])
            start = index + 1
        elif _LIST_HEADING.match(line) and len(listed) < MOST_TESTS:
            entries = (_LISTED.fullmatch(text) for text in lines[index + 1 : index + 2 * MOST_TESTS] if text)
            listed += [entry[1] or entry[2] for entry in takewhile(bool, entries) if entry]
    for name in listed:
        yield name, outputs.get(name, "")


def _ginkgo(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The closing summary names the failures in the order in which their blocks were printed."""
    summary = max((i for i, line in enumerate(lines) if re.match(r"Summarizing \d+ Failure", line)), default=len(lines))
    names = [match[1] for line in lines[summary:] if (match := _GINKGO_SUMMARY.match(line))]
    starts = [index for index, line in enumerate(lines[:summary]) if _GINKGO_FAILURE.match(line)]
    for position, name in enumerate(names, len(starts) - len(names)):
        block = lines[starts[position] + 1 : starts[position] + MOST_LINES_OF_A_TEST] if position >= 0 else []
        yield name, "\n".join(takewhile(lambda text: not text.startswith("-" * 20), block))


def _go(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """With -v a test's output follows its `=== RUN` line, and without it, its `--- FAIL` line."""
    outputs: dict[str, list[str]] = {}
    failed: dict[str, None] = {}
    current = timeout = ""
    for line in lines:
        if event := _GO_EVENT.match(line):
            current = event[1] or event[2] or event[4]
            if event[2]:  # gotestsum repeats the whole output
                outputs[current] = []
            if event[2] or event[3] == "FAIL":
                failed[current] = None
            elif event[3]:
                failed.pop(current, None)  # a rerun passed
                current = ""
        elif _GO_END.match(line):
            current = timeout = ""
        elif line.startswith("panic: test timed out"):
            current, timeout = "", line
        elif timeout and (running := _GO_STILL_RUNNING.match(line)):
            failed[running[1]] = None
            outputs.setdefault(running[1], []).append(timeout)
        elif current:
            outputs.setdefault(current, []).append(line)
    for name in failed:
        yield name, "\n".join(outputs.get(name, [])[-MOST_LINES_OF_A_TEST:])


def _pytest(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    return ((match[1], match[2] or "") for line in lines if (match := _PYTEST.match(line)))


def _jest(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """systemctl prints the same bullet, so it counts only beside Jest's totals."""
    for index, line in enumerate(lines if any(map(_JEST_TOTALS.match, lines)) else ()):
        if match := _JEST.match(line):
            block = lines[index + 1 : index + MOST_LINES_OF_A_TEST]
            own = takewhile(lambda text: not text.startswith(("●", "PASS ", "FAIL ", "Test Suites:")), block)
            yield match[1], "\n".join(own)
