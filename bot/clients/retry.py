"""The one retry policy. Every library's own retries are switched off, so that no write is repeated blindly."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TypeVar

import tenacity

from bot.config.limits import Limits
from bot.model.errors import Unavailable

T = TypeVar("T")
log = logging.getLogger(__name__)

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
MOST_ATTEMPTS = 8


class Transient(Exception):
    """A failure that may pass. The message is a few words, with no address or header in it."""

    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.wait = _seconds(retry_after)


@dataclass(frozen=True)
class Retry:
    """A `patient` policy is for delivering an answer, which is worth waiting out an outage for."""

    limits: Limits
    on_failure: Callable[[str], None] = lambda _service: None
    patient: bool = False

    def call(self, service: str, attempt: Callable[[], T]) -> T:
        """Repeats `attempt` while it raises Transient. No wait is begun that would pass the deadline."""
        backoff = tenacity.wait_random_exponential(multiplier=self.limits.first_retry_seconds, max=8)

        def wait(state: tenacity.RetryCallState) -> float:
            return backoff(state) + _failure(state).wait

        def note(state: tenacity.RetryCallState) -> None:
            log.info("%s attempt %d failed: %s", service, state.attempt_number, _failure(state))
            self.on_failure(service)

        brief = tenacity.stop_before_delay(self.limits.retry_seconds) | tenacity.stop_after_attempt(MOST_ATTEMPTS)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Transient),
            stop=tenacity.stop_before_delay(self.limits.delivery_seconds) if self.patient else brief,
            wait=wait,
            after=note,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except Transient as error:
            raise Unavailable(f"{service} is not answering ({error}); try again in a few minutes.") from error


def _failure(state: tenacity.RetryCallState) -> Transient:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Transient)
    return error


def _seconds(retry_after: str | None) -> float:
    """`Retry-After` is a number of seconds or a date."""
    if not retry_after:
        return 0
    try:
        return max(0, float(retry_after))
    except ValueError:
        try:
            return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
        except ValueError:
            return 0
