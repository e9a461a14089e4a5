"""Keeps the index current across releases, and inside its retention time."""

from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from bot.failures.key import KEY_VERSION
from bot.index.records import DAY, IndexedRun, Sighting, first_number_at, index_key
from bot.index.runs import BATCH, Runs
from bot.model.failure import Failure

if TYPE_CHECKING:
    from bot.store.database import Database

# A scope that nobody has asked the feed for in this long is no longer followed.
DROPPED_SECONDS = 2 * DAY


class _Schema3Sighting(Struct):
    failure: Failure
    job: str
    run_id: str
    pull: str
    url: str
    at: float
    is_deeper: bool = False


def keep_up(database: "Database", keep_days: int, now: float) -> None:
    adopt_sightings(database)
    _rekey(database)
    _forget_runs(database, keep_days, now)


def adopt_sightings(database: "Database") -> None:
    """Moves in the sightings that schema 3 kept apart. Its replicas write more for as long as an upgrade lasts."""
    while rows := database.run(f"SELECT key, run_id, record FROM triage_failures_seen LIMIT {BATCH}"):
        seen = [_adopted(msgspec.json.decode(row.record, type=_Schema3Sighting)) for row in rows]
        Runs(database).add_met([one.run for one in seen], seen)
        sql = "DELETE FROM triage_failures_seen WHERE key = :key AND run_id = :run_id"
        database.together([(sql, [{"key": row.key, "run_id": row.run_id} for row in rows])])


def _rekey(database: "Database") -> None:
    """Gives today's keys to the failures that an earlier release keyed."""
    older = f"SELECT key, run, failure FROM triage_run_failures WHERE key_version < {KEY_VERSION} LIMIT {BATCH}"
    update = f"""UPDATE triage_run_failures SET key = :new, key_version = {KEY_VERSION} WHERE key = :key AND run = :run
        AND :new <> ''
        AND (key = :new OR NOT EXISTS (SELECT 1 FROM triage_run_failures WHERE key = :new AND run = :run))"""
    delete = f"DELETE FROM triage_run_failures WHERE key = :key AND run = :run AND key_version < {KEY_VERSION}"
    while rows := database.run(older):
        values = [
            {"key": row.key, "run": row.run, "new": index_key(msgspec.json.decode(row.failure, type=Failure))}
            for row in rows
        ]
        database.together([(update, values), (delete, values)])


def _forget_runs(database: "Database", keep_days: int, now: float) -> None:
    """Removes runs in small batches, since SQLite can save no request meanwhile."""
    cutoff = now - keep_days * DAY
    oldest = f"SELECT id FROM triage_runs WHERE id < :cutoff ORDER BY id LIMIT {BATCH}"
    while rows := database.run(oldest, cutoff=first_number_at(cutoff)):
        last = [{"last": rows[-1].id}]
        tables = ("triage_run_failures", "triage_run_texts", "triage_advice")
        deletions = [(f"DELETE FROM {table} WHERE run <= :last", last) for table in tables]
        database.together([*deletions, ("DELETE FROM triage_runs WHERE id <= :last", last)])
    database.run("DELETE FROM triage_feeds WHERE tried_at < :dropped", dropped=now - DROPPED_SECONDS)
    database.run(
        """DELETE FROM triage_feed_jobs WHERE scope NOT IN (SELECT scope FROM triage_feeds)
           OR (at < :cutoff AND NOT EXISTS (SELECT 1 FROM triage_runs WHERE job = triage_feed_jobs.job))""",
        cutoff=cutoff,
    )


def _adopted(old: _Schema3Sighting) -> Sighting:
    repo = old.pull.partition("#")[0].lower()
    run = IndexedRun(old.job, old.run_id, old.url, "failed", old.at, old.at, repo, old.pull)
    return Sighting(old.failure, run, "deeper" if old.is_deeper else "lead")
