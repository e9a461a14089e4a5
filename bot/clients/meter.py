"""Counts the requests and the bytes that a piece of work costs, in whichever threads it runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Cost:
    requests: int = 0
    bytes: int = 0

    def add(self, other: "Cost") -> None:
        with _adding:
            self.requests += other.requests
            self.bytes += other.bytes


_cost: ContextVar[Cost | None] = ContextVar("cost", default=None)
_adding = threading.Lock()


@contextmanager
def metered() -> Iterator[Cost]:
    token = _cost.set(cost := Cost())
    try:
        yield cost
    finally:
        _cost.reset(token)


def count_request(received: int) -> None:
    if cost := _cost.get():
        cost.add(Cost(1, received))
