"""Runs release 5fc6bee as a team would use it, stops it with work unfinished, and saves what it leaves.

usage: python tests/upgrade/write_team_database.py CHECKOUT

CHECKOUT holds 5fc6bee, and every `bot`, `handlers` and `testbed` module below is that release's. The output is
`5fc6bee.sql`, its SQLite database, and `5fc6bee.json`, what Slack and Jira held at that moment.
"""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(sys.argv[1]).resolve()))

import team_scene as scene
from stopping import run, save, stop_after, stop_worker

from bot.clients.jira import Jira
from bot.config.settings import load_settings
from bot.features.bug import comment
from bot.features.known import commands
from bot.features.watch.store import Watches
from handlers.demo import sample_runs
from handlers.demo.stage import Stage
from testbed import gcs, github, jira, sippy, slack
from testbed.slack_requests import click, command, mention, submission

LIMITS = "[limits]\nrequests_per_user_minute = 1000\nretry_seconds = 2\n"


class TeamBot:
    def __init__(self, stack, folder):
        kinds = (slack.SlackStandIn, jira.JiraStandIn, gcs.GcsStandIn, github.GitHubStandIn, sippy.SippyStandIn)
        self.slack, self.jira, self.gcs, hub, readiness = (stack.enter_context(kind()) for kind in kinds)
        self.links, self.pull = scene.fill(self.gcs, hub)
        (folder / "config.toml").write_text(scene.CONFIG + LIMITS)
        addresses = {"GCS_URL": self.gcs.url, "SIPPY_URL": readiness.url, "GITHUB_API_URL": hub.url}
        own = {"DATABASE_URL": f"sqlite:///{folder}/bot.sqlite", "CI_TRIAGE_CONFIG": str(folder / "config.toml")}
        environment = self.slack.environment | self.jira.environment | addresses | own | {"GITHUB_TOKEN": hub.token}
        self.now, self.waits = scene.WRITTEN, True
        self.stage = Stage(load_settings(environment), lambda: self.now)
        self.stage.worker.start()

    def send(self, payload):
        """Leaves out `response_url`, which holds a port. The bot then answers in the channel."""
        assert self.stage.slack(payload | {"response_url": ""}).status_code == 200
        if self.waits:
            self.stage.settle()

    def ask(self, channel, text=None):
        self.send(command(self.slack, text or self.links[channel], channel=channel))

    def click(self, channel, label, **entered):
        """Clicks in the channel's newest message that has the button, and submits its form if anything is entered."""
        *_, message = (m for m in self.slack.messages if m["channel"] == channel and f"'{label}'" in str(m))
        self.send(clicked := click(self.slack, message, label))
        if entered:
            self.send(submission(self.slack.views[clicked["trigger_id"]], **entered))

    def hear(self, webhook):
        assert self.stage.jira(webhook).status_code == 200


def finish_some_work(bot):
    for case in scene.CASES:
        bot.jira.add_issue(scene.bug(case), summary=f"The bug of {case}")
    for case in ("tied", "removed", "removing"):
        bot.ask(case, f"known add {bot.links[case]} {scene.bug(case)}")
    bot.ask("removed", f"known remove {scene.bug('removed')}")
    bot.ask("D0ASKER", f"error: restoring the backup of PLANTED: {scene.error('pasted')}")
    bot.click("D0ASKER", "Known issue", bug=scene.bug("pasted"))
    bot.click("D0ASKER", "Wrong?", line="PLANTED has no quota", advice="wait")
    bot.hear(bot.jira.edit(scene.bug("learned"), description=f"The e2e job fails: {bot.links['learned']}"))
    for case in (
        "corrected",
        "seen",
        "offered",
        "creating",
        "marking",
        "offering",
        "ordered",
        "correcting",
        "following",
    ):
        bot.ask(case)
    bot.click("corrected", "Wrong?", advice="override")
    for case in ("offered", "creating", "ordered"):
        bot.click(case, "File a bug")
    bot.ask("watched", f"watch {bot.pull.url}")
    bot.ask("overheard", "watch here")


def stop_work_midway(bot):
    bot.waits = False
    stop_after(commands, "_carry_out", lambda: bot.ask("removing", f"known remove {scene.bug('removing')}"))
    stop_after(Jira, "create_issue", lambda: bot.click("creating", "Create it"))
    ask = bot.jira.comment(scene.bug("tied"), f"/triage https://github.com/{scene.PRIVATE_REPO}/pull/1")
    stop_after(comment, "_plan", lambda: bot.hear(ask))
    bot.pull.status(f"ci/prow/{sample_runs.TARGET}", "failure", bot.links["watched"])
    bot.now += 600
    bot.stage.worker._stopping.set()  # or the schedule would deliver what the sweep notes
    stop_after(Watches, "note", bot.stage.worker.submit_due)
    time.sleep(2)


def queue_work(bot):
    stop_worker(bot.stage)
    bot.ask("adding", f"known add error: {scene.error('adding')} {scene.bug('adding')}")
    bot.click("marking", "Known issue", bug=scene.bug("marking"))
    bot.click("offering", "File a bug")
    bot.click("ordered", "Create it")
    bot.click("correcting", "Wrong?", advice="wait")
    bot.send(mention(bot.slack.say("following", "<@U0BOT> why?", thread_ts=bot.slack.posted("following")[0]["ts"])))
    bot.ask("watching", "watch here")
    bot.now = scene.UPGRADE
    bot.stage.worker.submit_due()


def main():
    stack = ExitStack()  # never closed, since the stopped threads hold on to the stand-ins
    with tempfile.TemporaryDirectory() as folder:
        bot = TeamBot(stack, Path(folder))
        finish_some_work(bot)
        stop_work_midway(bot)
        queue_work(bot)
        save("5fc6bee", Path(folder, "bot.sqlite"), bot.slack, bot.jira)


if __name__ == "__main__":
    run(main)
