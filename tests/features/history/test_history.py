import gzip
import json
import random
import time
from itertools import combinations, groupby

import pytest

from bot.features.history import answer as history
from bot.formats.links import first_id_at
from bot.formats.testgrid import parse_testgrid
from bot.runs.history import fetch
from bot.statistics.change_point import scan_p_value
from bot.statistics.exact import Tally, fisher
from bot.statistics.job_history import find_regressions
from tests.features.regression.conftest import finding, junit

JOB = "periodic-ci-example-e2e"
WIDTH = 120
STATUSES = {".": 1, "x": 12, "~": 13, "-": 0}


def grid(rows, healthy=300):
    """TestGrid's table. A row gives a test's newest results, oldest first, and it passed before them."""
    rows = {f"e2e.healthy {number}": "" for number in range(healthy)} | rows
    tests = [
        {
            "name": name,
            "statuses": [
                {"count": len(list(same)), "value": STATUSES[mark]}
                for mark, same in groupby(row.rjust(WIDTH, ".")[::-1])
            ],
        }
        for name, row in rows.items()
    ]
    newest_first = range(WIDTH, 0, -1)
    return json.dumps(
        {
            "query": f"test-platform-results-public/logs/{JOB}",
            "changelists": [str(run) for run in newest_first],
            "timestamps": [1_770_000_000_000 + run * 21_600_000 for run in newest_first],
            "tests": tests,
        }
    )


def groups(rows, healthy=300):
    found = find_regressions(parse_testgrid(grid(rows, healthy)), 30)
    return [[test.test for test in group] for group in found.groups]


def noise(rng, rate):
    return "".join("x" if rng.random() < rate else "." for _ in range(WIDTH))


def test_a_table_gives_a_ranked_list_with_strips(cli, tmp_path):
    path = tmp_path / "table.json.gz"
    path.write_bytes(gzip.compress(grid({"e2e.weaker": "x..x.~.x-.x...", "e2e.clear": "xxxxxxxx"}).encode()))
    text = " ".join(cli("history", path).out.split())
    assert "2 regressions among 302 tests in the newest 40 of 120 runs" in text
    assert text.index("....xxxxxxxx") < text.index("...x..x.~.x-.x...")
    clear, weaker = json.loads(cli("history", path, "--json", "--sample-runs", 20).out)["regressions"]
    assert (clear["test"], clear["first_bad_run"], clear["last_good_run"]) == ("e2e.clear", "113", "112")
    assert clear["p_value"] < weaker["p_value"] < 0.001


def test_the_order_of_the_runs_matters():
    assert groups({"e2e.a": "x" + "." * 50 + "xxx"}) == [["e2e.a"]]
    assert groups({"e2e.a": "x" + "." * 50 + "x........x........x........"}) == []


def test_the_more_tests_are_examined_the_more_evidence_is_needed():
    row, rng = {"e2e.a": "x....x.."}, random.Random(4)
    assert groups(row, healthy=20) == [["e2e.a"]]
    assert ["e2e.a"] not in groups(row | {f"e2e.rare {n}": noise(rng, 0.002) for n in range(1000)}, healthy=4000)


def test_tests_that_have_always_flaked_raise_no_alarm():
    rng = random.Random(1)
    tables = [{f"e2e.flaky {n}": noise(rng, rng.choice([0.01, 0.03, 0.1, 0.3])) for n in range(60)} for _ in range(8)]
    assert sum(len(groups(rows)) for rows in tables) <= 1


def test_a_few_runs_that_fell_apart_are_no_regression():
    rng = random.Random(2)
    broke = "x.......x......x......"
    rows = {f"e2e.victim {n}": "".join(mark if rng.random() < 0.7 else "." for mark in broke) for n in range(60)}
    assert groups(rows) == []
    assert groups(rows | {"e2e.real": "x.xx.x.x"}) == [["e2e.real"]]


def test_one_cause_that_fails_many_tests_is_one_group():
    rng = random.Random(3)
    same = {f"e2e.same {n}": "xx.xxx" for n in range(20)}
    assert list(map(len, groups(same))) == [20]
    scattered = {f"e2e.hit {n}": "".join(rng.choice("x.") if m == "x" else m for m in "xx.x" * 6) for n in range(50)}
    own, group = sorted(groups(scattered | {"e2e.own cause": "x" * 24}), key=len)
    assert own == ["e2e.own cause"]
    assert len(group) > 40


def test_steps_follow_the_test_that_failed_them():
    row = "x.xxx.xx"
    rows = {"Overall": row, "step graph.Run multi-stage test test phase": row, "e2e.cause": row}
    assert [group[0] for group in groups(rows)] == ["e2e.cause"]
    assert groups({"Overall": row, "step graph.install": row}) == [["step graph.install", "Overall"]]


def test_steps_that_fail_together_need_more_evidence_than_one_alone():
    row, others = "x......x.....x...", {f"step graph.other {n}": "" for n in range(20)}
    assert groups(others | {"step graph.gather": row}) == [["step graph.gather"]]
    assert groups(others | {f"step graph.gather {n}": row for n in range(8)}) == []


def test_what_is_not_a_regression_is_told_apart(cli):
    rows = {
        "e2e.mended": "xxxxxx" + "." * 20,
        "e2e.always": "x" * WIDTH,
        "e2e.new": "-" * 110 + "x" * 10,
        "e2e.flaky": "~" * 20,
    }
    found = json.loads(cli("history", "-", "--json", stdin=grid(rows)).out)
    assert (found["regressions"], found["recovered"]) == ([], ["e2e.mended"])
    assert found["always_failing"] == ["e2e.always", "e2e.new"]


def test_a_job_that_no_longer_reaches_its_tests_is_no_all_clear(cli):
    outcome = cli("history", "-", stdin=grid({f"e2e.{n}": "-" * 9 for n in range(50)}, healthy=1))
    assert "the newest 9 runs ended before them" in " ".join(outcome.out.split())


def test_the_p_value_allows_for_having_chosen_the_cut():
    def best(failures):
        tails = ((sum(run >= cut for run in failures), 12 - cut) for cut in range(6, 12))
        return min(fisher(Tally(found, length), Tally(3 - found, 12 - length)) for found, length in tails)

    orders = list(combinations(range(12), 3))
    for failures in ((9, 10, 11), (2, 8, 10), (6, 7, 11)):
        as_bad = sum(best(order) <= best(failures) * 1.000001 for order in orders)
        assert scan_p_value([run in failures for run in range(12)], 6) == pytest.approx(as_bad / len(orders))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not valid JSON"),
        (grid({}, 1).encode()[:-20], "not valid JSON"),
        (b'{"a-job": {"tests": []}}', "not TestGrid's table of one job"),
        (gzip.compress(b"{}", mtime=0)[:-5], "cut short"),
        (b'{"timestamps": [1e99], "tests": []}', "not Unix times"),
    ],
)
def test_a_bad_file_does_not_lose_the_others(cli, tmp_path, content, words):
    (tmp_path / "bad.json").write_bytes(content)
    (tmp_path / "good.json").write_text(grid({"e2e.a": "xxxxx"}), encoding="utf-16")
    outcome = cli("history", tmp_path / "bad.json", tmp_path / "good.json", "--json")
    bad, good = map(json.loads, outcome.out.splitlines())
    assert (outcome.status, good["regressions"][0]["test"]) == (1, "e2e.a")
    assert words in bad["error"]
    assert words in outcome.err


@pytest.mark.parametrize(
    "table", ['{"timestamps": [], "tests": null}', '{"timestamps": [1], "tests": [{"name": "a"}]}']
)
def test_too_few_runs_is_not_an_all_clear(cli, table):
    assert "Too few runs" in cli("history", "-", stdin=table).out


def test_real_tables(cli, shared):
    tables = sorted((shared / "corpus/testgrid").glob("periodic-*.json"))
    one_cause = shared / "history/periodic-ci-openshift-release-master-nightly-4.10-e2e-aws-single-node-serial.json.gz"
    *quiet, broken = map(json.loads, cli("history", *tables, one_cause, "--json").out.splitlines())
    assert [found["job"] for found in quiet] == [table.stem for table in tables]
    assert all(found["tests_judged"] > 100 for found in quiet)
    assert len(broken["regressions"]) > 50
    assert max(test["group"] for test in broken["regressions"]) <= 3


@pytest.fixture
def stored(store_run):
    """Forty runs, oldest first, in the last six of which one test fails."""

    def store(place=lambda number: "logs", count=40):
        ids = [first_id_at(time.time() - (count - number) * 21_600) for number in range(count)]
        for number, run in enumerate(ids):
            results = {"steady": None, "broken": "boom" if number >= count - 6 else None}
            store_run(f"{place(number)}/{JOB}/{run}", results)
        return ids

    return store


@pytest.mark.parametrize(
    "source", [JOB, f"https://prow.ci.openshift.org/job-history/gs/test-platform-results-public/logs/{JOB}"]
)
def test_a_job_is_read_from_its_bucket(cli, stored, source):
    ids = stored(count=24)
    found = json.loads(cli("history", source, "--json").out)
    assert (found["regressions"][0]["test"], found["regressions"][0]["first_bad_run"]) == ("broken", ids[-6])
    assert {test["group"] for test in found["regressions"]} == {1}


def test_only_the_newest_runs_are_read_and_each_only_once(stored, gcs, make_sources):
    ids, sources = stored(count=65), make_sources()
    report = history.triage_history(JOB, sources)
    assert {name.split("/")[2] for name in gcs.downloads} == set(ids[5:])
    assert finding(report, "history-regression").links[0].url.endswith(f"/logs/{JOB}/{ids[-6]}")
    gcs.calls.clear()
    assert (history.triage_history(JOB, sources), gcs.downloads) == (report, [])


def test_downloads_stop_at_the_budget_and_go_on_next_time(stored, make_sources, monkeypatch):
    stored(count=20)
    monkeypatch.setattr(fetch, "REQUEST_BUDGET", 1000)
    sources = make_sources()
    first, unread = history.job_history(JOB, sources)
    assert (len(first.runs), unread[0].source) == (10, "10 runs")
    second, unread = history.job_history(JOB, sources)
    assert (len(second.runs), unread) == (20, ())


def test_unfinished_aborted_and_damaged_runs_do_not_count_as_results(stored, gcs, make_sources):
    ids = stored(count=24)
    gcs.put(f"logs/{JOB}/{int(ids[-1]) + 1}/started.json", "{}")
    gcs.put(f"logs/{JOB}/{ids[0]}/finished.json", '{"result": "ABORTED"}')
    gcs.put(f"logs/{JOB}/{ids[1]}/artifacts/junit_more.xml", "<testsuite")
    gcs.put(f"logs/{JOB}/{ids[2]}/artifacts/e2e/gather-extra/junit_symptoms.xml", junit({"steady": "afterwards"}))
    found, unread = history.job_history(JOB, make_sources())
    assert [run.id for run in found.runs] == ids[1:]
    assert [(item.source, item.reason[:12]) for item in unread] == [("1 run", "a JUnit file")]
    assert not any("gather-extra" in name for name in gcs.downloads)


@pytest.mark.parametrize(("pulls", "expected"), [(range(24), ["broken"]), ([*range(18), *[99] * 6], [])])
def test_one_pr_that_keeps_failing_is_not_the_jobs_regression(stored, make_sources, pulls, expected):
    stored(lambda number: f"pr-logs/pull/org_repo/{pulls[number]}", count=24)
    found, _ = history.job_history(JOB, make_sources())
    assert [group[0].test for group in found.groups] == expected


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["no-such-job"], 1, "has no runs of no-such-job"),
        (["missing.json"], 1, "There is no file missing.json"),
        (["https://example.com/job"], 2, "Give a job's full name"),
        ([JOB, "--sample-runs", "0"], 2, "from 2 to 1000"),
    ],
)
def test_a_wrong_source_gets_one_sentence(cli, gcs, arguments, status, words):
    outcome = cli("history", *arguments)
    assert outcome.status == status
    assert words in outcome.err


@pytest.mark.parametrize(
    ("rows", "healthy", "expected"),
    [
        ({"e2e.a": "x" * 8}, 20, ("regressed", ("e2e.a",), "proven", "triage-first-bad-run")),
        ({"e2e.a": "x....x.."}, 20, ("regressed", ("e2e.a",), "likely", "triage-first-bad-run")),
        ({f"e2e.{n}": "-" * 9 for n in range(50)}, 1, ("stalled", (), "likely", "triage-newest-run")),
        ({}, 20, ("steady", (), "likely", "")),
        ({}, 0, ("too-few-runs", (), "unknown", "wait-for-runs")),
    ],
)
def test_the_report_carries_its_diagnosis(make_sources, rows, healthy, expected):
    found = history.table_report(find_regressions(parse_testgrid(grid(rows, healthy)), 30), make_sources()).diagnosis
    assert (found.cause.kind, found.cause.failure.tests, found.confidence, found.advice.reason) == expected


def test_a_run_cached_with_a_worded_fault_is_read_again(stored, gcs, make_sources):
    ids, sources = stored(count=12), make_sources()
    gcs.put(f"logs/{JOB}/{ids[1]}/artifacts/junit_more.xml", "<testsuite")
    # The form in which 829de4a cached a run.
    fault = "a JUnit file is cut short, so its later tests count as not run"
    cached = {"run": {"id": ids[1], "started": 1, "path": ""}, "suites": {"": {"Overall": "."}}}
    for run, faults in ((ids[1], [fault]), (ids[2], [])):
        record = cached | {"run": cached["run"] | {"id": run}, "faults": faults}
        sources.memory.cache(f"results:{sources.gcs.readable('')}/{JOB}/{run}", json.dumps(record).encode(), 60)
    found, unread = history.job_history(JOB, sources)
    assert (len(found.runs), [item.source for item in unread]) == (12, ["1 run"])
    assert {name.split("/")[2] for name in gcs.downloads} == set(ids) - {ids[2]}
