"""Takes Slack's requests over a WebSocket, and keeps that connected.

The SDK's own client takes the end of a dropped stream for an empty read, and spins on it for a minute. It also
reconnects out of sight, so that a revoked token would go unreported.
"""

import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any, Self

from slack_bolt import App, BoltRequest
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.protocol import State
from websockets.sync.client import ClientConnection, connect

from bot.clients.retry import Retry
from bot.clients.slack import SlackRefused, slack_call
from bot.config.settings import Settings
from bot.engine.metrics import count_upstream_error
from bot.model.errors import BadRequest, TriageError
from handlers.service.listener import FINISH_SECONDS, THREADS
from handlers.web import BODY_LIMIT

log = logging.getLogger(__name__)

# A ping is sent this often, and a connection that leaves one unanswered for as long is given up.
PING_SECONDS = 5.0
# Slack allows few new connections a minute, so the pause doubles until one has lasted this long.
LONGEST_PAUSE_SECONDS = 30.0


class SocketMode:
    def __init__(self, app: App, settings: Settings) -> None:
        self._app = app
        self._token = settings.slack_app_token
        self._limits = settings.policy.limits
        self._link: ClientConnection | None = None
        self._stopping = threading.Event()
        self._answering = ThreadPoolExecutor(THREADS)

    def __enter__(self) -> Self:
        """Raises if Slack gives no address to connect to. Later failures are logged and tried again."""
        threading.Thread(target=self._stay_connected, args=(self._new_address(),), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._answering.shutdown()
        if self._link:
            self._link.close()

    def is_connected(self) -> bool:
        return self._link is not None and self._link.state is State.OPEN

    def _new_address(self) -> str:
        """Each is good for one connection."""
        retry = Retry(self._limits, count_upstream_error)
        try:
            return str(slack_call(retry, lambda: self._app.client.apps_connections_open(app_token=self._token))["url"])
        except SlackRefused as refusal:
            raise BadRequest(f"Slack rejected SLACK_APP_TOKEN ({refusal.code}); it needs connections:write.") from None

    def _stay_connected(self, address: str) -> None:
        pause = 0.0
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                self._use(address or self._new_address())
                if time.monotonic() - began > LONGEST_PAUSE_SECONDS:
                    pause = 0
            except (TriageError, WebSocketException, OSError) as error:
                log.error("Cannot connect to Slack, and will try again: %s", error)
            except Exception:
                log.exception("Cannot connect to Slack, and will try again")
            self._stopping.wait(pause)
            address, pause = "", min(LONGEST_PAUSE_SECONDS, max(4 * self._limits.first_retry_seconds, 2 * pause))

    def _use(self, address: str) -> None:
        """Connects, and returns when another connection is needed. Until that is made, this one is still read."""
        closing = ExitStack()
        link = closing.enter_context(
            connect(
                address,
                proxy=self._app.client.proxy,
                ping_interval=PING_SECONDS,
                ping_timeout=PING_SECONDS,
                close_timeout=1,
                max_size=BODY_LIMIT,
            )
        )
        replaced, self._link, spent = self._link, link, threading.Event()
        closing.callback(spent.set)
        threading.Thread(target=self._read, args=(link, spent, closing), daemon=True).start()
        log.info("Connected to Slack")
        if replaced:
            spent.wait(FINISH_SECONDS)  # for its last acknowledgements
            replaced.close()
        spent.wait()

    def _read(self, link: ClientConnection, spent: threading.Event, closing: ExitStack) -> None:
        try:
            with closing:
                for frame in map(_parsed, link):
                    if frame.get("type") == "disconnect":
                        spent.set()
                    elif "envelope_id" in frame:
                        with suppress(RuntimeError):  # we are stopping, and what is not acknowledged is not taken
                            self._answering.submit(self._answer, link, frame)
        except ConnectionClosed as closed:
            log.warning("The connection to Slack was lost: %s", closed)

    def _answer(self, link: ClientConnection, frame: dict[str, Any]) -> None:
        """Without an acknowledgement, Slack sends an event again and tells the user that a command failed."""
        try:
            response = self._app.dispatch(BoltRequest(mode="socket_mode", body=frame["payload"]))
            if response.status == 200:
                payload = {"payload": _parsed(response.body) or {"text": response.body}} if response.body else {}
                link.send(json.dumps({"envelope_id": frame["envelope_id"], **payload}))
        except Exception:
            log.exception("Could not acknowledge a request from Slack")


def _parsed(text: str | bytes) -> dict[str, Any]:
    """Empty for anything but a JSON object. Slack also sends lines such as "UNAUTHENTICATED: cache_error"."""
    try:
        return found if isinstance(found := json.loads(text), dict) else {}
    except ValueError:
        return {}
