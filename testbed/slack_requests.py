"""Every kind of request that Slack sends to the app."""

import time
import uuid

from handlers.demo.standins.slack import DemoSlack
from handlers.demo.standins.slack_requests import CHANNEL, USER, Json, command, signed, ways_back

__all__ = ["CHANNEL", "USER", "click", "command", "mention", "shortcut", "signed"]


def mention(message: Json, **parts: object) -> Json:
    event = {"type": "app_mention", "user": USER, **message, **parts}
    return {"type": "event_callback", "team_id": "T0", "event_id": uuid.uuid4().hex, "event": event}


def shortcut(slack: DemoSlack, message: Json) -> Json:
    return {"type": "message_action", "callback_id": "triage_message", **_interaction(slack, message, USER)}


def click(slack: DemoSlack, message: Json, label: str, user: str = USER) -> Json:
    buttons = [button for block in message["blocks"] if block["type"] == "actions" for button in block["elements"]]
    pressed = next(button for button in buttons if button["text"]["text"] == label)
    return {
        "type": "block_actions",
        "container": {"type": "message", "message_ts": message["ts"], "channel_id": message["channel"]},
        "actions": [{**pressed, "block_id": "b", "action_ts": f"{time.time():.6f}"}],
        **_interaction(slack, message, user),
    }


def _interaction(slack: DemoSlack, message: Json, user: str) -> Json:
    where = {"team": {"id": "T0"}, "channel": {"id": message["channel"]}, "user": {"id": user}}
    return {**where, "message": message, "message_ts": message["ts"], **ways_back(slack)}
