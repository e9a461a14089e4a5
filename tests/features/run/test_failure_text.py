"""Pasted logs and single files."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.policy import Policy
from bot.features.run.pasted import analyze_failure_text
from tests.runs import samples as s
from tests.runs.samples import case, quotes, suite

GO = "=== RUN   TestSync\n    sync_test.go:31: got 2 widgets, want 0\n--- FAIL: TestSync (0.01s)\nFAIL"
GINKGO = """• [FAILED] [3.1 seconds]
Widgets [It] spin
  [FAILED] Expected
      <int>: 2
  to equal
      <int>: 0
  In [It] at: widget_test.go:9
------------------------------
Summarizing 1 Failure:
  [FAIL] Widgets [It] spin"""
TESTIFY = """--- FAIL: TestSync (0.00s)
    sync_test.go:31:
        \tError Trace:\t/src/sync_test.go:31
        \tError:      \tNot equal:
        \t            \texpected: 0
        \t            \tactual  : 2
        \tTest:       \tTestSync"""
PYTEST = "FAILED tests/test_a.py::test_sync - AssertionError: 2 != 0"


@pytest.mark.parametrize(
    ("text", "test", "quoted"),
    [
        (GO, "TestSync", "sync_test.go:31: got 2 widgets, want 0"),
        (GINKGO, "Widgets [It] spin", "[FAILED] Expected 2 to equal 0"),
        (TESTIFY, "TestSync", "sync_test.go:31: Error: Not equal: expected: 0 actual : 2"),
        (PYTEST, "tests/test_a.py::test_sync", "AssertionError: 2 != 0"),
    ],
    ids=["go", "ginkgo", "testify", "pytest"],
)
def test_a_test_runners_output(paste, text, test, quoted):
    report = paste(text)
    assert (report["failed_tests"], quotes(report)) == ([test], [quoted])


@pytest.mark.parametrize("prefix", ["level=fatal msg=", "F1029 13:02:39.212928 7 main.go:25] ", "FATA[0120] "])
def test_a_line_logged_as_an_error_is_quoted_whatever_its_words(paste, prefix):
    assert quotes(paste(f"{prefix}the disk is too small for the image")) == ["the disk is too small for the image"]


WRAPPINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "indented": lambda text: textwrap.indent(text, "    "),
    "quoted": lambda text: textwrap.indent(text, "> ", lambda _: True),
    "jira": lambda text: f"{{code:none}}{text}{{code}}",
    "markdown": lambda text: f"Why is this red?\n```console\n{text}\n```\nThanks",
    "nbsp": lambda text: text.replace(" ", "\xa0"),
}
TEXTS = {
    "go": GO,
    "lease": s.LEASE_LOG,
    "step": s.steps_log(("pre", "ipi-conf", "error: no zone matches")),
    "junit": suite(case("a", "no route")),
}


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_as_people_paste_it_reads_like_clean_text(paste, text, wrap):
    assert paste(wrap(text))["verdict"] == paste(text)["verdict"]


@pytest.mark.parametrize(
    "prose",
    [
        "",
        "The build failed yesterday and I could not find the error. Can someone help?",
        "Our error budget is fine. Failure is not an option: we cannot miss the release.",
        "Please run the tests again, the docs are out of date",
        "diff --git a/a.go b/a.go\n+ return errors.New(x)",
        "Error handling: we should talk about it",
        "is OCPBUGS-1 still failing?",
        "OCPBUGS-1 keeps failing on metal",
    ],
)
def test_prose_has_no_cause(prose):
    assert analyze_failure_text(prose, Policy()) is None


def test_a_lone_error_is_quoted_and_given_no_category(paste):
    report = paste("error: the server could not find the requested resource")
    assert (report["verdict"]["category"], report["verdict"]["confidence"]) == ("unknown", "likely")
    assert quotes(report) == ["error: the server could not find the requested resource"]


def test_pasted_text_gets_advice_but_no_command(paste):
    retest = paste('failed to acquire lease for "aws-quota-slice": resources not found')["retest"]
    assert (retest["advice"], retest["command"]) == ("retest", None)
    assert "misspelt" in retest["reason"]


def test_a_cut_junit_file_still_gives_the_failures_before_the_cut(paste):
    report = paste(suite(case("a", "no route"), case("b"))[:-30])
    assert (report["failed_tests"], len(report["unread"])) == (["a"], 1)


@pytest.mark.parametrize("xml", ["<testsuite><testc", suite(case("a"), case("b"))[:-30]])
def test_a_cut_junit_file_is_never_called_passed(cli, xml):
    outcome = cli("analyze", "-", "--offline", stdin=xml)
    assert outcome.status == 1
    assert "cut short" in outcome.err


PIECES = [*s.LEASE_LOG.splitlines(), *TEXTS["step"].splitlines(), *GO.splitlines(), *GINKGO.splitlines(), s.TIMED_OUT]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=30), max_size=25))
def test_any_jumble_of_log_lines_stays_inside_the_limits(lines):
    if report := analyze_failure_text("\n".join(lines).replace("\x1b[36m", "").replace("\x1b[0m", ""), Policy()):
        assert report.verdict.summary
        assert len(report.verdict.evidence) <= 3
        assert all(0 < len(line.text) <= 300 for line in report.verdict.evidence)


def test_most_labelled_reports_get_advice_that_was_right(shared):
    """Several cannot be told from their lines alone, such as a misnamed lease type or an e2e test that a PR broke."""
    right, wasted = [], []
    for line in (shared / "labelled/failure-reports.jsonl").read_text().splitlines():
        labelled = json.loads(line)
        report = analyze_failure_text("\n".join(labelled["error_lines"]), Policy())
        advice = report.retest.advice if report else "none"
        if advice != "none" and labelled["retest_right"] is not None:
            blamed = advice == "fix" and labelled["class"] != "pr_fault"
            right += [labelled["id"]] * (not blamed and (advice == "retest") == (labelled["retest_right"] is True))
            wasted += [labelled["id"]] * (advice == "retest" and labelled["retest_right"] is not True)
    assert len(right) >= 20, right
    assert len(wasted) <= 7, wasted
