"""The one retry policy. Every library's own retries are switched off, so that no write is repeated blindly."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TypeVar

import tenacity

from bot.clients.deadline import note_missed, seconds_left, watch_responses
from bot.clients.trouble import Pauses, note_refused_credential, note_timeout
from bot.config.limits import Limits
from bot.model.errors import TriageError, Unavailable

T = TypeVar("T")
log = logging.getLogger(__name__)

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
MOST_ATTEMPTS = 8
# Slack answers a bad token with HTTP 200 and one of these codes.
BAD_TOKEN_CODES = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")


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
    pauses: Pauses = field(default_factory=Pauses)

    def call(self, service: str, attempt: Callable[[], T], may_pause: bool = True) -> T:
        """Repeats `attempt` while it raises Transient. No wait is begun that would pass a deadline.

        Without `may_pause`, a timeout says nothing about the rest of the service.
        """
        backoff = tenacity.wait_random_exponential(multiplier=self.limits.first_retry_seconds, max=8)

        def wait(state: tenacity.RetryCallState) -> float:
            return backoff(state) + _failure(state).wait

        def note(state: tenacity.RetryCallState) -> None:
            log.info("%s attempt %d failed: %s", service, state.attempt_number, _failure(state))
            self.on_failure(service)

        brief = tenacity.stop_before_delay(self.limits.retry_seconds) | tenacity.stop_after_attempt(MOST_ATTEMPTS)
        stop = tenacity.stop_before_delay(self.limits.delivery_seconds) if self.patient else brief
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Transient),
            stop=stop | tenacity.stop_before_delay(seconds_left()),
            wait=wait,
            after=note,
            reraise=True,
        )
        try:
            return retrying(lambda: self._attempt(service, attempt, may_pause and not self.patient))
        except Transient as error:
            raise Unavailable(f"{service} is not answering ({error}); try again in a few minutes.") from error

    def _attempt(self, service: str, attempt: Callable[[], T], may_pause: bool) -> T:
        if seconds_left() <= 0:
            note_missed()
            raise Unavailable(f"{service} was not asked, because the analysis ran out of time; try again later.")
        if self.pauses.is_paused(service):
            raise Unavailable(f"{service} is not answering (it keeps timing out); try again in a few minutes.")
        try:
            with watch_responses(self.limits.download_seconds):
                result = attempt()
        except Transient as error:
            if not _is_timeout(error):
                raise
            self._timed_out(service, may_pause)
            raise Transient("timed out") from error
        except TriageError as error:
            if getattr(error, "code", None) in BAD_TOKEN_CODES:
                note_refused_credential(service)
            if not isinstance(error, Unavailable):
                self.pauses.answered(service)
            raise
        self.pauses.answered(service)
        return result

    def _timed_out(self, service: str, may_pause: bool) -> None:
        note_timeout(service)
        self.pauses.last_timeout = time.monotonic()
        if seconds_left() <= 0:
            note_missed()
        elif may_pause:
            self.pauses.timed_out(service, self.limits.pause_seconds)


def _is_timeout(error: BaseException | None) -> bool:
    """Each library wraps the socket's timeout in errors of its own."""
    return error is not None and (isinstance(error, TimeoutError) or _is_timeout(error.__context__))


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
