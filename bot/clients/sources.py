"""The clients that an analysis reads from. Each is made on first use, so one outage stops only what needs it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bot.config.policy import Policy
from bot.config.settings import Settings
from bot.model.errors import Unreadable
from bot.model.privacy import TEAM, UNKNOWN, Audience, TextOrigin
from bot.store.memory import Memory, ProcessMemory

# Imported late below: their libraries take longer to load than a local file takes to analyze.
if TYPE_CHECKING:
    from bot.clients.gcs import Gcs, Progress
    from bot.clients.github import GitHub
    from bot.clients.jira import Jira
    from bot.clients.model import Model
    from bot.clients.releases import Releases
    from bot.clients.retry import Retry
    from bot.clients.sippy import Sippy
    from bot.store.database import Database

T = TypeVar("T")

_NOT_SERVED = "That needs {}, and no Prow that this bot serves has one; give a run's link or a job's name."


class _SharedClient(Generic[T]):
    """Made on first use, and then the same in every copy of the sources, which so share its pace and its pauses."""

    def __init__(self, make: "Callable[[Sources], T]") -> None:
        self._make = make

    def __get__(self, sources: "Sources", _owner: type) -> T:
        if (name := self._make.__name__) not in sources.clients:
            sources.clients.setdefault(name, self._make(sources))
        client: T = sources.clients[name]
        return client


@dataclass
class Sources:
    """When `offline`, asking for any client raises Unreadable.

    `database` is the running bot's, which the command line may lack. `baseline` is a passing run's log or folder.
    `audience` will read the answer, and `given` is the origin of the question's own text and files.
    """

    settings: Settings
    memory: Memory = field(default_factory=ProcessMemory)
    offline: bool = False
    database: "Database | None" = None
    baseline: Path | None = None
    progress: "Progress | None" = None
    on_failure: Callable[[str], None] = lambda _service: None
    audience: Audience = TEAM
    given: TextOrigin = UNKNOWN
    clients: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def policy(self) -> Policy:
        return self.settings.policy

    @property
    def has_model(self) -> bool:
        return bool(self.settings.model_url) and not self.offline

    def for_one_report(self) -> "Sources":
        """Sources that ask GitHub each thing once. Every run of a PR asks about it, and calls are rationed."""
        pinned = copy(self)
        pinned.github = self.github.snapshot()
        return pinned

    def without_model(self) -> "Sources":
        narrowed = copy(self)
        narrowed.settings = replace(self.settings, model_url="")
        return narrowed

    @_SharedClient
    def retry(self) -> "Retry":
        if self.offline:
            raise Unreadable("That needs the network, and --offline reads only files and text.")
        from bot.clients.retry import Retry

        return Retry(self.policy.limits, self.on_failure)

    @_SharedClient
    def gcs(self) -> "Gcs":
        from bot.clients.gcs import Gcs

        return Gcs(self.settings.gcs_url, self.policy.prows, self.retry, self.progress)

    @_SharedClient
    def sippy(self) -> "Sippy":
        if not self.policy.uses_sippy:
            raise Unreadable(_NOT_SERVED.format("a Sippy"))
        from bot.clients.sippy import Sippy

        return Sippy(self.settings.sippy_url, self.retry, self.memory)

    @_SharedClient
    def releases(self) -> "Releases":
        if not self.policy.uses_release_controller:
            raise Unreadable(_NOT_SERVED.format("a release controller"))
        from bot.clients.releases import Releases

        return Releases(self.settings.release_controller_url, self.retry, self.memory)

    @_SharedClient
    def github(self) -> "GitHub":
        from bot.clients.github import GitHub

        return GitHub(self.settings.github_api_url, self.settings.github_token, self.retry)

    @_SharedClient
    def jira(self) -> "Jira":
        from bot.clients.jira import Jira

        return Jira(self.settings, self.retry)

    @_SharedClient
    def model(self) -> "Model":
        from bot.clients.model import Model

        return Model(self.settings, self.retry)
