"""Failed tests as test runners print them, for when there is no JUnit file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from textwrap import dedent

from bot.formats.junit import Case

# Every failed test is named, and this many keep their text.
MOST_TEXTS = 500
MOST_LINES_OF_A_TEST = 300
LONGEST_SPEC = 3000

# An aggregated test opens with its counts, by which the few that failed are told from the many that did not run.
_COUNT_LENGTH = 120

_GO_EVENT = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)|=== FAIL: \S+ +(Test\S+)|--- (FAIL|PASS|SKIP): (\S+) \(\d")
_GO_STILL_RUNNING = re.compile(r"(Test\S*) \([\dhms.]+\)$")
_GO_END = re.compile(r"(?:FAIL|ok|PASS)(?:\s|$)|DONE \d+ tests")
_LIST_HEADING = re.compile(r"(?:Failing tests|Blocking test failures|Failing invariants):$")
_LISTED = re.compile(r"(?:\* )?(\[.*)|\* (.+)")
_ORIGIN_RESULT = re.compile(r'(started|passed|failed|skipped): (?:\S+ ){1,2}"(.+)"$')
_GINKGO_SUMMARY = re.compile(r"\[(?:FAIL|Fail|PANICKED!|Panic!|TIMEDOUT|INTERRUPTED)\] (.+)")
_GINKGO_FAILURE = re.compile(r"(?:•|\[\w+Suite\]) \[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED)\]|• Failure|•! Panic")
_AGGREGATED = re.compile(r"Test Failed! suite=\[[^\]]*\], testCase=(.+)")
_GINKGO_MESSAGE = re.compile(r"\[(?:FAILED|PANICKED|TIMEDOUT|INTERRUPTED)\] (?!in \[)")
_GINKGO_TOTALS = re.compile(r"\| (\d+) Failed \| [1-9]\d* Flaked")
_GINKGO_RULE = "-" * 20
# Parts what a test logged from its message, within one text.
_LOG_ENDS = "\0"
_GO_POSITION = re.compile(r"\S+\.go:\d+$")
_PYTEST = re.compile(r"(?:FAILED|ERROR) (\S+\.py(?:::\S+?(?:\[.*?\])?)?|\S+::\S+)(?: - (.*))?$")
_PYTEST_HEADING = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*?) _+$")
_PYTEST_SECTION = re.compile(r"=+ (.+) =+$")
_MOCHA_TOTAL = re.compile(r"\d+ failing$")
_MOCHA_HEADING = re.compile(r"(\d+)\) (.+)")
_MOCHA_END = re.compile(r"\(Results\)|\d+ passing|npm (?:ERR!|error)|error Command failed|The command ")
_JEST = re.compile(r"● (?!Console$)(.+)")
_JEST_TOTALS = re.compile(r"Test Suites: +[1-9]\d* failed")


def failed_in_console(output: str) -> list[Case]:
    dialects = (
        (_aggregated, ("Test Failed! ",)),
        (_openshift_tests, ("Failing tests:", "Blocking test failures:", "Failing invariants:")),
        (_ginkgo, ("Summarizing ",)),
        (_ginkgo_blocks, ("• Failure", "•! Panic", "• [")),
        (_go, ("--- FAIL: ", "=== FAIL: ", "panic: test timed out")),
        (_pytest, ("FAILED ", "ERROR ", "= FAILURES =", "= ERRORS =")),
        (_jest, ("Test Suites: ",)),
        (_mocha, (" failing",)),
    )
    lines: list[str] = []
    for dialect, signs in dialects:
        if not any(sign in output for sign in signs):
            continue
        lines = lines or [line.strip()[:4000] for line in output.splitlines()]
        if found := dict(dialect(lines)):
            return [
                _case(
                    name,
                    text if place < MOST_TEXTS else text[: _COUNT_LENGTH * (dialect is _aggregated)],
                    dialect is _aggregated,
                )
                for place, (name, text) in enumerate(found.items())
            ]
    return []


def _case(name: str, text: str, aggregated: bool) -> Case:
    """The aggregator follows its message with the YAML that it also puts in the JUnit file's output."""
    log, _, text = text.rpartition(f"\n{_LOG_ENDS}\n")
    message, key, details = text.partition("\nname: ") if aggregated else (text, "", "")
    return Case(name, "failed", failure=message, output=(log + key + details).strip())


def _aggregated(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines):
        if match := _AGGREGATED.match(line):
            block = takewhile(bool, lines[index + 1 : index + MOST_LINES_OF_A_TEST])
            own = takewhile(lambda text: not text.startswith(("Test Failed!", "time=")), block)
            # Without its message, what follows a test is a scrap of its wrapped name.
            yield match[1], "\n".join(own).partition("Message: ")[2]


def _openshift_tests(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A test's output comes before its `failed:` line. Only the closing list tells a failure from a flake."""
    outputs, start = {}, 0
    listed: list[str] = []
    for index, line in enumerate(lines):
        if result := _ORIGIN_RESULT.match(line):
            if result[1] == "failed":
                outputs[result[2]] = "\n".join(lines[max(start, index - MOST_LINES_OF_A_TEST) : index])
            start = index + 1
        elif _LIST_HEADING.match(line):
            entries = (_LISTED.fullmatch(lines[at]) for at in range(index + 1, len(lines)) if lines[at])
            listed += [entry[1] or entry[2] for entry in takewhile(bool, entries) if entry]
    for name in listed:
        yield name, outputs.get(name, "")


def _ginkgo(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The closing summary names the failures in the order in which their blocks were printed.

    With retries, Ginkgo 1 lists every failed attempt, and only its totals tell that some specs passed in the end.
    """
    summary = max((i for i, line in enumerate(lines) if re.match(r"Summarizing \d+ Failure", line)), default=len(lines))
    names = [match[1] for line in lines[summary:] if (match := _GINKGO_SUMMARY.match(line))]
    starts = [index for index, line in enumerate(lines[:summary]) if _GINKGO_FAILURE.match(line)]
    totals = next((match for line in lines[summary:] if (match := _GINKGO_TOTALS.search(line))), None)
    failed = dict(Counter(names).most_common(int(totals[1]) if totals else None))
    for position, name in enumerate(names, len(starts) - len(names)):
        if failed.pop(name, None):
            yield name, _ginkgo_block(lines, starts[position])[1] if position >= 0 else ""


def _ginkgo_blocks(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """With no summary, a failure is named by the lines that open its block."""
    starts = [index for index, line in enumerate(lines) if _GINKGO_FAILURE.match(line)]
    return ((name, text) for name, text in (_ginkgo_block(lines, start) for start in starts[:MOST_TEXTS]) if name)


def _ginkgo_block(lines: Sequence[str], start: int) -> tuple[str, str]:
    """A spec's titles, each of which has its position under it, and its text.

    A verbose run prints the text before the verdict, with every attempt. The first one's failure is the spec's own.
    """
    following = lines[start + 1 : start + 1 + LONGEST_SPEC]
    block = list(takewhile(lambda text: not text.startswith((_GINKGO_RULE, "• ")), following))
    named = 0
    while named + 1 < len(block) and block[named] and _GO_POSITION.match(block[named + 1]):
        named += 2
    text = block[named:]
    if not any(text):
        above = reversed(lines[max(0, start - LONGEST_SPEC) : start])
        text = list(takewhile(lambda line: not line.startswith(_GINKGO_RULE), above))[::-1]
    messages = [at for at, line in enumerate(text) if _GINKGO_MESSAGE.match(line)]
    first = messages[0] if messages else 0
    message = takewhile(
        lambda line: not line.startswith(("< Exit [", "Attempt #", "Full Stack Trace")),
        text[first:][:MOST_LINES_OF_A_TEST],
    )
    log = text[:first][-MOST_LINES_OF_A_TEST:]
    return " ".join(block[:named:2]).removesuffix(" [It]"), "\n".join(
        [*log, *[_LOG_ENDS] * bool(log), *message]
    ).strip()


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
        elif current and not line.startswith("=== PAUSE"):
            outputs.setdefault(current, []).append(line)
    for name in failed:
        yield name, "\n".join(outputs.get(name, [])[-MOST_LINES_OF_A_TEST:])


def _pytest(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The summary cuts each message to the terminal's width. The `E` lines under a test's heading have all of it."""
    blocks: list[tuple[str, list[str]]] = []
    section = ""
    for line in lines:
        if heading := _PYTEST_SECTION.match(line):
            section = heading[1]
        elif section in ("FAILURES", "ERRORS") and (heading := _PYTEST_HEADING.match(line)):
            blocks.append((heading[1], []))
        elif section in ("FAILURES", "ERRORS") and blocks and line.startswith("E  "):
            blocks[-1][1].append(line[1:])
    # Headings leave out the file, so several tests may have the same one.
    texts: dict[str, list[str]] = {}
    for name, said in blocks:
        texts.setdefault(name, []).append(dedent("\n".join(said[-MOST_LINES_OF_A_TEST:])))
    summary = [match for line in lines if (match := _PYTEST.match(line))]
    for match in summary:
        own = texts.get(match[1].split("::", 1)[-1].replace("::", "."))
        yield match[1], (own.pop(0) if own else "") or match[2] or ""
    if not summary:
        yield from ((name, own[0]) for name, own in texts.items())


def _mocha(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Cypress prints the same. After the totals come numbered failures, whose titles run on to a colon."""
    starts, number = [], 0
    for index, line in enumerate(lines):
        if _MOCHA_TOTAL.match(line):
            number = 1
        elif _MOCHA_END.match(line):
            number = 0
        elif number and (heading := _MOCHA_HEADING.match(line)) and heading[1] == str(number):
            starts.append(index)
            number += 1
    for start in starts:
        following = lines[start + 1 : start + MOST_LINES_OF_A_TEST]
        own = takewhile(lambda text: not (_MOCHA_HEADING.match(text) or _MOCHA_END.match(text)), following)
        block = [lines[start].partition(" ")[2], *own]
        titled = next((at for at, text in enumerate(block[:8], 1) if text.endswith(":")), 1)
        message = takewhile(lambda text: not text.startswith("at "), block[titled:])
        yield " ".join(block[:titled]).removesuffix(":"), "\n".join(message).strip()


def _jest(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """systemctl prints the same bullet, so it counts only beside Jest's totals."""
    for index, line in enumerate(lines if any(map(_JEST_TOTALS.match, lines)) else ()):
        if match := _JEST.match(line):
            block = lines[index + 1 : index + MOST_LINES_OF_A_TEST]
            own = takewhile(lambda text: not text.startswith(("●", "PASS ", "FAIL ", "Test Suites:")), block)
            yield match[1], "\n".join(own)
