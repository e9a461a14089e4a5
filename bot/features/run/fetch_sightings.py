"""Remembers each failed run that the bot reads, and recalls the others with its failure."""

import time

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.run.analysis.context import OtherRun, RunContext
from bot.features.run.fetch import RunReading
from bot.store.memory import Sighting

SIGHTING_SECONDS = 2 * 86400


def with_sightings(context: RunContext, reading: RunReading, sources: Sources) -> RunContext:
    """Remembers this run too. Runs of the same PR are left out, since they do not show that it is not the change."""
    run, key = reading.run, failure_key(reading.found.failure)
    if not context.failures or not key:
        return context
    at, pull = run.started or time.time(), run.pull.name if run.pull else ""
    sources.memory.remember(Sighting(key, run.job, run.id, pull, reading.url or "", at))
    seen = tuple(
        OtherRun(seen.run_id, seen.url, "failed", seen.pull, started=seen.at)
        for seen in sources.memory.sightings(key, at - SIGHTING_SECONDS)
        if seen.run_id != run.id and not (pull and seen.pull == pull) and seen.at < at + SIGHTING_SECONDS
    )
    return replace(context, seen=seen)
