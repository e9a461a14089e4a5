"""The release's health and the suspect PRs. Each has a deadline of its own, and a digest goes out without them."""

import logging
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.deadline import seconds_left, within
from bot.clients.sources import Sources
from bot.config.digests import Scope
from bot.config.limits import Limits
from bot.features.digest.analysis.records import Digest, DigestEntry, DigestSuspect, ReleaseHealth
from bot.features.digest.analysis.regressions import Caveat
from bot.features.regression.answer import regression_suspects
from bot.formats.releases import cut_at
from bot.index.known.matching import release_in
from bot.messages.changes import reasons
from bot.messages.payload import cause_sentence
from bot.model.errors import BadRequest, Missing, TriageError, Unreadable
from bot.payloads.triage import stream_health

log = logging.getLogger(__name__)

MOST_SUSPECT_SEARCHES = 3
CACHE_SECONDS = 15 * 60


def release_health(scope: Scope, release: str, now: float, sources: Sources) -> ReleaseHealth | None:
    """Of the release's nightly stream. None if it has none, or if the jobs are not all of one release."""
    releases = {release_in(job) for job in scope.jobs} or {release_in(release)}
    if len(releases) > 1 or "" in releases:
        return None
    stream = f"{releases.pop()}.0-0.nightly"
    try:
        with within(_seconds(sources.policy.limits)):
            health = stream_health(stream, sources)
    except Missing:
        return None
    except TriageError as error:
        log.warning("The digest goes without the health of %s: %s", stream, error)
        return ReleaseHealth(stream, unread=True)
    accepted = cut_at(health.stream.accepted)
    page = f"/releasestream/{stream}/release/{health.newest.name}" if health.newest else ""
    return ReleaseHealth(
        stream,
        url=sources.releases.url(stream) + page,
        hours_since_accepted=accepted and max(0, now - accepted) / 3600,
        blocked=health.is_blocked,
        blocked_by=cause_sentence(health.cause) if health.cause and health.cause.found else "",
    )


def with_suspects(digest: Digest, sources: Sources) -> tuple[Digest, tuple[Caveat, ...]]:
    """Searches for the top causes that are new to the channel and have no bug."""
    wanted = [e.target for e in digest.entries if e.change in (None, "new") and not e.bugs][:MOST_SUSPECT_SEARCHES]
    with within(_seconds(sources.policy.limits)):
        results = dict(zip(wanted, in_parallel(lambda link: _suspects(link, sources), wanted), strict=True))
    found = {link: result[0] for link, result in results.items() if not isinstance(result, Unreadable)}
    is_whole = all(not isinstance(result, Unreadable) and result[1] for result in results.values())

    def added(entries: Sequence[DigestEntry]) -> tuple[DigestEntry, ...]:
        return tuple(replace(entry, suspects=found.get(entry.target, ())) for entry in entries)

    digest = replace(digest, entries=added(digest.entries), changes=added(digest.changes))
    return digest, () if is_whole else (Caveat("suspects-unread"),)


def _suspects(link: str, sources: Sources) -> tuple[tuple[DigestSuspect, ...], bool]:
    """The suspects, and whether every service answered. Channels that are due together share one search."""
    key = f"digest-suspects:{link}"
    if (kept := sources.memory.cached(key)) is not None:
        return msgspec.json.decode(kept, type=tuple[DigestSuspect, ...]), True
    suspects: tuple[DigestSuspect, ...] = ()
    try:
        found, unread = regression_suspects(link, sources)
        suspects = tuple(
            DigestSuspect(match.change.pull, match.change.url, match == found.blamed, reasons(match)[0])
            for match in found.matches
        )
    except (Missing, BadRequest):
        unread = []
    if any(item.outage for item in unread):
        return suspects, False
    sources.memory.cache(key, msgspec.json.encode(suspects), CACHE_SECONDS)
    return suspects, True


def _seconds(limits: Limits) -> float:
    return min(limits.analysis_seconds, seconds_left())
