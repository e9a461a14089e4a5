"""Each place that masks credentials, with a credential that only that place can catch."""

import json
import logging
import os
import sys
import time
import zlib
from contextlib import closing

import msgspec
import pytest

from bot.failures.build import failure_from_line
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Report, Retest, Subject, Suggestion, Verdict, fit_to_share
from bot.store.database import Database
from bot.store.shared_memory import SharedMemory
from handlers.demo import sample_runs
from handlers.demo.sample_view import Regressed, SampleView
from handlers.logs import JsonFormatter
from testbed.slack_requests import CHANNEL

TOKEN = "ghp_" + "a1B2" * 9
SAID = f"cloning with {TOKEN} failed"
STARTED = 1_780_000_000


@pytest.fixture
def leaky_pull(github):
    """A PR's title reaches the report as GitHub sent it."""
    return github.add_pull("org/repo", 1, f"NO-JIRA: {SAID}")


@pytest.fixture
def stored_cache():
    """A cache in a database, and a function that gives all of its text."""
    with closing(Database(os.environ["DATABASE_URL"])) as database:
        database.prepare()
        yield (
            SharedMemory(database, 10_000_000),
            lambda: "".join(zlib.decompress(r.value).decode() for r in database.run("SELECT value FROM triage_cache")),
        )


def assert_masked(text):
    assert TOKEN[:12] not in text
    assert "[masked]" in text


def test_every_part_of_a_report_is_masked():
    evidence = (Evidence(SAID, SAID, SAID),)
    report = Report(
        Verdict("test", SAID, evidence),
        Retest("fix", SAID, SAID),
        failed_tests=(SAID,),
        findings=(Finding("rule", SAID, evidence, {"nested": [{"text": SAID}]}, (SAID,), (Link(SAID, SAID),)),),
        suggestions=(Suggestion("github", SAID, SAID, SAID),),
        unread=(Unread(SAID, SAID),),
        subject=Subject("text", SAID, SAID),
        context=(SAID,),
        next_step=SAID,
    )

    assert_masked(msgspec.json.encode(fit_to_share(report)).decode())


def test_a_failure_is_masked_when_it_is_built():
    assert_masked(repr(failure_from_line(SAID, [SAID])))


def test_the_command_line_masks_its_report(cli, leaky_pull):
    assert_masked(cli("analyze", leaky_pull.url, "--json").out)


def test_the_bot_masks_its_report(bot, slack, leaky_pull):
    bot.ask(leaky_pull.url)

    assert_masked(json.dumps(slack.posted(CHANNEL)))


def test_the_command_line_masks_an_error_and_drops_its_control_codes(cli, monkeypatch):
    def refuse(*_):
        raise Unreadable(f"\x1b[2J{SAID}")

    monkeypatch.setattr("bot.clients.gcs.Gcs.locate", refuse)
    error = cli(
        "analyze", "https://prow.ci.openshift.org/view/gs/test-platform-results/logs/job/2000000000000000000"
    ).err

    assert_masked(error)
    assert "\x1b" not in error


def test_the_bot_masks_an_error(bot, slack, run_link, monkeypatch):
    def refuse(*_):
        raise Unreadable(SAID)

    monkeypatch.setattr("bot.clients.gcs.Gcs.locate", refuse)
    bot.ask(run_link)

    assert_masked(json.dumps(slack.posted(CHANNEL)))


@pytest.mark.parametrize("part", ["message", "exception"])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Jira said no to plainword", "plainword"),
        (SAID, TOKEN),
        ("{'response_url': 'https://slack.example.com/respond/abc'}", "respond/abc"),
        ("connecting to wss://slack.example.com/link/abc", "link/abc"),
    ],
    ids=["configured", "pattern", "response_url", "socket"],
)
def test_logs_are_masked(text, secret, part):
    try:
        raise ValueError(text)
    except ValueError:
        record = logging.LogRecord("bot", logging.ERROR, "", 0, "Failed: %s", (text,), sys.exc_info())

    logged = json.loads(JsonFormatter(["plainword"]).format(record))[part]
    assert secret not in logged
    assert "[masked]" in logged


def test_sippys_outputs_are_cached_masked(sippy, make_sources, stored_cache):
    memory, cached_text = stored_cache
    sippy.answers = {
        "/tests/outputs": [{"url": "u", "output": SAID}],
        "/job/run/summary": {"testFailures": {"t": SAID}},
    }
    client = make_sources(memory=memory).sippy

    assert client.outputs("5.0", "t")["u"] == client.failure_outputs("1")["t"] == "cloning with [masked] failed"
    assert_masked(cached_text())


def test_a_run_is_cached_masked(bot, gcs, stored_cache):
    files = sample_runs.node_outage(STARTED)
    files = {name: text.replace("no answer from", f"{SAID}: no answer from") for name, text in files.items()}
    bot.ask(sample_runs.put_run(gcs, 7, STARTED, {name: text for name, text in files.items() if ".json" not in name}))

    assert_masked(stored_cache[1]())


def test_a_digest_is_masked(bot, slack, sippy):
    now = time.time()
    SampleView(sippy, now - 3600, [Regressed("etcd keeps its leader", 10, now - 5 * 86_400, platform=TOKEN)])
    bot.ask("digest now 5.0")

    assert_masked(json.dumps([message["text"] for message in slack.messages]))
