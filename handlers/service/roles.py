"""Runs the web process, the worker, or both, until told to stop."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack

from bot.config.connections import pools
from bot.config.settings import Settings
from bot.engine.inbox import Inbox
from bot.store.database import Database, name_replica
from handlers.service.lifetime import stop_signal, working
from handlers.service.listener import bind, serving
from handlers.service.socket_mode import SocketMode
from handlers.service.worker_process import worker_process
from handlers.web import health_app, web_app

log = logging.getLogger(__name__)


def serve(settings: Settings, role: str, host: str, port: int) -> None:
    stopping, listener = stop_signal(), bind(host, port)
    name_replica()
    database = Database(settings.database_url, connections=pools(settings.database_connections, role != "web").web)
    database.prepare()
    inbox = Inbox(database)
    checks: dict[str, Callable[[], bool]] = {"running": lambda: not stopping.is_set()}
    with ExitStack() as stack:  # unwinds backwards: requests stop arriving before the worker drains
        if role == "worker":
            checks["worker"] = (started := threading.Event()).is_set
            stack.enter_context(serving(health_app(settings, inbox, checks), listener))
            stack.enter_context(working(settings))
            started.set()
        else:
            if role == "all":
                checks["worker"] = stack.enter_context(worker_process(stopping))
            app, slack = web_app(settings, inbox, checks)
            socket_mode = SocketMode(slack, settings) if slack and settings.slack_app_token else None
            if socket_mode:
                checks["slack"] = socket_mode.is_connected
            stack.enter_context(serving(app, listener))
            if socket_mode:
                stack.enter_context(socket_mode)
        log.info("Serving as %s on %s:%d, with %s", role, host, listener.getsockname()[1], database.shown)
        stopping.wait()
        log.info("Stopping")
