"""How long the index's answers take with 100,000 runs stored, and with 1,000,000.

usage: python -m benchmarks.index_size [--postgres URL] [--keep FOLDER]

Exits with 1 if a verdict's look-ups take more than twice as long in the larger, or a report more than a second.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import msgspec
import psycopg
from msgspec.structs import replace
from sqlalchemy import make_url

from benchmarks import busy_ci
from benchmarks.busy_ci import RUNS_A_DAY, BusyBucket, BusyRun, real_runs, repo_name, runs_of_day, word
from benchmarks.rig import fresh_postgres
from bot.clients.sources import Sources
from bot.config.prow import PUBLIC_BUCKET
from bot.config.settings import load_settings
from bot.context.from_index import indexed_job, with_index
from bot.context.records import RunContext
from bot.engine.question import Question
from bot.index.feed.listing import bucket_job
from bot.index.feed.reading import read_run
from bot.index.feed.store import Feeds
from bot.index.records import DAY, IndexedRun, index_key
from bot.index.runs import RUN_COLUMNS, Runs, run_from
from bot.model.failure import Failure
from bot.model.run import Pull, Run
from bot.routing.answerers import routes
from bot.runs.records import DiagnosedRun
from bot.store.database import Database
from testbed.nowhere import NOWHERE

SIZES = (100_000, 1_000_000)
MOST_GROWTH, MOST_SECONDS = 2, 1
ROUNDS = 7
# Stands for a cause's own name in a real run's reading.
MARK = "qqcauseqq"
# The ranks of the causes whose verdicts are timed.
CAUSES = {"the commonest cause": 0, "the thirtieth": 29, "the thousandth": 999}
# About one run a day has it.
RARE_CAUSE = 500

Row = dict[str, Any]


class Reading(NamedTuple):
    """The rows that the feed stores for one real run. The first failure is its cause."""

    failures: list[Row]
    text: Row


@cache
def real_readings() -> list[Reading]:
    runs = [one for one in runs_of_day(0, time.time()) if one.run.state == "failed"][: len(real_runs())]
    with BusyBucket() as gcs, tempfile.TemporaryDirectory() as folder:
        gcs.put_runs(runs)
        sources = Sources(load_settings({"GCS_URL": gcs.url}))
        with closing(Database(f"sqlite:///{folder}/readings")) as database:
            database.prepare()
            for run, _ in runs:
                reading = read_run(run, "", sources)
                own = reading.found.diagnosis
                error = f"{own.cause.failure.error}: {MARK} was rejected"
                own = replace(own, cause=replace(own.cause, failure=replace(own.cause.failure, error=error)))
                found, excerpt = replace(reading.found, diagnosis=own), f"{MARK} was rejected\n{reading.excerpt}"
                Runs(database).save_reading(run, replace(reading, found=found, excerpt=excerpt))
            sql = "SELECT * FROM triage_run_failures WHERE run = :run ORDER BY role DESC"
            return [
                Reading([row._asdict() for row in database.run(sql, run=text.run)], text._asdict())
                for text in database.run("SELECT * FROM triage_run_texts")
            ]


@cache
def _key(failure: str) -> str:
    return index_key(msgspec.json.decode(failure, type=Failure))


def rows_of(runs: Sequence[BusyRun]) -> dict[str, list[Row]]:
    """By table. Each cause is a real run's with a name of its own, and each excerpt has a word that no other has."""
    tables: dict[str, list[Row]] = {"triage_runs": [], "triage_run_failures": [], "triage_run_texts": []}
    readings = real_readings()
    for run, cause in runs:
        number, has_failed = run.number, run.state == "failed"
        own = {"id": number, "run_id": run.id, "is_listed": 1, "is_read": int(has_failed)}
        own["required_as"] = f"ci/prow/{run.job.partition('-main-')[2]}" if has_failed and run.pull else ""
        tables["triage_runs"].append(msgspec.structs.asdict(run) | own)
        if not has_failed:
            continue
        (failures, text), name = readings[cause % len(readings)], word(cause)
        place = {"run": number, "job": run.job, "repo": run.repo, "pull": run.pull}
        by_key: dict[str, Row] = {}
        for row in failures:
            key = _key(failure := row["failure"].replace(MARK, name))
            by_key.setdefault(
                key, row | place | {"key": key, "failure": failure, "seconds": run.finished - run.started}
            )
        tables["triage_run_failures"] += by_key.values()
        named = {column: text[column].replace(MARK, name) for column in ("excerpt", "diagnosis")}
        named["excerpt"] += f"\nUsing namespace ci-op-{random.getrandbits(40):x}"
        tables["triage_run_texts"].append(text | named | {"run": number})
    return tables


def fill(database: Database, size: int, now: float) -> None:
    """A day at a time, oldest first, as the feed would have."""
    feeds = Feeds(database, _sources(database).policy.index)
    [scope] = feeds.wanted()
    for days_ago in reversed(range(size // RUNS_A_DAY)):
        runs = runs_of_day(days_ago, now)
        with database.transactions.begin() as connection:
            cursor: Any = connection.connection.cursor()
            for table, rows in rows_of(runs).items():
                columns, values = ", ".join(rows[0]), (tuple(row.values()) for row in rows)
                if database.file:
                    marks = ", ".join("?" * len(rows[0]))
                    cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", values)
                    continue
                with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in values:
                        copy.write_row(row)
        feeds.add_jobs(scope, {bucket_job(PUBLIC_BUCKET, one.path) for one in runs}, 0)
    database.run("UPDATE triage_feed_jobs SET list_from = NULL, has_history = 1")
    database.run("PRAGMA wal_checkpoint(TRUNCATE)" if database.file else "VACUUM ANALYZE")
    feeds.begin(scope, now)


@contextmanager
def filled(size: int, server: str | None, keep: Path | None) -> Iterator[Database]:
    """One that was kept is used again, as long as its newest runs still count as recent."""
    with ExitStack() as stack:
        name = f"triage_index_{size}"
        if not server:
            url = f"sqlite:///{keep or stack.enter_context(tempfile.TemporaryDirectory())}/{name}.sqlite"
        elif keep:
            with psycopg.connect(server, autocommit=True) as admin, suppress(psycopg.errors.DuplicateDatabase):
                admin.execute(f"CREATE DATABASE {name}")
            url = make_url(server).set(database=name).render_as_string(hide_password=False)
        else:
            url = stack.enter_context(fresh_postgres(server))
        database, now = stack.enter_context(closing(Database(url))), time.time()
        database.prepare()
        [runs] = database.run("SELECT COUNT(*) AS total, MAX(started) AS newest FROM triage_runs")
        if not runs.total:
            fill(database, size, now)
        elif runs.total < 0.99 * size or runs.newest < now - DAY / 4:
            raise SystemExit(f"{name} is incomplete or over six hours old; delete it to have it filled again.")
        sql = "UPDATE triage_feeds SET since = :since, listed_at = :now, round_at = :now, tried_at = :now"
        database.run(sql, since=now - size / RUNS_A_DAY * DAY, now=time.time())
        yield database


def stored_bytes(database: Database) -> int:
    """Of the runs, their failures and their texts, with every index."""
    if database.file:
        sql = "SELECT SUM(pgsize) FROM dbstat WHERE name LIKE '%triage_run%' OR name LIKE 'run_words%'"
    else:
        sql = """SELECT SUM(pg_total_relation_size(oid)) FROM pg_class
                 WHERE relkind = 'r' AND relname LIKE 'triage_run%'"""
    return int(database.run(sql)[0][0])


def _sources(database: Database) -> Sources:
    """Every service's address is a closed port, so an answer that needs one shows it."""
    with tempfile.NamedTemporaryFile("w") as config:
        config.write(f"{busy_ci.CONFIG}keep_days = {max(SIZES) // RUNS_A_DAY + 1}\n")
        config.flush()
        services = ("GCS_URL", "SIPPY_URL", "GITHUB_API_URL", "RELEASE_CONTROLLER_URL", "CI_SEARCH_URL")
        environment = dict.fromkeys(services, NOWHERE) | {"CI_TRIAGE_CONFIG": config.name}
        return Sources(load_settings(environment), database=database)


def verdict(sources: Sources, rank: int) -> Callable[[], object]:
    """All that a verdict asks of the index, for the newest run on a PR whose cause has this rank in the last day."""
    database = sources.database
    assert database
    [(key,)] = database.run(
        """SELECT key FROM (SELECT key FROM triage_run_failures WHERE role = 'lead' AND pull <> '' ORDER BY run DESC
           LIMIT 5000) AS latest WHERE key NOT LIKE 'test-%'
           GROUP BY key ORDER BY COUNT(*) DESC, key LIMIT 1 OFFSET :rank""",
        rank=rank,
    )
    sql = f"""SELECT {RUN_COLUMNS} FROM triage_run_failures JOIN triage_runs AS r ON id = run
              WHERE key = :key AND role = 'lead' AND r.pull <> '' ORDER BY run DESC LIMIT 1"""
    run: IndexedRun = run_from(database.run(sql, key=key)[0])
    found, path = Runs(database).diagnosis(run), BusyRun(run, rank).path
    assert found
    pull = Pull(busy_ci.ORG, run.repo.partition("/")[2], int(run.pull.partition("#")[2]), run.sha)
    diagnosed = DiagnosedRun(found, Run(run.job, run.id, "presubmit", pull, started=run.started), path, run.url)

    def look_up() -> None:
        job = indexed_job(sources.gcs.run(PUBLIC_BUCKET, path), sources)
        context = job and with_index(RunContext((found.failure,), others=job.others), diagnosed, job, sources)
        if not (context and context.index and context.index.shared):
            raise RuntimeError(f"the index did not answer for {run.url}")

    return look_up


def report(sources: Sources, kind: str, text: str) -> None:
    *_, answer = routes().answer(Question(kind, text), sources)
    if answer.unread or not answer.findings:
        raise RuntimeError(f"`{kind} {text}` was not answered from the index: {answer.verdict.summary}")


def cases(sources: Sources) -> dict[str, Callable[[], object]]:
    small = repo_name(20)
    reports = {
        "status": ("status", ""),
        "status of the busiest repository": ("status", repo_name(0)),
        "search, a rare phrase": ("search", f"{word(RARE_CAUSE)} was rejected"),
        "search, a phrase in a sixth of failed runs": ("search", "timed out waiting for the condition"),
        "search, the same in one small repository": ("search", f"timed out waiting for the condition repo={small}"),
        "search, a word in nearly all": ("search", "failed"),
        "flakes": ("flakes", ""),
        "flakes of the busiest repository": ("flakes", repo_name(0)),
        "flakes of the same, over 30 days": ("flakes", f"{repo_name(0)} 30d"),
        "flakes of a job in every repository": ("flakes", f"e2e-{word(0)}"),
        "flakes of a component": ("flakes", "Management Console"),
    }
    return {f"verdict, {name}": verdict(sources, rank) for name, rank in CAUSES.items()} | {
        name: partial(report, sources, *question) for name, question in reports.items()
    }


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a test server, on which databases are made and dropped")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="keeps the databases, here or on the server")
    parser.add_argument("--only", metavar="WORD", default="", help="times only the answers with this in their name")
    args, missed = parser.parse_args(), False
    with ExitStack() as stack:
        databases = [stack.enter_context(filled(size, args.postgres, args.keep)) for size in SIZES]
        small, large = (cases(_sources(database)) for database in databases)
        print(f"Medians of {ROUNDS}, in ms, with {SIZES[0]:,} runs and with {SIZES[1]:,}")
        for name in (name for name in small if args.only in name):
            # In turns, so that a busy machine slows both alike.
            rounds = [(_seconds(small[name]), _seconds(large[name])) for _ in range(ROUNDS)]
            before, after = map(median, zip(*rounds, strict=True))
            misses = after > MOST_GROWTH * before if name.startswith("verdict") else after > MOST_SECONDS
            print(f"{name:45}{before * 1000:7.0f}{after * 1000:7.0f}{after / before:6.1f}x{'  MISSED' * misses}")
            missed |= misses
        a_day = stored_bytes(databases[1]) * RUNS_A_DAY / SIZES[1]
        print(f"{a_day / 1e6:.0f} MB stored a day; load average {os.getloadavg()[0]:.1f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
