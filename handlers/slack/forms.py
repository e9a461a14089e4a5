"""Opens a button's form, and turns its submission into work. The click travels in the modal, so nothing is stored."""

import logging
import time
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from bot.clients.slack import open_modal
from bot.config.settings import Settings
from bot.engine.feature import Order, SlackButton, SlackForm
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.slack_origin import SlackOrigin
from bot.model.errors import BadRequest, TriageError
from bot.render.slack_forms import entries, modal
from bot.store.answers import Answers
from bot.store.database import Database
from bot.text.cleaning import clean

log = logging.getLogger(__name__)

# Slack honors a `response_url` for 30 minutes, and the work may wait in a queue.
RESPONSE_URL_SECONDS = 25 * 60
NOT_OPENED = "Slack did not open the form. Click the button again."


class _Opening(Struct, frozen=True):
    origin: SlackOrigin
    answer_id: str


def open_form(
    button: SlackButton, answer_id: str, origin: SlackOrigin, trigger_id: str, database: Database, settings: Settings
) -> None:
    """Raises BadRequest with what to tell the person who clicked."""
    assert button.form
    load = button.form.load
    about = load(answer_id, origin, database, settings) if load else Answers(database).read(answer_id).report
    if about is None:
        if button.parse:  # its own work says so
            return
        raise BadRequest(TOO_OLD)
    metadata = msgspec.json.encode(_Opening(origin, answer_id)).decode()
    view = modal(button.form.build(about, settings), button.action, metadata)
    try:
        open_modal(settings, trigger_id, view)
    except TriageError as error:
        log.warning("Could not open a form: %s", error)
        raise BadRequest(NOT_OPENED) from None


def submitted(form: SlackForm, view: Mapping[str, Any]) -> tuple[SlackOrigin, Order]:
    """Where the form was opened, and the work that it asks for."""
    opening = msgspec.json.decode(view["private_metadata"], type=_Opening)
    origin, now = opening.origin, time.time()
    response_url = origin.response_url if now - origin.at < RESPONSE_URL_SECONDS else None
    origin = msgspec.structs.replace(origin, at=now, response_url=response_url)
    values = {name: clean(value).strip() for name, value in entries(view).items()}
    return origin, form.submit(opening.answer_id, values, origin)
