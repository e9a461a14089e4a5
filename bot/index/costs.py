"""Ranks the causes of failed runs by what they cost."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.index.examples import examples_of
from bot.index.listed_causes import CauseCost, Costs, RunCounts
from bot.index.matches import MatchedRun
from bot.index.outcomes import reruns_of
from bot.index.records import HOUR, Reruns, first_number_at
from bot.index.runs import RUN_COLUMNS, Runs, run_from
from bot.index.selection import IS_CAUSE, RunSelection

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_CAUSES = 10
# Of the costliest, how many are looked at to fill the list.
MOST_CANDIDATES = 40

_ENDINGS = "COUNT(*) FILTER (WHERE state = 'passed') AS passed, COUNT(*) FILTER (WHERE state = 'failed') AS failed"


def costs_of(database: "Database", within: RunSelection, sources: Sources, most: int = MOST_CAUSES) -> Costs:
    """By failed runs, then PRs, then machine hours. `within` needs both its times.

    A cause that only one PR has is taken for that PR's own and left out, unless a rerun passed or CI is at fault.
    """
    chosen, values = within.condition("run")
    totals = database.run(
        f"""SELECT key || '' AS key, COUNT(*) AS runs, COUNT(DISTINCT NULLIF(pull, '')) AS pulls, MIN(pull) AS least,
                   MAX(run) AS newest,
                   SUM(seconds) AS seconds, SUM(COUNT(*)) OVER () AS all_runs, SUM(SUM(seconds)) OVER () AS all_seconds
            FROM triage_run_failures WHERE {IS_CAUSE} AND {chosen} GROUP BY key || ''
            ORDER BY runs DESC, pulls DESC, seconds DESC, 1 LIMIT {max(most, MOST_CANDIDATES)}""",
        **values,
    )
    kept: list[tuple[Any, Reruns]] = []
    for row in totals:
        if len(kept) < most:
            reruns = reruns_of(database, row.key, since=first_number_at(within.since))
            is_shared = row.pulls > 1 or not row.least
            kept += [(row, reruns)] if is_shared or reruns.passed or _is_the_systems(database, row.newest) else []
    runs = _runs_of(database, [row.key for row, _ in kept], within)
    examples = examples_of(database, [run for some in runs.values() for run in some], sources)
    before = _counts_of(database, list(examples), earlier(within))
    causes = (
        CauseCost(
            row.key,
            examples[row.key],
            tuple(run.started for run in runs[row.key]),
            row.pulls,
            row.seconds / HOUR,
            dict(Counter(run.job for run in runs[row.key]).most_common()),
            before.get(row.key, 0),
            reruns,
        )
        for row, reruns in kept
        if row.key in examples
    )
    return Costs(tuple(causes), int(totals[0].all_runs), totals[0].all_seconds / HOUR) if totals else Costs()


def counts_of(database: "Database", within: RunSelection) -> RunCounts:
    """How the runs of some repositories or jobs ended. Aborted ones do not count."""
    chosen, values = within.condition("id")
    [row] = database.run(f"SELECT {_ENDINGS} FROM triage_runs WHERE is_listed = 1 AND {chosen}", **values)
    return RunCounts(row.passed, row.failed)


def counts_by_job(database: "Database", within: RunSelection) -> dict[str, RunCounts]:
    chosen, values = within.condition("id")
    sql = f"SELECT job || '' AS job, {_ENDINGS} FROM triage_runs WHERE is_listed = 1 AND {chosen} GROUP BY job || ''"
    return {row.job: RunCounts(row.passed, row.failed) for row in database.run(sql, **values)}


def earlier(within: RunSelection) -> RunSelection:
    """As long a time, just before."""
    return replace(within, since=2 * within.since - within.until, until=within.since)


def _is_the_systems(database: "Database", number: int) -> bool:
    rows = database.run(f"SELECT {RUN_COLUMNS} FROM triage_runs AS r WHERE id = :id", id=number)
    found = Runs(database).diagnosis(run_from(rows[0])) if rows else None
    return bool(found and found.diagnosis.owner.side == "ci")


def _runs_of(database: "Database", keys: Sequence[str], within: RunSelection) -> dict[str, list[MatchedRun]]:
    """Each cause's runs, newest first. Their `repo` is left out."""
    where, values = _of_causes(keys, within)
    runs: dict[str, list[MatchedRun]] = {}
    rows = database.run(f"SELECT run, job, '', pull, key FROM triage_run_failures WHERE {where}", **values)
    for run in sorted(map(MatchedRun._make, rows), reverse=True):
        runs.setdefault(run.key, []).append(run)
    return runs


def _counts_of(database: "Database", keys: Sequence[str], within: RunSelection) -> dict[str, int]:
    where, values = _of_causes(keys, within)
    sql = f"SELECT key || '' AS key, COUNT(*) AS runs FROM triage_run_failures WHERE {where} GROUP BY key || ''"
    return {row.key: row.runs for row in database.run(sql, **values)}


def _of_causes(keys: Sequence[str], within: RunSelection) -> tuple[str, dict[str, object]]:
    """With `key || ''` the database reads the selection's narrow index, and not each key's whole rows."""
    chosen, values = within.condition("run")
    named = {f"key{at}": key for at, key in enumerate(keys)}
    listed = ", ".join(f":{name}" for name in named) or "NULL"
    return f"{IS_CAUSE} AND {chosen} AND key || '' IN ({listed})", values | named
