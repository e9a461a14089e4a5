"""How far the feed has come: each scope's listing, the jobs and runs still to do, and the day's spending."""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.meter import Cost
from bot.config.index import IndexPolicy
from bot.formats.streams import MEGABYTE
from bot.index.records import DAY, Coverage, CoveredScope, IndexedRun, IndexScope, first_number_at
from bot.index.runs import RUN_COLUMNS, placeholders, run_from

if TYPE_CHECKING:
    from bot.store.database import Database

# How long a reader may hold a run before another takes it.
LEASE_SECONDS = 600
MOST_TRIES = 6
FIRST_RETRY_SECONDS = 60
# A listing is fresh for this long, or for three polls if that is longer.
FRESH_SECONDS = 900


class BucketJob(Struct, frozen=True):
    """Where a job's runs are listed. `folder` is `logs`, or `pr-logs/directory` for a presubmit."""

    job: str
    bucket: str
    folder: str


class JobToList(Struct, frozen=True):
    """A job whose runs from `since` on, and below the id `before` if there is one, are still to be listed."""

    place: BucketJob
    scope: IndexScope
    since: float
    before: str
    has_history: bool


class Progress(NamedTuple):
    """One scope's row. `jobs_to_list` of its `jobs` wait for the bucket's listing."""

    since: float
    listed_at: float
    round_at: float
    jobs: int
    jobs_to_list: int


def named_scopes(policy: IndexPolicy) -> list[IndexScope]:
    return [
        *(IndexScope("repo", name.lower()) for name in policy.repos),
        *(IndexScope("job", name) for name in policy.jobs),
    ]


class Feeds:
    def __init__(self, database: "Database", policy: IndexPolicy) -> None:
        self._database, self._policy = database, policy

    def wanted(self) -> list[IndexScope]:
        """What the config names, and then as many of the watched repositories and jobs as it allows."""
        named, most = named_scopes(self._policy), self._policy.most_watched
        rows = self._database.run("SELECT DISTINCT kind, name FROM triage_watches WHERE kind IN ('repo', 'job')")
        watched = sorted(IndexScope(row.kind, row.name) for row in rows)
        watched = [one for one in watched if not any(o.kind == one.kind and o.has(one.name, one.name) for o in named)]
        repos, jobs = ([one for one in watched if one.kind == kind][:most] for kind in ("repo", "job"))
        return list(dict.fromkeys([*named, *repos, *jobs]))

    def tried_at(self) -> dict[str, float]:
        return {row.scope: row.tried_at for row in self._database.run("SELECT scope, tried_at FROM triage_feeds")}

    def begin(self, scope: IndexScope, tried_at: float) -> Progress:
        since = time.time() - min(self._policy.history_days, self._policy.keep_days) * DAY
        [row] = self._database.run(
            """INSERT INTO triage_feeds (scope, since, tried_at) VALUES (:scope, :since, :at)
               ON CONFLICT (scope) DO UPDATE SET tried_at = :at RETURNING since, listed_at, round_at""",
            scope=scope.key,
            since=since,
            at=tried_at,
        )
        sql = "SELECT COUNT(*) AS total, COUNT(list_from) AS to_list FROM triage_feed_jobs WHERE scope = :scope"
        [jobs] = self._database.run(sql, scope=scope.key)
        return Progress(max(row.since, self.oldest_kept()), row.listed_at, row.round_at, jobs.total, jobs.to_list)

    def oldest_kept(self) -> float:
        return time.time() - self._policy.keep_days * DAY

    def note_listed(self, scope: IndexScope, at: float) -> None:
        sql = "UPDATE triage_feeds SET listed_at = :at, trouble = '' WHERE scope = :scope"
        self._database.run(sql, scope=scope.key, at=at)

    def note_trouble(self, scope: IndexScope, trouble: str) -> None:
        sql = "UPDATE triage_feeds SET trouble = :trouble WHERE scope = :scope"
        self._database.run(sql, scope=scope.key, trouble=trouble)

    def add_jobs(self, scope: IndexScope, jobs: Iterable[BucketJob], history_from: float) -> None:
        """A job that is new to the scope has its history listed."""
        rows = self._database.run("SELECT job FROM triage_feed_jobs WHERE scope = :scope", scope=scope.key)
        known, shared = {row.job for row in rows}, {"scope": scope.key, "since": history_from, "now": time.time()}
        sql = """INSERT INTO triage_feed_jobs (job, scope, bucket, folder, list_from, at)
                 VALUES (:job, :scope, :bucket, :folder, :since, :now) ON CONFLICT DO NOTHING"""
        new = [{"job": j.job, "bucket": j.bucket, "folder": j.folder, **shared} for j in jobs if j.job not in known]
        self._database.together([(sql, new)])

    def begin_round(self, scope: IndexScope, since: float, at: float) -> None:
        """Has every job of the scope listed from `since`, after which the scope is complete up to `at`."""
        values = [{"scope": scope.key, "since": since, "at": at}]
        jobs = """UPDATE triage_feed_jobs SET list_before = '', list_from =
                  CASE WHEN list_from < :since THEN list_from ELSE :since END WHERE scope = :scope"""
        self._database.together(
            [(jobs, values), ("UPDATE triage_feeds SET round_at = :at WHERE scope = :scope", values)]
        )

    def end_rounds(self) -> None:
        self._database.run(
            """UPDATE triage_feeds SET listed_at = round_at, trouble = '' WHERE round_at > listed_at AND scope NOT IN
               (SELECT scope FROM triage_feed_jobs WHERE list_from IS NOT NULL)"""
        )

    def jobs_to_list(self, scopes: Sequence[IndexScope]) -> list[JobToList]:
        """Those that only have to catch up come before those whose history is missing."""
        by_key = {scope.key: scope for scope in scopes}
        rows = self._database.run(
            "SELECT * FROM triage_feed_jobs WHERE list_from IS NOT NULL ORDER BY has_history DESC"
        )
        return [
            JobToList(
                BucketJob(r.job, r.bucket, r.folder), by_key[r.scope], r.list_from, r.list_before, r.has_history > 0
            )
            for r in rows
            if r.scope in by_key
        ]

    def advance(self, job: JobToList, before: str) -> None:
        """Notes that only the ids below `before` are left, or with none that the job is listed."""
        change = "list_before = :before" if before else "list_before = '', list_from = NULL, has_history = 1"
        sql = f"UPDATE triage_feed_jobs SET {change} WHERE job = :job AND scope = :scope AND list_before = :was"
        self._database.run(sql, job=job.place.job, scope=job.scope.key, before=before, was=job.before)

    def claim(self, reader: str, since: float) -> IndexedRun | None:
        """The newest failed run that waits to be read, which no other reader is given for LEASE_SECONDS."""
        now = time.time()
        # What is put off for longer than any retry was put off by a clock that has since been set back.
        is_due = "due_at IS NOT NULL AND (due_at <= :now OR due_at > :latest)"
        times = {"now": now, "latest": now + DAY}
        newest = f"SELECT id FROM triage_runs WHERE {is_due} AND id >= :lowest ORDER BY id DESC LIMIT 1"
        while waiting := self._database.run(newest, lowest=first_number_at(since), **times):
            taken = self._database.run(
                f"""UPDATE triage_runs SET reader = :reader, tries = tries + 1,
                    due_at = CASE WHEN tries < {MOST_TRIES} THEN :until END
                    WHERE id = :id AND {is_due} RETURNING {RUN_COLUMNS.replace("r.", "")}, due_at""",
                id=waiting[0].id,
                reader=reader,
                until=now + LEASE_SECONDS,
                **times,
            )
            if taken and taken[0].due_at:
                return run_from(taken[0])
        return None

    def release(self, reader: str) -> None:
        """Frees what a reader of this name held when it was cut off."""
        sql = "UPDATE triage_runs SET due_at = 0, reader = NULL WHERE due_at IS NOT NULL AND reader = :reader"
        self._database.run(sql, reader=reader)

    def read_later(self, run: IndexedRun) -> None:
        wait = f"{FIRST_RETRY_SECONDS} * tries * tries * tries"
        sql = f"UPDATE triage_runs SET due_at = :now + {wait}, reader = NULL WHERE id = :id AND due_at IS NOT NULL"
        self._database.run(sql, id=run.number, now=time.time())

    def spend(self, cost: Cost) -> None:
        now = time.time()
        self._database.run(
            """INSERT INTO triage_feed_days VALUES (:day, :requests, :bytes, :now) ON CONFLICT (day) DO UPDATE SET
               requests = triage_feed_days.requests + :requests, bytes = triage_feed_days.bytes + :bytes""",
            day=int(now // DAY),
            requests=cost.requests,
            bytes=cost.bytes,
            now=now,
        )

    def spent_today(self) -> Cost:
        sql = "SELECT requests, bytes FROM triage_feed_days WHERE day = :day"
        return next((Cost(*row) for row in self._database.run(sql, day=int(time.time() // DAY))), Cost())

    def share_spent(self) -> float:
        """Of whichever of the UTC day's two budgets is nearer its end."""
        spent, policy = self.spent_today(), self._policy
        return max(spent.requests / policy.daily_requests, spent.bytes / (policy.daily_megabytes * MEGABYTE))

    def coverage(self) -> Coverage:
        """Of the scopes that have been listed, and of those that wait for their first listing."""
        now, run = time.time(), self._database.run
        behind = "SELECT scope, COUNT(*) AS jobs FROM triage_feed_jobs WHERE has_history = 0 GROUP BY scope"
        jobs_behind: dict[str, int] = {row.scope: row.jobs for row in run(behind)}
        scopes = {scope: CoveredScope(scope, now) for scope in self.wanted()}
        for row in run("SELECT * FROM triage_feeds ORDER BY scope"):
            one = replace(self._covered(row), trouble=row.trouble, jobs_behind=jobs_behind.get(row.scope, 0))
            scopes[one.scope] = one
        [(unread,)] = run("SELECT COUNT(*) FROM triage_runs WHERE due_at IS NOT NULL")
        return Coverage(tuple(scopes.values()), unread, self.share_spent() >= 1, now, self._fresh_since())

    def covering(self, jobs: Sequence[str]) -> dict[str, CoveredScope]:
        """For each of the jobs whose recent runs the index has in full, a fresh scope that it is in."""
        names, values = placeholders(jobs)
        rows = self._database.run(
            f"""SELECT job, scope, since, listed_at FROM triage_feed_jobs JOIN triage_feeds USING (scope)
                WHERE job IN ({names}) AND has_history = 1 AND listed_at >= :fresh ORDER BY listed_at""",
            fresh=self._fresh_since(),
            **values,
        )
        return {row.job: self._covered(row) for row in rows}

    def has_unread(self) -> bool:
        return bool(self._database.run("SELECT 1 FROM triage_runs WHERE due_at IS NOT NULL LIMIT 1"))

    def unread_of(self, repo: str, since: float) -> int:
        """How many of a repository's failed runs no reader has yet been given."""
        sql = "SELECT COUNT(*) FROM triage_runs WHERE due_at IS NOT NULL AND tries = 0 AND id >= :id AND repo = :repo"
        return int(self._database.run(sql, repo=repo, id=first_number_at(since))[0][0])

    def oldest_unread(self, since: float) -> float | None:
        """When the longest-waiting run of those that began after `since` had finished."""
        sql = "SELECT MIN(finished) FROM triage_runs WHERE due_at IS NOT NULL AND id >= :lowest"
        oldest: float | None = self._database.run(sql, lowest=first_number_at(since))[0][0]
        return oldest

    def _covered(self, row: Any) -> CoveredScope:
        return CoveredScope(IndexScope(*row.scope.split(" ", 1)), max(row.since, self.oldest_kept()), row.listed_at)

    def _fresh_since(self) -> float:
        return time.time() - max(FRESH_SECONDS, 3 * self._policy.poll_seconds)
