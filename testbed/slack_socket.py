"""Slack's end of Socket Mode."""

import json
import socket
import threading
from contextlib import suppress
from queue import Queue
from typing import Self

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from handlers.demo.standins.slack import Json
from testbed.slack import SlackStandIn


class SocketStandIn:
    """`links` has every connection so far, the newest last."""

    def __init__(self, slack: SlackStandIn) -> None:
        self.links: list[ServerConnection] = []
        self._acknowledgements: Queue[Json] = Queue()
        self._server = serve(self._talk, "127.0.0.1", 0)
        slack.socket_url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/link?ticket=secret"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()

    def deliver(self, kind: str, payload: Json, link: int = -1) -> Json:
        """Gives the acknowledgement."""
        self.links[link].send(json.dumps({"envelope_id": kind, "type": kind, "payload": payload}))
        return self._acknowledgements.get(timeout=60)

    def drop(self) -> None:
        """Ends the stream with no close frame, as a proxy that restarts does."""
        self.links[-1].socket.shutdown(socket.SHUT_RDWR)

    def _talk(self, link: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            link.send(json.dumps({"type": "hello"}))
            self.links.append(link)
            for text in link:
                self._acknowledgements.put(json.loads(text))
