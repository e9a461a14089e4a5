"""The workflow of a digest's own buttons: show the other causes, mute one, and unmute it."""

from msgspec import Struct

from bot.clients.slack import SlackRefused
from bot.engine.feature import Order
from bot.engine.inbox import REPLIES, Work
from bot.engine.runtime import runtime
from bot.engine.slack_notice import tell, why_not_posted
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import workflow
from bot.features.digest.delivery import digest_store
from bot.features.digest.messages import thread as messages
from bot.features.digest.posting import MORE, MUTE, UNMUTE, post_more
from bot.features.digest.store import PostedDigest
from bot.model.errors import BadRequest
from bot.render import slack as render
from bot.store.posts import SlackPost

DIGEST_CLICK = Work("digest_click", REPLIES)


class DigestClick(Struct, frozen=True):
    """A click on a digest's button. `marker` names the posted digest, and `number` one of its open causes."""

    origin: SlackOrigin
    action: str
    marker: str
    number: int


def click_order(action: str, value: str, origin: SlackOrigin) -> Order:
    marker, _, number = value.rpartition(" ")
    if not number.isdecimal():
        raise BadRequest(messages.TOO_OLD)
    return Order(DIGEST_CLICK, DigestClick(origin, action, marker, int(number)))


@workflow(DIGEST_CLICK, only_step="obey_digest_click")
def _carry_out(request_id: str, click: DigestClick) -> None:
    try:
        if not (posted := digest_store().posted(click.marker)):
            raise BadRequest(messages.TOO_OLD)
        if click.action == MORE:
            root = SlackPost(click.origin.channel, click.origin.thread_ts or "")
            post_more(root, posted, click.marker, click.number)
        else:
            _set_muted(click, posted, request_id)
    except (BadRequest, SlackRefused) as error:
        reason = why_not_posted(error.code) if isinstance(error, SlackRefused) else str(error)
        tell(click.origin, render.notice(reason), f"{request_id}-refused")


def _set_muted(click: DigestClick, posted: PostedDigest, request_id: str) -> None:
    digests, origin, entry = digest_store(), click.origin, posted.digest.open_entries[click.number]
    ledger = digests.ledger(posted.feed)
    if not ledger or ledger.told.keys().isdisjoint(entry.keys):
        raise BadRequest(messages.NOT_OPEN)
    if click.action == MUTE:
        digests.mute(posted.feed, entry.keys)
        undo = render.buttons(render.button(messages.UNMUTE_BUTTON, UNMUTE, f"{click.marker} {click.number}"))
        message = render.message([messages.muted(entry)], undo, render.asked_by(origin.user))
    else:
        digests.unmute(posted.feed, entry.keys)
        message = render.message([messages.unmuted(entry)], render.asked_by(origin.user))
    runtime().slack.post(origin.channel, message, request_id, origin.thread_ts)
