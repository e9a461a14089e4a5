"""Services that trickle, hang, stop short or refuse the bot's credential."""

import gzip
import os
from dataclasses import replace

import pytest
from prometheus_client import REGISTRY

from bot.clients import deadline
from bot.clients.retry import Retry
from bot.clients.slack import SlackRefused, slack_call, web_client
from bot.config.settings import load_settings
from bot.formats.globs import glob_pattern, sendable
from bot.model.errors import Denied, Unavailable
from bot.runs.diagnose import diagnose_run
from handlers.demo import sample_runs
from handlers.demo.standins.server import HttpAnswer
from tests.running_bot import jira, slack  # noqa: F401

STARTED = 1_780_000_000
SHORT = "request_seconds = 0.3\nsippy_request_seconds = 0.3\ndownload_seconds = 0.3\n"


def count(metric, service):
    return REGISTRY.get_sample_value(f"ci_triage_{metric}_total", {"service": service}) or 0


@pytest.fixture
def calls(gcs, sippy, github, jira, slack, make_sources):  # noqa: F811
    """For each service, its stand-in and one call through the real client."""

    def ask_slack():
        settings = load_settings(os.environ)
        return slack_call(Retry(settings.policy.limits), web_client(settings).auth_test)

    return {
        "bucket": (gcs, lambda: make_sources().gcs.run("", "logs/j/1").read("build-log.txt")),
        "sippy": (sippy, lambda: make_sources().sippy.views()),
        "github": (github, lambda: make_sources().github.pull("org", "repo", 1)),
        "jira": (jira, lambda: make_sources().jira.me),
        "slack": (slack, ask_slack),
    }


@pytest.mark.parametrize("delivery", ["trickle", "trickle headers"])
@pytest.mark.parametrize("service", ["bucket", "sippy", "github", "jira", "slack"])
def test_a_deadline_cuts_off_every_client(calls, gcs, sippy, github, service, delivery, caplog):
    gcs.put("logs/j/1/build-log.txt", "text")
    sippy.answers["/component_readiness/views"] = []
    github.add_pull("org/repo", 1, "A title")
    standin, call = calls[service]
    standin.deliveries[""], before = delivery, count("timeouts", service)

    with deadline.within(0.4) as limit, pytest.raises(Unavailable, match=r"timed out|out of time"):
        call()

    assert limit.missed
    assert count("timeouts", service) - before == caplog.text.count("too slow") == len(standin.calls[:1])


def test_a_run_is_answered_without_the_file_that_trickles(analyze, configure, gcs):
    configure(limits=SHORT)
    link = sample_runs.put_run(gcs, 7, STARTED, sample_runs.node_outage(STARTED))
    gcs.deliveries["e2e-timelines"] = "trickle"
    report = analyze(link)

    assert report["failed_tests"] == [sample_runs.TEST]
    assert any("e2e-timelines" in item["source"] and "timed out" in item["reason"] for item in report["unread"])


def test_a_download_that_keeps_up_may_outlast_its_deadline(configure, gcs, make_sources, monkeypatch):
    configure(limits="request_seconds = 1\ndownload_seconds = 1")

    def steady(*_):
        yield b"HTTP/1.1 200 OK\r\nContent-Length: 3000000\r\n\r\n"
        for _ in range(30):
            gcs.released.wait(0.05)
            yield b"x" * 100_000

    monkeypatch.setattr(gcs, "serve", lambda _call: HttpAnswer(wire=steady()))

    assert len(make_sources().gcs.run("", "logs/j/1").read("big")) == 3_000_000


def test_a_service_that_keeps_timing_out_is_left_alone_for_a_while(configure, sippy, make_sources, monkeypatch):
    configure(limits=SHORT)
    sippy.answers["/x"], sippy.deliveries[""] = [1], "hang"
    client, before = make_sources().sippy, count("upstream_pauses", "sippy")

    for _ in range(4):
        with pytest.raises(Unavailable) as refusal:
            client.get("/x", list[int])
    assert "keeps timing out" in str(refusal.value)
    assert len(sippy.calls) == 3
    assert count("upstream_pauses", "sippy") == before + 1

    sippy.deliveries.clear()
    monkeypatch.setattr("bot.clients.trouble.time", type("Later", (), {"monotonic": lambda: float("inf")}))
    assert client.get("/x", list[int]) == [1]


@pytest.mark.parametrize(("service", "variable"), [("github", "GITHUB"), ("jira", "JIRA"), ("slack", "SLACK_BOT")])
def test_a_refused_credential_is_counted_and_logged(calls, service, variable, monkeypatch, caplog):
    monkeypatch.setenv(f"{variable}_TOKEN", "xoxb-expired")
    before = count("refused_credentials", service)

    with pytest.raises((Denied, SlackRefused)):
        calls[service][1]()

    assert count("refused_credentials", service) == before + 1
    assert f"replace {variable}_TOKEN" in caplog.text
    getattr(calls[service][0], "refused", []).clear()


@pytest.mark.parametrize("stored", ["plain", "content encoding", "opaque gzip"])
def test_a_body_without_a_length_is_checked_against_the_listing(gcs, make_sources, stored):
    text = b"".join(b"line %d\n" % number for number in range(500))
    body = gzip.compress(text) if stored == "opaque gzip" else text
    gcs.put("logs/j/1/log", body, gzip_encoded=stored == "content encoding")
    files = make_sources().gcs.run("", "logs/j/1")

    gcs.deliveries["/o/"] = "unsized"
    assert files.read("log") == files.tail("log", 9000) == text
    assert files.tail("log", 10) == b"line 499\n"

    gcs.deliveries["/o/"] = "cut"
    for read in (files.read, lambda name: files.tail(name, 100)):
        with pytest.raises(Unavailable, match="ended early"):
            read("log")


@pytest.mark.parametrize("cut", [".xml", "build-log.txt"])
def test_a_run_with_a_cut_file_says_so_and_is_not_cached(gcs, make_sources, cut):
    link = sample_runs.put_run(gcs, 7, STARTED, sample_runs.node_outage(STARTED))
    sources = make_sources()
    files = sources.gcs.run("", link.split("/", 6)[6])

    gcs.deliveries[cut] = "cut"
    assert any("ended early" in item.reason for item in diagnose_run(files, sources).unread)

    gcs.deliveries.clear()
    assert diagnose_run(files, replace(sources)).unread == ()


def test_a_listing_that_is_cut_counts_as_an_outage(gcs, make_sources):
    gcs.put("logs/j/1/a.xml", "x")
    gcs.deliveries[""] = "cut"

    with pytest.raises(Unavailable):
        make_sources().gcs.run("", "logs/j/1").find("*.xml")


@pytest.mark.parametrize("refused", [False, True])
def test_globs_are_sent_in_a_safe_form_or_not_at_all(gcs, make_sources, refused):
    glob, wanted = "{finished.json,**junit**.xml}", ["a/junit/b.xml", "finished.json"]
    gcs.put_run("logs/j/1", dict.fromkeys([*wanted, "a/finished.json", "a/b.xml", "c.txt"], "x"))
    gcs.fail("GET", *[400] * refused)

    assert [file.path for file in make_sources().gcs.run("", "logs/j/1").find(glob)] == wanted
    assert [call.query.get("matchGlob") for call in gcs.calls] == [
        "logs/j/1/**{finished.json,.xml}",
        *[None] * refused,
    ]
    assert not glob_pattern(sendable(glob)).fullmatch("c.txt")


def test_the_stand_in_refuses_a_double_star_inside_braces(gcs, make_sources, monkeypatch):
    monkeypatch.setattr("bot.clients.gcs.sendable", lambda glob: glob)
    make_sources().gcs.run("", "logs/j/1").find("{a,**b}")

    assert ["matchGlob" in call.query for call in gcs.calls] == [True, False]
