"""`status`, from the index."""

import pytest

from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from testbed.slack_requests import click, submission
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO, VENDOR_LOG

GADGET = {"repo": "openshift/gadget", "job": "pull-ci-openshift-gadget-main-unit"}


def test_an_outage_that_nobody_asked_about_is_listed_with_no_download(ci, database_url):
    for pull in range(1, 6):
        ci.run(pull, 8 - pull, job=OTHER_JOB) if pull % 2 else ci.run(pull, 8 - pull)
    ci.index()
    ci.gcs.calls.clear()
    (cause,) = ci.causes()
    assert (cause["state"], cause["pulls"], len(cause["jobs"])) == ("failing", [f"{REPO}#{n}" for n in range(1, 6)], 2)
    assert cause["since"] == pytest.approx(ci.now - 7 * 3600, abs=2)
    assert (ci.gcs.calls, f"The index has {REPO} since" in ci.words("status")) == ([], True)


def test_a_repository_narrows_it(ci):
    ci.follow('repos = ["openshift/*"]')
    for pull in (1, 2):
        ci.run(pull, 5 - pull)
        ci.run(pull, 5 - pull, DNS_LOG, **GADGET)
    ci.index()
    assert len(ci.causes()) == 2
    assert [cause["jobs"] for cause in ci.causes("https://github.com/openshift/Gadget")] == [[GADGET["job"]]]


def test_only_inside_the_index_is_an_empty_result_an_all_clear(ci, cli):
    assert "Nothing is indexed" in ci.words("status")
    ci.run(1, 3, PASS)
    ci.index()
    assert ci.ask("status", REPO)["verdict"]["category"] == "passed"
    outside = ci.words("status", "openshift/gadget")
    assert "does not show that CI is well" in outside
    assert "does not follow openshift/gadget" in outside
    assert cli("status", "widget").status == 2


@pytest.mark.parametrize(("later_passes", "state"), [(0, "intermittent"), (1, "intermittent"), (6, "recovered")])
def test_one_pass_does_not_end_a_cause_that_comes_and_goes(ci, later_passes, state):
    for pull in range(1, 8):
        ci.run(pull, 11 - pull / 2, DNS_LOG if pull % 3 == 1 else PASS)
    for pull in range(10, 10 + later_passes):
        ci.run(pull, 16.5 - pull, PASS)
    ci.index()
    assert [cause["state"] for cause in ci.causes()] == [state]


def test_the_widest_cause_that_stops_everyone_leads(ci):
    for pull in (1, 2):
        ci.run(pull, 3 - pull, DNS_LOG, OTHER_JOB)
    for pull in (3, 4, 5):
        ci.run(pull, 30 - pull)
    ci.index()
    assert [len(cause["pulls"]) for cause in ci.causes()] == [3, 2]


def test_slips_that_authors_make_between_passes_are_not_listed(ci):
    for pull in range(1, 9):
        ci.run(pull, 10 - pull, VENDOR_LOG if pull % 2 else PASS)
    ci.index()
    assert ci.causes() == []


def test_builds_that_say_only_that_they_failed_share_no_cause(ci):
    for pull in (1, 2, 3):
        ci.run(pull, 5 - pull, "ERROR: Build failed. Not running target\n")
    ci.index()
    assert ci.causes() == []


def test_an_outage_with_no_bug_can_be_filed(ci, bot, slack, jira):
    ci.follow(other="[jira]\ncalls_per_second = 40")
    for pull in (1, 2, 3):
        ci.run(pull, 5 - pull, DNS_LOG)
    bot.at(ci.now)
    bot.ask("status")
    bot.send(clicked := click(slack, slack.posted(CHANNEL)[0], "File a bug"))
    bot.send(submission(slack.views[clicked["trigger_id"]], cause="0"))
    assert "open the prefilled form" in words_of(slack.messages[-1])


def test_wider_flakes_do_not_crowd_out_a_new_outage_and_a_cut_count_says_so(ci, monkeypatch):
    monkeypatch.setattr("bot.index.shared_causes.MOST_WIDEST", 1)
    for module in ("shared_causes", "runs"):
        monkeypatch.setattr(f"bot.index.{module}.MOST_SIGHTINGS", 3)
    for pull, ago in enumerate((30, 9, 7, 5), 1):
        ci.run(pull, ago, DNS_LOG, OTHER_JOB)
    for pull in (8, 9):
        ci.run(pull, 10 - pull)
    ci.index()
    assert [cause["runs"] for cause in ci.causes()] == [3, 2]
    assert ci.words("status").count("or earlier") == 1
