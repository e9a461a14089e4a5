"""`flakes`, a repository's health, and its digest."""

import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.flakes.parsers import MOST_DAYS, parse_flakes
from bot.model.errors import BadRequest
from handlers.demo.transcript import words_of
from testbed.slack_requests import click, submission
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO, VENDOR_LOG
from tests.runs import samples as s

DAY = 24
FLAKE = s.failed_tests({"[sig-storage] widget volumes resize": "the volume has its old size: expected 2Gi, found 1Gi"})
VAGUE = s.failed_tests({"[sig-network] widget routes settle": "timed out waiting for the condition"})


def costs(report):
    return [one["data"] for one in report["findings"] if one["rule"] == "cost"]


def runs(report):
    return [one["runs"] for one in costs(report)]


def a_week(ci):
    """Four runs of a flake, three without DNS and two of a vague test, beside one PR's own fault."""
    for pull in (1, 2, 3, 4):
        ci.run(pull, 20 * pull, FLAKE), ci.run(pull, 20 * pull - 1, PASS)
    ci.run(5, 30, DNS_LOG), ci.run(5, 29, DNS_LOG, OTHER_JOB), ci.run(6, 28, DNS_LOG, OTHER_JOB)
    ci.run(7, 50, VAGUE), ci.run(8, 51, VAGUE)
    for ago in range(60, 65):
        ci.run(9, ago, VENDOR_LOG)
    ci.run(10, 2, PASS, OTHER_JOB), ci.run(11, 9 * DAY, DNS_LOG)


@pytest.mark.parametrize(("command", "label"), [("flakes", "The costliest cause ·"), ("status", "Where it happened ·")])
def test_the_leading_causes_links_get_a_label_and_not_its_words_again(ci, command, label):
    for pull in (1, 2, 3):
        ci.run(pull, 5 - pull, DNS_LOG)
    ci.index()

    assert label in ci.words(command, REPO).replace("\n", " ")


def test_causes_are_ranked_by_cost_for_a_repository_a_job_or_a_component(ci, database_url, tmp_path):
    a_week(ci)
    ci.index()

    report = ci.ask("flakes", REPO, "--timeline", tmp_path / "costs.png")

    flake, dns, vague = costs(report)
    assert [(one["runs"], one["pulls"], one["hours"]) for one in (flake, dns, vague)] == [
        (4, 4, 2),
        (3, 2, 1.5),
        (2, 2, 1),
    ]
    assert (flake["owner"], flake["trend"], flake["reruns"]["passed"], flake["bug"]) == ("sig-storage", "new", 4, None)
    assert (dns["trend"], dns["runs_before"], dns["jobs"]) == ("steady", 1, 2)
    assert "widget routes settle" in report["findings"][2]["summary"]
    assert "14 of 19 runs failed (74%)" in " ".join(report["context"])
    assert f"The index has {REPO} since" in report["context"][-1]
    assert [sum(row["counts"]) for row in report["timeline"]["trend"]["rows"]] == [4, 3, 2]
    assert (tmp_path / "costs.png").read_bytes().startswith(b"\x89PNG")

    for scope in ([], ["widget"], ["openshift/wid*"], [f"https://github.com/{REPO}"], ["repo=OpenShift/Widget"]):
        assert runs(ci.ask("flakes", *scope)) == [4, 3, 2], scope
    assert [runs(ci.ask("flakes", scope)) for scope in (OTHER_JOB, "e2e-gcp", "storage")] == [[2], [2], [4]]
    longer = ci.ask("flakes", REPO, "--days", "14")
    assert [(one["runs"], one["pulls"], one["trend"]) for one in costs(longer)[:2]] == [(4, 4, None), (4, 3, None)]


def test_only_runs_that_the_feed_read_count(ci, bot):
    ci.follow('repos = ["openshift/gadget"]')
    for pull in (1, 2):
        bot.ask(ci.run(pull, pull, DNS_LOG))

    report = ci.ask("flakes", REPO)

    assert (costs(report), report["verdict"]["category"]) == ([], "unknown")
    assert "no all-clear" in report["verdict"]["summary"]
    assert report["next_step"].startswith(f'"watch {REPO}"')
    assert ci.ask("search", "no such host")["findings"][0]["data"]["runs"] == 0


def test_an_empty_list_says_why(ci, cli):
    ci.run(1, 3, PASS), ci.index()
    assert ci.ask("flakes", REPO)["verdict"]["summary"] == "No run failed in the last 7 days, of 1."
    assert ci.ask("flakes", s.JOB)["verdict"]["category"] == "passed"

    ci.run(2, 2, FLAKE), ci.index()
    assert "one PR's alone" in ci.ask("flakes", REPO)["verdict"]["summary"]
    ci.run(3, 1), ci.index()
    assert [one["owner"] for one in costs(ci.ask("flakes", REPO))] == ["the CI system"]
    assert "Did you mean sig-storage?" in ci.ask("flakes", "Stroage")["next_step"]
    assert [cli("flakes", *call).status for call in (["--days", "0"], ["999d"], ["a'; DROP TABLE x"])] == [2, 2, 2]


def test_any_listed_cause_can_be_filed_and_then_has_its_bug(ci, bot, slack, jira):
    ci.follow(other="[jira]\ncalls_per_second = 40")
    jira.add_issue("OCPBUGS-7", "Volumes do not resize")
    a_week(ci)
    bot.at(time.time())

    bot.ask(f"flakes {REPO}")
    root = slack.messages[0]
    assert "The costliest cause of the last 7 days: 4 runs on 4 PRs, 2 machine hours" in words_of(root)
    assert len(slack.uploads) == 1
    bot.send(clicked := click(slack, root, "File a bug"))
    bot.send(submission(slack.views[clicked["trigger_id"]], cause="1"))
    assert "no such host" in words_of(slack.messages[-1])
    assert "open the prefilled form" in words_of(slack.messages[-1])

    bot.ask(f"known add {ci.run(1, 20, FLAKE)} OCPBUGS-7")
    report = ci.ask("flakes", REPO)
    assert [one["bug"] for one in costs(report)] == ["OCPBUGS-7", None, None]
    assert "no such host" in report["next_step"]


def test_a_bare_repository_gives_its_health_and_an_outage_leads(ci, bot, slack, database_url):
    a_week(ci)
    bot.at(time.time())

    bot.ask(REPO)
    assert "26% of 19 runs passed in the last 7 days, against 0% of 1 before." in words_of(slack.messages[0])
    assert "No outage is under way." in words_of(slack.messages[0])
    assert f"{s.JOB}: 12 of 16 runs failed" in words_of(slack.messages[1])

    for pull in (21, 22, 23):
        ci.run(pull, pull / 10 - 1)
    bot.at(bot.now + 600)
    report = ci.ask("analyze", REPO)
    assert report["verdict"]["category"] == "outage"
    assert s.finding(report, "shared-cause")["data"]["runs"] == 3
    assert s.finding(report, "health")["data"]["failed"] == 17


def test_a_path_is_no_repository(ci, bot, slack, cli):
    bot.ask("pkg/widget.go")
    assert "index" not in words_of(slack.messages[0])
    assert "no file or folder" in cli("analyze", "logs/missing").err


def test_a_digest_can_follow_a_repository(ci, bot, slack):
    a_week(ci)
    ci.run(12, 3, DNS_LOG), ci.run(13, 4, DNS_LOG), ci.run(14, 2, PASS)
    bot.at(time.time())
    assert "watch openshift/gadget" in bot.ask("digest subscribe repo=openshift/gadget")["text"]
    assert "leave out the view" in bot.ask(f"digest subscribe 5.0 repo={REPO}")["text"]
    bot.ask(f"digest subscribe repo={REPO} 00:00 UTC", channel="C0DAILY")
    assert f"{REPO} every day" in words_of(bot.ask("digest list", channel="C0DAILY"))

    for _ in range(2):
        bot.at(time.time() + DAY * 3600)

    _, digest = slack.posted("C0DAILY")
    assert "runs passed in the last 24 hours" in words_of(digest)
    assert "no such host" in words_of(slack.posted("C0DAILY", digest)[0])
    assert s.finding(ci.ask("digest", "--repo", REPO), "health")["data"]["failed"] == 3
    bot.ask(f"digest unsubscribe {REPO}", channel="C0DAILY")
    assert "has no digest" in bot.ask("digest list", channel="C0DAILY")["text"]


@pytest.mark.parametrize(("log", "posts"), [(PASS, 0), (DNS_LOG, 1)], ids=["no news", "a new cause"])
def test_a_quiet_digest_posts_only_news(ci, bot, slack, log, posts):
    ci.run(1, 22, log), ci.run(2, 21, log), ci.run(3, 2, PASS)
    bot.at(time.time())
    bot.ask(f"digest subscribe {REPO} 00:00 UTC quiet")

    bot.at(time.time() + DAY * 3600)

    assert len(slack.posted("C0SAMPLE")) == 1 + posts


@pytest.mark.parametrize(
    ("text", "name", "days"),
    [
        ("Networking / router 2w", "Networking / router", 14),
        ("in `a/b` over the last 3 days?", "a/b", 3),
        ('component="Etcd" today', "Etcd", 1),
        ("30d", "", 30),
    ],
)
def test_the_ways_to_write_a_scope_and_a_period(text, name, days):
    request = parse_flakes(text)
    assert (request.name, request.days) == (name, days)


@given(st.text() | st.text("ab/*= 19dw", max_size=12))
def test_any_text_is_understood_or_refused(text):
    with suppress(BadRequest):
        request = parse_flakes(text)
        assert 1 <= request.days <= MOST_DAYS
        assert not set(request.name) & set("'\"%;\\\n")
