"""The runs that are known to have a failure, as far as the audience may see them."""

from collections.abc import Iterable

from bot.clients.access import run_origin, showable
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.index.opening import stored
from bot.index.records import IndexedRun, Sighting
from bot.index.runs import Runs
from bot.model.failure import Failure


def sightings_of(failure: Failure, sources: Sources, since: float = 0) -> list[Sighting]:
    """Newest first. There are none if the failure is too vague to look for."""
    with stored(sources) as database:
        key = failure_key(failure)
        return shown(Runs(database).sightings(key, since), sources) if database and key else []


def shown(sightings: Iterable[Sighting], sources: Sources) -> list[Sighting]:
    return showable(sightings, lambda seen: [run_origin(seen.run.job, seen.run.pull, sources.policy)], sources)


def visible_runs(runs: Iterable[IndexedRun], sources: Sources) -> list[IndexedRun]:
    return showable(runs, lambda run: [run_origin(run.job, run.pull, sources.policy)], sources)
