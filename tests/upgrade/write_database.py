"""Runs release 829de4a against its own stand-ins, stops it with work unfinished, and saves what it leaves.

usage: python tests/upgrade/write_database.py CHECKOUT

CHECKOUT holds 829de4a, and every `bot` and `handlers` module below is that release's. The output is `829de4a.sql`,
its SQLite database, and `829de4a.json`, what Slack and Jira held at that moment.
"""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

CHECKOUT = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(CHECKOUT))

import scene  # noqa: E402
from bot.workflows import analysis, digest, jira_comment, slack_buttons, slack_reply  # noqa: E402
from stopping import run, save, stop_after, stop_worker  # noqa: E402

from bot.config.settings import load_settings  # noqa: E402
from handlers.demo.stage import Stage  # noqa: E402
from handlers.demo.standins import gcs, github, jira, sippy, slack, slack_requests  # noqa: E402

# With both slots held by stopped analyses, the next one stays in its queue.
LIMITS = """
[limits]
analyses_per_worker = 2
requests_per_user_minute = 100
retry_seconds = 2
first_retry_seconds = 0.001
"""


class OldBot:
    def __init__(self, stack, folder):
        self.slack, self.jira = stack.enter_context(slack.SlackStandIn()), stack.enter_context(jira.JiraStandIn())
        self.gcs, self.github = stack.enter_context(gcs.GcsStandIn()), stack.enter_context(github.GitHubStandIn())
        readiness = stack.enter_context(sippy.SippyStandIn())
        self.links, self.pulls, self.view = scene.fill(self.gcs, self.github, readiness)
        (folder / "config.toml").write_text(scene.CONFIG + LIMITS)
        environment = {
            **self.slack.environment,
            **self.jira.environment,
            "GCS_URL": self.gcs.url,
            "SIPPY_URL": readiness.url,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_TOKEN": self.github.token,
            "DATABASE_URL": f"sqlite:///{folder}/bot.sqlite",
            "CI_TRIAGE_CONFIG": str(folder / "config.toml"),
        }
        self.now = scene.FIRST_DAY - scene.HOUR / 2
        self.stage = Stage(load_settings(environment), lambda: self.now)
        self.stage.worker.start()
        self.stage.settle()

    def send(self, payload):
        """Leaves out `response_url`, which holds a port. The bot then answers in the channel."""
        assert self.stage.slack(payload | {"response_url": ""}).status_code == 200

    def ask(self, channel, text=None):
        self.send(slack_requests.command(self.slack, text or self.links[channel], channel=channel))

    def click(self, channel, label):
        self.send(slack_requests.click(self.slack, self.slack.posted(channel)[0], label))

    def file_bug(self, key, text):
        assert self.stage.jira(self.jira.add_issue(key, text)).status_code == 200

    def move_to(self, moment):
        self.stage.worker.runtime.database.run("DELETE FROM triage_cache")
        self.now = moment
        self.stage.worker.submit_due()


def wait_for_analyses(bot):
    while bot.stage.inbox.client.list_queued_workflows(queue_name="analyses"):
        time.sleep(0.05)


def finish_some_work(bot):
    for channel in ("C0DIGESTA", "C0DIGESTB"):
        bot.ask(channel, "digest subscribe 5.0 05:00 UTC")
    for channel in ("run-button", "retested", "retest-checked", "retest-queued"):
        bot.ask(channel)
    bot.ask("pull-button", bot.pulls["pull-button"].url)
    bot.file_bug("OCPBUGS-1", bot.links["bugs"])
    bot.file_bug("OCPBUGS-2", (CHECKOUT / "handlers/demo/sample_bug.txt").read_text())
    bot.stage.settle()
    bot.click("retested", "Retest")
    bot.click("retested", "Wrong?")
    bot.move_to(scene.FIRST_DAY)
    bot.stage.settle()
    bot.move_to(scene.SECOND_DAY - scene.HOUR / 2)
    bot.stage.settle()


def stop_work_midway(bot):
    scene.second_day(bot.view)
    stop_after(digest, "_prepare", lambda: bot.move_to(scene.SECOND_DAY))
    time.sleep(3)  # the poll that came due with the digests
    stop_after(slack_buttons, "_check", lambda: bot.click("retest-checked", "Retest"))
    stop_after(slack_reply, "_open", lambda: bot.ask("opened"))
    stop_after(slack_reply, "_show", lambda: bot.ask("shown"), lambda _, final: not final)
    stop_after(slack_reply, "_show", lambda: bot.ask("concluded"), lambda _, final: final)
    stop_after(jira_comment, "_plan", lambda: bot.file_bug("OCPBUGS-3", bot.links["bugs"]))
    wait_for_analyses(bot)

    # Inside the comment step, with the answer stored: a regression's, and then an outage's.
    regression = (CHECKOUT / "handlers/demo/sample_bug.txt").read_text()
    stop_after(analysis, "wait", lambda: bot.file_bug("OCPBUGS-4", regression))
    bot.gcs.down = True
    stop_after(analysis, "wait", lambda: bot.file_bug("OCPBUGS-5", bot.links["reply-queued"]))
    bot.gcs.down = False
    wait_for_analyses(bot)

    stop_after(analysis, "_analyze", lambda: bot.ask("analyzed"))
    stop_after(bot.stage.worker.runtime.answers, "publish", lambda: bot.ask("analyzing"))
    bot.ask("analysis-queued")
    time.sleep(3)  # for the three replies to go as far as they can


def queue_work(bot):
    stop_worker(bot.stage)
    bot.ask("reply-queued")
    bot.ask("C0COMMAND", "digest subscribe 5.0 09:00 UTC")
    bot.send(slack_requests.mention(bot.slack.say("notice-queued", "<@U0BOT> help")))
    bot.click("retest-queued", "Retest")
    bot.click("retest-queued", "Wrong?")
    bot.file_bug("OCPBUGS-6", bot.links["bugs"])
    bot.now = scene.UPGRADE
    bot.stage.worker.submit_due()


def main():
    with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        bot = OldBot(stack, Path(folder))
        finish_some_work(bot)
        stop_work_midway(bot)
        queue_work(bot)
        save("829de4a", Path(folder, "bot.sqlite"), bot.slack, bot.jira)


if __name__ == "__main__":
    run(main)
