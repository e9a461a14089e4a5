"""The services that steps use. DBOS calls workflows by name with plain data, so they cannot be passed in."""

import threading
from collections.abc import Callable
from functools import cached_property

from bot.clients.jira import Jira
from bot.clients.retry import Retry
from bot.clients.slack import Slack
from bot.config.connections import pools
from bot.config.settings import Settings
from bot.engine.analyst import Analyst, Analyzes
from bot.engine.feature import Routes
from bot.engine.inbox import Inbox
from bot.engine.metrics import count_upstream_error
from bot.index.upkeep import adopt_sightings
from bot.store.clicks import Clicks
from bot.store.database import Database
from bot.store.posts import Posts


class Runtime:
    """One worker's settings, database and clients.

    `slack` and `jira` deliver, and wait out an outage. The clients in `sources` give up while someone waits.
    """

    current: "Runtime"

    def __init__(
        self, settings: Settings, routes: Routes, clock: Callable[[], float], analyst: Analyzes | None
    ) -> None:
        limits = settings.policy.limits
        self.settings = settings
        self.routes = routes
        self.clock = clock
        connections = pools(settings.database_connections).worker
        self.database = Database(settings.database_url, limits.delivery_seconds, connections)
        self.database.prepare()
        adopt_sightings(self.database)
        self.stopping = threading.Event()
        self.inbox = Inbox(self.database, patient=True)
        self.own_analyst = own = Analyst(settings, self.database, routes)
        self.analyst = analyst or own
        self.memory, self.answers, self.sources = own.memory, own.answers, own.sources
        self.clicks = Clicks(self.database)
        self._patient = Retry(limits, count_upstream_error, patient=True)
        self.slack = Slack(settings, self._patient, Posts(self.database))

    @cached_property
    def jira(self) -> Jira:
        return Jira(self.settings, self._patient)

    def close(self) -> None:
        self.inbox.close()
        self.database.close()


def runtime() -> Runtime:
    return Runtime.current
