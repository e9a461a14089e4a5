"""Fixtures for the running bot, with Slack and Jira stand-ins around it.

A folder that needs them has `from tests.running_bot import *` in its conftest.py.
"""

import logging
import math
import os
import shutil
import time
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest
from sqlalchemy import make_url

from bot.config.settings import load_settings
from bot.engine import analysis, tidy
from bot.engine.inbox import Inbox
from bot.store import answers
from bot.store.database import Database
from handlers.demo import sample_runs
from handlers.demo.stage import Stage
from testbed import slack_requests
from testbed.jira import JiraStandIn
from testbed.slack import SlackStandIn

__all__ = ["bot", "jira", "outage_link", "run_link", "slack"]

# DBOS would add a handler that holds on to one test's captured stderr.
logging.getLogger("dbos").handlers = [logging.NullHandler()]


def connected(standin, monkeypatch):
    with standin:
        for name, value in standin.environment.items():
            monkeypatch.setenv(name, value)
        yield standin


@pytest.fixture
def slack(monkeypatch):
    for standin in connected(SlackStandIn(), monkeypatch):
        yield standin
        assert not standin.refused


@pytest.fixture
def jira(request, monkeypatch):
    """Cloud, unless a test is marked with `both_jiras`. It has no rate limit until a test gives it one."""
    standin = JiraStandIn(cloud=getattr(request, "param", "cloud") == "cloud")
    standin.calls_a_second = math.inf
    yield from connected(standin, monkeypatch)


@cache
def empty_database(folder):
    """A SQLite file that has been through the migrations, which take longer than most tests."""
    with closing(Database(f"sqlite:///{folder}/empty.sqlite")) as database:
        database.prepare()
        Inbox(database).close()
        database.run("VACUUM INTO :file", file=str(file := folder / "migrated.sqlite"))
    return file


class Bot:
    """Starts on first use, so that a test can configure it first. `now`, if set, is the worker's clock."""

    def __init__(self, slack, empty_file):
        self.now = None
        self._empty_file = empty_file
        self._slack = slack
        self._stack = ExitStack()
        self._stage = None

    @property
    def stage(self):
        if not self._stage:
            settings = load_settings(os.environ)
            url = make_url(settings.database_url)
            if is_new := url.drivername == "sqlite" and not Path(url.database).exists():
                shutil.copy(self._empty_file, url.database)
            stage = Stage(settings, lambda: self.now or time.time())
            if is_new:  # there is nothing to clean up until the clock moves or the bot restarts
                stage.worker._submitted = {due.id for due in tidy.due(stage.worker.runtime.clock())}
            self._stage = self._stack.enter_context(stage)
        return self._stage

    def stop(self):
        self._stack.close()
        self._stage = None

    def send(self, payload):
        """Sends a signed Slack request and waits for the work that it causes."""
        response = self.stage.slack(payload)
        assert response.status_code == 200, response.text
        self.stage.settle()
        return response

    def ask(self, text, **options):
        """The acknowledgement's message if it has one, else what came through `response_url`, else None."""
        return self.privately(slack_requests.command(self._slack, text, **options))

    def privately(self, payload):
        response = self.send(payload)
        return response.json if response.text else next(iter(self._slack.responses[payload["trigger_id"]]), None)

    def hear(self, *webhooks):
        for webhook in webhooks:
            response = self.stage.jira(webhook)
            assert response.status_code == 200, response.text
        self.stage.settle()

    def at(self, moment):
        """Moves the clock. What is cached expires by the real one, so it is dropped."""
        self.stage.worker.runtime.database.run("DELETE FROM triage_cache")
        self.now = moment
        self.stage.settle()


@pytest.fixture
def bot(request, slack, gcs, sippy, github, monkeypatch, tmp_path_factory):
    for needed in {"database_url", "postgres", "jira", "model"} & set(request.fixturenames):
        request.getfixturevalue(needed)  # so that they outlive the bot
    for module in (analysis, answers):  # so that a reply follows its analysis sooner
        monkeypatch.setattr(module, "POLL_SECONDS", 0.015)
    running = Bot(slack, empty_database(tmp_path_factory.getbasetemp()))
    yield running
    failed = running.stage.inbox.client.list_workflows(status="ERROR")
    running.stop()
    assert [(workflow.workflow_id, workflow.error) for workflow in failed] == []


@pytest.fixture
def run_link(gcs):
    """A presubmit that got no cloud account."""
    started = time.time() - 4 * 3600
    return sample_runs.put_run(gcs, 7, started, sample_runs.no_lease(started))


@pytest.fixture
def outage_link(gcs):
    """A presubmit with a failed test and intervals."""
    started = time.time() - 5 * 3600
    return sample_runs.put_run(gcs, 8, started, sample_runs.node_outage(started))
