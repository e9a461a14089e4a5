"""Remembers each failed run that the bot reads, and recalls the others with its failure."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from bot.clients.access import run_origin, showable, showable_sightings
from bot.clients.sources import Sources
from bot.context.records import OtherRun, RunContext
from bot.failures.key import failure_key, same_failure
from bot.failures.sighting import Sighting
from bot.model.failure import Failure
from bot.runs.records import DiagnosedRun

SIGHTING_SECONDS = 2 * 86400
MOST_TESTS_KEPT = 5


def with_sightings(context: RunContext, diagnosed: DiagnosedRun, sources: Sources) -> RunContext:
    """Adds the remembered runs with this run's failure to the context, and remembers this run and its neighbours.

    Runs of the same PR are not recalled, since they may share its change. The context that comes back holds only the
    other PRs' runs that the audience may see.
    """
    if not context.failures:
        return context
    run, key = diagnosed.run, failure_key(diagnosed.found.failure)
    at, pull = run.started or time.time(), run.pull.name if run.pull else ""
    is_deeper = not same_failure(diagnosed.found.failure, context.failures[0])
    own = Sighting(diagnosed.found.failure, run.job, run.id, pull, diagnosed.url or "", at, is_deeper)
    for sighting in (own, *_first_verdicts(own, context)):
        if sighting.key:
            sources.memory.remember(replace(sighting, failure=_trimmed(sighting.failure)))
    recalled = (
        seen
        for seen in (sources.memory.sightings(key, at - SIGHTING_SECONDS) if key else ())
        if seen.run_id != run.id and not (pull and seen.pull == pull) and seen.at < at + SIGHTING_SECONDS
    )
    shown = showable_sightings(recalled, sources)
    return replace(
        context,
        others=tuple(
            showable(context.others, lambda other: [run_origin(run.job, other.pull or pull, sources.policy)], sources)
        ),
        seen=tuple(OtherRun(seen.run_id, seen.url, "failed", seen.pull, started=seen.at) for seen in shown),
    )


def _first_verdicts(own: Sighting, context: RunContext) -> Iterator[Sighting]:
    """Sightings of this run and its neighbours by their first verdicts, the only depth at which they all compare."""
    if own.is_deeper:
        yield replace(own, failure=context.failures[0], is_deeper=False)
    for other in context.others:
        if other.failures and other.started:
            yield Sighting(other.failures[0], own.job, other.id, other.pull, other.url, other.started)


def _trimmed(failure: Failure) -> Failure:
    return replace(failure, tests=failure.tests[:MOST_TESTS_KEPT])
