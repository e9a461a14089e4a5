"""HTTP to one configured service, with timeouts, retries and errors worded for people."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urljoin

import msgspec
import requests
import urllib3
from requests.adapters import HTTPAdapter

from bot.clients.deadline import seconds_left
from bot.clients.meter import count_request
from bot.clients.retry import TRANSIENT_STATUSES, Retry, Transient
from bot.clients.trouble import note_refused_credential
from bot.formats.streams import MEGABYTE, content
from bot.model.errors import Denied, Missing, Unavailable, Unreadable

T = TypeVar("T")
Params = Mapping[str, str | int] | Sequence[tuple[str, str]]

ANSWER_LIMIT = 100 * MEGABYTE
MOST_REDIRECTS = 3
# Over a hundred downloads may be open at once, and each holds a few reads in memory.
READ_SIZE = 1 << 18


class RangeRefused(Unreadable):
    """The file has no bytes in the range that was asked for."""


class Malformed(Unreadable):
    """The service does not accept the request as it was written."""


@contextmanager
def network_faults() -> Iterator[None]:
    """Turns the faults of requests into Transient, without the addresses that their messages hold."""
    try:
        yield
    except (requests.Timeout, urllib3.exceptions.TimeoutError) as error:
        raise Transient("timed out") from error
    except requests.exceptions.SSLError as error:
        raise Transient("TLS failed") from error
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise Transient("the connection failed") from error


def check_status(service: str, status: int, retry_after: str | None = None) -> None:
    if status in TRANSIENT_STATUSES:
        raise Transient(f"HTTP {status}", retry_after)
    if status == 404:
        raise Missing(f"{service} does not have it (HTTP 404).")
    if status == 401:
        note_refused_credential(service)
    if status in (401, 403):
        raise Denied(f"{service} refused access (HTTP {status}).")
    if status >= 300:
        refusal = {400: Malformed, 416: RangeRefused}.get(status, Unreadable)
        raise refusal(f"{service} rejected the request (HTTP {status}).")


def stored_bytes(response: requests.Response) -> Iterator[bytes]:
    """The body as it was sent. `content` inflates it under a limit, which requests would not."""
    return response.raw.stream(READ_SIZE, decode_content=False)


def read_body(response: requests.Response) -> bytes:
    return b"".join(content(stored_bytes(response), ANSWER_LIMIT))


def decode_answer(service: str, body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # An answer that was cut off on its way may come whole next time, so nothing is cached without it.
        kind = Unavailable if "truncated" in str(error) else Unreadable
        raise kind(f"{service} sent an answer that the bot cannot read ({error}).") from error


class Http:
    def __init__(
        self, service: str, base_url: str, retry: Retry, headers: Mapping[str, str] | None = None, patience: float = 0
    ) -> None:
        """`patience` is how long to wait for an answer, if the service is slower than most."""
        self._timeout = retry.limits.request_seconds, patience or retry.limits.request_seconds
        self.service = service
        self.base_url = base_url
        self.retry = retry
        self._session = requests.Session()
        self._session.mount(base_url, HTTPAdapter(pool_maxsize=32))
        self._session.headers.update({"User-Agent": "ci-triage", "Accept-Encoding": "gzip", **(headers or {})})

    def get(self, path: str, shape: type[T], params: Params | None = None) -> T:
        return decode_answer(self.service, self.fetch(path, read_body, params=params), shape)

    def fetch(self, path: str, read: Callable[[requests.Response], T], may_pause: bool = True, **options: Any) -> T:
        """GETs and reads the answer. A body that breaks off is retried from the start, so `read` may run again."""

        def attempt() -> T:
            with self.send("GET", path, **options) as response:
                self.check(response)
                return read(response)

        return self.retry.call(self.service, attempt, may_pause)

    def check(self, response: requests.Response) -> None:
        if response.status_code >= 300:
            response.raw.drain_conn()  # keeps the connection for the next call
        check_status(self.service, response.status_code, response.headers.get("Retry-After"))

    @contextmanager
    def send(self, method: str, path: str, **options: Any) -> Iterator[requests.Response]:
        """One attempt, with the body unread. Redirects are followed only within the service."""
        url = self.base_url + path
        with network_faults():
            for _ in range(MOST_REDIRECTS):
                timeout = max(0.01, min(self._timeout[0], seconds_left())), self._timeout[1]
                with self._session.request(
                    method, url, timeout=timeout, stream=True, allow_redirects=False, **options
                ) as response:
                    if response.status_code == 401:
                        note_refused_credential(self.service)
                    if not response.is_redirect or method != "GET":
                        try:
                            yield response
                        finally:
                            count_request(response.raw.tell())
                        return
                    url = urljoin(url, response.headers["Location"])
                    options.pop("params", None)
                if not url.startswith(self.base_url + "/"):
                    break
        raise Unreadable(f"{self.service} redirected the request elsewhere, perhaps to a login page.")
