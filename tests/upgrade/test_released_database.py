"""Today's worker on a database that release 829de4a wrote and left with work unfinished (see write_database.py)."""

import json
from collections import Counter
from contextlib import closing

import pytest

from bot.store.bugs import Bugs
from bot.store.database import Database
from handlers.demo.standins.jira import stamp
from handlers.demo.transcript import words_of
from testbed.slack_requests import USER, click, mention, submission
from tests.upgrade import dumps, scene

WORKFLOWS = {
    *("slack_reply", "slack_notice", "slack_feedback", "slack_retest", "analysis", "tidy"),
    *("jira_comment", "jira_poll", "jira_follow", "digest", "digest_command"),
}
LEASE, FAILED_TEST = "failed to acquire lease", "no answer from the endpoint"


@pytest.fixture
def released():
    with closing(dumps.read_dump("829de4a")) as database:
        yield database


@pytest.fixture
def database(released, database_url):
    with closing(Database(database_url)) as database:
        dumps.load(released, database)
        yield database


@pytest.fixture
def pulls(database, bot, slack, jira, gcs, github, sippy, configure, monkeypatch):
    """Each case's PR, with the services as the old release left them. The bot has not started yet."""
    configure(scene.CONFIG, "takeover_seconds = 4")
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    _, pulls, view = scene.fill(gcs, github, sippy)
    scene.second_day(view)
    dumps.restore_services("829de4a", slack, jira)
    for issue in jira.issues.values():  # or polling would find them while the dump is new
        issue["fields"]["updated"] = stamp(scene.FIRST_DAY)
    bot.now = scene.UPGRADE
    return pulls


def test_the_dump_holds_every_workflow_queued_and_the_longer_ones_midway(released):
    assert [row["version"] for row in released.execute("SELECT version FROM triage_schema")] == [1, 2]
    assert dumps.workflows(released, "ENQUEUED") == WORKFLOWS
    assert dumps.workflows(released, "PENDING") == {"slack_reply", "analysis", "jira_comment", "digest", "slack_retest"}


def test_unfinished_work_finishes_once(pulls, released, database, bot, slack, jira, cli, database_url):
    polled = jira.add_issue("OCPBUGS-7", jira.issues["OCPBUGS-1"]["fields"]["description"])["issue"]["key"]
    bot.stage.settle()

    statuses = {workflow.workflow_id: workflow.status for workflow in bot.stage.inbox.client.list_workflows()}
    assert {statuses[row[0]] for row in released.execute("SELECT workflow_uuid FROM workflow_status")} == {"SUCCESS"}
    posts = Counter((m["channel"], m.get("thread_ts"), m["text"]) for m in slack.messages)
    assert [post for post, times in posts.items() if times > 1] == []

    for case in scene.CASES[: scene.CASES.index("reply-queued") + 1]:
        [root] = slack.posted(case)
        pictures = [reply for reply in slack.posted(case, root) if "files" in reply]
        assert (FAILED_TEST if case in scene.WITH_FAILED_TEST else LEASE) in words_of(root), case
        assert "still looking" not in json.dumps(root["blocks"]), case
        assert len(pictures) == (case in scene.WITH_FAILED_TEST), case
    [asking] = [m for m in slack.messages if m["channel"] == "notice-queued" and "bot_id" not in m]
    [help_text] = slack.posted("notice-queued", asking)
    assert "/triage" in words_of(help_text)

    commands = {case: [c["body"].splitlines()[0] for c in pull.comments] for case, pull in pulls.items()}
    assert {case: posted for case, posted in commands.items() if posted} == {
        "retest-checked": ["/test e2e-aws-ovn"],
        "retest-queued": ["/test e2e-aws-ovn"],
    }
    retests = [json.loads(line) for line in cli("feedback", "--retests", "--json").out.splitlines()]
    assert [bool(retest["url"]) for retest in retests] == [True] * 3
    assert [json.loads(line)["user"] for line in cli("feedback", "--json").out.splitlines()] == [USER] * 2

    for channel in ("C0DIGESTA", "C0DIGESTB"):  # against the ledger, only the router is news
        _subscribed, _baseline, today = slack.posted(channel)
        assert "the router reloads" in words_of(today)
        assert "etcd keeps its leader" not in words_of(today)
        assert "haproxy reload was refused" in words_of(slack.posted(channel, today)[0])
    [subscribed] = slack.posted("C0COMMAND")
    assert "09:00 UTC" in subscribed["text"]

    # The answer stored for OCPBUGS-4 is a regression's and for OCPBUGS-5 an outage's. Both call for a daily check.
    assert {"OCPBUGS-2", "OCPBUGS-4"} <= set(Bugs(database).followed(scene.UPGRADE))
    bot.at(scene.UPGRADE + scene.DAY)
    comments = {key: [comment["body"] for comment in jira.bot_comments(key)] for key in jira.issues}
    assert {key: len(bodies) for key, bodies in comments.items()} == dict.fromkeys(jira.issues, 1)
    assert all(LEASE in comments[key][0] for key in ("OCPBUGS-1", "OCPBUGS-3", "OCPBUGS-5", "OCPBUGS-6", polled))
    assert "7 of 40" in comments["OCPBUGS-4"][0]


def test_old_buttons_and_bug_records_still_work(pulls, bot, slack, jira, cli, database_url):
    bot.stage.settle()

    for case in ("run-button", "pull-button"):
        bot.send(click(slack, slack.posted(case)[0], "Retest"))
        [comment] = pulls[case].comments
        assert comment["body"].startswith(("/test e2e-aws-ovn\n", "/retest"))
    again = bot.privately(click(slack, slack.posted("retested")[0], "Retest"))
    assert "already been requested" in again["text"]
    assert pulls["retested"].comments == []

    bot.send(click(slack, slack.posted("run-button")[0], "Wrong?"))
    reports = [json.loads(line)["report"] for line in cli("feedback", "--json").out.splitlines()]
    assert sorted(report["run"]["pull"]["number"] for report in reports) == [
        pulls[case].number for case in ("run-button", "retested", "retest-queued")
    ]

    writes = len(jira.writes)
    bot.hear(jira.edit("OCPBUGS-1", labels=["unrelated"]) | {"webhookEvent": "jira:issue_created"})
    assert len(jira.writes) == writes
    [old] = jira.bot_comments("OCPBUGS-1")
    bot.hear(jira.comment("OCPBUGS-1", "/triage"))
    assert [comment["id"] for comment in jira.bot_comments("OCPBUGS-1")] == [old["id"]]
    assert len(jira.writes) == writes + 1


def test_an_old_verdict_takes_follow_ups_and_a_correction(pulls, bot, slack, jira, database_url):
    bot.stage.settle()
    [root] = slack.posted("run-button")

    for text, said in {"why?": LEASE, "is it mine": "Probably not.", "look again": "e2e-aws-ovn"}.items():
        bot.send(mention(slack.say("run-button", f"<@U0BOT> {text}", thread_ts=root["ts"])))
        assert said in words_of(slack.posted("run-button", root)[-1])
        assert text == "look again" or "[Wrong?]" not in words_of(slack.posted("run-button", root)[-1])
    bot.send(clicked := click(slack, root, "Wrong?"))
    bot.send(submission(slack.views[clicked["trigger_id"]], advice="wait"))
    assert "will show your correction" in slack.responses[clicked["trigger_id"]][-1]["text"]
    bot.hear(jira.comment("OCPBUGS-1", "/triage why"))
    assert "matches the known failure" in jira.bot_comments("OCPBUGS-1")[1]["body"]
