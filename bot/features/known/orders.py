"""The work that a command, a button or a follow-up can start. Nothing here does I/O."""

from msgspec import Struct

from bot.engine.feature import Order
from bot.engine.inbox import REPLIES, Work
from bot.engine.slack_origin import SlackOrigin
from bot.features.known.parsers import bug_key
from bot.features.known.records import SeenFailure

MARK = Work("known_mark", REPLIES)
OFFER = Work("known_offer_bug", REPLIES)


class MarkOrder(Struct, frozen=True):
    """`about` is a stored answer's id, or the failure itself."""

    origin: SlackOrigin
    about: str | SeenFailure
    bug: str


class OfferOrder(Struct, frozen=True):
    origin: SlackOrigin
    about: str | SeenFailure


def mark_known(answer_id: str | SeenFailure, bug_text: str, origin: SlackOrigin) -> Order:
    """Ties the failure to the bug that `bug_text` names. Raises BadRequest unless it names exactly one."""
    return Order(MARK, MarkOrder(origin, answer_id, bug_key(bug_text)))


def file_bug(answer_id: str | SeenFailure, origin: SlackOrigin) -> Order:
    """Looks for an existing bug, and then offers a complete report."""
    return Order(OFFER, OfferOrder(origin, answer_id))
