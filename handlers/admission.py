"""Turns work away quickly when one person, or everyone together, asks for too much."""

import time

from bot.config.limits import Limits
from bot.engine.inbox import Inbox
from bot.engine.metrics import REFUSALS
from bot.engine.slack_notice import NOTICE
from bot.store.memory import ProcessMemory


class Admission:
    """The rate is read from the requests that are saved, so an acknowledgement still costs the database one write.

    This process also keeps its own count, which sees requests that arrive together and spares the database a flood.
    """

    def __init__(self, limits: Limits, inbox: Inbox) -> None:
        self._limits = limits
        self._inbox = inbox
        self._spent = ProcessMemory()

    def refusal(self, queue: str, user: str | None = None) -> str | None:
        if self._inbox.depth(queue) >= self._limits.queue_depth:
            REFUSALS.labels("queue").inc()
            return "The bot has a long queue right now, so it has not taken this one. Please ask again in a minute."
        most = self._limits.requests_per_user_minute
        if user and not (self._spent.spend(user, most, 60) and self._saved(user) < most):
            REFUSALS.labels("rate").inc()
            return f"The bot takes {most} requests a minute from each person. Please ask again in a minute."
        return None

    def _saved(self, user: str) -> int:
        return self._inbox.requests_from(user, time.time() - 60, besides=NOTICE)
