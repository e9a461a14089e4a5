import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bot.formats.readiness import Counts, Rules
from bot.statistics.decision import decide, results_to_flip
from bot.statistics.exact import Tally, binomial_tail, clean_runs_needed, fisher, rate_interval, stratified

tallies = st.builds(lambda failed, passed: Tally(failed, failed + passed), st.integers(0, 300), st.integers(1, 3000))
counts = st.builds(Counts, st.integers(0, 60), st.integers(0, 20), st.integers(0, 8))


def decided(case):
    params, adjust = dict(case["params"]), case["adjust"]
    params["min_failures"] = params.pop("min_fail")
    params["confidence"] = adjust["required_confidence"] or params["confidence"]
    sample, base = (c and Counts(c["success"], c["failure"], c["flake"]) for c in (case["sample"], case["base"]))
    return decide(sample, base, Rules(**params), adjust["pity_adjustment"], adjust["pass_rate_adjustment"])


def test_every_recorded_decision_of_sippy_is_reproduced(shared):
    cases = json.loads((shared / "sippy/decision_vectors.json").read_text())["cases"]
    assert len(cases) == 640
    for case in cases:
        decision, expected = decided(case), case["expected"]
        assert decision.fisher_exact == pytest.approx(expected["fisher_exact"], abs=1e-9), case["id"]
        assert case.get("p_equals_alpha") or decision.status == expected["status"], case["id"]


def test_the_cases_of_sippys_own_tests_are_reproduced(shared):
    cases = json.loads((shared / "sippy/upstream_test_vectors.json").read_text())["cases"]
    current = [case for case in cases if case["era"] == "current"]
    assert [decided(case).status for case in current] == [case["expected"]["status"] for case in current] != []


@pytest.mark.parametrize(
    ("sample", "base", "rules", "status"),
    [
        (Counts(27, 3), Counts(83), Rules(), -400),
        (Counts(28, 2), Counts(830), Rules(), 0),
        (Counts(57, 3), Counts(900), Rules(), -400),
        (Counts(17, 3), Counts(900), Rules(), -500),
        (Counts(96, 4), Counts(400), Rules(), 0),
        (Counts(97, 3), Counts(50, 50), Rules(), 300),
        (Counts(20, 0, 10), Counts(83), Rules(), 0),
        (Counts(20, 0, 10), Counts(83), Rules(flake_as_failure=True), -500),
        (Counts(), Counts(83), Rules(), -100),
        (Counts(5, 5), None, Rules(), 100),
        (Counts(47, 3), None, Rules(pass_rate_new_tests=95), -400),
    ],
)
def test_decision(sample, base, rules, status):
    assert decide(sample, base, rules).status == status


@given(tallies, tallies)
def test_fisher_agrees_with_scipy(sample, base):
    table = [[side.failed, side.total - side.failed] for side in (sample, base)]
    expected = stats.fisher_exact(table, alternative="greater").pvalue
    assert fisher(sample, base) == pytest.approx(expected, rel=1e-7, abs=1e-200)
    assert stratified([(sample, base)]) == pytest.approx(expected, abs=1e-9)


@given(tallies, st.floats(0.001, 0.999))
def test_binomial_tail_and_interval_agree_with_scipy(tally, rate):
    assert binomial_tail(tally, rate) == pytest.approx(stats.binom.sf(tally.failed - 1, tally.total, rate), abs=1e-9)
    assert rate_interval(tally) == pytest.approx(tuple(stats.binomtest(*tally).proportion_ci()), abs=1e-6)


def test_a_change_in_the_mix_of_jobs_is_significant_only_when_pooled():
    shaky, steady = (Tally(10, 40), Tally(2, 8)), (Tally(0, 10), Tally(0, 200))
    assert fisher(Tally(10, 50), Tally(2, 208)) < 1e-5
    assert stratified([shaky, steady]) > 0.5


@pytest.mark.parametrize(("rate", "runs"), [(0.1, 29), (0.01, 299), (0.5, 5), (1, 5)])
def test_clean_runs_needed(rate, runs):
    assert clean_runs_needed(rate) == runs


@given(counts, counts)
def test_the_number_of_results_that_flips_the_verdict_is_the_smallest(sample, base):
    regressed = decide(sample, base, Rules()).regressed
    step, most = (-1, sample.failures) if regressed else (1, sample.successes)
    moved = [Counts(sample.successes - step * n, sample.failures + step * n, sample.flakes) for n in range(most + 1)]
    flips = [n for n, other in enumerate(moved) if decide(other, base, Rules()).regressed != regressed]
    assert results_to_flip(sample, base, Rules()) == min(flips, default=None)
