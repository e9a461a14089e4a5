"""The text and links of a Slack message. CI alerts often hold their link only in blocks or attachments."""

from collections.abc import Iterator, Mapping
from typing import Any

from bot.text.cleaning import from_slack

_TEXT_KEYS = ("text", "pretext", "title", "value", "url", "title_link")
DEEPEST = 12


def message_text(message: Mapping[str, Any]) -> str:
    parts = [from_slack(str(message.get("text") or ""))]
    for found in _strings([message.get("blocks"), message.get("attachments")], DEEPEST):
        if (text := from_slack(found)) not in parts[0]:
            parts.append(text)
    return "\n".join(dict.fromkeys(parts)).strip()


def button_value(message: Mapping[str, Any], action: str) -> str:
    rows = (block["elements"] for block in message.get("blocks") or () if block["type"] == "actions")
    return next((button.get("value", "") for row in rows for button in row if button.get("action_id") == action), "")


def _strings(node: object, depth: int) -> Iterator[str]:
    if depth and isinstance(node, list):
        for item in node:
            yield from _strings(item, depth - 1)
    elif depth and isinstance(node, dict):
        for key, value in node.items():
            if isinstance(value, str) and key in _TEXT_KEYS:
                yield value
            else:
                yield from _strings(value, depth - 1)
