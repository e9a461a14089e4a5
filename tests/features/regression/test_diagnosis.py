import pytest

from bot.failures.build import failure_in
from bot.failures.key import failure_key, same_failure
from bot.features.regression.analysis.codes import RegressionStep
from bot.features.regression.messages.verdicts import STEPS
from bot.model.diagnosis import Owner
from tests.features.regression.conftest import finding
from tests.features.regression.forms import COMPONENT, FORMS, TEST, VIEW_LINK
from tests.features.regression.world import BROKEN, CLEAN, DAY, ERROR, OTHER_ERROR, TODAY, runs


def codes(report):
    return report.diagnosis.cause.kind, report.diagnosis.confidence, report.diagnosis.advice.reason


def test_every_advice_reason_has_a_sentence():
    assert set(STEPS) == set(RegressionStep)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("20/10/0 vs 200/0/0", ("real", "proven", "find_first_failure")),
        ("26/4/0 vs 100/0/0", ("probably_real", "likely", "find_first_failure")),
        ("27/3/0 vs 83/0/0", ("thin_evidence", "likely", "compare_errors")),
        ("28/2/0 vs 200/0/0", ("too_early", "likely", "wait_for_runs")),
        ("20/0/10 vs 83/0/0", ("flakier", "likely", "check_first_attempt")),
        ("97/3/0 vs 50/50/0", ("improved", "likely", "nothing_to_fix")),
        ("30/0/0 vs 83/0/0", ("not_shown", "likely", "nothing_to_fix")),
        ("sample 27/3/0", ("no_base", "unknown", "give_base")),
        ("0/0/0 vs 83/0/0", ("no_runs", "unknown", "check_test_runs")),
        (FORMS["F"], ("no_counts", "unknown", "give_counts")),
    ],
)
def test_counts_alone_are_diagnosed_and_have_no_state(ask, text, expected):
    report = ask(text)
    assert (codes(report), report.regression_state) == (expected, "unread")


@pytest.mark.parametrize(
    ("since", "is_resolved", "state", "expected"),
    [
        ("x.x.", False, "failing", ("real", "proven", "compare_runs")),
        ("." * 12, False, "fixed", ("stopped_failing", "likely", "close_any_bug")),
        ("." * 12, True, "fixed", ("fixed", "likely", "close_bug")),
        ("." * 8, True, "quiet", ("real", "proven", "wait_to_close")),
        ("......xx", True, "failing-after-fix", ("same_error_after_fix", "proven", "reopen_bug")),
    ],
)
def test_recent_runs_decide_the_state_and_the_advice(world, ask, since, is_resolved, state, expected):
    days = len(since) // 4
    world.add(runs(CLEAN + BROKEN + since))
    report = ask(world.link(ending=days), fixed_at=TODAY - days * DAY if is_resolved else None)
    assert (codes(report), report.regression_state) == (expected, state)
    assert finding(report, "regression-state").in_headline


def test_the_cause_is_the_failure_that_most_runs_share(world, ask):
    world.add(runs(CLEAN + "xxxx")).runs[-1].error = OTHER_ERROR
    diagnosis = ask(world.link()).diagnosis
    assert same_failure(diagnosis.cause.failure, failure_in(ERROR))
    assert diagnosis.cause.failure.tests == (TEST,)
    assert [failure.error for failure in diagnosis.other_failures] == [OTHER_ERROR]
    assert [evidence.text for evidence in diagnosis.evidence] == [ERROR]
    assert diagnosis.owner == Owner("unknown", COMPONENT)


def test_a_vague_error_that_repeats_is_one_error_but_no_cause(world, ask):
    for seconds, run in enumerate(world.add(runs(CLEAN + "xxxx")).runs):
        run.error = f"timed out after {seconds}s waiting for the condition"
    report = ask(world.link())
    assert finding(report, "regression-errors").data == {"read": 4, "errors": 1}
    assert failure_key(report.diagnosis.cause.failure) == ""


def test_an_operator_that_the_errors_name_is_the_owner(world, ask):
    for run in world.add(runs(CLEAN + BROKEN)).runs:
        run.error = "error: clusteroperator/etcd is degraded: quorum lost"
    assert ask(world.link()).diagnosis.owner == Owner("product", "Etcd")


def test_a_view_is_diagnosed_and_has_no_state(world, ask):
    for name in "ab":
        world.add(runs(CLEAN + BROKEN), test=name, test_id=name)
    report = ask(VIEW_LINK)
    assert (codes(report), report.regression_state) == (("view", "likely", "give_one_test"), "")
