"""A slash command and a mention as Slack sends them, and the signature on any of Slack's requests."""

import hashlib
import hmac
import json
import time
import uuid
from typing import Any
from urllib.parse import urlencode

from handlers.demo.standins.slack import SIGNING_SECRET, DemoSlack

Json = dict[str, Any]

CHANNEL = "C0SAMPLE"
USER = "U0ASKER"


def command(slack: DemoSlack, text: str, name: str = "/triage", channel: str = CHANNEL, user: str = USER) -> Json:
    return {"command": name, "text": text, "channel_id": channel, "user_id": user, "team_id": "T0", **ways_back(slack)}


def mention(message: Json, **parts: object) -> Json:
    event = {"type": "app_mention", "user": USER, **message, **parts}
    return {"type": "event_callback", "team_id": "T0", "event_id": uuid.uuid4().hex, "event": event}


def signed(payload: Json, secret: str = SIGNING_SECRET, at: float | None = None) -> tuple[bytes, dict[str, str]]:
    """The body and headers with which the payload arrives over HTTP."""
    if payload.get("type") in ("event_callback", "url_verification"):
        body, kind = json.dumps(payload), "application/json"
    else:
        form = payload if "command" in payload else {"payload": json.dumps(payload)}
        body, kind = urlencode(form), "application/x-www-form-urlencoded"
    stamp = f"{at or time.time():.0f}"
    signature = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    headers = {"Content-Type": kind, "X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={signature}"}
    return body.encode(), headers


def ways_back(slack: DemoSlack) -> Json:
    trigger = uuid.uuid4().hex
    return {"trigger_id": trigger, "response_url": f"{slack.url}/respond/{trigger}"}
