"""The installed program, as separate processes."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest
import requests

from benchmarks import faults
from benchmarks.rig import Rig, send, wait_until
from bot.engine.analysis import MOST_ATTEMPTS
from handlers.demo import sample_runs
from handlers.demo.standins.slack import BOT_TOKEN
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, command

STARTED = 1_780_000_000


@pytest.fixture
def rig(request):
    url = request.getfixturevalue("postgres") if "postgres" in request.fixturenames else None
    with Rig("[limits]\ntakeover_seconds = 3\nrequest_seconds = 60\nfirst_retry_seconds = 0.01", url) as made:
        made.link = sample_runs.put_run(made.gcs, 7, STARTED, sample_runs.no_lease(STARTED))
        yield made


def answered(rig, channel=CHANNEL):
    return ["failed to acquire lease" in words_of(root) for root in rig.slack.posted(channel)]


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task")
    return [int(pid) for task in tasks.iterdir() for pid in (task / "children").read_text().split()]


def test_health_metrics_logs_and_a_draining_stop(rig):
    bot = rig.serve().wait_ready()
    rig.gcs.fail("GET", 503)
    send(bot.url, command(rig.slack, rig.link))
    rig.settle()

    metrics = requests.get(f"{bot.url}/metrics").text
    assert requests.get(f"{bot.url}/healthz").ok
    assert "ci_triage_time_to_verdict_seconds_count 1.0" in metrics
    assert 'ci_triage_verdicts_total{category="infrastructure"} 1.0' in metrics
    assert 'ci_triage_upstream_errors_total{service="bucket"} 1.0' in metrics
    assert 'ci_triage_queue_depth{queue="replies"} 0.0' in metrics

    other = sample_runs.put_run(rig.gcs, 8, STARTED + 60, sample_runs.no_lease(STARTED))
    rig.slack.closed["C3"] = "not_in_channel"
    private = command(rig.slack, rig.link, channel="C3")
    rig.slack.fail("/respond/", 500)
    send(bot.url, private)
    rig.settle()
    rig.gcs.latency, calls = 0.3, len(rig.gcs.calls)
    send(bot.url, command(rig.slack, other, channel="C2"))
    wait_until(lambda: len(rig.gcs.calls) > calls)
    bot.popen.terminate()

    assert bot.popen.wait(60) == 0
    assert answered(rig, "C2") == [True]
    text = bot.log.read_text()
    entries = [json.loads(line) for line in text.splitlines()]
    saved = next(entry["request_id"] for entry in entries if entry["message"].startswith("Saved"))
    assert f"{saved}-analysis" in {entry["request_id"] for entry in entries}
    assert BOT_TOKEN not in text
    assert private["trigger_id"] not in text


@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker through /proc")
@pytest.mark.parametrize("victim", ["worker", "its analysts"])
def test_a_job_that_keeps_killing_the_worker_is_given_up_on(rig, victim):
    bot = rig.serve().wait_ready()
    answer, kills = rig.gcs.serve, []

    def lethal(call):
        if "/8/" in call.query.get("prefix", "") and "delimiter" in call.query:
            workers = children_of(bot.popen.pid)
            for pid in workers if victim == "worker" else children_of(workers[0]):
                kills.append(pid)
                os.kill(pid, signal.SIGKILL)
            return None
        return answer(call)

    rig.gcs.serve = lethal
    send(bot.url, command(rig.slack, sample_runs.put_run(rig.gcs, 8, STARTED + 60, {}), channel="C2"))
    rig.settle()
    send(bot.url, command(rig.slack, rig.link))
    rig.settle()

    [root] = rig.slack.posted("C2")
    assert "so it was given up" in root["text"]
    assert len(set(kills)) == MOST_ATTEMPTS
    assert answered(rig) == [True]


def test_a_dead_workers_job_is_taken_over(postgres, rig):
    web, first = rig.serve("web"), rig.serve("worker")
    web.wait_ready(), first.wait_ready()
    with rig.gcs.lock:
        send(web.url, command(rig.slack, rig.link))
        wait_until(lambda: rig.slack.messages)
        second = rig.serve("worker").wait_ready()
        first.kill()
    rig.settle()

    assert answered(rig) == [True]
    assert "Taking over" in second.log.read_text()


def test_old_heartbeats_after_a_database_outage_start_no_takeover(postgres, rig):
    web, first = rig.serve("web"), rig.serve("worker")
    web.wait_ready(), first.wait_ready()
    with rig.gcs.lock:
        send(web.url, command(rig.slack, rig.link))
        wait_until(lambda: rig.slack.messages)
        second = rig.serve("worker").wait_ready()
        # Both are cut off for longer than the takeover limit, and the idle one is back first.
        for worker in (first, second):
            worker.popen.send_signal(signal.SIGSTOP)
        time.sleep(4)
        second.popen.send_signal(signal.SIGCONT)
        time.sleep(1)
        first.popen.send_signal(signal.SIGCONT)
    rig.settle()

    assert answered(rig) == [True]
    assert "Taking over" not in first.log.read_text() + second.log.read_text()


def test_a_second_worker_on_sqlite_is_refused(rig):
    Path(rig.environment["CI_TRIAGE_CONFIG"]).write_text("[limits]\ndrain_seconds = 0.1")
    rig.serve("worker").wait_ready()
    second = rig.serve("worker")

    assert second.popen.wait(60) == 2
    assert "set DATABASE_URL to PostgreSQL" in second.log.read_text()


def test_kills_and_upstream_faults_lose_and_double_nothing(database_url):
    tally = faults.run(requests=16, kills=3, database_url=database_url if "postgres" in database_url[:10] else None)

    assert (tally.lost, tally.doubled) == (0, 0)
    assert all(tally.in_flight_at_kills)
