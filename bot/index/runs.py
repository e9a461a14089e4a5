"""The tables of runs and of their failures: what is written to them, and the look-ups that a verdict needs."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from bot.failures.key import KEY_VERSION
from bot.index.records import IndexedRun, ReadRun, Sighting, first_number_at, index_key
from bot.model.explanation import Explanation
from bot.model.failure import Failure
from bot.runs.records import RunDiagnosis

if TYPE_CHECKING:
    from bot.store.database import Database, Statement

MOST_SIGHTINGS = 1000
MOST_TESTS_KEPT = 5
MOST_BESIDE = 8
BATCH = 500
LAST_NUMBER = 2**63 - 1

RUN_COLUMNS = "r.job, r.run_id, r.url, r.state, r.started, r.finished, r.repo, r.pull, r.sha, r.is_read, r.required_as"
_ADD_RUN = """INSERT INTO triage_runs
    (id, job, run_id, url, state, started, finished, repo, pull, sha, is_listed, due_at)
    VALUES (:id, :job, :run_id, :url, :state, :started, :finished, :repo, :pull, :sha, :is_listed, :due_at)"""
_FAILURE = ":key, :run, :role, :version, :is_indexed, :job, :repo, :pull, :seconds, :component, :failure"
_ADD_FAILURE = f"INSERT INTO triage_run_failures VALUES ({_FAILURE}) ON CONFLICT DO NOTHING"
# The feed has judged its runs' own files against a passing run, which a question's neighbours were not.
_ADD_MET_FAILURE = f"""INSERT INTO triage_run_failures SELECT {_FAILURE} WHERE :role = 'deeper'
    OR NOT EXISTS (SELECT 1 FROM triage_runs WHERE id = :run AND is_read = 1) ON CONFLICT DO NOTHING"""
_ADD_TEXT = """INSERT INTO triage_run_texts (run, excerpt, diagnosis) VALUES (:run, :excerpt, :diagnosis)
    ON CONFLICT DO NOTHING"""


class Runs:
    def __init__(self, database: "Database") -> None:
        self._database = database

    def add_listed(self, runs: Sequence[IndexedRun]) -> None:
        """Records runs that the feed found, and queues the failed ones to be read."""
        sql = f"""{_ADD_RUN} ON CONFLICT (id) DO UPDATE SET is_listed = 1, state = :state, finished = :finished,
            repo = :repo, sha = :sha, due_at = :due_at WHERE triage_runs.is_listed = 0"""
        runs = sorted(runs, key=lambda run: run.number)
        for start in range(0, len(runs), BATCH):
            self._database.together([(sql, [_run_row(run, is_listed=True) for run in runs[start : start + BATCH]])])

    def add_met(self, runs: Iterable[IndexedRun], seen: Iterable[Sighting], found: RunDiagnosis | None = None) -> None:
        """Records runs that were read for a question, where the feed has not. `found` is the first one's diagnosis."""
        rows = [_run_row(run, is_listed=False) for run in runs]
        texts = [{"run": rows[0]["id"], "excerpt": "", "diagnosis": _encoded(_trimmed(found))}] if found else []
        failures = [_failure_row(one, is_indexed=False) for one in seen if index_key(one.failure)]
        self._database.together(
            [
                (f"{_ADD_RUN} ON CONFLICT DO NOTHING", sorted(rows, key=lambda row: row["id"])),
                (_ADD_MET_FAILURE, sorted(failures, key=lambda row: (row["key"], row["run"]))),
                (_ADD_TEXT, texts),
            ]
        )

    def save_reading(self, run: IndexedRun, reading: ReadRun) -> None:
        found, own = reading.found, {"run": run.number}
        failures = found.diagnosis.failures[: 1 + MOST_BESIDE] if found.has_failed else ()
        rows = [
            _failure_row(Sighting(failure, run, "beside" if at else "lead"), True, "" if at else found.owner_name)
            for at, failure in enumerate(failures)
            if index_key(failure)
        ]
        text = {**own, "excerpt": reading.excerpt, "diagnosis": _encoded(_trimmed(found))}
        state = "void" if found.diagnosis.category == "aborted" else run.state
        statements: list[Statement] = [
            (
                """UPDATE triage_runs SET is_read = 1, due_at = NULL, reader = NULL, state = :state,
                   required_as = :required_as WHERE id = :run""",
                [{**own, "state": state, "required_as": reading.required_as}],
            ),
            ("DELETE FROM triage_run_failures WHERE run = :run AND role <> 'deeper'", [own]),
            ("DELETE FROM triage_run_failures WHERE run = :run AND key = :key", rows),
            ("DELETE FROM triage_run_texts WHERE run = :run", [own]),
            (_ADD_FAILURE, rows),
            (_ADD_TEXT, [text] if failures else []),
        ]
        self._database.together(statements)

    def listed_numbers(self, lowest: int) -> set[int]:
        sql = "SELECT id FROM triage_runs WHERE id >= :lowest AND is_listed = 1"
        return {row.id for row in self._database.run(sql, lowest=lowest)}

    def listed_ids(self, job: str, since: float) -> frozenset[str]:
        sql = "SELECT run_id FROM triage_runs WHERE job = :job AND id >= :lowest AND is_listed = 1"
        return frozenset(row.run_id for row in self._database.run(sql, job=job, lowest=first_number_at(since)))

    def of_jobs(
        self, jobs: Sequence[str], since: float = 0, before: int = LAST_NUMBER, most: int = 500
    ) -> list[IndexedRun]:
        """The jobs' runs that passed or failed, newest first. `before` is a run's `number`."""
        names, values = placeholders(jobs)
        rows = self._database.run(
            f"""SELECT {RUN_COLUMNS} FROM triage_runs AS r WHERE job IN ({names}) AND id >= :lowest AND id < :before
                AND state <> 'void' ORDER BY id DESC LIMIT :most""",
            lowest=first_number_at(since),
            before=before,
            most=most,
            **values,
        )
        return list(map(run_from, rows))

    def last_pass(self, job: str) -> str:
        """The link of the job's latest passing run, if it has one."""
        sql = "SELECT url FROM triage_runs WHERE job = :job AND state = 'passed' ORDER BY id DESC LIMIT 1"
        return next((str(row.url) for row in self._database.run(sql, job=job)), "")

    def last_passes(self, jobs: Sequence[str]) -> dict[str, int]:
        """The `number` of the latest passing run of each job that has one. GROUP BY would read all their runs."""
        _, values = placeholders(jobs)
        latest = "SELECT id FROM triage_runs WHERE job = column1 AND state = 'passed' ORDER BY id DESC LIMIT 1"
        names = ", ".join(f"(:{name})" for name in values)
        rows = self._database.run(f"SELECT column1, ({latest}) FROM (VALUES {names}) AS jobs", **values) if jobs else ()
        return {job: number for job, number in map(tuple, rows) if number}

    def count_passes(self, jobs: Sequence[str], after: int, before: int) -> int:
        """Of the jobs' runs between these two `number`s."""
        names, values = placeholders(jobs)
        sql = f"""SELECT COUNT(*) FROM triage_runs
                  WHERE job IN ({names}) AND id > :after AND id < :before AND state = 'passed'"""
        return int(self._database.run(sql, after=after, before=before, **values)[0][0])

    def failures_of(self, runs: Sequence[IndexedRun]) -> dict[int, tuple[Failure, ...]]:
        """The failures in each run's own files, by its `number`, the cause first."""
        numbers = ", ".join(str(run.number) for run in runs) or "0"
        found: dict[int, tuple[Failure, ...]] = {}
        sql = f"SELECT run, failure FROM triage_run_failures WHERE run IN ({numbers}) AND role <> 'deeper'"
        for row in self._database.run(f"{sql} ORDER BY role DESC"):
            found[row.run] = (*found.get(row.run, ()), msgspec.json.decode(row.failure, type=Failure))
        return found

    def sightings(self, key: str, since: float = 0, until: float = 0, repo: str = "") -> list[Sighting]:
        """The newest MOST_SIGHTINGS runs with a failure of this key, newest first. Some may be private."""
        rows = self._database.run(
            f"""SELECT {RUN_COLUMNS}, f.failure, f.role FROM triage_run_failures AS f JOIN triage_runs AS r ON id = run
                WHERE key = :key AND run >= :lowest AND run < :highest {"AND f.repo = :repo" if repo else ""}
                ORDER BY run DESC LIMIT {MOST_SIGHTINGS}""",
            key=key,
            lowest=first_number_at(since),
            highest=first_number_at(until) if until else LAST_NUMBER,
            repo=repo,
        )
        return [Sighting(msgspec.json.decode(row.failure, type=Failure), run_from(row), row.role) for row in rows]

    def diagnosis(self, run: IndexedRun) -> RunDiagnosis | None:
        """None if the run was not read, or if another release stored it in a shape that this one cannot read."""
        rows = self._database.run("SELECT diagnosis FROM triage_run_texts WHERE run = :run", run=run.number)
        try:
            return msgspec.json.decode(rows[0].diagnosis, type=RunDiagnosis) if rows else None
        except msgspec.DecodeError:
            return None


def placeholders(items: Sequence[object]) -> tuple[str, dict[str, object]]:
    """What to write inside `IN (…)`, and its values."""
    values = {f"item{at}": item for at, item in enumerate(items)}
    return ", ".join(f":{name}" for name in values) or "NULL", values


def run_from(row: Any) -> IndexedRun:
    """The run in a row that starts with RUN_COLUMNS."""
    job, run_id, url, state, started, finished, repo, pull, sha, is_read, required_as = row[:11]
    return IndexedRun(job, run_id, url, state, started, finished, repo, pull, sha, bool(is_read), required_as)


def _run_row(run: IndexedRun, is_listed: bool) -> dict[str, Any]:
    due_at = 0.0 if is_listed and run.state == "failed" else None
    own = {"id": run.number, "run_id": run.id, "is_listed": int(is_listed), "due_at": due_at}
    return msgspec.structs.asdict(run) | own


def _failure_row(seen: Sighting, is_indexed: bool, component: str = "") -> dict[str, Any]:
    run = seen.run
    return {
        "key": index_key(seen.failure),
        "run": run.number,
        "role": seen.role,
        "version": KEY_VERSION,
        "is_indexed": int(is_indexed),
        "job": run.job,
        "repo": run.repo,
        "pull": run.pull,
        "seconds": max(0.0, run.finished - run.started),
        "component": component,
        "failure": _encoded(_with_few_tests(seen.failure)),
    }


def _with_few_tests(failure: Failure) -> Failure:
    return replace(failure, tests=failure.tests[:MOST_TESTS_KEPT])


def _trimmed(found: RunDiagnosis) -> RunDiagnosis:
    """Enough to word the cause in a list."""
    own = found.diagnosis
    cause = replace(own.cause, failure=_with_few_tests(own.cause.failure))
    own = replace(own, cause=cause, evidence=own.evidence[:1], other_failures=(), former_keys=())
    tests = replace(found.tests, names=found.tests.names[:MOST_TESTS_KEPT], errors=found.tests.errors[:1])
    return replace(found, diagnosis=own, tests=tests, children=None, later_steps=(), explanation=Explanation())


def _encoded(record: object) -> str:
    return msgspec.json.encode(record).decode()
