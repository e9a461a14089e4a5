"""A database that cannot be written to for a while, and one that has few connections."""

import os
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle

import psycopg
import pytest
from sqlalchemy import event, make_url

from benchmarks.rig import Rig, send, wait_until
from bot.config.connections import FEWEST_CONNECTIONS, pools
from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, command

STARTED = 1_780_000_000


def is_answered(slack, channel=CHANNEL):
    return ["failed to acquire lease" in words_of(root) for root in slack.posted(channel)] == [True]


def disk_error(code):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = code
    return error


def test_a_request_is_answered_although_each_kind_of_write_fails_once(bot, slack, run_link):
    database, failed = bot.stage.worker.runtime.database, set()
    codes = cycle([sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE])
    bot.stage.settle()

    def fail_once(_cursor, sql, *_):
        if (kind := sql.strip()[:40]).startswith(("INSERT", "UPDATE")) and kind not in failed:
            failed.add(kind)
            raise disk_error(next(codes))

    for engine in (database.engine, database.transactions):
        event.listen(engine, "do_execute", fail_once)
    bot.stage.slack(command(slack, run_link))
    wait_until(lambda: not bot.stage.inbox.client.list_queued_workflows(), 40)

    assert is_answered(slack)
    assert any("operation_outputs" in kind for kind in failed)


def test_work_goes_on_after_postgresql_has_been_read_only(postgres, bot, slack, gcs, run_link):
    name = make_url(postgres).database

    def set_read_only(admin, value):
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])

    with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as admin:
        with gcs.lock:
            bot.stage.slack(command(slack, run_link))
            wait_until(lambda: slack.messages)
            set_read_only(admin, "on")
        errors = []
        event.listen(bot.stage.worker.runtime.database.transactions, "handle_error", errors.append)
        wait_until(lambda: any("triage_" in (error.statement or "") for error in errors), 30)
        assert bot.stage.http.get("/readyz").status_code == 503
        admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")

    wait_until(lambda: is_answered(slack), 60)
    bot.stage.settle()


@pytest.fixture
def limited(postgres):
    """Gives the address of the database for a user who may have only so many connections."""
    user, url = f"bot_{uuid.uuid4().hex}", make_url(postgres)
    with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {user} LOGIN PASSWORD 'sample'")
        admin.execute(f"ALTER DATABASE {url.database} OWNER TO {user}")

        def limit(connections):
            admin.execute(f"ALTER ROLE {user} CONNECTION LIMIT {connections}")
            return url.set(username=user, password="sample").render_as_string(hide_password=False)

        yield limit
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"REASSIGN OWNED BY {user} TO CURRENT_USER")
        admin.execute(f"DROP ROLE {user}")


def test_a_replica_keeps_to_its_connections_and_doctor_counts_it(limited, cli, monkeypatch):
    with Rig(database_url=limited(8)) as rig:
        links = [sample_runs.put_run(rig.gcs, n, STARTED + n, sample_runs.no_lease(STARTED)) for n in range(1, 17)]
        bot, numbers = rig.serve().wait_ready(), count()

        def ask(link):
            number = next(numbers)
            return send(bot.url, command(rig.slack, link, channel=f"C{number}", user=f"U{number}")).text

        with ThreadPoolExecutor(8) as pool:
            assert not any(pool.map(ask, links))
        wait_until(lambda: all(is_answered(rig.slack, f"C{number}") for number in range(16)), 90)
        assert "too many connections" not in bot.log.read_text()

        monkeypatch.setenv("DATABASE_URL", limited(20))
        assert "20 connections for the bot: enough for 2 replicas with 8 each (1 running)" in cli("doctor").out


@pytest.mark.parametrize(
    ("connections", "said"),
    [(5, "may need 12; raise the server's limit."), (9, "may need 12; set DATABASE_CONNECTIONS to 9, or raise")],
)
def test_doctor_says_when_the_connections_are_too_few(limited, cli, monkeypatch, connections, said):
    monkeypatch.setenv("DATABASE_URL", limited(connections))
    monkeypatch.setenv("DATABASE_CONNECTIONS", "12")
    [line] = [line for line in cli("doctor").out.splitlines() if "Database:" in line]

    assert line.startswith("FAILED")
    assert said in line


@pytest.mark.parametrize("value", ["6", "-8", "8.5", "many", "9" * 30])
def test_a_wrong_number_of_connections_is_refused(cli, monkeypatch, value):
    monkeypatch.setenv("DATABASE_CONNECTIONS", value)

    assert "DATABASE_CONNECTIONS must be a whole number from 7" in cli("serve").err


def test_every_process_gets_a_connection_and_one_is_left_for_the_probe():
    for connections in range(FEWEST_CONNECTIONS, 100):
        assert min(pools(connections)) >= 1
        assert sum(pools(connections)) == sum(pools(connections, has_worker=False)) == connections - 1
