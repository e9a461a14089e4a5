"""Asks the index which causes are widespread, or how one of them stands."""

import time

from bot.clients.sources import Sources
from bot.features.status.messages import ended_report, status_report
from bot.index.feed.store import Feeds
from bot.index.opening import stored
from bot.index.records import Coverage
from bot.index.shared_causes import SharedCauses
from bot.model.report import Report


def triage_status(repo: str, sources: Sources) -> Report:
    """Of one `org/repo`, or with none of everything that the index has."""
    with stored(sources) as database:
        if not database:
            return status_report([], repo, Coverage(now=time.time()), [])
        index = SharedCauses(database, sources, repo)
        causes = index.widespread(ask_bucket=True)
        return status_report(causes, repo, Feeds(database, sources.policy.index).coverage(), index.errors)


def triage_outage(repo: str, key: str, sources: Sources) -> Report:
    """The status of one cause, which a watch announces."""
    with stored(sources) as database:
        cause = SharedCauses(database, sources, repo).of(key) if database else None
        if not (database and cause):
            return ended_report(repo)
        return status_report([cause], repo, Feeds(database, sources.policy.index).coverage(), [])
