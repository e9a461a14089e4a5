"""A repository's watch: what the index says of its outages, and which of that is news."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.clients.access import openness
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.watch import messages
from bot.features.watch.records import (
    AnnouncedOutage,
    News,
    NewsKind,
    Watched,
    WatchedOutage,
    WatchSnapshot,
    WatchState,
)
from bot.index.feed.store import Feeds, named_scopes
from bot.index.opening import stored
from bot.index.shared_causes import SharedCauses
from bot.index.standing import LOOK_BACK_SECONDS, SEVERAL, SharedCause, is_outage
from bot.messages.coverage import coverage_words
from bot.messages.run import shared_causes
from bot.model.errors import BadRequest, Unavailable
from bot.model.privacy import TextOrigin
from bot.text.masking import mask

# With more of a repository's recent runs unread, an outage would be announced with a part of its size.
MOST_UNREAD = 5


def outages_snapshot(watched: Watched, told: frozenset[str] | None, sources: Sources) -> WatchSnapshot:
    """The outages under way, and how those with the `told` keys stand. A watch's first snapshot has None."""
    with stored(sources) as database:
        assert database
        feeds, repo = Feeds(database, sources.policy.index), watched.name
        if told is None:
            _refuse_unless_indexable(repo, feeds, sources)
            return WatchSnapshot()
        coverage = feeds.coverage()
        if (scopes := coverage.of(repo)) and not any(one.listed_at or one.trouble for one in scopes):
            return WatchSnapshot()
        if not any(map(coverage.is_fresh, scopes)):
            raise Unavailable(coverage_words(coverage, repo))
        now, index = coverage.now, SharedCauses(database, sources, repo)
        if feeds.unread_of(repo, now - LOOK_BACK_SECONDS) > MOST_UNREAD:
            return WatchSnapshot()
        causes = {cause.key: cause for cause in index.widespread()}
        causes |= {key: cause for key in told - causes.keys() if (cause := index.of(key))}
        return WatchSnapshot(outages=tuple(_outage(cause, now) for cause in causes.values()))


def announced_keys(states: Sequence[WatchState]) -> frozenset[str]:
    return frozenset(failure_key(told.failure) for state in states for told in state.outages if not told.has_ended)


def news_of_outages(state: WatchState, snapshot: WatchSnapshot, now: float) -> tuple[list[News], WatchState]:
    """Each outage is told once, and its end once. One that comes back on several PRs is told again."""
    state = replace(state, trouble="", trouble_since=0, has_warned=False)
    if snapshot.outages is None:
        return [], state
    found = {failure_key(outage.failure): outage for outage in snapshot.outages}
    told = {failure_key(one.failure): one for one in state.outages}
    news = []
    for key, one in list(told.items()):
        outage = found.get(key)
        if not one.has_ended and (not outage or outage.has_ended):
            news.append(News(NewsKind.OUTAGE_ENDED, outage=outage or WatchedOutage(one.failure, one.words)))
            told[key] = replace(one, has_ended=True, last_at=max(outage.pulls.values(), default=now) if outage else now)
        elif one.has_ended and now - one.last_at > LOOK_BACK_SECONDS:
            del told[key]
    for key, outage in found.items():
        before = told.get(key)
        is_back = before and before.has_ended and sum(at > before.last_at for at in outage.pulls.values()) >= SEVERAL
        if outage.is_under_way and (not before or is_back):
            news.append(News(NewsKind.OUTAGE, outage=outage))
            told[key] = AnnouncedOutage(outage.failure, outage.words)
    return news, replace(state, outages=tuple(told.values()))


def _outage(cause: SharedCause, now: float) -> WatchedOutage:
    # A later run that failed and is not read yet may have this very cause.
    has_ended = cause.state == "recovered" and all(run.is_read or run.state == "passed" for run in cause.later)
    return WatchedOutage(
        cause.failure,
        mask(shared_causes.what(cause)),
        shared_causes.spread(cause, now),
        {seen.run.pull: seen.run.started for seen in cause.sightings[::-1] if seen.run.pull},
        is_outage(cause, now),
        has_ended,
        cause.passes[0].url if cause.passes else "",
    )


def _refuse_unless_indexable(repo: str, feeds: Feeds, sources: Sources) -> None:
    if openness(TextOrigin("repository", repo), sources) != "open":
        raise BadRequest(messages.not_public(repo))
    wanted, most = feeds.wanted(), sources.policy.index.most_watched
    is_followed = any(scope.has(repo) for scope in wanted)
    by_watches = [scope for scope in wanted if scope.kind == "repo" and scope not in named_scopes(sources.policy.index)]
    if not is_followed and len(by_watches) >= most:
        raise BadRequest(messages.too_many(most, "repositories"))
