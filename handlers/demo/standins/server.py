"""A loopback HTTP server for a stand-in to answer through."""

import json
import socket
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    pairs: list[tuple[str, str]]
    headers: Message
    body: bytes
    at: float

    @property
    def query(self) -> dict[str, str]:
        return dict(self.pairs)

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class HttpAnswer:
    """`wire`, if given, is sent piece by piece in place of the whole answer, and the connection is then closed."""

    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    wire: Iterable[bytes] | None = None


def json_answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> HttpAnswer:
    return HttpAnswer(status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})


class StandIn:
    """Subclasses implement `answer`, which runs under a lock. Use as a context manager."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._closing = False
        self._listener = threading.Thread(target=self._listen, daemon=True)

    def __enter__(self) -> Self:
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._closing:
            self._closing = True
            socket.create_connection(("127.0.0.1", self._server.server_port)).close()  # ends the listener's wait
            self._listener.join()
            self._server.server_close()

    def _listen(self) -> None:
        """`serve_forever` would notice a stop only by polling."""
        while not self._closing:
            self._server.handle_request()

    def answer(self, call: Call) -> HttpAnswer:
        raise NotImplementedError

    def serve(self, call: Call) -> HttpAnswer | None:
        """None closes the connection without an answer."""
        with self.lock:
            return self.answer(call)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, standin: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.standin = standin

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # clients hang up on files past their limit
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def _serve(self) -> None:
        address = urlsplit(self.path)
        length = int(self.headers.get("Content-Length") or 0)
        body = self.rfile.read(length)
        call = Call(self.command, address.path, parse_qsl(address.query), self.headers, body, time.time())
        answer = self.server.standin.serve(call) if len(body) == length else None
        if answer is None or answer.wire is not None:
            for piece in (answer and answer.wire) or ():
                self.wfile.write(piece)
            self.close_connection = True
            with suppress(OSError):  # the client has hung up already
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        self.send_response(answer.status)
        for name, value in {"Content-Length": str(len(answer.body)), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_PATCH = _serve

    def log_message(self, format: str, *args: Any) -> None:
        """Calls are not printed."""
