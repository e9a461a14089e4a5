import json
import time

import pytest
from dbos import DBOS

from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, USER, click


@pytest.fixture
def pull(github, run_link, configure, monkeypatch):
    configure(f'[github]\nretest_users = ["{USER}", "U0SECOND"]')
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    pull = github.add_pull(f"{sample_runs.ORG}/{sample_runs.REPO}", 7, sha=sample_runs.SHA)
    pull.status("ci/prow/e2e-aws-ovn", "failure", run_link)
    return pull


def test_wrong_stores_the_verdict_once_for_the_command_line(bot, slack, cli, run_link, database_url):
    bot.ask(run_link)
    [root] = slack.posted(CHANNEL)
    for _ in range(2):
        assert "saved as wrong" in bot.privately(click(slack, root, "Wrong?"))["text"]

    [entry] = map(json.loads, cli("feedback", "--json").out.splitlines())
    assert (entry["user"], entry["report"]["verdict"]["category"]) == (USER, "infrastructure")
    assert not {"diagnosis", "offer", "linked"} & set(entry["report"])
    assert run_link in cli("feedback").out


def test_feedback_outlives_the_clean_up_and_an_old_button_says_so(bot, slack, cli, run_link, database_url):
    bot.ask(run_link)
    [root] = slack.posted(CHANNEL)
    bot.send(click(slack, root, "Wrong?"))
    bot.at(time.time() + 31 * 86_400)

    assert bot.stage.inbox.client.list_workflows(name="slack_reply") == []
    assert "too old" in bot.privately(click(slack, root, "Wrong?"))["text"]
    assert "failed to acquire lease" in cli("feedback").out


@pytest.mark.parametrize("lacking", ["token", "users"])
def test_retest_needs_a_token_and_a_list(bot, slack, pull, run_link, configure, monkeypatch, lacking):
    monkeypatch.delenv("GITHUB_TOKEN") if lacking == "token" else configure()
    bot.ask(run_link)

    assert words_of(slack.posted(CHANNEL)[0]).endswith("\n[Wrong?] ")


@pytest.mark.parametrize("about", ["run", "pull"])
def test_retest_posts_once_and_is_recorded(bot, slack, github, pull, run_link, cli, about, database_url):
    bot.ask(run_link if about == "run" else pull.url)
    [root] = slack.posted(CHANNEL)
    github.fail("POST", "drop")
    for user in (USER, USER, "U0SECOND"):
        bot.stage.slack(click(slack, root, "Retest", user))
    bot.stage.settle()

    steps = {
        tuple(step["function_name"] for step in DBOS.list_workflow_steps(workflow.workflow_id))
        for workflow in DBOS.list_workflows(name="slack_retest")
    }
    assert steps == {("check_retest", "post_retest"), ("check_retest", "refuse_retest")}
    [comment] = pull.comments
    [record] = map(json.loads, cli("feedback", "--retests", "--json").out.splitlines())
    assert comment["body"].splitlines()[0] == record["command"]
    assert record["url"] == comment["html_url"]
    assert sum(reply["text"].startswith("Posted /") for reply in slack.posted(CHANNEL, root)) == 1


def test_retest_is_refused_to_others_and_after_a_push(bot, slack, pull, run_link):
    bot.ask(run_link)
    [root] = slack.posted(CHANNEL)

    assert "not on the bot's list" in bot.privately(click(slack, root, "Retest", "U0STRANGER"))["text"]
    pull.sha = "f0" * 20
    assert "newer commit" in bot.privately(click(slack, root, "Retest"))["text"]
    assert pull.comments == []
