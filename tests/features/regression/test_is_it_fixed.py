import pytest

from tests.features.regression.conftest import finding
from tests.features.regression.forms import FORMS, OTHER_TEST, SIPPY, TEST
from tests.features.regression.world import API, BROKEN, CLEAN, DAY, ERROR, JOB, OTHER_ERROR, TODAY, runs


@pytest.mark.parametrize(
    ("since", "base_failures", "is_resolved", "state", "words"),
    [
        ("..x. x..x .x.. x.x.", 0, False, "failing", "Still failing"),
        ("....", 0, False, "failing", "Still failing"),
        ("." * 12, 0, False, "fixed", "12 clean runs in a row, where 11 prove a fix"),
        ("." * 8, 0, True, "quiet", "8 clean runs, of the 11 that would prove a fix"),
        ("." * 12, 0, True, "fixed", "12 clean runs in a row"),
        (".... ..x.", 0, True, "failing-after-fix", "1 of 6 runs failed since the fix"),
        ("..x. " + "." * 12, 0, True, "failing-after-fix", "1 of 14 runs failed since the fix"),
        ("..x. " + "." * 32, 0, True, "fixed", "33 clean runs in a row"),
        ("x... ....", 0, True, "quiet", "perhaps on a payload built before it"),
        ("." * 38 + "x.", 4, True, "fixed", "Back to normal: 1 of 38 runs failed"),
        ("." * 14 + "M.", 0, True, "fixed", "leaves out 1 run in which it failed along with many other tests"),
        (".... M.MM", 0, True, "failing-after-fix", "3 of 6 runs failed"),
    ],
)
def test_is_it_still_failing(world, ask, since, base_failures, is_resolved, state, words):
    days = len(since.replace(" ", "")) // 4
    world.add(runs(CLEAN + BROKEN + since), base={JOB: (base_failures, 120)})
    report = ask(world.link(ending=days), fixed_at=TODAY - days * DAY if is_resolved else None)
    assert finding(report, "regression-state").data == {"state": state}
    assert words in report.context[0]
    assert (report.verdict.category == "fixed") == (state == "fixed")


def test_a_rare_failure_that_has_been_absent_for_days_is_quiet(world, ask):
    world.add(runs(CLEAN + "x... ...x ...x" + "." * 16))
    assert ask(world.link(ending=4)).context[0].endswith("16 clean runs, of the 27 that would prove a fix.")


@pytest.mark.parametrize("days", [20, 100])
def test_a_test_that_stopped_running_is_not_called_fixed(world, ask, days):
    world.add(runs(CLEAN + BROKEN, ending=days))
    report = ask(world.link(ending=days), fixed_at=TODAY - days * DAY)
    assert finding(report, "regression-state").data == {"state": "quiet"}
    assert report.next_step.startswith("Check that the test and its jobs still run")


@pytest.mark.parametrize(("error", "words"), [(ERROR, "reopen the bug"), (OTHER_ERROR, "File a new bug")])
def test_a_resolved_triage_that_fails_again_is_told_from_a_new_cause(world, ask, error, words):
    test = world.add(runs(CLEAN + BROKEN + ".... ..xx"), bug="OCPBUGS-1", resolved=TODAY - 2 * DAY)
    for run in test.runs[-2:]:
        run.error = error
    report = ask(f"{SIPPY}{API}/triages/1")
    assert report.verdict.summary.startswith("Failing again after the fix")
    assert words in report.next_step


def test_a_bug_with_several_tests_is_as_bad_as_its_worst(world, ask):
    world.add(runs(CLEAN + BROKEN + CLEAN), closed=TODAY - 5 * DAY)
    world.add(runs(CLEAN + BROKEN), test=OTHER_TEST, test_id="other")
    report = ask(FORMS["H"])
    assert [f.data["test"] for f in report.findings if f.rule == "regression"] == [OTHER_TEST, TEST]
    assert finding(report, "regression-state").data == {"state": "failing"}


def test_a_large_triage_takes_few_calls_and_is_not_fixed_on_a_sample(world, ask, sippy):
    for number in range(30):
        world.add(runs(CLEAN + BROKEN + CLEAN), test=f"test {number}", test_id=str(number), bug="OCPBUGS-1")
    report = ask(f"{SIPPY}{API}/triages/1")
    assert finding(report, "regression-state").data == {"state": "quiet"}
    assert "25 other regressions" in report.context[0]
    assert len(sippy.calls) < 20
