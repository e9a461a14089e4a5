"""What an earlier release stored under its own choice of line, where the ranking now prefers another."""

import json
import time

import pytest

from handlers.demo.standins.slack_requests import CHANNEL
from handlers.demo.transcript import words_of
from testbed.slack_requests import click, submission

BUG = "OCPBUGS-7"
LEADING = "panic: the gadget chart has two values files"
RUNNER_UP = "error: cannot render the widget manifests"
BOTH = f"{LEADING}\n{RUNNER_UP}"


def rewrite(bot, table, column, without, **changes):
    """Takes a field out of a table's stored JSON, as the releases before it wrote the rows."""
    database = bot.stage.worker.runtime.database
    [[stored]] = database.run(f"SELECT {column} FROM {table}")
    record = json.loads(stored) | changes
    del record[without]
    database.run(f"UPDATE {table} SET {column} = :record", record=json.dumps(record))


def said_of(bot, slack, text):
    bot.ask(text)
    return words_of(slack.posted(CHANNEL)[-1])


@pytest.mark.parametrize("is_earlier", [True, False])
def test_a_known_issue_on_a_runner_up_matches_only_if_an_earlier_release_chose_it(bot, slack, jira, job, is_earlier):
    jira.add_issue(BUG)
    bot.ask(f"known add {job.run(RUNNER_UP)} {BUG}")
    if is_earlier:
        rewrite(bot, "triage_known", "seen", "is_ranked")

    said = said_of(bot, slack, job.run(BOTH))

    assert "two values files" in said.splitlines()[0]
    assert (BUG in said) == is_earlier


@pytest.mark.parametrize("is_earlier", [True, False])
def test_so_does_a_correction(bot, slack, job, is_earlier):
    bot.ask(job.run(RUNNER_UP))
    bot.send(clicked := click(slack, slack.posted(CHANNEL)[-1], "Wrong?"))
    bot.send(submission(slack.views[clicked["trigger_id"]], advice="wait"))
    if is_earlier:
        rewrite(bot, "triage_corrections", "correction", "is_ranked")

    assert ("a reader corrected" in said_of(bot, slack, job.run(BOTH))) == is_earlier


def test_a_watch_does_not_repeat_a_cause_that_it_reported_under_an_earlier_key(bot, job, watch, later):
    job.run(BOTH)
    watch(job.name)
    rewrite(bot, "triage_watches", "told", "key_version", causes={"2-0123456789abcdef": time.time()})

    job.run(BOTH)
    assert later() == []

    job.run("panic: the sprocket index is out of range")
    [news] = later()
    assert "sprocket" in news
