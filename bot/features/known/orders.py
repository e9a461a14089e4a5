"""The work that a command, a button or a follow-up can start. Nothing here does I/O."""

from msgspec import Struct

from bot.engine.feature import Order
from bot.engine.inbox import BACKGROUND, REPLIES, Work
from bot.engine.slack_origin import SlackOrigin
from bot.features.known.parsers import bug_key, parse_known_request
from bot.features.known.records import KnownRequest
from bot.index.known.records import SeenFailure

MARK = Work("known_mark", REPLIES)
OFFER = Work("known_offer_bug", REPLIES)
CREATE = Work("known_create_bug", REPLIES)
KNOWN_COMMAND = Work("known_command", REPLIES)
CHECK = Work("known_check_bugs", BACKGROUND)
RECHECK = Work("known_recheck_bug", BACKGROUND)
CHANGE_NOTICE = Work("known_tell_change", BACKGROUND)


class KnownOrder(Struct, frozen=True):
    origin: SlackOrigin
    request: KnownRequest


class CreateOrder(Struct, frozen=True):
    """An order to create a drafted bug. `entries` are those of the form, by field. Earlier releases had no form."""

    origin: SlackOrigin
    draft_id: str
    entries: dict[str, str] | None = None


class MarkOrder(Struct, frozen=True):
    """An order to tie a failure to a bug. `about` is the id of a stored answer or draft, or the failure itself."""

    origin: SlackOrigin
    about: str | SeenFailure
    bug: str


class OfferOrder(Struct, frozen=True):
    """In an answer that lists causes, `finding` is the position of the one to file."""

    origin: SlackOrigin
    about: str | SeenFailure
    finding: int | None = None


def mark_known(answer_id: str | SeenFailure, bug_text: str, origin: SlackOrigin) -> Order:
    """Ties the failure to the bug that `bug_text` names. Raises BadRequest unless it names exactly one."""
    return Order(MARK, MarkOrder(origin, answer_id, bug_key(bug_text)))


def file_bug(answer_id: str | SeenFailure, origin: SlackOrigin) -> Order:
    """Looks for an existing bug, and then offers a complete report."""
    return Order(OFFER, OfferOrder(origin, answer_id))


def known_command(text: str, origin: SlackOrigin) -> Order:
    return Order(KNOWN_COMMAND, KnownOrder(origin, parse_known_request(text)))
