"""Acting on one of a payload's several causes."""

import pytest

from handlers.demo.sample_payload import JOBS
from handlers.demo.transcript import words_of
from testbed.slack_requests import click
from tests.features.digging import Thread

ERRORS = ["error: the widget chart has two values files", "error: no such host mirror.example.com for the gadget"]


@pytest.fixture
def thread(bot, slack, jira, stream):
    tag = stream.add(jobs={job: stream.failed(job, error) for job, error in zip(JOBS, ERRORS, strict=False)})
    return Thread(bot, slack, tag)


def choose_last(bot, slack, message, label):
    bot.send(click(slack, message | {"blocks": message["blocks"][-1:]}, label))


def test_file_a_bug_offers_each_cause(bot, slack, thread):
    opening, first, _, second, _ = thread.say("file a bug").splitlines()
    assert opening == "That has 2 causes. Which one do you mean?"

    choose_last(bot, slack, thread.posts[-1], "File a bug")
    assert second.removesuffix(".") in words_of(thread.posts[-1])
    assert first.removesuffix(".") not in words_of(thread.posts[-1])


def test_so_does_naming_its_bug(bot, slack, jira, thread, cli):
    jira.add_issue("OCPBUGS-5", "It is broken.")
    *_, second, _ = thread.say("known OCPBUGS-5").splitlines()

    choose_last(bot, slack, thread.posts[-1], "It is OCPBUGS-5")
    assert second.removesuffix(".") in cli("known", "list").out
