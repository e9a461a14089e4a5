"""A stand-in that records its calls and misbehaves on request."""

import random
import time
from typing import Literal

from handlers.demo.standins.server import Call, HttpAnswer, StandIn

# A status to answer with, or "drop": do the work, then close the connection without a word.
Fault = int | Literal["drop"]


class Faulty(StandIn):
    """`latency` delays every call, `fault_rate` is the share that fail at random, and `down` fails them all."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.bytes_sent = 0
        self.latency = 0.0
        self.fault_rate = 0.0
        self.down = False
        self._faults: list[tuple[str, Fault]] = []
        self._random = random.Random(1)

    def fail(self, matching: str, *faults: Fault) -> None:
        """Spends one fault on each of the next calls whose `METHOD /path` contains `matching`."""
        with self.lock:
            self._faults += [(matching, fault) for fault in faults]

    def serve(self, call: Call) -> HttpAnswer | None:
        time.sleep(self.latency)
        with self.lock:
            self.calls.append(call)
            fault = self._fault_for(call)
            if isinstance(fault, int):
                return HttpAnswer(fault, b"<html>upstream error</html>", {"Retry-After": "0"} if fault == 429 else {})
            answer = self.answer(call)
            self.bytes_sent += len(answer.body)
        return None if fault else answer

    def _fault_for(self, call: Call) -> Fault | None:
        if self.down:
            return 503
        for index, (matching, _) in enumerate(self._faults):
            if matching in f"{call.method} {call.path}":
                return self._faults.pop(index)[1]
        faults: tuple[Fault, ...] = (429, 500, 503, "drop")
        return self._random.choice(faults) if self._random.random() < self.fault_rate else None
