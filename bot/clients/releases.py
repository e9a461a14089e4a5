"""The release controllers' read API. A stream's name picks the controller, so no host in a user's link is contacted."""

from typing import TypeVar

import msgspec
from msgspec import Struct

from bot.clients.http import Http
from bot.clients.retry import Retry
from bot.formats.releases import FINISHED, Changelog, Payload, StreamTag, controller_url
from bot.model.errors import Missing, Unavailable
from bot.store.memory import Memory, recall

T = TypeVar("T")

SERVICE = "The release controller"
# In multiples of the usual timeout: the controller works on a changelog for up to 15.5 s.
PATIENCE = 2
CHANGING_SECONDS = 60
# For a payload whose blocking jobs have ended. Someone may still accept it by hand.
FINISHED_SECONDS = 900
CHANGELOG_SECONDS = 7 * 86_400


class _StreamTags(Struct):
    tags: tuple[StreamTag, ...] | None = None


class Releases:
    def __init__(self, base_url: str, retry: Retry, memory: Memory) -> None:
        """`base_url`, if given, serves every stream."""
        self._base_url, self._retry, self._memory = base_url, retry, memory
        self._controllers: dict[str, Http] = {}

    def url(self, stream: str) -> str:
        return self._base_url or controller_url(stream)

    def check(self) -> str:
        """Asks for a stream that every amd64 controller has, and returns the address that answered."""
        try:
            self._http("4-stable").get("/api/v1/releasestream/4-stable/tags", _StreamTags, {"phase": "Ready"})
        except Missing as error:
            raise Missing("No release controller is at that address; check RELEASE_CONTROLLER_URL.") from error
        return self.url("4-stable")

    def tags(self, stream: str) -> list[StreamTag]:
        """Newest first."""
        path = f"/api/v1/releasestream/{stream}/tags"
        if not (listing := self._recalled(stream, path, _StreamTags)):
            try:
                listing = self._http(stream).get(path, _StreamTags)
            except Missing as error:
                raise Missing(f"{SERVICE} has no stream {stream}; check its version and architecture.") from error
            self._keep(stream, path, listing, CHANGING_SECONDS)
        return sorted(listing.tags or (), key=lambda tag: tag.name, reverse=True)

    def payload(self, stream: str, tag: str) -> Payload:
        path = f"/api/v1/releasestream/{stream}/release/{tag}"
        if not (payload := self._recalled(stream, path, Payload)):
            payload = self._http(stream).get(path, Payload, {"format": "short"})
            has_ended = payload.phase in FINISHED and not payload.blocking_in("Pending")
            self._keep(stream, path, payload, FINISHED_SECONDS if has_ended else CHANGING_SECONDS)
        return payload

    def changelog(self, stream: str, older: str, newer: str) -> Changelog:
        key = f"/changelog/{older}/{newer}"
        if not (log := self._recalled(stream, key, Changelog)):
            log = self._http(stream).get("/changelog", Changelog, {"from": older, "to": newer, "format": "json"})
            if not log.start.name:  # how the controller answers when it has given up
                raise Unavailable(f"{SERVICE} did not finish the changelog in time; try again in a few minutes.")
            self._keep(stream, key, log, CHANGELOG_SECONDS)
        return log

    def _http(self, stream: str) -> Http:
        if (url := self.url(stream)) not in self._controllers:
            patience = PATIENCE * self._retry.limits.request_seconds
            self._controllers[url] = Http(SERVICE, url, self._retry, patience=patience)
        return self._controllers[url]

    def _recalled(self, stream: str, key: str, shape: type[T]) -> T | None:
        return recall(self._memory, f"releases:{self.url(stream)}{key}", shape)

    def _keep(self, stream: str, key: str, record: Struct, seconds: float) -> None:
        self._memory.cache(f"releases:{self.url(stream)}{key}", msgspec.json.encode(record), seconds)
