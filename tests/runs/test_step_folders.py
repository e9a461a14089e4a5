"""A run that has its steps' folders and no top-level log."""

import json

import pytest

from tests.runs.samples import case, quotes, suite

WRAPPER = (
    '{"component":"entrypoint","error":"wrapped process failed: exit status 1","level":"error",'
    '"msg":"Error executing test process","severity":"error","time":"2026-05-01T%02d:00:00Z"}'
)


def step(name, log, result=None, at=0, under="artifacts/e2e-aws/"):
    files = {f"{under}{name}/build-log.txt": log} if log else {}
    record = {"timestamp": 1_780_000_000 + at, "passed": result == "SUCCESS", "result": result}
    return files | ({f"{under}{name}/finished.json": json.dumps(record)} if result else {})


def blamed(report):
    return report["run"]["failed_step"], quotes(report)[:1]


@pytest.mark.parametrize("under", ["artifacts/e2e-aws/", "e2e-aws/", ""])
def test_the_first_step_that_failed_is_blamed(triage, under):
    report = triage(
        step("a-conf", "error: retrying, and then fine", "SUCCESS", 1, under)
        | step("observers-watch", "error: stopped", "FAILURE", 2, under)
        | step("widget-tests", "error: the widget has no route", "FAILURE", 3, under)
        | step("b-release", "error: nothing to release", "FAILURE", 4, under)
        | step("gather-extra", "error: no API", "FAILURE", 5, under)
    )
    assert blamed(report) == ("widget-tests", ["error: the widget has no route"])


def test_the_failed_steps_junit_is_read(triage):
    junit = {"artifacts/e2e-aws/widget-tests/artifacts/junit.xml": suite(case("routes work", "no route"))}
    assert triage(step("widget-tests", "done", "FAILURE") | junit)["failed_tests"] == ["routes work"]


def test_without_records_the_wrappers_last_line_shows_what_failed(triage):
    report = triage(
        step("a-release", f"error: nothing to release\n{WRAPPER % 9}")
        | step("b-tests", "error: harmless")
        | step("c-tests", f"error: the widget has no route\n{WRAPPER % 8}")
    )
    assert blamed(report) == ("c-tests", ["error: the widget has no route"])


def test_a_failed_step_without_its_log_is_named_and_no_other_log_is_quoted(triage):
    report = triage(step("ipi-install", "", "FAILURE", 1) | step("gather-extra", "error: no API", "FAILURE", 2))
    assert blamed(report) == ("ipi-install", [])


def test_teardown_is_not_blamed_when_the_tests_are_not_there(triage):
    assert triage(step("gather-extra", "error: no API", "FAILURE"))["verdict"]["category"] == "unknown"


def test_steps_that_all_passed_are_said_to_have(triage):
    report = triage(step("widget-tests", "error: harmless", "SUCCESS") | step("conf", "ok", "SUCCESS"))
    assert quotes(report) == []
    assert "no failure is recorded for the 2 steps" in report["unread"][0]["reason"]


def test_a_folder_of_runs_is_not_taken_for_steps(triage):
    assert quotes(triage(step("101", "error: a", "FAILURE", under="") | step("102", "ok", "SUCCESS", under=""))) == []
