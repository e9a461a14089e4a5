"""The release controllers' read API. A stream's name picks the controller, so no host in a user's link is contacted."""

import time
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from bot.clients.artifacts import in_parallel
from bot.clients.deadline import note_missed, seconds_left, within
from bot.clients.http import Http, decode_answer, read_body
from bot.clients.retry import Retry
from bot.formats.links import PayloadLink
from bot.formats.payload_names import is_okd, tag_order
from bot.formats.releases import FINISHED, Changelog, Payload, StreamTag, controller_url
from bot.model.errors import Missing, Unavailable, Unreadable
from bot.store.memory import Memory, recall

T = TypeVar("T")

SERVICE = "The release controller"
# In multiples of the usual timeout.
PATIENCE = 2
CHANGELOGS_AT_ONCE = 4
CHANGING_SECONDS = 60
# For a payload whose blocking jobs have ended. Someone may still accept it by hand.
FINISHED_SECONDS = 900
# A changelog that was not ready is not asked for again so soon, since each request blocks until it is.
UNFINISHED_SECONDS = 60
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
        return sorted(listing.tags or (), key=lambda tag: tag_order(tag.name), reverse=True)

    def payload(self, stream: str, tag: str) -> Payload:
        path = f"/api/v1/releasestream/{stream}/release/{tag}"
        if not (payload := self._recalled(stream, path, Payload)):
            payload = self._http(stream).get(path, Payload, {"format": "short"})
            has_ended = payload.phase in FINISHED and not payload.blocking_in("Pending")
            self._keep(stream, path, payload, FINISHED_SECONDS if has_ended else CHANGING_SECONDS)
        return payload

    def changelogs(self, stream: str, steps: Sequence[tuple[str, str]]) -> list[Changelog | Unreadable]:
        """One for each pair of an older and a newer tag.

        The controller takes minutes over one that nobody has asked for yet, while answering all else. So they share one
        deadline, and meeting a deadline pauses no service.
        """
        ends = time.monotonic() + min(self._patience, seconds_left())
        return in_parallel(lambda step: self._changelog(stream, *step, ends), steps, CHANGELOGS_AT_ONCE)

    def _changelog(self, stream: str, older: str, newer: str, ends: float) -> Changelog:
        key = f"/changelog/{older}/{newer}"
        if not (log := self._recalled(stream, key, Changelog)):
            params = {"from": older, "to": newer, "format": "json"}
            with within(ends - time.monotonic()) as wait:
                try:
                    body = self._http(stream).fetch("/changelog", read_body, params=params)
                    log = decode_answer(SERVICE, body, Changelog)
                except Unavailable:
                    if not wait.missed:
                        raise
                    log = Changelog()
            if seconds_left() > 0 or log.start.name:
                self._keep(stream, key, log, CHANGELOG_SECONDS if log.start.name else UNFINISHED_SECONDS)
            else:
                note_missed()
        if not log.start.name:
            raise Unavailable(f"{SERVICE} did not finish the changelog in time; try again in a few minutes.")
        return log

    @property
    def _patience(self) -> float:
        return PATIENCE * self._retry.limits.request_seconds

    def _http(self, stream: str) -> Http:
        """Calls are paused by the service's name, so each controller has its own."""
        which = "OKD" if is_okd(stream) else PayloadLink(stream).architecture
        name = SERVICE if self._base_url or which == "amd64" else f"The {which} release controller"
        if name not in self._controllers:
            self._controllers[name] = Http(name, self.url(stream), self._retry, patience=self._patience)
        return self._controllers[name]

    def _recalled(self, stream: str, key: str, shape: type[T]) -> T | None:
        return recall(self._memory, f"releases:{self.url(stream)}{key}", shape)

    def _keep(self, stream: str, key: str, record: Struct, seconds: float) -> None:
        self._memory.cache(f"releases:{self.url(stream)}{key}", msgspec.json.encode(record), seconds)
