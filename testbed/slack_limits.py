"""Slack's documented limits on a message, as a list of what a message breaks."""

import json
from collections.abc import Iterator
from typing import Any

MOST_BLOCKS = 50
ALL_BLOCKS_CHARACTERS = 11_000
TEXT_CHARACTERS = 4_000

_CHILDREN = {
    "rich_text": ({"rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted"}, 1000),
    "rich_text_list": ({"rich_text_section"}, 1000),
    "rich_text_section": ({"text", "link"}, 1000),
    "rich_text_quote": ({"text", "link"}, 1000),
    "rich_text_preformatted": ({"text", "link"}, 1000),
    "context": ({"mrkdwn", "plain_text"}, 10),
    "actions": ({"button"}, 25),
}


def refusal(message: dict[str, Any]) -> str | None:
    """The error code with which Slack would refuse the message."""
    blocks = message.get("blocks") or []
    if not message.get("text"):
        return "no_text"
    if len(message["text"]) > TEXT_CHARACTERS:
        return "msg_too_long"
    if len(json.dumps(blocks)) > ALL_BLOCKS_CHARACTERS:
        return "msg_blocks_too_long"
    top = all(block["type"] in ("rich_text", "context", "actions") for block in blocks)
    return (
        None
        if top and len(blocks) <= MOST_BLOCKS and all(ok for b in blocks for ok in _checks(b))
        else "invalid_blocks"
    )


def view_refusal(view: dict[str, Any]) -> str | None:
    """The error code with which Slack would refuse to open the modal."""
    inputs = [block for block in view["blocks"] if block["type"] == "input"]
    groups = [group for block in inputs for group in block["element"].get("option_groups", [block["element"]])]
    menus = [group["options"] for group in groups if "options" in group]
    options = [option for menu in menus for option in menu]
    checks = [
        all(0 < len(view[part]["text"]) <= 24 for part in ("title", "submit", "close")),
        len(view["private_metadata"]) <= 3000 and len(view["callback_id"]) <= 255 and 0 < len(view["blocks"]) <= 100,
        len({block["block_id"] for block in inputs}) == len(inputs),
        all(0 < len(block["label"]["text"]) <= 2000 for block in inputs),
        all(0 < len(menu) <= 100 for menu in menus),
        all(0 < len(option["text"]["text"]) <= 75 and 0 < len(option["value"]) <= 150 for option in options),
    ]
    return None if all(checks) else "invalid_arguments"


def _checks(node: dict[str, Any]) -> Iterator[bool]:
    kind = node["type"]
    if kind in _CHILDREN:
        allowed, most = _CHILDREN[kind]
        children = node["elements"]
        yield 0 < len(children) <= most and all(child["type"] in allowed for child in children)
        actions = [child["action_id"] for child in children if "action_id" in child]
        yield len(actions) == len(set(actions))
        yield from (ok for child in children for ok in _checks(child))
    elif kind == "button":
        yield 0 < len(node["text"]["text"]) <= 75 and 0 < len(node.get("value", "-")) <= 2000
        yield len(node.get("url", "")) <= 3000 and len(node["action_id"]) <= 255
        sizes = {"title": 100, "text": 300, "confirm": 30, "deny": 30}
        yield all(len(part["text"]) <= sizes[name] for name, part in node.get("confirm", {}).items())
    else:
        yield 0 < len(node["text"]) <= 3000 and len(node.get("url", "")) <= 3000
