"""The real web app and worker in one process, for the demo and the tests to send requests to."""

import time
from collections.abc import Callable
from typing import Any, Self

from werkzeug.test import TestResponse

from bot.config.settings import Settings
from bot.engine.inbox import wake
from bot.engine.worker import Worker
from bot.model.errors import Unavailable
from bot.routing.answerers import routes
from handlers.demo.standins.jira import signed_webhook
from handlers.demo.standins.slack_requests import signed
from handlers.web import web_app

PATIENCE_SECONDS = 120
# Work is submitted in the worker's own process, which wakes its queue, so polls are only a fallback.
POLL_SECONDS = 1


class Stage:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.worker = Worker(settings, routes(), clock, poll_seconds=POLL_SECONDS)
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
        began = time.monotonic()
        while left := self.inbox.client.list_queued_workflows(limit=16, load_input=False, load_output=False):
            if (waited := time.monotonic() - began) > PATIENCE_SECONDS:
                raise Unavailable(f"The worker had not finished after {PATIENCE_SECONDS} seconds.")
            time.sleep(min(0.01 + waited / 10, 0.1))  # each look takes the interpreter from the worker
            for queue in {work.queue_name for work in left if work.queue_name and work.status == "ENQUEUED"}:
                wake(queue)  # the place that it waits for may have come free
