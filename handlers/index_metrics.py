"""The index's metrics, which are read from the database and so are the same on every replica."""

import time
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from bot.config.index import IndexPolicy
from bot.index.feed.steps import RECENT_SECONDS
from bot.index.feed.store import Feeds
from bot.index.outcomes import advice_score
from bot.store.database import Database


class IndexMetrics(Collector):
    def __init__(self, database: Database, policy: IndexPolicy) -> None:
        self._database, self._feeds = database, Feeds(database, policy)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(SQLAlchemyError):  # the other metrics matter most when the database is down
            yield from self._of_the_feed()
            yield self._of_advice()

    def _of_the_feed(self) -> Iterator[GaugeMetricFamily]:
        now, coverage, spent = time.time(), self._feeds.coverage(), self._feeds.spent_today()
        ages = _gauge("listing_age_seconds", "Since a scope's runs were last listed in full", ["scope"])
        for one in coverage.scopes:
            ages.add_metric([one.scope.name], now - (one.listed_at or one.since))
        yield ages
        waiting = self._feeds.oldest_unread(now - RECENT_SECONDS)
        for name, meaning, value in (
            ("lag_seconds", "Since the longest-waiting recent failed run finished", now - (waiting or now)),
            ("unread_runs", "Failed runs that wait to be read", coverage.unread),
            ("requests_today", "Requests that the feed has made on this UTC day", spent.requests),
            ("bytes_today", "Bytes that the feed has downloaded on this UTC day", spent.bytes),
        ):
            gauge = _gauge(name, meaning, [])
            gauge.add_metric([], value)
            yield gauge

    def _of_advice(self) -> GaugeMetricFamily:
        score, meaning = (
            advice_score(self._database),
            "What followed the bot's advice, in the runs that the index keeps",
        )
        gauge = GaugeMetricFamily("ci_triage_advice_outcomes", meaning, labels=["advice", "outcome"])
        gauge.add_metric(["retest", "passed"], score.retest.passed)
        gauge.add_metric(["retest", "failed_alike"], score.retest.alike)
        gauge.add_metric(["retest", "failed_otherwise"], score.retest.otherwise)
        gauge.add_metric(["fix", "passed"], score.fix_passed)
        gauge.add_metric(["fix", "failed"], score.fix_failed)
        return gauge


def _gauge(name: str, meaning: str, labels: list[str]) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"ci_triage_index_{name}", meaning, labels=labels)
