"""Logs attached to a Slack mention or a Jira bug."""

import gzip
import json

import pytest

from handlers.demo.standins.server import HttpAnswer
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, USER, mention
from tests.formats.test_archives import packed

SECRET = "kT9vQ2mXw7Lp4Zr8"
LOG = f'error: failed to acquire lease for "aws-quota-slice": resources not found, password={SECRET}\n'.encode()
KEY = "OCPBUGS-1"


@pytest.fixture
def mentioned(bot, slack):
    """All that the bot says in reply."""

    def say(files, text="why did this job fail?", topic=None):
        parts = {"thread_ts": topic["ts"]} if topic else {}
        message = slack.say(CHANNEL, f"<@U0BOT> {text}", user=USER, files=files, **parts)
        bot.send(mention(message))
        return "\n".join(map(words_of, slack.posted(CHANNEL, topic or message)))

    return say


def test_a_mentions_log_is_read_and_never_stored_unmasked(bot, mentioned, slack_file):
    for name, data in {"e2e.log": LOG, "e2e.log.gz": gzip.compress(LOG), "e2e.zip": packed("zip", {"a": LOG})}.items():
        said = mentioned([slack_file(name, data)])
        assert "failed to acquire lease" in said
        assert name in said
        assert SECRET not in said

    file = bot.stage.worker.runtime.database.file
    assert not any(SECRET.encode() in part.read_bytes() for part in file.parent.glob(f"{file.name}*"))


def test_in_a_thread_the_mentions_own_file_comes_before_the_topics(slack, mentioned, slack_file):
    topic = slack.say(CHANNEL, "It broke", user="U0OTHER", files=[slack_file("topic.log", LOG)])
    assert "topic.log" in mentioned([], "", topic)

    topic = slack.say(CHANNEL, "It broke", user="U0OTHER", files=[slack_file("topic.log", LOG)])
    said = mentioned([slack_file("mine.log", LOG)], topic=topic)
    assert ("mine.log" in said, "topic.log" in said) == (True, False)


def test_a_file_that_cannot_be_read_is_listed_and_the_token_stays_home(mentioned, slack_file, sippy, run_link):
    elsewhere = f"{sippy.url}/files-pri/x"
    for file, reason in [
        (slack_file("away.log", LOG, url_private=elsewhere), "not on Slack's own file host"),
        (slack_file("moved.log", HttpAnswer(302, headers={"Location": elsewhere})), "redirected"),
        (slack_file("scope.log", HttpAnswer(200, b"<html>", {"Content-Type": "text/html"})), "files:read"),
        (slack_file("huge.log", LOG, size=10**9), "20 MB limit"),
        (slack_file("bomb.gz", gzip.compress(bytes(21_000_000))), "20 MB limit"),
        (slack_file("cut.log", LOG, size=len(LOG) + 1), "cut short"),
        (slack_file("shot.png", b"x", mimetype="image/png"), "not pictures"),
    ]:
        said = mentioned([file])
        assert file["name"] in said
        assert reason in said
    assert sippy.calls == []


def test_a_linked_run_leads_and_the_file_gets_an_entry(mentioned, slack_file, run_link):
    said = mentioned([slack_file("other.log", b"error: lookup mirror.example.com: no such host\n")], run_link)
    assert said.index("failed to acquire lease") < said.index("In other.log")


@pytest.mark.parametrize("jira", ["cloud", "data center"], indirect=True)
def test_a_bugs_attachments_are_read(bot, jira, jira_file):
    files = [
        jira_file("e2e.log", LOG),
        jira_file("must-gather.tar.gz", b"x", size=10**9),
        jira_file("shot.png", b"x", mimeType="image/png"),
        jira_file("customer.log", b"error: lookup customer.example.com: no such host"),
    ]
    created = jira.add_issue(KEY, "The e2e job fails; see the log.", attachment=files)
    jira.comment(KEY, "See [^customer.log]", visibility={"type": "group", "value": "Red Hat Employee"})
    bot.hear(created)

    [body] = [comment["body"] for comment in jira.bot_comments(KEY)]
    assert all(part in body for part in ("failed to acquire lease", "e2e.log", "must-gather.tar.gz", "20 MB limit"))
    assert not any(part in body for part in (SECRET, "shot.png", "customer"))


def test_the_manifest_asks_to_read_files(cli):
    assert "files:read" in json.loads(cli("manifest").out)["oauth_config"]["scopes"]["bot"]


@pytest.mark.parametrize("text", ["", "why", "why?", "thoughts", "help"])
def test_a_mention_of_few_words_is_about_its_file(mentioned, slack_file, text):
    assert "failed to acquire lease" in mentioned([slack_file("e2e.log", LOG)], text)


def test_under_a_verdict_a_new_file_is_read_and_a_picture_is_not_the_question(bot, slack, mentioned, slack_file):
    topic = slack.say(CHANNEL, "<@U0BOT> error: lookup mirror.example.com: no such host", user=USER)
    bot.send(mention(topic))
    assert "not pictures" not in mentioned([slack_file("shot.png", b"x", mimetype="image/png")], "why?", topic)
    assert "failed to acquire lease" in mentioned([slack_file("e2e.log", LOG)], "why?", topic)


def test_a_picture_alone_is_said_to_be_unreadable(mentioned, slack_file):
    assert "not pictures" in mentioned([slack_file("shot.png", b"x", mimetype="image/png")], "")


@pytest.mark.parametrize("files", [{"caf\udce9/build-log.txt": LOG}, {"build-log.txt": LOG, "caf\udce9": "target"}])
def test_a_latin_1_name_in_an_attached_tar(mentioned, slack_file, files):
    assert "failed to acquire lease" in mentioned([slack_file("run.tar", packed("tar", files))])


def test_a_bug_named_beside_a_file_is_answered_too(jira, mentioned, slack_file):
    jira.add_issue(KEY, "error: lookup mirror.example.com: no such host")
    said = mentioned([slack_file("e2e.log", LOG)], f"is this {KEY}?")
    assert said.index("failed to acquire lease") < said.index(f"Also {KEY}")
