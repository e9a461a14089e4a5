"""Retest advice once other runs, the PR's state and Sippy are known."""

import json
from contextlib import closing

import msgspec
import pytest

from bot.context.analysis.repeats import Repeat, repeats
from bot.failures.build import failure_from_line
from bot.features.run.answer import triage_run
from bot.runs.diagnose import diagnose_run
from bot.store.database import Database
from tests.runs import samples as s
from tests.runs.samples import failed_tests, failed_with, finding, records

TEST = "[sig-network] routes reach their pods"
ERROR = "no route to host 10.0.0.4 from pod client-x7k2p"
SAME = {TEST: "no route to host 10.9.9.1 from pod client-b4q8z"}
OTHER_WAY = {TEST: "the serving certificate has expired"}
COMPILE_LOG = s.build_log("widget", "pkg/a.go:4:2: undefined: newWidget")


class World:
    """PR 7, whose run at hour 0 is the one asked about."""

    def __init__(self, gcs, sippy, github, sources):
        self.gcs, self.sippy, self.github, self.sources = gcs, sippy, github, sources
        self.pull = github.add_pull("openshift/widget", 7)
        sippy.answers = {"/tests": [], "/tests/outputs": [], "/tests/bugs": None}
        sippy.answers["/releases"] = releases(("5.0", "OCP", "2026-04-01", None))

    def failed(self, number, hours, failures=SAME, **options):
        self.gcs.put_run(s.pull_path(number, hours), failed_tests(failures, number=number, **options))

    def broke(self, number, hours, log, **options):
        self.gcs.put_run(s.pull_path(number, hours), failed_with(log, number=number, **options))

    def ended(self, number, hours, state="success", **options):
        self.gcs.put_run(s.pull_path(number, hours), records(state, number, **options))

    def rated(self, percentage, *outputs):
        self.sippy.answers["/tests"] = [{"name": TEST, "current_runs": 400, "current_pass_percentage": percentage}]
        self.sippy.answers["/tests/outputs"] = [{"url": "", "output": f"fail [b.go:9]: {text}"} for text in outputs]

    def ask(self, path=None):
        *_, report = triage_run(self.sources.gcs.run("", path or s.pull_path()), self.sources)
        return json.loads(msgspec.json.encode(report))

    def advice(self):
        retest = self.ask()["retest"]
        return retest["advice"], retest["command"]


@pytest.fixture
def world(gcs, sippy, github, make_sources):
    world = World(gcs, sippy, github, make_sources())
    world.failed(7, 0, {TEST: ERROR})
    return world


@pytest.fixture
def remembering(world):
    """As the bot does, which has a database."""
    with closing(Database(world.sources.settings.database_url)) as world.sources.database:
        world.sources.database.prepare()
        yield


RETEST = ("retest", "/test e2e-aws")


def test_a_first_failure_with_no_history_is_worth_one_rerun(world):
    assert world.advice() == RETEST


def test_the_same_error_on_other_prs_with_a_pass_since(world):
    for number in (1, 2, 3):
        world.failed(number, -number / 4)
    world.ended(4, 1)
    report = world.ask()
    assert report["context"] == ["The same error hit 3 other PRs within 45 min, and the job has passed since."]
    assert report["retest"]["command"] == "/test e2e-aws"
    assert [link["label"] for link in finding(report, "seen-elsewhere")["links"]] == [f"widget#{n}" for n in (1, 2, 3)]


def test_the_same_test_failing_another_way_elsewhere_is_not_the_same_failure(world):
    world.failed(1, -1, OTHER_WAY)
    world.ended(2, -2)
    assert world.ask()["context"] == ["Not seen in 2 nearby runs on other PRs, of which 1 passed."]


@pytest.mark.parametrize(
    ("hours", "optional", "expected"),
    [(1, False, ("wait", None)), (4, False, ("override", "/override ci/prow/e2e-aws")), (4, True, ("wait", None))],
)
def test_broken_for_everyone(world, hours, optional, expected):
    world.failed(7, 0, optional=optional)
    for number in (1, 2, 3):
        world.failed(number, -number * hours)
    assert world.advice() == expected


def test_a_failure_of_ones_own_beside_the_shared_one_rules_out_an_override(world):
    world.failed(7, 0, SAME | {"[sig-cli] mine": "unknown flag"})
    for number in (1, 2, 3):
        world.failed(number, -number * 4)
    assert world.advice() == ("wait", None)


def test_a_compile_error_on_every_pr_is_the_base_branchs(world):
    for number, hours in ((7, 0), (1, -1), (2, -2)):
        world.broke(number, hours, COMPILE_LOG)
    assert world.advice() == ("wait", None)


def test_the_same_slip_by_other_authors_is_still_ones_own(world):
    for number, hours in ((7, 0), (1, -1), (2, -3)):
        world.broke(number, hours, s.build_log("widget", "go: inconsistent vendoring in /src:"))
    world.ended(3, -2)
    world.ended(4, 1)
    assert world.advice() == ("fix", None)


def test_a_conflict_stays_ones_own_whoever_else_has_it(world):
    for number, hours in ((7, 0), (1, -1), (2, -2)):
        world.broke(number, hours, s.build_log("src", "CONFLICT (content): Merge conflict in go.sum", "cloning_source"))
    assert world.advice() == ("fix", None)


def test_a_failure_that_repeats_only_on_this_pr_is_the_changes(world):
    world.failed(7, -3)
    world.ended(1, -1)
    world.rated(90, ERROR)
    report = world.ask()
    assert (report["retest"]["advice"], report["retest"]["command"]) == ("fix", None)
    assert report["context"][0] == "The same test failed in both comparable runs on this PR."


def test_a_pass_on_this_pr_starts_the_count_again(world):
    world.failed(7, -6)
    world.ended(7, -3)
    assert world.advice() == RETEST


def test_a_commit_that_broke_the_test_is_not_excused_by_older_commits(world):
    world.failed(7, -1)
    for n in range(2, 8):
        world.failed(7, -n, {f"other {n}": "boom"}, sha="b2" * 20)
    assert world.advice() == ("fix", None)


def test_an_error_that_a_later_commit_fixed_does_not_count(world):
    for n in range(1, 6):
        world.broke(7, -n, COMPILE_LOG, sha="b2" * 20)
    assert world.advice() == RETEST


def test_an_outage_that_has_ended_is_worth_a_rerun_however_often_it_hit(world):
    for number, hours in ((7, 0), (7, -1), (1, -2)):
        world.broke(number, hours, s.LEASE_LOG)
    world.ended(2, 1)
    assert world.advice() == RETEST


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda world: setattr(world.pull, "sha", "c3" * 20), "older commit"),
        (lambda world: setattr(world.pull, "state", "closed"), "closed"),
        (lambda world: world.ended(7, 1, "pending"), "already running"),
        (lambda world: world.ended(7, 1), "has passed since"),
        (lambda world: world.failed(7, 1), "has run again"),
    ],
)
def test_a_run_that_no_longer_matters_is_not_rerun(world, change, said):
    change(world)
    retest = world.ask()["retest"]
    assert (retest["advice"], retest["command"]) == ("none", None)
    assert said in retest["reason"]


def test_without_github_a_newer_run_shows_the_newer_commit(world):
    world.github.down = True
    world.ended(7, 1, "pending", sha="c3" * 20)
    report = world.ask()
    assert "older commit" in report["retest"]["reason"]
    assert [item["source"] for item in report["unread"]] == ["GitHub"]


def test_an_aborted_run_that_nothing_replaced_is_rerun(world):
    world.ended(7, 0, "aborted")
    assert world.advice() == RETEST


@pytest.mark.parametrize(
    ("percentage", "outputs", "advice", "said"),
    [
        (91, [SAME[TEST]], "retest", "known flake"),
        (91, [OTHER_WAY[TEST]], "fix", "not with this error"),
        (99.9, [], "fix", "rarely fails"),
        (99.5, [SAME[TEST]], "retest", "known flake"),
        (4, [SAME[TEST]], "wait", "almost everywhere"),
    ],
)
def test_sippys_pass_rate_and_errors(world, percentage, outputs, advice, said):
    world.rated(percentage, *outputs)
    report = world.ask()
    assert report["retest"]["advice"] == advice
    assert said in report["retest"]["reason"]
    assert f"passed {percentage}% of 400 runs" in report["context"][0]


def test_a_test_that_an_outage_failed_is_not_blamed_on_the_change_for_being_reliable(world):
    world.failed(7, 0, {TEST: "cannot add a machine: InsufficientInstanceCapacity: no m6a capacity in this zone"})
    world.rated(99.9)
    assert world.advice() == RETEST


def test_only_open_bugs_are_named(world):
    bugs = {"OCPBUGS-1": "New", "OCPBUGS-2": "Closed"}
    world.sippy.answers["/tests/bugs"] = [
        {"key": k, "status": v, "url": f"https://j.example/{k}"} for k, v in bugs.items()
    ]
    assert [link["label"] for link in finding(world.ask(), "open-bugs")["links"]] == ["OCPBUGS-1"]


def test_sippy_being_down_is_said_and_changes_nothing_else(world):
    world.sippy.down = True
    report = world.ask()
    assert [item["source"] for item in report["unread"]] == ["Sippy"]
    assert report["retest"]["advice"] == "retest"


def test_what_the_bot_saw_in_another_job_counts(world, remembering):
    elsewhere = s.pull_path(9, -1, "pull-ci-openshift-widget-main-e2e-gcp")
    world.gcs.put_run(elsewhere, failed_tests(SAME, number=9))
    world.ask(elsewhere)
    assert world.ask()["context"] == ["The same error hit 1 other PR within 1 h."]


def test_a_periodic_is_compared_with_its_own_runs_and_never_retested(world):
    for hours in (0, -6, -12):
        world.gcs.put_run(s.periodic_path(hours), failed_tests(SAME, kind="periodic"))
    world.gcs.put_run(s.periodic_path(-18), records("success", kind="periodic"))
    report = world.ask(s.periodic_path())
    assert report["context"][0].startswith(f"Broken since run {s.run_id(-12)} of 21 Sep")
    assert (report["retest"]["advice"], report["retest"]["command"]) == ("none", None)
    assert {call.query.get("release") for call in world.sippy.calls} == {"4.20", None}


def test_a_busy_job_costs_a_bounded_number_of_reads(world):
    for number in range(100, 200):
        world.broke(number, (number - 150.5) / 10, s.LEASE_LOG)
    world.ask()
    assert len(world.gcs.calls) < 120


def test_the_first_verdict_asks_neither_sippy_nor_github(world):
    assert diagnose_run(world.sources.gcs.run("", s.pull_path()), world.sources).found.tests.names == (TEST,)
    assert not world.sippy.calls + world.github.calls


@pytest.mark.parametrize(
    ("runs", "fewest"), [(1, 2), (2, 2), (3, 3), (4, 4), (5, 4), (6, 5), (7, 5), (8, 6), (9, 7), (10, 7)]
)
def test_how_many_repeats_make_a_failure_permanent(runs, fewest):
    assert Repeat("t", failure_from_line(""), fewest, runs).permanent
    assert not Repeat("t", failure_from_line(""), fewest - 1, runs).permanent


@pytest.mark.parametrize("index", range(6))
def test_the_labelled_permafail_cases(shared, world, index):
    labelled = json.loads((shared / "labelled/permafail.json").read_text())["cases"][index]
    runs, expected = labelled["input"]["failed_runs"], labelled["expected"]
    world.gcs.objects.clear()
    for age, run in enumerate(runs):
        if run["failed_tests"]:
            world.failed(7, -age, dict.fromkeys(run["failed_tests"], "boom"))
        else:
            world.broke(7, -age, s.steps_log(("pre", "ipi-install-install", f"error: {run['error']}")))
    assert (world.advice() != RETEST) == expected["permafail"]
    if expected["pattern"]:
        top = repeats([[failure_from_line(run.get("error") or "", run["failed_tests"])] for run in runs])[0]
        assert (top.test or top.failure.error, f"{top.times}/{top.runs}") == (expected["pattern"], expected["ratio"])


QUOTA_LOG = s.steps_log(("pre", "ipi-install-install", "level=error msg=creating the network: VpcLimitExceeded"))


def test_an_outage_is_waited_for_until_a_later_run_passes(world):
    world.gcs.objects.clear()
    world.broke(7, 0, QUOTA_LOG)
    world.ended(1, -1)
    assert world.advice() == ("wait", None)
    world.ended(2, 1)
    assert world.advice() == RETEST


def test_a_later_pass_elsewhere_does_not_excuse_a_step_that_only_this_pr_breaks(world):
    world.gcs.objects.clear()
    world.broke(7, 0, s.steps_log(("test", "deploy", "/bin/bash: line 4: ZONE: unbound variable")))
    world.ended(2, 1)
    assert world.advice() == ("wait", None)


def test_a_vague_error_on_other_prs_is_not_called_the_same(world):
    for number, hours in ((7, 0), (1, -1), (2, -2)):
        world.failed(number, hours, {TEST: "timed out waiting for the condition"})
    report = world.ask()
    assert (report["context"], report["retest"]["advice"]) == (["Of 2 nearby runs on other PRs, 0 passed."], "retest")


def periodic(world, *results):
    """Oldest first, six hours apart. The last is the one asked about."""
    for age, result in enumerate(reversed(results)):
        files = records("success", kind="periodic") if result == "pass" else failed_tests(result, kind="periodic")
        world.gcs.put_run(s.periodic_path(-6 * age), files)
    return world.ask(s.periodic_path())


def test_four_passes_and_then_four_failures_is_broken_since_the_first(world):
    report = periodic(world, *["pass"] * 4, *[SAME] * 4)
    assert report["context"] == [
        f"Broken since run {s.run_id(-18)} of 20 Sep 20:13 UTC: 4 runs have this error, after 4 passes."
    ]
    assert [link["url"][-19:] for link in finding(report, "broken-since")["links"]] == [s.run_id(-24), s.run_id(-18)]
    assert report["retest"]["reason"].startswith("It is not a flake")


def test_a_long_breakage_is_followed_past_a_run_with_another_cause(world):
    report = periodic(world, "pass", *[SAME] * 6, OTHER_WAY, *[SAME] * 5)
    assert report["context"][0].endswith("11 runs have this error and 1 failed otherwise, after 1 pass.")


def test_a_breakage_with_no_pass_in_sight_may_be_older(world):
    assert "or earlier" in periodic(world, SAME, SAME)["context"][0]


def test_a_periodic_that_has_passed_since_needs_nothing(world):
    world.gcs.put_run(s.periodic_path(6), records("success", kind="periodic"))
    report = periodic(world, SAME, SAME)
    assert (finding(report, "broken-since"), report["retest"]["reason"][:13]) == (None, "Nothing to do")


def test_a_test_that_always_passes_on_its_retry_is_not_broken(world):
    rates = {"current_runs": 400, "current_pass_percentage": 0, "current_working_percentage": 97.5}
    world.sippy.answers["/tests"] = [{"name": TEST, **rates}]
    report = world.ask()
    assert (report["retest"]["advice"], finding(report, "test-history")["data"]["pass_percentage"]) == ("retest", 97.5)


def releases(*known):
    """Each is a name, its product, the start of its development and its release date."""
    return {
        "releases": [name for name, *_ in known],
        "dates": {name: {"development_start": start, "ga": ga} for name, _, start, ga in known},
        "release_attrs": {name: {"name": name, "product": product} for name, product, *_ in known},
    }


OTHER_PRODUCTS = [("Presubmits", "", None, None), ("4.19-okd", "OKD", "2020-01-01", None)]


@pytest.mark.parametrize(
    ("known", "active"),
    [
        ([("5.1", "2026-08-01", None), ("5.0", "2026-04-01", None), ("4.22", "2025-12-01", "2026-06-09")], "5.0"),
        ([("4.23", "2026-05-01", None), ("5.0", "2026-04-01", None)], "5.0"),
        ([("4.21", "2025-08-01", "2026-02-03"), ("4.22", "2025-12-01", "2026-06-09")], "4.22"),
    ],
)
def test_a_pr_to_main_is_compared_with_sippys_active_release(world, known, active):
    world.sippy.answers["/releases"] = releases(*OTHER_PRODUCTS, *((name, "OCP", *days) for name, *days in known))
    world.ask()
    assert [call.query["release"] for call in world.sippy.calls if call.path == "/api/tests"] == [active]


@pytest.mark.parametrize(
    ("job", "release"), [("oadp-1.5-e2e", "5.0"), ("logging-6.2-on-4.22", "4.22"), ("4.20-e2e", "4.20")]
)
def test_another_products_version_is_not_a_release(world, job, release):
    world.sippy.answers["/releases"] = releases(("5.0", "OCP", None, None), ("4.22", "OCP", None, "2026-06-09"))
    world.gcs.put_run(path := s.periodic_path(job=f"periodic-ci-{job}"), failed_tests(SAME) | {"prowjob.json": "{}"})
    world.ask(path)
    assert [call.query["release"] for call in world.sippy.calls if call.path == "/api/tests"] == [release]


def test_aggregated_and_never_stable_jobs_are_left_out_of_the_rate(world):
    jobs = [("Aggregation:none", 100, 100), ("Aggregation:aggregated", 50, 0), ("never-stable", 50, 0)]

    def collapsed(call):
        left_out = [item["value"] for item in json.loads(call.query["filter"])["items"] if item.get("not")]
        runs, passes = map(sum, zip(*(counts for variant, *counts in jobs if variant not in left_out), strict=True))
        return [{"name": TEST, "current_runs": runs, "current_pass_percentage": 100 * passes / runs}]

    world.sippy.answers["/tests"] = collapsed
    assert finding(world.ask(), "test-history")["data"]["pass_percentage"] == 100


@pytest.mark.parametrize(
    ("test", "error", "owner"),
    [
        (TEST, ERROR, "Networking / router"),
        (f'[Jira:"Storage"] {TEST}', ERROR, "Storage"),
        (TEST, "Cluster operator authentication is degraded", "oauth-apiserver"),
    ],
    ids=["Sippy before a SIG", "a tag before Sippy", "the operator first"],
)
def test_the_owner(world, test, error, owner):
    world.failed(7, 0, {test: error})
    world.sippy.answers["/tests"] = [{"name": test, "jira_component": "Networking / router"}]
    assert finding(world.ask(), "owner")["data"]["owner"] == owner


def test_an_outage_has_no_owner_among_the_tests_teams(world):
    world.failed(7, 0, {TEST: "creating the machine: VcpuLimitExceeded"})
    assert finding(world.ask(), "owner") is None


def reason(world):
    retest = world.ask()["retest"]
    return retest["advice"], retest["reason"]


def test_an_open_bug_allows_an_override_before_six_hours(world):
    world.sippy.answers["/tests/bugs"] = [{"key": "OCPBUGS-1", "status": "New", "url": "https://j.example/1"}]
    for number in (1, 2, 3):
        world.failed(number, -number / 2)
    assert world.advice()[0] == "override"


def test_an_outage_of_cis_own_is_never_overridden(world):
    world.gcs.objects.clear()
    for number, hours in ((7, 0), (1, -4), (2, -8), (3, -12)):
        world.broke(number, hours, s.LEASE_LOG)
    assert world.advice()[0] == "wait"


@pytest.mark.parametrize(
    "also",
    [lambda world: (world.failed(1, -1), world.ended(2, -0.5)), lambda world: world.rated(4, ERROR)],
    ids=["on another PR", "in Sippy"],
)
def test_a_failure_that_repeats_here_and_elsewhere_is_not_the_changes(world, also):
    world.failed(7, -3)
    world.failed(7, -6)
    also(world)
    assert reason(world) == ("wait", "Stop rerunning. The cause is probably outside your change: find or file its bug.")


def test_a_flake_that_came_twice_is_worth_another_rerun(world):
    world.failed(7, -3)
    world.failed(1, -1)
    world.ended(2, -0.5)
    assert world.advice() == RETEST


def test_an_outage_that_keeps_hitting_this_pr_is_not_the_changes(world):
    world.gcs.objects.clear()
    for hours in (0, -3):
        world.broke(7, hours, s.LEASE_LOG)
    assert world.advice()[0] == "wait"


@pytest.mark.parametrize(("pass_at", "words"), [(1, "later runs have passed"), (-2, "so one rerun is worth it")])
def test_the_same_error_on_one_other_pr(world, pass_at, words):
    world.failed(1, -1)
    world.ended(2, pass_at)
    world.rated(99.9)
    advice, said = reason(world)
    assert (advice, words in said) == ("retest", True)


def test_a_compile_error_that_the_bot_met_on_other_prs_in_other_jobs_suggests_the_base_branch(world, remembering):
    world.gcs.objects.clear()
    for number in (1, 2):
        elsewhere = s.pull_path(number, -number, f"pull-ci-openshift-widget-main-images-{number}")
        world.gcs.put_run(elsewhere, failed_with(COMPILE_LOG, number=number))
        world.ask(elsewhere)
    world.broke(7, 0, COMPILE_LOG)
    assert reason(world) == ("wait", "It is probably not your change. Check whether the base branch is broken.")


def test_a_signatures_advice_is_not_overturned_by_a_pass_rate(world):
    world.failed(7, 0, {TEST: "race detected during execution of test"})
    world.rated(99.9)
    assert world.advice() == RETEST


UNSET_LOG = s.steps_log(("test", "deploy", "/bin/bash: line 4: ZONE: unbound variable"))
UNIT_LOG = s.container_log("unit", "    a_test.go:3: got 2 widgets, want 0\n--- FAIL: TestSync (0.01s)")
NO_CLONE_LOG = s.build_log("src", "fatal: Could not resolve host: github.com", "cloning_source")


@pytest.mark.parametrize(
    ("log", "runs", "advice"),
    [
        (UNSET_LOG, [(7, -1)], "wait"),
        (UNIT_LOG, [(7, -1)], "fix"),
        (UNIT_LOG, [(7, -1), (1, -2)], "wait"),
        (UNIT_LOG, [(1, -1)], "fix"),
        (s.LEASE_LOG, [(7, -1), (1, -2)], "wait"),
        (NO_CLONE_LOG, [(1, -1), (2, -2)], "wait"),
    ],
    ids=["step twice", "unit twice", "unit twice and elsewhere", "unit elsewhere", "outage goes on", "nobody clones"],
)
def test_the_same_failure_in_earlier_runs_with_no_pass(world, log, runs, advice):
    world.gcs.objects.clear()
    for number, hours in ((7, 0), *runs):
        world.broke(number, hours, log)
    assert world.advice() == (advice, None)


def test_an_outage_that_came_back_after_a_pass_has_not_ended(world):
    world.gcs.objects.clear()
    world.broke(7, 0, QUOTA_LOG)
    world.ended(1, 1)
    world.broke(2, 2, QUOTA_LOG)
    assert world.advice() == ("wait", None)


def test_a_shared_failure_that_has_passed_does_not_excuse_ones_own_beside_it(world):
    world.failed(7, 0, SAME | {"[sig-cli] mine": "unknown flag"})
    alone = world.ask()["retest"]
    world.failed(1, -1)
    world.ended(2, 1)
    assert world.ask()["retest"] == alone


def test_a_periodic_that_stays_broken_keeps_its_advice_to_wait(world):
    for hours in (0, -6):
        world.gcs.put_run(s.periodic_path(hours), failed_with(UNSET_LOG, kind="periodic"))
    assert world.ask(s.periodic_path())["retest"]["advice"] == "wait"


def test_a_stage_that_this_run_got_past_does_not_count_after_two_failures(world):
    for hours in (-1, -2):
        world.broke(7, hours, QUOTA_LOG)
    assert world.advice() == RETEST


def test_two_steps_that_failed_without_a_word_are_not_one_failure(world):
    world.gcs.objects.clear()
    for hours, step in ((0, "deploy"), (-1, "prepare")):
        world.broke(7, hours, s.steps_log(("test", step, "error: timed out waiting for the condition")))
    assert world.advice() == RETEST


def test_an_aborted_run_is_not_rerun_when_its_replacement_cannot_be_ruled_out(world):
    world.ended(7, 0, "aborted")
    run = world.sources.gcs.run("", s.pull_path())
    diagnose_run(run, world.sources)
    world.gcs.down = True
    *_, report = triage_run(run, world.sources)
    assert (report.retest.advice, bool(report.unread)) == ("none", True)


@pytest.mark.parametrize(
    ("results", "later", "step"),
    [
        ((SAME, "pass", SAME), None, "It keeps coming back"),
        (("pass", "pass", SAME), None, "It is new, since the run before passed"),
        ((OTHER_WAY, OTHER_WAY, SAME), None, "The job was failing already"),
        (("pass", SAME), OTHER_WAY, "The job has failed since with other errors"),
        ((SAME,), None, "the job's next run"),
    ],
)
def test_a_periodics_next_step_is_what_its_other_runs_show(world, results, later, step):
    if later:
        world.gcs.put_run(s.periodic_path(6), failed_tests(later, kind="periodic"))
    assert step in periodic(world, *results)["retest"]["reason"]
