"""Subscribing as a team is organised: several components, their children, a weekly digest, and jobs."""

import json
import time

from bot.failures.names import headline_names
from bot.formats.links import first_id_at
from handlers.demo.sample_view import Regressed
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL
from tests.features.digest.conftest import HOUR, utc
from tests.features.digest.test_stored_digests import STORED, database, insert

__all__ = ["database"]


def family():
    components = {
        "parent": "Networking",
        "child": "Networking / router",
        "namesake": "Networking Console",
        "db": "Etcd",
    }
    return [Regressed(test, 12, utc(2 + 5 * n), name) for n, (test, name) in enumerate(components.items())]


def test_components_take_their_children_on_the_command_line(cli, view):
    view.generated, view.regressed = time.time(), family()

    def tests(*options):
        digest = json.loads(cli("digest", "--view", "5.0", "--json", *options).out)
        return {test for entry in digest["entries"] for test in entry["tests"]}

    assert tests("--component", "networking") == {"parent", "child"}
    assert tests("--component", "ETCD, networking/router") == {"db", "child"}
    assert tests("--component", "etcd", "--component", "Networking Console") == {"db", "namesake"}
    assert "Did you mean Networking" in cli("digest", "--view", "5.0", "--component", "Etcd,Netwroking").err


def test_a_stored_subscription_to_one_component_does_not_take_its_children(database, bot, slack, view, at):
    stored = json.dumps(json.loads(STORED["row"]["subscription"]) | {"component": "Networking"})
    insert(database, "triage_digests", id=(feed := "dbdcb66b83e6"), subscription=stored)
    view.regressed = family()

    [root] = at(utc(24, 9))
    assert "parent" in root
    assert "child" not in root
    bot.ask("digest subscribe 5.0 component=networking 10:00 UTC")
    assert "that component alone" in slack.posted()[-1]["text"]
    [root] = at(utc(25, 10))
    assert "no change since Tue 24 Mar. Still open: 1 regression" in root
    assert [row.id for row in database.run("SELECT id FROM triage_digests")] == [feed]


def test_the_config_file_has_both_forms(view, at, configure):
    configure(
        '[[digests]]\nchannel = "C1"\nview = "5.0"\ncomponent = "Networking"\n'
        '[[digests]]\nchannel = "C2"\nview = "5.0"\ncomponents = ["networking"]\nweekly = true'
    )
    view.regressed = family()

    assert ["child" in root for root in at(utc(24, 9))] == [False]
    assert sorted("child" in root for root in at(utc(30, 9))) == [False, True]


def test_a_weekly_digest_sums_up_the_week(bot, slack, view, at):
    view.regressed = [ending := Regressed("ends", 12, utc(15)), Regressed("stays", 12, utc(10), "Etcd")]
    bot.ask("digest subscribe 5.0 weekly wednesday UTC")
    assert "5.0-main weekly on Wed at 09:00 UTC" in slack.posted()[0]["text"]
    assert [len(at(utc(day, 9))) for day in (24, 25, 26)] == [0, 1, 0]

    ending.listed, ending.closed = False, utc(27)
    view.regressed += [
        Regressed("begins", 12, utc(29)),
        Regressed("passes by", 6, utc(26), listed=False, closed=utc(28)),
    ]
    [week] = at(utc(1, 9, month=4))
    assert week.splitlines()[:-1] == [
        "5.0-main on Wed 1 Apr: the week since Wed 25 Mar",
        "New: begins on aws ovn: passes 70%, down from 99%. Owner: Networking / router. No bug for 3 days.",
        "No bug for 22 days: stays (Etcd).",
        "Recovered: ends on aws ovn.",
        "Came and went: passes by on aws ovn.",
        "Still open: 2 regressions. This week 2 regressions opened and 2 closed.",
    ]


def test_jobs_are_followed_from_slack(bot, gcs, slack):
    bot.now = now = time.time()
    for number in range(50):
        result, at = "<failure>no</failure>" if number >= 42 else "", now - (50 - number) * HOUR
        junit = f'<testsuite name="s"><testcase name="[sig-storage] breaks">{result}</testcase></testsuite>'
        finished = json.dumps({"timestamp": int(at), "passed": not result})
        gcs.put_run(
            f"logs/periodic-sample/{first_id_at(at)}", {"finished.json": finished, "artifacts/junit.xml": junit}
        )

    assert "periodic-smaple has no run" in bot.ask("digest subscribe job=periodic-sample,periodic-smaple")["text"]
    bot.ask("digest subscribe job=periodic-sample 00:00 UTC")
    assert "periodic-sample every day at 00:00 UTC" in words_of(bot.ask("digest list"))
    bot.at(now + 24 * HOUR)
    assert "\nbreaks on periodic-sample: passes 0% (0 of 8)" in words_of(slack.posted(CHANNEL)[-1])
    bot.ask("digest unsubscribe job=periodic-sample")
    assert "has no digest" in bot.ask("digest list")["text"]


def test_headlines_keep_the_words_that_tell_tests_apart():
    start = "[sig-storage] In-tree Volumes [Driver: nfs] [Testpattern: Dynamic PV (default fs)] subPath should support"
    long = [f"{start} a file as {kind} subpath [Suite:k8s]" for kind in ("a read-only", "an existing")]
    tagged = ["[bz-etcd][invariant] no alert fires", "[bz-DNS][invariant] no alert fires"]
    names = headline_names([*long, *tagged, "[sig-apps][Feature:Jobs] jobs run [Serial]", "[only-a-tag]"], 70)

    assert list(names.values()) == [
        "In-tree Volumes … should support a file as a read-only subpath",
        "In-tree Volumes … should support a file as an existing subpath",
        *tagged,
        "jobs run",
        "[only-a-tag]",
    ]
