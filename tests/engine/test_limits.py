"""Slots, deadlines, readiness, the rate limit and what is stored, in the running bot."""

import json
import os
import threading
import zlib
from base64 import b64decode
from contextlib import closing, suppress

import pytest
from sqlalchemy import inspect

from benchmarks.faults import PASTE
from benchmarks.rig import wait_until
from bot.clients.gcs import Gcs
from bot.config.settings import load_settings
from bot.engine.analyst import ReleaseMemory, release
from bot.engine.inbox import FAIR_ANALYSES
from bot.features.pull.retest_check import check_retest
from bot.formats.links import PullLink
from bot.model.errors import Unavailable
from bot.store.database import Database
from handlers.demo import sample_runs
from handlers.demo.standins.slack_requests import signed
from handlers.service.analyst_process import AnalystProcess
from handlers.web import web_app
from testbed.slack_requests import CHANNEL, command

STARTED = 1_780_000_000
SECRET = "Zq7hunTer2Xk9vLm4Rb8"


def shown(slack, channel=CHANNEL):
    return json.dumps([root["blocks"] for root in slack.posted(channel)])


def stall(bot, slack, gcs, users):
    """One request from each user, for a run whose files hang."""
    for number, user in enumerate(users):
        link = sample_runs.put_run(gcs, 100 + number, STARTED + 600 * number, sample_runs.no_lease(STARTED))
        gcs.deliveries[link.rpartition("/")[2]] = "hang"
        bot.stage.slack(command(slack, link, channel=f"C{number}", user=user))


def analyses(bot, status):
    return len(bot.stage.inbox.client.list_workflows(queue_name=FAIR_ANALYSES, status=status))


def release_all(bot, *standins):
    for standin in standins:
        standin.deliveries.clear()
        standin.released.set()
    bot.stage.settle()


def test_a_paste_is_answered_while_every_slot_is_held(bot, configure, slack, gcs):
    configure(limits="analyses_per_worker = 2\nrequest_seconds = 80")
    stall(bot, slack, gcs, ["U1", "U2"])
    wait_until(lambda: analyses(bot, "PENDING") == 2)

    bot.stage.slack(command(slack, "pkg/a.go:3:2: undefined: frobnicate\nmake: *** [build] Error 1"))
    wait_until(lambda: "frobnicate" in shown(slack), 30)

    assert "still looking" not in shown(slack)
    assert (analyses(bot, "PENDING"), analyses(bot, "ENQUEUED")) == (2, 1)
    release_all(bot, gcs)


def test_a_hung_sippy_does_not_hold_back_a_pastes_verdict(bot, slack, sippy):
    sippy.deliveries[""] = "hang"
    bot.stage.slack(command(slack, PASTE))
    wait_until(lambda: "10 of 30" in shown(slack) and sippy.calls, 30)

    assert "still looking" in shown(slack)
    release_all(bot, sippy)
    assert "still looking" not in shown(slack)


def test_one_person_cannot_hold_every_slot(database_url, bot, configure, slack, github, run_link):
    configure(limits="analyses_per_worker = 2\nrequest_seconds = 80")
    github.deliveries[""] = "hang"
    for number in range(1, 4):
        bot.stage.slack(command(slack, f"org/repo#{number}", channel=f"C{number}", user="U1"))
    wait_until(lambda: analyses(bot, ["PENDING", "ENQUEUED"]) == 3)

    bot.stage.slack(command(slack, run_link, user="U2"))
    wait_until(lambda: "lease" in shown(slack), 30)

    assert analyses(bot, "ENQUEUED") == 2
    release_all(bot, github)


def test_a_stalled_run_does_not_hold_up_another(bot, configure, slack, gcs, run_link):
    configure(limits="request_seconds = 80")
    stall(bot, slack, gcs, ["U1"])
    wait_until(lambda: gcs.downloads)

    bot.stage.slack(command(slack, run_link, user="U2"))
    wait_until(lambda: "lease" in shown(slack), 30)

    assert "Looking at" in shown(slack, "C0")
    release_all(bot, gcs)


def test_a_credential_in_a_bug_is_never_stored(bot, jira):
    error = f"error: could not log in to frobnicator with password={SECRET}"
    bot.hear(jira.add_issue("OCPBUGS-1", f"It fails in CI:\n{error}"))

    assert b"frobnicator with password=[masked]" in everything_stored(bot)
    assert SECRET.encode() not in everything_stored(bot)


def test_an_analysis_ends_at_its_deadline_with_what_it_read(bot, configure, slack, gcs, outage_link, caplog):
    configure(limits="analysis_seconds = 3")
    gcs.deliveries["e2e-timelines"] = "trickle"
    bot.ask(outage_link)

    assert "serve endpoints" in shown(slack)
    assert "timed out" in json.dumps(slack.messages)
    assert "The analysis was cut off" in caplog.text
    assert 'ci_triage_timeouts_total{service="analysis"}' in bot.stage.http.get("/metrics").text


def test_a_reply_stops_waiting_for_an_analysis_that_ignores_its_deadline(bot, slack, run_link, monkeypatch):
    monkeypatch.setattr("bot.engine.analysis.LONGEST_ANALYSIS_SECONDS", 0.2)
    stuck, locate = threading.Event(), Gcs.locate
    monkeypatch.setattr(Gcs, "locate", lambda *arguments: stuck.wait() and locate(*arguments))
    bot.stage.slack(command(slack, run_link))
    try:
        wait_until(lambda: "stopped waiting" in shown(slack), 30)
    finally:
        stuck.set()
    bot.stage.settle()


def test_a_function_runs_in_the_analysts_process_under_a_deadline(github):
    github.deliveries[""] = "trickle headers"
    analyst, pull = AnalystProcess(), PullLink("org", "repo", 1)
    try:
        assert "offer" in analyst.call(check_retest, pull, "/lgtm", ["1"])
        with pytest.raises(Unavailable, match="GitHub"):
            analyst.call(check_retest, pull, "/retest", ["1"], seconds=1)
    finally:
        analyst.stop()


def test_the_bot_is_not_ready_while_nothing_can_be_written(database_url, bot, monkeypatch):
    monkeypatch.setattr("bot.store.database.PROBE_SECONDS", 1)
    http, database = bot.stage.http, bot.stage.worker.runtime.database
    assert http.get("/readyz").status_code == 200

    with database.engine.connect() as other:
        for sql in ["BEGIN IMMEDIATE"] if database.file else ["BEGIN", "LOCK triage_probe IN EXCLUSIVE MODE"]:
            other.exec_driver_sql(sql)
        answer = http.get("/readyz")
        other.exec_driver_sql("ROLLBACK")

    assert (answer.status_code, answer.json["checks"]["database"]) == (503, False)
    assert http.get("/readyz").status_code == 200


def test_the_rate_limit_holds_across_replicas(database_url, bot, configure, slack):
    configure(limits="requests_per_user_minute = 3")
    replicas = [web_app(load_settings(os.environ), bot.stage.inbox, {})[0].test_client() for _ in range(2)]

    def is_taken(number, user):
        body, headers = signed(command(slack, f"error: number {number} broke", user=user))
        return not replicas[number % 2].post("/slack/events", data=body, headers=headers).text

    assert [is_taken(number, "U1") for number in range(5)] == [True, True, True, False, False]
    assert is_taken(5, "U2")
    bot.stage.settle()


def everything_stored(bot):
    """The bytes of the database's files, and each value with its compression or base64 removed."""
    database = bot.stage.worker.runtime.database
    found = [file.read_bytes() for file in database.file.parent.glob("bot.sqlite*") if not file.name.endswith("shm")]
    for table in inspect(database.engine).get_table_names():
        for value in (value for row in database.run(f"SELECT * FROM {table}") for value in row):
            with suppress(zlib.error, ValueError, TypeError):
                found.append(zlib.decompress(value) if isinstance(value, bytes) else b64decode(value))
    return b"\n".join(found)


def test_a_pasted_credential_is_never_stored(bot, slack):
    bot.ask(f"error: could not log in to frobnicator with password={SECRET}")

    assert b"frobnicator with password=[masked]" in everything_stored(bot)
    assert SECRET.encode() not in everything_stored(bot)


def test_a_credential_in_a_tests_name_is_never_stored(bot, gcs):
    files = sample_runs.node_outage(STARTED)
    files = {name: text.replace("serve endpoints", f"serve endpoints token={SECRET}") for name, text in files.items()}
    bot.ask(sample_runs.put_run(gcs, 7, STARTED, files))

    assert b"serve endpoints token=[masked]" in everything_stored(bot)
    assert SECRET.encode() not in everything_stored(bot)


def test_a_link_with_a_login_is_still_followed(bot, slack, run_link):
    bot.ask(run_link.replace("://", f"://ci:{SECRET}@"))

    assert "lease" in shown(slack)
    assert SECRET.encode() not in everything_stored(bot)


def test_the_cache_does_not_outlive_a_change_to_the_code(tmp_path, monkeypatch):
    def install(name, rules):
        (tmp_path / name).mkdir()
        (tmp_path / name / "rules.toml").write_text(rules)
        monkeypatch.setattr("bot.engine.analyst.release", lambda: release(tmp_path / name))

    with closing(Database(os.environ["DATABASE_URL"])) as database:
        database.prepare()
        memory = ReleaseMemory(database, 10_000)
        install("first", "a")
        memory.cache("run", b"verdict", 600)
        install("same", "a")
        assert memory.cached("run") == b"verdict"
        install("changed", "b")
        assert memory.cached("run") is None


def test_what_was_asked_while_the_clock_was_ahead_is_neither_reused_nor_counted(bot, configure, slack, run_link):
    configure(limits="requests_per_user_minute = 1")
    bot.ask(run_link)
    database = bot.stage.worker.runtime.database
    database.run("UPDATE triage_answers SET at = at + 86400, shared_until = shared_until + 86400")
    database.run("UPDATE workflow_status SET created_at = created_at + 86400000")
    bot.stop()

    assert bot.ask(run_link) is None
    assert len(bot.stage.worker.runtime.database.run("SELECT id FROM triage_answers")) == 2
