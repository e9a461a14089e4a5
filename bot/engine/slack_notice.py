"""Sends a short notice back to where a Slack request came from."""

import logging
from typing import Any

from msgspec import Struct

from bot.clients.slack import CLOSED, GONE, NOT_INVITED, Message, SlackRefused
from bot.engine.inbox import QUICK, Work
from bot.engine.runtime import runtime
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import workflow

log = logging.getLogger(__name__)

NOTICE = Work("slack_notice", QUICK)


class Notice(Struct, frozen=True):
    origin: SlackOrigin
    message: dict[str, Any]


def why_not_posted(code: str) -> str:
    if code in NOT_INVITED:
        return (
            "Only you can see this, because the bot is not in this conversation. "
            "Type /invite @ci-triage in a channel to get answers in a thread that everyone can read."
        )
    if code in CLOSED + GONE:
        return "Only you can see this, because the bot cannot post here."
    return f"Only you can see this, because Slack refused the bot's post ({code}). Tell the bot's operator."


def why_not_read(code: str) -> str:
    remedy = "invite the bot to the channel" if code in NOT_INVITED else "tell the bot's operator"
    return f"Slack did not let the bot read this thread or its files ({code}). Give the link itself, or {remedy}."


def tell(origin: SlackOrigin, message: Message, marker: str) -> None:
    """Answers the asker alone if Slack offers a way to, and otherwise in their thread. Call it inside a step."""
    if origin.response_url:
        runtime().slack.respond(origin.response_url, message)
        return
    try:
        runtime().slack.post(origin.channel, message, marker, origin.thread_ts)
    except SlackRefused as refusal:
        log.warning("Could not answer in %s: %s", origin.channel, refusal)


@workflow(NOTICE, only_step="tell")
def _send_notice(request_id: str, notice: Notice) -> None:
    tell(notice.origin, notice.message, request_id)
