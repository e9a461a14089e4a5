"""Ranks the causes of failed runs by what they cost."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.index.examples import examples_of
from bot.index.listed_causes import CauseCost, Costs, RunCounts
from bot.index.outcomes import reruns_of
from bot.index.records import HOUR, Reruns, first_number_at, start_of
from bot.index.selection import IS_CAUSE, RunSelection

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_CAUSES = 10
# Of the costliest, how many are looked at to fill the list.
MOST_CANDIDATES = 40
RUNS_NAMED = 3


def costs_of(database: "Database", within: RunSelection, sources: Sources, most: int = MOST_CAUSES) -> Costs:
    """By failed runs, then PRs, then machine hours. `within` needs both its times.

    A cause that only one PR has, and that no rerun got past, is taken for that PR's own and is not listed.
    """
    chosen, values = within.condition("run")
    totals = database.run(
        f"""SELECT key || '' AS key, COUNT(*) AS runs, COUNT(DISTINCT NULLIF(pull, '')) AS pulls, MIN(pull) AS least,
                   SUM(seconds) AS seconds, SUM(COUNT(*)) OVER () AS all_runs, SUM(SUM(seconds)) OVER () AS all_seconds
            FROM triage_run_failures WHERE {IS_CAUSE} AND {chosen} GROUP BY key || ''
            ORDER BY runs DESC, pulls DESC, seconds DESC, 1 LIMIT {max(most, MOST_CANDIDATES)}""",
        **values,
    )
    kept: list[tuple[Any, Reruns]] = []
    for row in totals:
        if len(kept) < most:
            reruns = reruns_of(database, row.key, since=first_number_at(within.since))
            kept += [(row, reruns)] if row.pulls > 1 or not row.least or reruns.passed else []
    runs = _runs_of(database, [row.key for row, _ in kept], within)
    examples = examples_of(
        database, {key: [run for run, _ in some[:RUNS_NAMED]] for key, some in runs.items()}, sources
    )
    before = _counts_of(database, list(examples), earlier(within))
    causes = (
        CauseCost(
            row.key,
            examples[row.key],
            tuple(start_of(run) for run, _ in runs[row.key]),
            row.pulls,
            row.seconds / HOUR,
            dict(Counter(job for _, job in runs[row.key]).most_common()),
            before.get(row.key, 0),
            reruns,
        )
        for row, reruns in kept
        if row.key in examples
    )
    return Costs(tuple(causes), int(totals[0].all_runs), totals[0].all_seconds / HOUR) if totals else Costs()


def counts_by_job(database: "Database", within: RunSelection) -> dict[str, RunCounts]:
    """How the runs of some repositories or jobs ended. Aborted ones do not count."""
    chosen, values = within.condition("id")
    rows = database.run(
        f"""SELECT job || '' AS job, COUNT(*) FILTER (WHERE state = 'passed') AS passed,
                   COUNT(*) FILTER (WHERE state = 'failed') AS failed
            FROM triage_runs WHERE is_listed = 1 AND {chosen} GROUP BY job || ''""",
        **values,
    )
    return {row.job: RunCounts(row.passed, row.failed) for row in rows if row.passed or row.failed}


def earlier(within: RunSelection) -> RunSelection:
    """As long a time, just before."""
    return replace(within, since=2 * within.since - within.until, until=within.since)


def _runs_of(database: "Database", keys: Sequence[str], within: RunSelection) -> dict[str, list[tuple[int, str]]]:
    """Each cause's runs and their jobs, newest first."""
    where, values = _of_causes(keys, within)
    runs: dict[str, list[tuple[int, str]]] = {}
    for row in database.run(f"SELECT key, run, job FROM triage_run_failures WHERE {where}", **values):
        runs.setdefault(row.key, []).append((row.run, row.job))
    return {key: sorted(some, reverse=True) for key, some in runs.items()}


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
