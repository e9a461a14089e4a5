"""A stand-in that records its calls and misbehaves on request."""

import random
import threading
import time
from collections.abc import Iterator
from typing import Literal

from handlers.demo.standins.server import Call, HttpAnswer, StandIn

# A status to answer with, or "drop": do the work, then close the connection without a word.
Fault = int | Literal["drop"]
# "hang" sends nothing. The next two send a byte at a time. The last two send no length, and "cut" only half the body.
Delivery = Literal["hang", "trickle", "trickle headers", "unsized", "cut"]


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
        self.trickle_seconds = 0.02
        self.deliveries: dict[str, Delivery] = {}  # for every call whose `METHOD /path` contains the key
        self.released = threading.Event()  # ends whatever is hanging or trickling

    def __exit__(self, *error: object) -> None:
        self.released.set()
        super().__exit__(*error)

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
        for matching, delivery in list(self.deliveries.items()):
            if matching in f"{call.method} {call.path}":
                return HttpAnswer(wire=self._wire(answer, delivery))
        return None if fault else answer

    def _wire(self, answer: HttpAnswer, delivery: Delivery) -> Iterator[bytes]:
        headers = "".join(f"{name}: {value}\r\n" for name, value in answer.headers.items())
        head = f"HTTP/1.1 {answer.status} Answer\r\nConnection: close\r\n{headers}".encode()
        if delivery == "hang":
            self.released.wait()
        elif delivery in ("unsized", "cut"):
            yield head + b"\r\n" + answer.body[: len(answer.body) // 2 if delivery == "cut" else None]
        else:
            yield head + (b"Content-Length: 60000\r\n\r\n" if delivery == "trickle" else b"X-Padding: ")
            while not self.released.wait(self.trickle_seconds):
                yield b" "

    def _fault_for(self, call: Call) -> Fault | None:
        if self.down:
            return 503
        for index, (matching, _) in enumerate(self._faults):
            if matching in f"{call.method} {call.path}":
                return self._faults.pop(index)[1]
        faults: tuple[Fault, ...] = (429, 500, 503, "drop")
        return self._random.choice(faults) if self._random.random() < self.fault_rate else None
