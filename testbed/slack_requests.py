"""Every kind of request that Slack sends to the app."""

import time
import uuid

from handlers.demo.standins.slack import DemoSlack
from handlers.demo.standins.slack_requests import CHANNEL, USER, Json, command, mention, signed, ways_back

__all__ = ["CHANNEL", "USER", "channel_message", "click", "command", "mention", "shortcut", "signed", "submission"]


def channel_message(message: Json, **parts: object) -> Json:
    event = mention(message, **{"type": "message", "channel_type": "channel", **parts})
    return {**event, "authorizations": [{"team_id": "T0", "user_id": "U0BOT", "is_bot": True}]}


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


def submission(view: Json, user: str = USER, **entered: str) -> Json:
    """Submits a modal, such as `slack.views[click["trigger_id"]]`. A menu's entry is an option's value."""
    elements = {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}
    assert set(entered) <= set(elements), f"The form's fields are {list(elements)}"
    values = {name: {element["action_id"]: _state(element, entered.get(name))} for name, element in elements.items()}
    return {
        "type": "view_submission",
        "team": {"id": "T0"},
        "user": {"id": user},
        "trigger_id": uuid.uuid4().hex,
        "view": {**view, "state": {"values": values}},
    }


def _state(element: Json, entry: str | None) -> Json:
    groups = element.get("option_groups") or ([element] if "options" in element else [])
    if not groups:
        return {"type": element["type"], "value": element.get("initial_value") if entry is None else entry or None}
    options = {option["value"]: option for group in groups for option in group["options"]}
    return {"type": element["type"], "selected_option": options[entry] if entry else element.get("initial_option")}


def _interaction(slack: DemoSlack, message: Json, user: str) -> Json:
    where = {"team": {"id": "T0"}, "channel": {"id": message["channel"]}, "user": {"id": user}}
    return {**where, "message": message, "message_ts": message["ts"], **ways_back(slack)}
