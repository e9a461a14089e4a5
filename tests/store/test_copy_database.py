"""`ci-triage copy-database`, from a file that the first release wrote and from one with a row in every table."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from sqlalchemy import inspect

from bot.store.copy import NOT_COPIED
from bot.store.database import Database
from bot.store.retention import forget_before
from testbed.nowhere import CLOSED_PORT
from testbed.slack_requests import CHANNEL, mention

RELEASED = Path(__file__).parents[1] / "upgrade" / "829de4a.sql"
SAMPLES = {"TEXT": "é'", "FLOAT": 1_780_000_000.123456, "INTEGER": 1, "BIGINT": 2**40, "BYTEA": b"\0\xff"}


def change(file, sql):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(sql)


def contents(url):
    with closing(Database(url)) as database:
        names = [name for name in inspect(database.engine).get_table_names() if name.startswith("triage_")]
        columns = {"triage_run_texts": "run, excerpt, diagnosis"}  # PostgreSQL has one more, for searching
        rows = {n: sorted(map(repr, database.run(f"SELECT {columns.get(n, '*')} FROM {n}"))) for n in names}
    return {name: found for name, found in rows.items() if found and name not in NOT_COPIED}


@pytest.fixture
def file(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/team.sqlite")) as database:
        database.prepare()
    with closing(sqlite3.connect(database.file)) as raw, raw:
        for (name,) in raw.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'triage%'"
        ).fetchall():
            row = [SAMPLES[column[2]] for column in raw.execute(f"PRAGMA table_info({name})")]
            raw.execute(f"INSERT OR IGNORE INTO {name} VALUES ({', '.join('?' * len(row))})", row)
    return database.file


def test_every_table_is_copied_once(cli, postgres, file):
    first, second = cli("copy-database", file), cli("copy-database", file)

    assert (first.status, second.status) == (0, 0), first.err + second.err
    assert "triage_known: 1 copied" in first.out
    assert "Copied 0 rows" in second.out
    assert contents(postgres) == contents(f"sqlite:///{file}")


def test_a_table_added_later_is_copied_and_never_skipped(cli, postgres, file):
    later = "CREATE TABLE triage_later (name TEXT)"
    change(file, f"{later}; INSERT INTO triage_later VALUES ('a'), ('a')")
    assert "does not know triage_later" in cli("copy-database", file).err

    with closing(Database(postgres)) as target:
        target.run(later)
    assert cli("copy-database", file).status == cli("copy-database", file).status == 0
    assert contents(postgres)["triage_later"] == ["('a',)"] * 2


def test_other_data_in_the_target_stops_it_unless_merged(cli, postgres, file):
    with closing(Database(postgres)) as target:
        target.prepare()
        target.run("INSERT INTO triage_places VALUES ('ours', 1)")
    refused = cli("copy-database", file)
    assert (refused.status, "--merge" in refused.err) == (2, True)
    assert list(contents(postgres)) == ["triage_places"]

    assert cli("copy-database", file, "--merge").status == 0
    assert len(contents(postgres)["triage_places"]) == 2


def test_a_row_that_is_refused_leaves_nothing_behind(cli, postgres, file):
    change(file, "INSERT INTO triage_posts VALUES ('marker', 'not a time', '', '')")
    outcome = cli("copy-database", file)

    assert (outcome.status, "Nothing was copied" in outcome.err) == (1, True)
    assert contents(postgres) == {}


def test_the_first_releases_file_is_copied_when_told_to_drop_its_work(cli, postgres, tmp_path):
    change(file := tmp_path / "old.sqlite", RELEASED.read_text())
    before = file.read_bytes()
    assert "unfinished" in cli("copy-database", file).err

    assert cli("copy-database", file, "--force").status == 0
    copied, stored = contents(postgres), contents(f"sqlite:///{file}")
    assert copied.pop("triage_questions")
    assert {name: len(rows) for name, rows in copied.items()} == {name: len(rows) for name, rows in stored.items()}
    assert copied["triage_digests"] == stored["triage_digests"]
    assert file.read_bytes() == before


def test_a_verdict_can_be_looked_at_again_after_the_copy(cli, postgres, bot, slack, run_link, tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/team.sqlite")
    bot.ask(run_link)
    bot.stop()
    monkeypatch.setenv("DATABASE_URL", postgres)
    assert cli("copy-database", tmp_path / "team.sqlite").status == 0

    [root] = slack.posted(CHANNEL)
    bot.send(mention(slack.say(CHANNEL, "<@U0BOT> look again", thread_ts=root["ts"])))

    assert slack.posted(CHANNEL, root)[-1]["text"].startswith("The verdict is the same.")
    forget_before(bot.stage.worker.runtime.database, time.time() + 1)
    assert "triage_questions" not in contents(postgres)


def test_wrong_calls_name_their_cause(cli, file, tmp_path, monkeypatch):
    assert "Set DATABASE_URL to the PostgreSQL" in cli("copy-database", file).err
    monkeypatch.setenv("DATABASE_URL", f"postgresql://{CLOSED_PORT}/nothing")
    assert "no database at" in cli("copy-database", tmp_path / "absent").err
    (tmp_path / "notes").write_text("These are not tables. " * 10)
    assert "as a ci-triage database" in cli("copy-database", tmp_path / "notes").err
    with FileLock(f"{file}.worker-lock"):
        assert "Stop the bot first" in cli("copy-database", file).err
