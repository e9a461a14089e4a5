"""Describes a cause in a list by one of its runs that the audience may see."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from bot.clients.sources import Sources
from bot.index.known.recall import known_issues_of
from bot.index.listed_causes import CauseExample
from bot.index.matches import MatchedRun
from bot.index.records import IndexedRun, Sighting
from bot.index.runs import RUN_COLUMNS, Runs, run_from
from bot.index.sightings import shown, visible_runs
from bot.model.failure import Failure

if TYPE_CHECKING:
    from bot.store.database import Database

# Each on another PR or, without one, in another job.
RUNS_NAMED = 3


def examples_of(database: "Database", runs: Sequence[MatchedRun], sources: Sources) -> dict[str, CauseExample]:
    """For each key of these runs, which are newest first. A cause with no run that may be shown is left out."""
    chosen: dict[str, dict[str, int]] = {}
    for run in runs:
        if len(of_cause := chosen.setdefault(run.key, {})) < RUNS_NAMED:
            of_cause.setdefault(run.pull or run.job, run.number)
    numbers = ", ".join(str(number) for some in chosen.values() for number in some.values()) or "0"
    rows = database.run(
        f"""SELECT {RUN_COLUMNS}, f.key, f.failure FROM triage_run_failures AS f JOIN triage_runs AS r ON id = run
            WHERE run IN ({numbers}) AND role = 'lead' ORDER BY run DESC"""
    )
    keys = {Sighting(msgspec.json.decode(row.failure, type=Failure), run_from(row)): row.key for row in rows}
    seen: dict[str, list[Sighting]] = {}
    for one in shown(keys, sources):
        seen.setdefault(keys[one], []).append(one)
    issues = known_issues_of([some[0].failure for some in seen.values()], database)
    bugs = {failure: issue.bug for failure, issue in issues.items()}
    return {
        key: CauseExample(tuple(some), Runs(database).diagnosis(some[0].run), bugs.get(some[0].failure))
        for key in chosen
        if (some := seen.get(key))
    }


def shown_runs(database: "Database", numbers: Sequence[int], sources: Sources) -> list[IndexedRun]:
    """Those of the runs with these numbers that the audience may see, newest first."""
    listed = ", ".join(str(int(number)) for number in numbers) or "0"
    rows = database.run(f"SELECT {RUN_COLUMNS} FROM triage_runs AS r WHERE id IN ({listed}) ORDER BY id DESC")
    return visible_runs(map(run_from, rows), sources)
