"""Runs the web process, the worker, or both, until told to stop."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from slack_bolt import App
from slack_bolt.adapter.socket_mode.builtin import SocketModeHandler

from bot.clients.retry import Retry
from bot.clients.slack import SlackRefused, slack_call
from bot.config.settings import Settings
from bot.engine.inbox import Inbox
from bot.model.errors import BadRequest
from bot.store.database import Database
from handlers.service.lifetime import stop_signal, working
from handlers.service.listener import bind, serving
from handlers.service.worker_process import worker_process
from handlers.web import health_app, web_app

log = logging.getLogger(__name__)


def serve(settings: Settings, role: str, host: str, port: int) -> None:
    stopping, listener = stop_signal(), bind(host, port)
    database = Database(settings.database_url)
    database.prepare()
    inbox = Inbox(database)
    checks: dict[str, Callable[[], bool]] = {"running": lambda: not stopping.is_set()}
    with ExitStack() as stack:  # unwinds backwards: requests stop arriving before the worker drains
        if role == "worker":
            checks["worker"] = (started := threading.Event()).is_set
            stack.enter_context(serving(health_app(inbox, checks), listener))
            stack.enter_context(working(settings))
            started.set()
        else:
            if role == "all":
                checks["worker"] = stack.enter_context(worker_process(stopping))
            app, slack = web_app(settings, inbox, checks)
            stack.enter_context(serving(app, listener))
            if slack and settings.slack_app_token:
                stack.enter_context(_socket_mode(slack, settings))
        log.info("Serving as %s on %s:%d, with %s", role, host, listener.getsockname()[1], database.shown)
        stopping.wait()
        log.info("Stopping")


@contextmanager
def _socket_mode(slack: App, settings: Settings) -> Iterator[None]:
    handler = SocketModeHandler(slack, settings.slack_app_token)
    try:
        slack_call(Retry(settings.policy.limits), handler.connect)
    except SlackRefused as refusal:
        raise BadRequest(f"Slack rejected SLACK_APP_TOKEN ({refusal.code}); it needs connections:write.") from None
    log.info("Connected to Slack")
    try:
        yield
    finally:
        handler.close()  # type: ignore[no-untyped-call]
