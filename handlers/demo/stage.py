"""The real web app and worker in one process, for the demo and the tests to send requests to."""

import time
from collections.abc import Callable
from typing import Any, Self

from werkzeug.test import TestResponse

from bot.config.settings import Settings
from bot.engine.worker import Worker
from bot.model.errors import Unavailable
from bot.routing.answerers import routes
from handlers.demo.standins.jira import signed_webhook
from handlers.demo.standins.slack_requests import signed
from handlers.web import web_app

PATIENCE_SECONDS = 120


class Stage:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.worker = Worker(settings, routes(), clock)
        self.inbox = self.worker.runtime.inbox
        app, _ = web_app(settings, self.inbox, {})
        self.http = app.test_client()

    def __enter__(self) -> Self:
        self.worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.stop()

    def slack(self, payload: dict[str, Any]) -> TestResponse:
        body, headers = signed(payload)
        return self.http.post("/slack/events", data=body, headers=headers)

    def jira(self, payload: dict[str, Any]) -> TestResponse:
        body, headers = signed_webhook(payload)
        return self.http.post("/jira/webhook", data=body, headers=headers)

    def settle(self) -> None:
        """Submits whatever the clock has made due, and waits until no work is left."""
        self.worker.submit_due()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.inbox.client.list_queued_workflows(limit=1, load_input=False, load_output=False):
            if time.monotonic() > deadline:
                raise Unavailable(f"The worker had not finished after {PATIENCE_SECONDS} seconds.")
            time.sleep(0.02)
