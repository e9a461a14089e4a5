"""Plays Slack commands and a Jira webhook through the real handlers, workflows and analyzers, and prints the posts."""

import os
import tempfile
import time
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from bot.config.settings import load_settings
from bot.render.terminal import terminal_text
from handlers.demo import sample_payload, sample_runs
from handlers.demo import sample_written_bug as written
from handlers.demo.sample_payload import SampleGitHub, failed_step
from handlers.demo.sample_view import RELEASE, Regressed, SampleView
from handlers.demo.stage import Stage
from handlers.demo.standins import slack_requests
from handlers.demo.standins.deck import DemoDeck
from handlers.demo.standins.gcs import DemoGcs
from handlers.demo.standins.jira import DemoJira
from handlers.demo.standins.releases import DemoReleases
from handlers.demo.standins.sippy import DemoSippy
from handlers.demo.standins.slack import DemoSlack
from handlers.demo.transcript import outline_of
from handlers.logs import start_logging

HOUR, DAY = 3600, 86_400
PULL = 4812
BUG, KNOWN_BUG = "OCPBUGS-1", "OCPBUGS-3"
WRITTEN_BUG, SECOND_BUG = "OCPBUGS-4", "OCPBUGS-5"
WIDTH = 110
WATCHED_REPO = "sample-router"
# Longer than the feed and a watch wait between polls.
POLLS_SECONDS = 200


class DemoClock:
    """The bot's clock, which the demo moves on so that nobody waits for a poll."""

    ahead = 0.0

    def __call__(self) -> float:
        return time.time() + self.ahead


def play() -> None:
    console, now = Console(), time.time()
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    console.print("All runs, bugs, payloads and regressions below are samples. Slack, Jira and the rest are stand-ins.")
    os.environ["no_proxy"] = "127.0.0.1"
    start_logging([], quiet=True)
    with ExitStack() as stack:
        slack, jira = stack.enter_context(DemoSlack()), stack.enter_context(DemoJira())
        gcs, sippy = stack.enter_context(DemoGcs()), stack.enter_context(DemoSippy())
        github, folder = stack.enter_context(SampleGitHub()), stack.enter_context(tempfile.TemporaryDirectory())
        releases, deck = stack.enter_context(DemoReleases()), stack.enter_context(DemoDeck())
        (config := Path(folder, "config.toml")).write_text(deck.config)
        addresses = {
            "GCS_URL": gcs.url,
            "SIPPY_URL": sippy.url,
            "GITHUB_API_URL": github.url,
            "RELEASE_CONTROLLER_URL": releases.url,
            "CI_TRIAGE_CONFIG": str(config),
        }
        environment = slack.environment | jira.environment | addresses | {"DATABASE_URL": f"sqlite:///{folder}/demo"}
        stage = stack.enter_context(Stage(load_settings(environment), clock := DemoClock()))
        _fill_sippy(sippy, now)

        _ask(console, stage, slack, _failed_run(gcs, github, now), "C0DEV")
        _follow_up(console, stage, slack, "C0DEV", "why?")
        _file(console, stage, jira, WRITTEN_BUG, written.SUMMARY, written.put_failing_runs(gcs, now))
        _file(console, stage, jira, SECOND_BUG, written.DUPLICATE_SUMMARY, written.DUPLICATE)
        regression = files(__package__).joinpath("sample_bug.txt").read_text()
        _file(console, stage, jira, BUG, "Component Readiness: a test regressed", regression, show_text=False)
        _ask(console, stage, slack, sample_payload.put_stream(releases, gcs, github, now), "C0PAYLOADS")
        jira.add_issue(KNOWN_BUG, summary="The widget image lacks its test binary", status={"name": "POST"})
        _follow_up(console, stage, slack, "C0PAYLOADS", f"known {KNOWN_BUG}")
        again = sample_payload.put_periodic(gcs, "gcp-ovn", now - 3 * HOUR, failed_step(sample_payload.ERROR))
        _ask(console, stage, slack, again, "C0GCP", "Slack: another team's job hits the same error", thread=False)
        _ask(console, stage, slack, f"digest now {RELEASE}", "C0RELEASE")
        _ask(console, stage, slack, f"watch {sample_runs.ORG}/{WATCHED_REPO}", "C0ROUTER")
        _put_outage(gcs, deck, now)
        _wait_for_news(console, stage, slack, clock, "C0ROUTER")
    console.print("\nTo try a real run, with no credentials: ci-triage analyze <Prow link>")


def _failed_run(gcs: DemoGcs, github: SampleGitHub, now: float) -> str:
    for other, hours_ago in ((4790, 9), (4801, 7), (4807, 5)):
        sample_runs.put_run(gcs, other, now - hours_ago * HOUR, {}, passed=True)
    link = sample_runs.put_run(gcs, PULL, now - 3 * HOUR, sample_runs.node_outage(now - 3 * HOUR))
    repo = f"{sample_runs.ORG}/{sample_runs.REPO}"
    github.add_failed_pull(repo, PULL, sample_runs.SHA, f"ci/prow/{sample_runs.TARGET}", link)
    return link


def _put_outage(gcs: DemoGcs, deck: DemoDeck, now: float) -> None:
    sample_runs.put_run(gcs, 92, now - 5 * HOUR, {}, passed=True, repo=WATCHED_REPO, deck=deck)
    for pull, minutes_ago in ((93, 170), (95, 150), (96, 130)):
        started = now - 60 * minutes_ago
        sample_runs.put_run(gcs, pull, started, sample_runs.no_lease(started), repo=WATCHED_REPO, deck=deck)


def _fill_sippy(sippy: DemoSippy, now: float) -> None:
    reload_error = "fail [router.go:210]: route was never admitted: haproxy reload returned status 1"
    routes = ("serve a passthrough route", "honour a route's timeout", "balance between two backends")
    regressed = [
        *(
            Regressed(f"[sig-network] The router should {what}", 14, now - 3 * DAY, error=reload_error)
            for what in routes
        ),
        Regressed(
            "[sig-etcd] members should not change leader often", 9, now - 9 * DAY, "Etcd", "azure", bug="OCPBUGS-2"
        ),
        Regressed("[sig-storage] volumes should resize", 3, now - 2 * DAY - 1800, "Storage", "gcp"),
    ]
    SampleView(sippy, now - HOUR, regressed)
    sippy.answers |= {"/tests": [], "/tests/bugs": [], "/releases": {"releases": [RELEASE]}}


def _ask(
    console: Console, stage: Stage, slack: DemoSlack, text: str, channel: str, title: str = "Slack", thread: bool = True
) -> None:
    stage.slack(slack_requests.command(slack, text, channel=channel))
    stage.settle()
    console.print()
    console.rule(title, align="left")
    console.print(Text(f"/triage {text}", "cyan"), overflow="ellipsis", no_wrap=True)
    for root in slack.posted(channel):
        console.print(Panel(terminal_text([outline_of(root)]), title="in the channel", title_align="left"))
        if thread:
            _show_replies(console, slack.posted(channel, root), "in its thread")


def _wait_for_news(console: Console, stage: Stage, slack: DemoSlack, clock: DemoClock, channel: str) -> None:
    before = len(slack.posted(channel))
    for _ in ("the feed's poll", "the watch's"):
        clock.ahead += POLLS_SECONDS
        stage.settle()
    console.print(Text("Three PRs' runs then fail, and nobody asks.", "cyan"))
    for root in slack.posted(channel)[before:]:
        console.print(Panel(terminal_text([outline_of(root)]), title="in the channel", title_align="left"))
        _show_replies(console, slack.posted(channel, root), "in its thread")


def _file(
    console: Console, stage: Stage, jira: DemoJira, key: str, summary: str, text: str, show_text: bool = True
) -> None:
    stage.jira(jira.add_issue(key, text, summary=summary))
    stage.settle()
    console.print()
    console.rule(f"Jira: {key} is filed, and the bot comments (wiki markup)", align="left")
    console.print(Text(f"{summary}\n{text}" if show_text else summary, "cyan"), overflow="ellipsis", no_wrap=True)
    for comment in jira.bot_comments(key):
        console.print(Panel(Text(comment["body"])))


def _follow_up(console: Console, stage: Stage, slack: DemoSlack, channel: str, text: str) -> None:
    [root] = slack.posted(channel)
    before = len(slack.posted(channel, root))
    stage.slack(slack_requests.mention(slack.say(channel, f"<@U0BOT> {text}", thread_ts=root["ts"])))
    stage.settle()
    console.print(Text(f"    @ci-triage {text}", "cyan"))
    _show_replies(console, slack.posted(channel, root)[before:], "in the same thread")


def _show_replies(console: Console, replies: list[slack_requests.Json], title: str) -> None:
    if replies:
        text = terminal_text([outline_of(reply) for reply in replies])
        console.print(Padding(Panel(text, title=title, title_align="left"), (0, 0, 0, 4)))
