import base64
import json
import os
import pickle
import time
from contextlib import closing
from pathlib import Path

import pytest

from bot.engine.inbox import CHORES, DIGESTS, Inbox, Work
from bot.store.database import Database
from handlers.demo.sample_view import Regressed
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL
from tests.features.digest.conftest import utc

# Recorded from a run of 829de4a: a row of its table, its workflows' orders and step results, and what it posted.
# Only the stand-ins' addresses were replaced.
STORED = json.loads((Path(__file__).parent / "stored_by_829de4a.json").read_text())


@pytest.fixture
def database():
    with closing(Database(os.environ["DATABASE_URL"])) as database:
        database.prepare()
        yield database


def insert(database, table, **row):
    database.run(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", **row)


def interrupted_before_its_last_step(database, workflow, queue, partition=None):
    with closing(Inbox(database)) as inbox:
        inbox.submit(Work(workflow["name"], queue), "old", workflow["order"], partition)
    for number, (name, result) in enumerate(list(workflow["steps"].items())[:-1], 1):
        output = base64.b64encode(pickle.dumps(result)).decode()
        step = {"function_id": number, "function_name": name, "output": output, "serialization": "py_pickle"}
        insert(database, "operation_outputs", workflow_uuid="old", **step)


def steps_run(bot):
    return [step["function_name"] for step in bot.stage.inbox.client.list_workflow_steps("old")]


def test_regressions_announced_before_an_upgrade_are_not_news(database, view, at):
    insert(database, "triage_digests", **STORED["row"])
    view.regressed = [
        etcd := Regressed("etcd keeps its leader", 10, utc(15), "Etcd", bug="OCPBUGS-2"),
        Regressed("the router reloads", 12, utc(22, 1)),
        Regressed("routes are admitted", 12, utc(22, 1)),
    ]

    assert at(utc(24, 12)) == []
    [same] = at(utc(25, 9))
    assert same.startswith("5.0-main: no change since Tue 24 Mar. Still open: 3 regressions from 2 causes")
    etcd.failures = 24
    [worse] = at(utc(26, 9))
    assert "Worse: etcd keeps its leader on aws ovn: passes 40%, last reported as 75%" in worse


def test_a_digest_prepared_before_an_upgrade_is_posted_as_it_was(database, bot, slack, at):
    insert(database, "triage_digests", id=STORED["row"]["id"], subscription=STORED["row"]["subscription"])
    interrupted_before_its_last_step(database, STORED["digest"], DIGESTS, "5.0-main")

    [root] = at(utc(24, 8))
    assert [root, *map(words_of, slack.posted(CHANNEL, slack.posted()[-1]))] == STORED["posted"]
    assert "Some error messages could not be read from Sippy." in root
    assert steps_run(bot) == list(STORED["digest"]["steps"])
    [(last_date, ledger)] = database.run("SELECT last_date, ledger FROM triage_digests")
    assert (last_date, json.loads(ledger)) == ("2026-03-24", json.loads(STORED["row"]["ledger"]))


def test_trouble_met_before_an_upgrade_is_still_reported(database, at):
    interrupted_before_its_last_step(database, STORED["no digest"], DIGESTS, "5.0-main")

    trouble = STORED["no digest"]["steps"]["prepare_digest"]["trouble"]
    assert at(utc(26, 23, 55)) == [f"5.0-main: no digest today, and this is not an all-clear. {trouble}"]


def test_a_command_accepted_before_an_upgrade_is_carried_out(database, bot, at):
    interrupted_before_its_last_step(database, STORED["subscribe"], CHORES)

    [announcement] = at(utc(24, 6))
    assert "5.0-main every day at 09:00 UTC" in announcement
    assert steps_run(bot) == list(STORED["subscribe"]["steps"])
    [row] = database.run("SELECT id, subscription FROM triage_digests")
    assert tuple(row) == (STORED["row"]["id"], STORED["row"]["subscription"])


def test_the_json_keeps_its_fields(cli, view):
    view.generated = time.time()
    view.regressed = [Regressed("etcd keeps its leader", 10, utc(15), "Etcd", bug="OCPBUGS-2")]

    new = json.loads(cli("digest", "--view", "5.0", "--json").out)
    old = STORED["digest"]["steps"]["prepare_digest"]["digest"]
    assert new.keys() >= old.keys()
    assert new["entries"][0].keys() >= old["entries"][1].keys()
    assert new["entries"][0]["bugs"] == old["entries"][1]["bugs"]
