import json
from collections import namedtuple
from datetime import datetime

import pytest

from bot.failures.build import failure_from_line
from bot.failures.grouping import group_by_cause
from bot.formats.readiness import FailedRun
from bot.statistics.shared_runs import DAY, HOUR, FailingTest, episodes, shared_runs, ties

Failing = namedtuple("Failing", "key test runs error", defaults=[""])
DNS, QUOTA = "lookup registry: no such host", "quota for volumes is used up"


def grouped(regressions):
    signals = ties([FailingTest(regression.test, regression.runs) for regression in regressions])
    return group_by_cause(regressions, lambda regression: failure_from_line(regression.error), signals)


def runs(numbers, job="a", **fields):
    """A job that runs every six hours."""
    return tuple(FailedRun(f"{job}{n}", n * 6 * HOUR, job, **fields) for n in numbers)


def keys(regressions):
    return [[member.key for member in cause.members] for cause in grouped(regressions)]


def labelled(shared, with_labels):
    def failing(given):
        failed = (
            FailedRun(
                run["run_id"],
                datetime.fromisoformat(run["start"]).timestamp(),
                failed_tests=run["failed_tests_in_run"],
                labels=tuple(run["sippy_labels"]) if with_labels else (),
            )
            for run in given["failed_runs"]
        )
        return Failing(str(given["regression_id"]), given["test_name"], tuple(failed))

    *single, across = json.loads((shared / "labelled/grouping.json").read_text())["cases"]
    return [(failing(c["input"]), c["expected"]) for c in single], list(map(failing, across["input"])), across


@pytest.mark.parametrize("with_labels", [True, False])
def test_labelled_regressions_split_into_their_causes(shared, with_labels):
    single, _, _ = labelled(shared, with_labels)
    assert len(single) == 3
    for regression, expected in single:
        found = {frozenset(run.id for run in episode) for episode in episodes(regression.runs)}
        assert found == set(map(frozenset, expected["groups"].values()))


@pytest.mark.parametrize("with_labels", [True, False])
def test_only_the_labelled_pair_shares_a_cause(shared, with_labels):
    _, regressions, case = labelled(shared, with_labels)
    together = [list(map(int, group)) for group in keys(regressions) if len(group) > 1]
    assert together == case["expected"]["pairs_sharing_a_cause"]
    first, second = (r.runs for r in regressions if int(r.key) in together[0])
    assert [shared_runs(first, second)] == list(case["expected"]["shared_runs"].values())


def test_a_long_quiet_spell_splits_unless_a_symptom_spans_it():
    assert list(map(len, episodes(runs([0, 1, 2, 3, 40, 41])))) == [4, 2]
    assert list(map(len, episodes(runs([0, 1, 2, 3, 40, 41], labels=("DnsTimeout",))))) == [6]


def test_a_weekly_job_is_not_split_at_every_run():
    assert len(episodes(FailedRun(str(week), week * 7 * DAY) for week in range(5))) == 1
    assert episodes([]) == []


def test_a_test_that_always_fails_does_not_absorb_its_neighbours():
    assert keys([Failing("always", "x", runs(range(30))), Failing("rare", "y", runs([3, 14, 25]))]) == [
        ["always"],
        ["rare"],
    ]


def test_mass_failures_join_only_tests_that_fail_nowhere_else():
    mass = runs([10, 11, 12], failed_tests=40)
    first, second = Failing("1", "x", mass + runs([1, 2])), Failing("2", "y", mass + runs([20, 21]))
    assert keys([first, second]) == [["1"], ["2"]]
    assert keys([Failing("1", "x", mass), Failing("2", "y", mass)]) == [["1", "2"]]


def test_an_onset_joins_one_test_across_variants_unless_the_errors_differ():
    aws, gcp, late = runs([4, 5, 6], "aws"), runs([5, 7, 8], "gcp"), runs([20, 21, 22], "azure")
    assert keys([Failing("1", "x", aws), Failing("2", "x", gcp), Failing("3", "x", late)]) == [["1", "2"], ["3"]]
    assert keys([Failing("1", "x", aws), Failing("2", "y", gcp)]) == [["1"], ["2"]]
    assert keys([Failing("1", "x", aws, DNS), Failing("2", "x", gcp, QUOTA)]) == [["1"], ["2"]]


def test_the_same_error_joins_different_tests():
    (cause,) = grouped([Failing("1", "x", runs([1, 2]), DNS), Failing("2", "y", runs([9], "b"), DNS)])
    assert cause.ties == ("error",)


def test_thirty_regressions_with_one_cause_are_one_group_among_five_hundred():
    one = [Failing(f"{t}/{v}", f"test {t}", runs(range(8, 20), f"variant{v}-")) for t in range(5) for v in range(6)]
    others = [Failing(str(n), f"other {n}", runs([n % 9, n % 9 + 3, n % 9 + 7], f"job{n}-")) for n in range(470)]
    *rest, last = grouped(others + one)
    assert (last.members, last.ties, len(rest)) == (tuple(one), ("onset", "runs"), 470)
