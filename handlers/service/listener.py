"""Serves a web app with waitress, which has no graceful stop of its own."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress.server import create_server

from bot.model.errors import BadRequest
from handlers.web import BODY_LIMIT

THREADS = 8
FINISH_SECONDS = 3


def bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadRequest(f"Cannot listen on {host}:{port}: {cause}; choose another --host or --port.") from error


@contextmanager
def serving(app: Flask, listener: socket.socket) -> Iterator[None]:
    server: Any = create_server(app, sockets=[listener], threads=THREADS, max_request_body_size=BODY_LIMIT, ident="")
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield
    finally:
        server.accepting = False
        deadline = time.monotonic() + FINISH_SECONDS
        while time.monotonic() < deadline and any(
            channel.requests or channel.total_outbufs_len for channel in list(server.active_channels.values())
        ):
            time.sleep(0.02)
