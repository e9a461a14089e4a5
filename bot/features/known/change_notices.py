"""Tells those who added a known issue that someone has replaced or removed it elsewhere, and offers to undo that."""

import logging
from collections.abc import Iterator

from msgspec.structs import replace

from bot.clients.access import speaking_to
from bot.clients.slack import SlackRefused
from bot.engine.inbox import Submission
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.features.known.entries import for_display
from bot.features.known.messages import changes as messages
from bot.features.known.orders import CHANGE_NOTICE
from bot.index.known.matching import may_be_shown
from bot.index.known.records import KnownChange
from bot.index.known.store import KnownIssues
from bot.model.privacy import Audience
from bot.render import slack as render

log = logging.getLogger(__name__)

RETRY_SECONDS = 900


def due(now: float) -> Iterator[Submission]:
    """The notices still to send. They are owed in the database, since the command line has no worker."""
    for change_id in KnownIssues(runtime().database).changes.untold() if runtime().settings.slack_bot_token else ():
        yield Submission(CHANGE_NOTICE, f"known-tell-{change_id}-{now // RETRY_SECONDS:.0f}", change_id)


@workflow(CHANGE_NOTICE, only_step="tell_known_change")
def _send_notices(_request_id: str, change_id: str) -> None:
    store = KnownIssues(runtime().database)
    if change := store.changes.get(change_id):
        gone = [one for one in change.gone if may_be_shown(replace(one, bug=store.bug(one.bug.key)), change.at)]
        for channel in {channel for one in gone for channel in one.listeners} - {change.channel, change.user}:
            _send_notice(channel, replace(change, gone=tuple(one for one in gone if channel in one.listeners)), store)
    store.changes.mark_told(change_id)


def _send_notice(channel: str, change: KnownChange, store: KnownIssues) -> None:
    slack, sources = runtime().slack, speaking_to(Audience("conversation", channel), runtime().sources)
    name = (slack.real_name(change.user) or "Someone") if change.channel else f"{change.user}, on the command line,"
    words = messages.notice(for_display(change, store, sources), name)
    undo = render.buttons(render.button(messages.UNDO_BUTTON, messages.UNDO_ACTION, change.id))
    message = render.message([words], undo, *([render.asked_by(change.user)] if change.channel else []))
    try:
        slack.post(channel, message, f"known-change-{change.id}-{channel}")
    except SlackRefused as refusal:
        log.warning("Could not tell %s of a change to its known issue: %s", channel, refusal)
