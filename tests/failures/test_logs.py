"""One cleaning for every log, and telling a log from prose."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.failures.logs import clean_log
from bot.failures.pasted import is_prose

GO = """=== RUN   TestPlan
    plan_test.go:41: got "blue", want "green"
--- FAIL: TestPlan (0.01s)
FAIL
FAIL\texample.test/widget/pkg/store\t0.044s"""
OPERATOR = """INFO[2025-03-04T10:00:01Z] ci-operator version v1
INFO[2025-03-04T10:04:10Z] Executing test unit
ERRO[2025-03-04T10:06:01Z] Some steps failed:"""

PREFIXES = [
    "2025-03-04T10:06:0{n}.1234567Z ",
    "[2025-03-04T10:06:0{n}.123Z] ",
    "2025/03/04 10:06:0{n} ",
    "2025-03-04 10:06:0{n},123 | ",
    "10:06:0{n} ",
    "[10:06:0{n}] ",
    "Tue, 04 Mar 2025 10:06:0{n} GMT ",
    "Tue Mar  4 10:06:0{n} UTC 2025: ",
    "04-Mar-2025 10:06:0{n}\t",
    "Mar 04 10:06:0{n} node-1 runner[812]: ",
    "2025-03-04T10:06:0{n}.123456789+00:00 stdout F ",
    "I0304 01:55:3{n}.101] ",
    "unit\tRun go test\t2025-03-04T10:06:0{n}.1234567Z ",
    "174108276{n}.123 ",
    "[  1{n}.123456] ",
    "+{n}.2s ",
    "10{n} | ",
    "    1{n}\t",
    "1{n}: ",
    "L1{n} ",
    "10{n}\n",
    "10{n}",
    "#6 1{n}.3 ",
    "web_1  | ",
    "[pod/unit-x7k2p/test] ",
    "web-1 | 2025-03-04T10:06:0{n}Z ",
    "1{n} | [10:06:00] [unit] ",
    "> ",
    "\ufffd[31m",
    "^[[1;31m",
    "\\x1b[31m",
    "[0m[31m",
]


def lines(text):
    return [line for line in text.split("\n") if line]


@pytest.mark.parametrize("log", [GO, OPERATOR], ids=["go", "ci-operator"])
@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_that_lines_share_is_removed(prefix, log):
    assert clean_log("\n".join(prefix.format(n=n) + line for n, line in enumerate(lines(log)))) == log


@pytest.mark.parametrize(
    "wrapped", [f"{{Failed  {GO}\n}}", f"{{  {GO}}}", f"{{code:none}}{GO}{{code}}", f"```\n{GO}\n```"]
)
def test_a_wrapper_is_removed(wrapped):
    assert lines(clean_log(wrapped)) == lines(GO)


@pytest.mark.parametrize(
    "log",
    [
        GO,
        OPERATOR,
        "E0304 10:06:00.123456 7 main.go:25] no leader\nI0304 10:06:01.123456 7 main.go:26] leaving",
        'time="2025-03-04T10:06:00Z" level=error msg=a\ntime="2025-03-04T10:06:01Z" level=info msg=b',
        "[ERROR] no such plugin\n[ERROR] giving up\n[INFO] done",
        "a.go:1:2: undefined: x\na.go:2:2: undefined: y\na.go:3:2: undefined: z",
        "2:7  error  'x' is unused\n9:1  error  'y' is unused",
        "10.0.0.1:6443 refused\n10.0.0.2:6443 refused",
        "Mar 04 10:06:00.123 E ns/a pod/b failed\nMar 04 10:06:01.123 - 5s W ns/a pod/c slow",
        "[sig-cli] one test\n[sig-cli] another test",
        "query rate(errors[5m]) failed after [1m30s]",
        "> widget@1.0.0 test\nnot ok 1 adds\nnot ok 2 subtracts\nnpm ERR! Test failed",
    ],
    ids=lambda log: log[:20],
)
def test_what_belongs_to_the_log_stays(log):
    assert clean_log(log) == log


@pytest.mark.parametrize("prefix", ["101\t", "101 | ", "2025-03-04T10:06:01Z "])
def test_a_single_line_loses_a_plain_prefix(prefix):
    assert clean_log(f"{prefix}error: no zone") == "error: no zone"


@given(
    st.lists(
        st.sampled_from([*(p.format(n=n) for p in PREFIXES for n in (1, 2)), "\n", "a", "{  ", "}", "`"]), max_size=12
    )
)
def test_cleaning_twice_changes_nothing(pieces):
    once = clean_log("".join(pieces))
    assert clean_log(once) == once


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The build failed yesterday and I could not find the error. Can someone help?",
        "Our error budget is fine. Failure is not an option: we cannot miss the release.",
        "Please run the tests again, the docs are out of date",
        "diff --git a/a.go b/a.go\n+ return errors.New(x)",
        "Error handling: we should talk about it",
        "lunch at noon",
    ],
)
def test_prose(text):
    assert is_prose(text)


@pytest.mark.parametrize(
    "text",
    [
        GO,
        "timed out waiting for the condition",
        "error: please log in again",
        "The connection to the server localhost:8080 was refused - did you specify the right host or port?",
        "Why is this red?\npkg/a.go:9:1: exported func Run lacks a comment (revive)",
        "level=info msg=starting",
        "exit status 2",
        "\n".join(f"copied file-{name}.yaml" for name in "abcdef"),
    ],
    ids=lambda text: text[:20],
)
def test_a_log_or_a_lone_error_is_not_prose(text):
    assert not is_prose(text)
