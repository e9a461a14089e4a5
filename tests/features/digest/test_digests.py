import json
import time

import pytest

from handlers.demo.sample_view import API, Regressed
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, USER, click
from tests.features.digest.conftest import HOUR, utc


@pytest.fixture(params=["our shapes", "sippy's shapes"])
def shapes(request, view, sippy):
    if request.param == "sippy's shapes":
        wire = json.loads((request.getfixturevalue("shared") / "sippy/wire_samples.json").read_text())
        summary = wire["component_report"]["rows"][0]["columns"][0]["regressed_tests"][0]
        view.shapes = {"summary": summary, "record": wire["regressions"][0], "view": wire["views"][0]}
        view.__post_init__()


def test_ten_days(bot, slack, sippy, view, at, shapes, database_url):
    old = Regressed("etcd keeps its leader", 10, utc(15), "Etcd", bug="OCPBUGS-2")
    router = Regressed("the router reloads", 12, utc(22, 1), error="fail [r.go:1]: haproxy reload was refused")
    hovering = Regressed("volumes resize", 3, utc(21, 2), "Storage")
    view.regressed = [old, hovering]
    slack.time_zones[USER] = "Europe/Prague"
    bot.ask("digest subscribe 5.0")
    assert "5.0-main every day at 09:00 Europe/Prague" in slack.posted()[0]["text"]

    assert at(utc(24, 7, 59)) == []
    assert at(utc(24, 8)) == [
        "5.0-main on Tue 24 Mar, as a baseline\n"
        "Open: 1 regression; none without a bug. Watching 1 with thin or fading evidence.\n"
        "etcd keeps its leader on aws ovn: passes 75% (30 of 40), down from 99% (198 of 200). "
        "Owner: Etcd. Bug: OCPBUGS-2."
    ]

    hovering.listed = False
    assert at(utc(25, 8)) == [
        "5.0-main: no change since Tue 24 Mar. Still open: 1 regression; none without a bug.\n[Show 1 other cause] "
    ]
    assert slack.posted(CHANNEL, slack.posted()[-1]) == []

    hovering.listed = True
    view.regressed.append(router)
    assert at(utc(26, 8)) == [
        "5.0-main on Thu 26 Mar: what changed since Wed 25 Mar\n"
        "New: haproxy reload was refused · the router reloads on aws ovn: passes 70%, down from 99%. "
        "Owner: Networking / router. No bug for 4 days.\n"
        "Still open: 2 regressions. Watching 1 with thin or fading evidence.\n[Show 1 other cause] "
    ]
    entry, chart = slack.posted(CHANNEL, slack.posted()[-1])
    assert "haproxy reload was refused" in words_of(entry)
    assert "It began on Sun 22 Mar" in words_of(entry)
    assert "[File a bug]" in words_of(entry)
    assert slack.uploads[chart["files"][0]["id"]]["data"].startswith(b"\x89PNG")
    bot.stop()
    assert at(utc(26, 12)) == []

    sippy.down = True
    view.regressed = [router]
    assert at(utc(27, 8)) + at(utc(27, 8, 20)) + at(utc(27, 8, 40)) == []
    [outage] = at(utc(27, 9))
    assert outage.startswith("5.0-main: no digest today, and this is not an all-clear. Sippy is not answering")
    assert at(utc(27, 10)) == []

    view.regressed, router.failures = [old, router], 24
    assert at(utc(28, 8)) == []
    sippy.down = False
    [worse] = at(utc(28, 8, 20))
    assert worse.splitlines()[:2] == [
        "5.0-main on Sat 28 Mar: what changed since Thu 26 Mar",
        "Worse: haproxy reload was refused · the router reloads on aws ovn: passes 40%, last reported as 70%. "
        "Owner: Networking / router. No bug for 6 days.",
    ]

    old.status = -1000
    assert at(utc(29, 6, 59)) == []
    [again] = at(utc(29, 7))
    assert "Failing again after a fix: etcd keeps its leader on aws ovn: passes 75%, down from 99%." in again

    router.listed = False
    assert at(utc(30, 7)) == [
        "5.0-main: no change since Sun 29 Mar. Still open: 1 regression; "
        "OCPBUGS-2 still failing after a fix. Watching 1 with thin or fading evidence.\n[Show 1 other cause] "
    ]
    [recovered] = at(utc(31, 7))
    assert recovered.splitlines()[1] == "Recovered: haproxy reload was refused · the router reloads on aws ovn."

    bot.stop()
    assert at(utc(2, 15, month=4)) == [
        "5.0-main: no change since Tue 31 Mar. Still open: 1 regression; "
        "OCPBUGS-2 still failing after a fix.\n[Show 1 other cause] "
    ]


def test_a_rate_that_falls_because_passes_aged_out_is_not_worse_until_two_more_runs_fail(bot, view, at):
    view.regressed = [test := Regressed("the router reloads", 12, utc(22))]
    bot.ask("digest subscribe 5.0-main 09:00 UTC")
    assert "passes 70%" in at(utc(24, 9))[0]

    test.runs, test.failures = 20, 13
    assert "no change" in at(utc(25, 9))[0]
    test.failures = 14
    assert "Worse: the router reloads on aws ovn: passes 30%, last reported as 70%" in at(utc(26, 9))[0]


@pytest.mark.parametrize("runs", [0, 5])
def test_a_test_that_hardly_runs_any_more_is_not_called_recovered(bot, view, at, runs):
    view.regressed = [test := Regressed("the router reloads", 12, utc(22))]
    bot.ask("digest subscribe 5.0-main 09:00 UTC")
    at(utc(24, 9))
    test.listed, test.runs = False, runs
    at(utc(25, 9))

    [root] = at(utc(26, 9))
    assert "No longer listed: the router reloads on aws ovn. The bot could not confirm" in root


def test_one_that_left_an_open_cause_is_news_when_it_returns(bot, view, at):
    view.regressed = [Regressed("stays", 14, utc(22)), returning := Regressed("returns", 12, utc(22))]
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    returning.listed = False
    at(utc(25, 9))
    assert "Watching" not in at(utc(26, 9))[0]

    returning.listed, returning.began = True, utc(26, 1)
    assert "New: returns" in at(utc(27, 9))[0]


def test_one_that_drops_off_for_a_day_does_not_flap(bot, view, at):
    view.regressed = [test := Regressed("the router reloads", 12, utc(22))]
    bot.ask("digest subscribe 5.0 UTC quiet")
    assert len(at(utc(24, 9))) == 1

    for day in range(25, 29):
        test.listed, test.failures = day % 2 == 0, 3
        assert at(utc(day, 9)) == []


@pytest.mark.parametrize(
    ("trouble", "said"), [("stale", "is stale"), ("empty", "is empty"), ("idle", "no recent runs")]
)
def test_stale_or_empty_data_is_not_an_all_clear(bot, sippy, view, at, trouble, said):
    bot.ask("digest subscribe 5.0 23:50 UTC quiet")
    if trouble != "stale":
        rows = [{"component": "Etcd", "columns": [{"status": -100}, {"status": 200}]}] if trouble == "idle" else None
        sippy.answers[API] = {"generated_at": "2026-03-26T16:00:00Z", "rows": rows}

    [root] = at(utc(26, 23, 50), fresh=trouble != "stale")
    assert said in root
    assert "not an all-clear" in root


def test_an_hour_that_repeats_gives_one_digest(bot, view, at):
    bot.now = utc(24, 23, month=10)
    bot.ask("digest subscribe 5.0 02:30 prague")

    assert [len(at(utc(25, hour, 30, month=10))) for hour in (0, 1, 2)] == [1, 0, 0]


def test_ten_channels_cost_one_fetch(bot, sippy, view, at, configure, database_url):
    configure("".join(f'[[digests]]\nchannel = "C{number}"\nview = "5.0"\n' for number in range(10)))
    view.regressed = [Regressed("the router reloads", 12, utc(22))]

    assert len(at(utc(24, 9))) == 10
    assert len(sippy.calls) == len({call.path for call in sippy.calls})


def test_500_regressions_fit_and_30_with_one_cause_are_one_entry(bot, slack, sippy, view, at):
    bot.ask("digest subscribe 5.0 UTC")
    at(utc(24, 9))
    long = "should do what it says on the tin 🙂 <!here> " * 9
    view.regressed = [Regressed(f"[sig-one] case {n} {long}", 30, utc(20)) for n in range(30)]
    view.regressed += [Regressed(f"[sig-other] case {n} {long}", 8, utc(1) + 61 * n) for n in range(470)]
    sippy.calls.clear()

    [root] = at(utc(25, 9))
    thread = slack.posted(CHANNEL, slack.posted()[-1])
    assert "and 29 more tests" in root.splitlines()[1]
    assert "500 regressions from 471 causes" in root
    assert "30 regressions are grouped here: they fail in the same runs" in words_of(thread[0])
    assert len(thread) == 6
    assert "did not fit" not in json.dumps(slack.messages)
    assert len(sippy.calls) <= 21


def test_the_same_error_joins_regressions_that_share_no_run(cli, view):
    error = "fail [a.go:1]: quota for load balancers exceeded in region {}"
    view.generated = time.time()
    view.regressed = [
        Regressed("one", 12, utc(10), error=error.format(1)),
        Regressed("two", 12, utc(20), platform="gcp", error=error.format(2)),
        Regressed("three", 12, utc(15), "Etcd", error="timed out waiting for the condition"),
        Regressed("four", 12, utc(5), "Etcd", error="timed out waiting for the condition"),
    ]

    digest = json.loads(cli("digest", "--view", "5.0", "--json").out)
    assert sorted(sorted(entry["tests"]) for entry in digest["entries"]) == [["four"], ["one", "two"], ["three"]]
    assert "Open: 2 regressions." in cli("digest", "--view", "5.0-main", "--component", "etcd").out
    assert cli("digest", "--view", "5.0-mian").status == 2


def test_an_archived_channel_pauses_its_subscription(bot, slack, view, at):
    bot.ask("digest subscribe 5.0 UTC")
    slack.closed[CHANNEL] = "is_archived"
    at(utc(24, 9))
    del slack.closed[CHANNEL]

    assert at(utc(25, 9)) == []
    assert "paused" in bot.ask("digest list")["text"]
    bot.ask("digest now")
    assert len(at(utc(26, 9))) == 1


def test_managing_a_subscription(bot, slack, view, at, database_url):
    view.regressed = [Regressed("the router reloads", 12, utc(22)), Regressed("etcd leads", 9, utc(15), "Etcd")]
    assert "has no digest" in bot.ask("digest list")["text"]
    bot.ask("digest subscribe 5.0 component=networking / router 7am weekdays")
    assert "Slack did not give your time zone, so it is UTC" in slack.posted()[0]["text"]
    assert "5.0-main · Networking / router on weekdays at 07:00 UTC" in words_of(bot.ask("digest list"))

    [root] = at(utc(24, 7))
    assert "etcd" not in root
    bot.send(click(slack, slack.posted(CHANNEL, slack.posted()[-1])[0], "Triage"))
    assert any("Looking at that Sippy page" in call.body.decode(errors="ignore") for call in slack.calls)

    bot.ask("digest snooze 2d")
    assert [len(at(utc(day, 7))) for day in (25, 26, 28)] == [0, 1, 0]
    bot.ask("digest unsubscribe")
    assert at(utc(30, 7)) == []


def test_misspelt_names_get_the_nearest_matches(bot, slack, view):
    for text, said in [
        ("subscribe 5.0-mian", "Did you mean 5.0-main"),
        ("subscribe 5.0 component=Ectd", "Did you mean Etcd?"),
        ("subscribe 5.0 Europe/Prauge", "Did you mean Europe/Prague"),
        ("subscribe 5.0 25:00", "not a time of day"),
        ("subscrbe 5.0", "Did you mean subscribe?"),
        ("subscribe", "Name a view"),
    ]:
        assert said in bot.ask(f"digest {text}")["text"]
    slack.closed[CHANNEL] = "not_in_channel"
    assert "/invite" in bot.ask("digest subscribe 5.0")["text"]
    assert "has no digest" in bot.ask("digest list")["text"]


def test_a_declared_digest_can_follow_jobs(bot, gcs, slack, configure):
    configure(f'[[digests]]\nchannel = "{CHANNEL}"\njobs = ["periodic-sample", "periodic-gone"]\ntime = "00:00"')
    now = time.time()
    for number in range(50):
        result = "<failure>no</failure>" if number >= 42 else ""
        junit = f'<testsuite name="s"><testcase name="breaks">{result}</testcase><testcase name="holds"/></testsuite>'
        finished = {"timestamp": int(now - (50 - number) * HOUR), "passed": not result}
        files = {"finished.json": json.dumps(finished), "artifacts/junit_e2e.xml": junit}
        gcs.put_run(f"logs/periodic-sample/{number + 1}", files)
    bot.at(now)

    [root] = map(words_of, slack.posted(CHANNEL))
    assert "breaks" in root
    assert "passes 0% (0 of 8), down from 100% (42 of 42)" in root
    assert "periodic-gone could not be read" in root
    assert "config file" in bot.ask("digest unsubscribe")["text"]

    bot.at(now)
    gcs.fail("periodic-sample%2F50%2F", *[503] * 8)
    bot.ask("digest now")
    assert "not an all-clear" in slack.posted(CHANNEL)[-1]["text"]


def test_the_channel_gets_a_short_test_name_and_the_thread_the_whole_one(cli, view):
    view.generated = time.time()
    view.regressed = [Regressed("routes [apigroup:route.openshift.io] work [Suite:k8s]", 12, utc(10))]

    text = " ".join(cli("digest", "--view", "5.0").out.split())
    assert "routes work on aws ovn" in text
    assert "routes [apigroup:route.openshift.io] work [Suite:k8s]" in text
