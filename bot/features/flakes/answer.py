"""Asks the index what some runs' failures cost, and how a repository stands."""

import time
from difflib import get_close_matches
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.access import may_show
from bot.clients.sources import Sources
from bot.features.flakes.records import FlakesRequest, RunsFared
from bot.index.costs import costs_of, counts_by_job, counts_of, earlier
from bot.index.feed.store import Feeds
from bot.index.opening import stored
from bot.index.records import Coverage
from bot.index.selection import EVERYTHING, RunSelection, names_of, select
from bot.index.shared_causes import SharedCauses
from bot.index.standing import is_outage
from bot.model.privacy import TextOrigin

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_IN_HEALTH = 5


def how_runs_fared(request: FlakesRequest, sources: Sources, as_health: bool = False) -> RunsFared:
    with stored(sources) as database:
        if not database:
            return RunsFared(request, Coverage(now=time.time()))
        feeds = Feeds(database, sources.policy.index)
        fared = RunsFared(request, feeds.coverage())
        within = select(database, request.name, request.kind) if request.name else EVERYTHING
        if not within:
            components = {name.lower().removeprefix("sig-"): name for name in names_of(database, "component")}
            near = get_close_matches(request.name.lower(), components, cutoff=0.7)
            return replace(fared, similar=tuple(components[name] for name in near))
        fared = _with_reach(replace(fared, kind=within.kind or "", names=within.names), feeds)
        within = replace(within, since=fared.since, until=fared.coverage.now + 1)
        fared = _with_counts(fared, within, database, sources, as_health)
        is_named = fared.repo and (fared.counts.total or fared.counts_before.total)
        if is_named and not may_show([TextOrigin("repository", fared.repo)], sources):
            return RunsFared(request, fared.coverage)
        return fared


def _with_reach(fared: RunsFared, feeds: Feeds) -> RunsFared:
    """Of several scopes, the one that the index has least of decides."""
    scopes = fared.coverage.scopes
    if fared.kind == "repo":
        scopes = tuple(one for one in scopes if any(one.scope.has(repo=name) for name in fared.names))
    elif fared.kind == "job":
        scopes = tuple(feeds.covering(fared.names).values()) or scopes
    if not (listed := [one for one in scopes if one.listed_at]):
        return fared
    since = fared.coverage.now if any(one.jobs_behind for one in listed) else max(one.since for one in listed)
    return replace(fared, known_from=since, known_until=min(one.listed_at for one in listed))


def _with_counts(
    fared: RunsFared, within: RunSelection, database: "Database", sources: Sources, as_health: bool
) -> RunsFared:
    if within.kind != "component":
        fared = replace(fared, counts=counts_of(database, within), counts_before=counts_of(database, earlier(within)))
    if not as_health:
        return replace(fared, costs=costs_of(database, within, sources))
    shared = SharedCauses(database, sources, fared.repo).widespread()
    return replace(
        fared,
        costs=costs_of(database, within, sources, MOST_IN_HEALTH),
        jobs=counts_by_job(database, within),
        outages=tuple(cause for cause in shared if is_outage(cause, fared.coverage.now)),
    )
