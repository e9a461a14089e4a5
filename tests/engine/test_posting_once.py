import os
import time

import pytest
from dbos import DBOS

from bot.config.settings import load_settings
from handlers.demo.stage import Stage
from handlers.demo.transcript import words_of
from testbed import slack_requests as requests
from testbed.slack_requests import CHANNEL


def test_a_redelivered_command_is_answered_once(bot, slack, run_link, database_url):
    payload = requests.command(slack, run_link)
    bot.send(payload)
    bot.send(payload)

    assert len(slack.posted(CHANNEL)) == 1


@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update", "files.completeUploadExternal"])
def test_faults_around_a_write_double_nothing(bot, slack, outage_link, method, database_url):
    slack.page_size = 1
    slack.fail(method, 429, 500, "drop", "drop")
    slack.fail("conversations", 503, "drop")
    bot.ask(outage_link)

    [root] = slack.posted(CHANNEL)
    thread = slack.posted(CHANNEL, root)
    assert "serve endpoints" in words_of(root)
    assert [bool(reply.get("files")) for reply in thread] == [False, True]


def test_slacks_rate_limit_is_waited_out(bot, slack, run_link):
    slack.posts_a_second = 1
    for user in ("U1", "U2"):
        bot.stage.slack(requests.command(slack, "regression 27/3/0 83/0/0", user=user))
    bot.stage.settle()

    assert [len(slack.posted(CHANNEL, root)) for root in slack.posted(CHANNEL)] == [1, 1]


def test_a_deleted_root_is_started_again(bot, slack, gcs, run_link):
    with gcs.lock:
        bot.stage.slack(requests.command(slack, run_link))
        while not slack.messages:
            time.sleep(0.01)
        slack.messages.clear()
    bot.stage.settle()

    [root] = slack.posted(CHANNEL)
    assert "failed to acquire lease" in words_of(root)


def test_twenty_people_pasting_one_link_cost_one_analysis(bot, slack, gcs, run_link, database_url):
    spellings = [run_link, f"<{run_link}>", run_link.replace("/view/gs/", "/view/gcs/") + "#1:build-log.txt%3A3"]
    for number in range(20):
        bot.stage.slack(requests.command(slack, spellings[number % 3], user=f"U{number}"))
    bot.stage.settle()

    assert ["failed to acquire lease" in words_of(root) for root in slack.posted(CHANNEL)] == [True] * 20
    assert sum(name.endswith("/build-log.txt") for name in gcs.downloads) == 1
    assert len(bot.stage.inbox.client.list_workflows(name="analysis")) == 1


def test_a_request_acknowledged_with_no_worker_is_answered_after_a_restart(bot, slack, run_link, database_url):
    web_only = Stage(load_settings(os.environ))
    assert web_only.slack(requests.command(slack, run_link)).status_code == 200
    web_only.worker.runtime.close()
    assert slack.calls == []

    bot.stage.settle()

    assert "failed to acquire lease" in words_of(slack.posted(CHANNEL)[0])


def test_the_steps_of_each_workflow_are_as_released(bot, slack, jira, run_link):
    """Work in flight resumes by position, so a changed sequence needs a new workflow name."""
    bot.ask(run_link)
    bot.send(requests.click(slack, slack.posted(CHANNEL)[0], "Wrong?"))
    bot.send(requests.mention(slack.say(CHANNEL, "<@U0BOT> help")))
    bot.hear(jira.add_issue("OCPBUGS-1", run_link))
    bot.ask("digest list")
    bot.at(time.time() + 3600)

    steps = {
        workflow.name: [step["function_name"] for step in DBOS.list_workflow_steps(workflow.workflow_id)]
        for workflow in DBOS.list_workflows()
    }
    assert steps == {
        "slack_reply": ["open", "show", "show", "fill_thread"],
        "analysis": ["analyze"],
        "slack_feedback": ["store_feedback"],
        "slack_notice": ["tell"],
        "jira_comment": ["plan", "comment"],
        "jira_follow": ["follow"],
        "digest_command": ["obey_digest_command"],
        "tidy": ["tidy"],
    }
