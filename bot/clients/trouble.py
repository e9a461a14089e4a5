"""Tells the operator of timeouts and refused credentials, and pauses calls to a service that keeps timing out."""

import logging
import math
import threading
import time
from collections import Counter as Tally

from prometheus_client import Counter

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # the command line says these things in its report

TIMEOUTS = Counter("ci_triage_timeouts", "Calls and analyses that were cut off at their deadline", ["service"])
PAUSES = Counter("ci_triage_upstream_pauses", "Times that a service was left alone after timeouts", ["service"])
REFUSED = Counter("ci_triage_refused_credentials", "Calls whose credential a service refused", ["service"])

TIMEOUTS_BEFORE_PAUSE = 3
REMEDIES = {
    "GitHub": "replace GITHUB_TOKEN",
    "Jira": "replace JIRA_TOKEN (Cloud also needs JIRA_EMAIL; Data Center must not have it)",
    "The model": "replace MODEL_TOKEN",
    "Slack": "reinstall the Slack app, replace SLACK_BOT_TOKEN (and SLACK_APP_TOKEN, for Socket Mode)",
}


def label(service: str) -> str:
    """A metric's label is the last word of the service's name, as in "The artifact bucket"."""
    return service.split()[-1].lower()


def note_refused_credential(service: str) -> None:
    """The services that have no remedy are read anonymously."""
    if service in REMEDIES:
        REFUSED.labels(label(service)).inc()
        log.error("%s refused the bot's credential: %s and restart the bot", service, REMEDIES[service])


def note_timeout(service: str) -> None:
    TIMEOUTS.labels(label(service)).inc()
    log.warning("%s was too slow, and the call was cut off", service)


class Pauses:
    """After a pause, one more timeout starts the next, and one answer clears the count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._timeouts: Tally[str] = Tally()
        self._until: dict[str, float] = {}
        self.last_timeout = -math.inf

    def is_paused(self, service: str) -> bool:
        return time.monotonic() < self._until.get(service, -math.inf)

    def answered(self, service: str) -> None:
        with self._lock:
            self._timeouts.pop(service, None)
            self._until.pop(service, None)

    def timed_out(self, service: str, pause_seconds: float) -> None:
        with self._lock:
            self._timeouts[service] += 1
            if self._timeouts[service] >= TIMEOUTS_BEFORE_PAUSE and not self.is_paused(service):
                self._until[service] = time.monotonic() + pause_seconds
                PAUSES.labels(label(service)).inc()
                log.warning("%s keeps timing out, so it will not be called for %g seconds", service, pause_seconds)
