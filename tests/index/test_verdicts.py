"""What a run's verdict makes of the index: who else has it, how reruns ended, and how the advice turned out."""

import json
import os
import time
from contextlib import closing

import pytest

from bot.store.database import Database
from handlers.demo.transcript import words_of
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO, VENDOR_LOG
from tests.runs import samples as s

TEST = "[sig-storage] widget volumes resize"
FLAKE = s.failed_tests({TEST: "the volume still has its old size: expected 2Gi, found 1Gi"})
HARMLESS = 'error: taint "node-role.kubernetes.io/master:NoSchedule" not found\n'


def reran(ci, outcomes, log=FLAKE):
    """Each of these PRs met the failure some days ago, and its rerun passed or met it again."""
    for pull, passed in enumerate(outcomes, 100):
        ci.run(pull, 200 - pull, log)
        ci.run(pull, 199.5 - pull, PASS if passed else log)


def test_an_outage_is_counted_in_every_job_with_no_neighbour_read(ci, database_url):
    for pull in range(1, 12):
        ci.run(pull, 15 - pull, job=OTHER_JOB)
    link = ci.run(12, 2)
    ci.run(13, 16, PASS)
    ci.index()
    ci.gcs.calls.clear()

    said = ci.words("analyze", link)
    assert "hit 12 runs of 2 jobs on 12 PRs" in said
    assert "is still failing" in said
    assert f"The index has {REPO} since" in said
    assert ci.ask("analyze", link)["retest"]["advice"] == "wait"
    assert {name.split("/")[3] for name in ci.gcs.downloads} == {"12"}

    ci.run(14, 1, PASS)
    ci.index()
    assert "later runs have passed" in ci.words("analyze", link)
    assert ci.ask("analyze", link)["retest"]["advice"] == "retest"


def test_an_index_that_is_out_of_date_gives_way_to_the_bucket(ci):
    ci.run(1, 5)
    link = ci.run(2, 4)
    ci.index()
    with closing(Database(os.environ["DATABASE_URL"])) as database:
        database.run("UPDATE triage_feeds SET listed_at = :then", then=time.time() - 3 * 3600)
    ci.run(3, 1, PASS)
    said = ci.words("analyze", link)
    assert "the job has passed since" in said
    assert "The index has" not in said
    assert "3 h ago. That is out of date." in ci.words("status")


def test_a_line_that_passing_runs_print_is_no_cause_and_no_outage(ci):
    ci.run(9, 20, {"build-log.txt": f"{HARMLESS}SUCCESS!\n"}, state="success")
    links = [ci.run(pull, 6 - pull, HARMLESS) for pull in (1, 2, 3)]
    ci.index()
    report = ci.ask("analyze", links[-1])
    assert (ci.causes(), s.finding(report, "seen-elsewhere"), report["verdict"]["confidence"]) == ([], None, "unknown")


def test_reruns_that_usually_pass_outweigh_the_errors_words(ci, database_url):
    reran(ci, [True] * 6, VENDOR_LOG)
    link = ci.run(1, 2, VENDOR_LOG)
    assert ci.ask("analyze", link)["retest"]["advice"] == "fix"
    ci.index()
    report = ci.ask("analyze", link)
    assert (report["retest"]["advice"], s.finding(report, "reruns")["data"]["passed"]) == ("retest", 6)
    assert "reruns of the same commit passed 6 times in 6" in ci.words("analyze", link)


@pytest.mark.parametrize(("reruns", "advice"), [(4, "retest"), (6, "wait")])
def test_reruns_that_seldom_pass_decide_once_there_are_enough(ci, reruns, advice):
    reran(ci, [False] * reruns, DNS_LOG)
    ci.run(50, 10, PASS)
    ci.run(51, 8, DNS_LOG)
    ci.run(52, 6, PASS)
    link = ci.run(1, 2, DNS_LOG)
    ci.index()
    assert ci.ask("analyze", link)["retest"]["advice"] == advice


def test_a_run_of_a_new_commit_is_no_rerun(ci):
    for pull in range(100, 106):
        ci.run(pull, 150 - pull, VENDOR_LOG)
        ci.run(pull, 149.5 - pull, PASS, sha="b" * 40)
    link = ci.run(1, 2, VENDOR_LOG)
    ci.index()
    report = ci.ask("analyze", link)
    assert (report["retest"]["advice"], s.finding(report, "reruns")) == ("fix", None)


@pytest.mark.parametrize(("times", "advice"), [(2, "retest"), (4, "fix")])
def test_a_flake_is_permanent_only_when_bad_luck_cannot_explain_its_repeats(ci, times, advice):
    reran(ci, [True] * 7 + [False])
    ci.run(50, 9, PASS)
    links = [ci.run(1, 8 - turn, FLAKE) for turn in range(times)]
    ci.index()
    assert ci.ask("analyze", links[-1])["retest"]["advice"] == advice


@pytest.mark.parametrize("optional", [False, True])
def test_an_approver_gets_the_evidence_the_bug_and_the_owner(ci, cli, optional):
    links = [ci.run(pull, 12 - 2 * pull, FLAKE, optional=optional) for pull in (1, 2, 3, 4, 5)]
    ci.index()
    asked = [s.finding(report, "override-request") for report in (ci.ask("analyze", links[-1]), ci.ask("status"))]
    if optional:
        assert asked == [None, None]
        return
    for request in asked:
        command, evidence, bug, owner = request["details"]
        assert (command, owner) == ("/override ci/prow/e2e-aws", "Owner: sig-storage.")
        assert "failed alike on" in evidence
        assert "old size" in evidence
        assert "knows of none" in bug


def test_an_approvers_text_names_the_known_bug(ci, bot, slack, jira):
    ci.follow(other="[jira]\ncalls_per_second = 40")
    jira.add_issue(bug := "OCPBUGS-7", "Volumes do not resize")
    links = [ci.run(pull, 6 - pull, FLAKE) for pull in (1, 2, 3)]
    bot.at(time.time())
    bot.ask(f"known add {links[0]} {bug}")
    bot.ask(f"status {REPO}")
    assert f"Bug: https://jira.example.com/browse/{bug}" in "\n".join(map(words_of, slack.messages))


def test_the_bots_advice_is_scored_against_what_happened_next(ci, bot, cli, database_url):
    cases = [(1, DNS_LOG, PASS), (2, DNS_LOG, DNS_LOG), (3, DNS_LOG, s.LEASE_LOG), (4, VENDOR_LOG, PASS)]
    for pull, log, _ in [*cases, (5, DNS_LOG, None)]:
        ci.run(50 + pull, 40 - 5 * pull, PASS)
        bot.ask(ci.run(pull, 39 - 5 * pull, log))
    for pull, _, rerun in cases:
        ci.run(pull, 5 - pull, rerun)
    bot.at(time.time() + 600)

    score = json.loads(cli("feedback", "--advice", "--json").out)
    retests = {"passed": 1, "alike": 1, "otherwise": 1}
    assert score == {"retest": retests, "fix_passed": 1, "fix_failed": 0, "not_rerun": 1}
    assert "After 3 retests that it advised, 1 passed, 1 failed alike" in cli("feedback").out
    assert 'ci_triage_advice_outcomes{advice="fix",outcome="passed"} 1.0' in bot.stage.http.get("/metrics").text
