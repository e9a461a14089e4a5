"""JSON logs, one object a line, with a request id and without credentials."""

import json
import logging
import re
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import UTC, datetime

from bot.text.masking import MASK, mask

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_SLACK_SECRETS = re.compile(r"(response_url\W{1,6}|\bwss?://)[^\s'\"&]+")


class JsonFormatter(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__()
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "request_id": current_request(),
            "message": self._safe(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = self._safe(self.formatException(record.exc_info))
        return json.dumps(entry)

    def _safe(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return _SLACK_SECRETS.sub(rf"\1{MASK}", mask(text))


def current_request() -> str | None:
    """The engine is slow to load, and the analysts' process has no use for it."""
    engine = getattr(sys.modules.get("dbos"), "DBOS", None)
    return (engine and engine.workflow_id) or request_id.get()


def start_logging(secrets: Sequence[str], quiet: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for ours in ("bot", "handlers"):
        logging.getLogger(ours).setLevel(logging.WARNING if quiet else logging.INFO)
    # DBOS adds a plain-text handler of its own unless it finds one.
    engine = logging.getLogger("dbos")
    engine.handlers, engine.propagate = [handler], False
    engine.setLevel(logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # Bolt warns that `authorize` wins over the token, which is what we ask for.
    logging.getLogger("slack_bolt.App").addFilter(lambda record: "`token`" not in record.getMessage())
