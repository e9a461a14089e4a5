"""Declares `/triage digest` the buttons of a digest, and its delivery."""

from functools import partial
from typing import TYPE_CHECKING

from bot.engine.feature import Feature, Order, SlackButton, SlackCommand, Workflows
from bot.engine.slack_origin import SlackOrigin

if TYPE_CHECKING:
    from bot.store.database import Database


def _parse(text: str, origin: SlackOrigin) -> Order:
    from bot.features.digest.commands import DIGEST_COMMAND, DigestOrder
    from bot.features.digest.parsers.request import parse_digest_request

    return Order(DIGEST_COMMAND, DigestOrder(origin, parse_digest_request(text)))


def _clicked(action: str, value: str, origin: SlackOrigin) -> Order:
    from bot.features.digest.buttons import click_order

    return click_order(action, value, origin)


def _subjects(marker: str, database: "Database") -> list[tuple[str, str]] | None:
    from bot.features.digest.messages.thread import short_title
    from bot.features.digest.store import Digests

    posted = Digests(database, ()).posted(marker)
    return [(short_title(entry), entry.target) for entry in posted.digest.open_entries] if posted else None


def _workflows() -> Workflows:
    from bot.features.digest import buttons, commands, delivery

    return Workflows((buttons, commands, delivery), schedules=(delivery.due,))


FEATURE = Feature(
    commands=(
        SlackCommand(
            "digest",
            "subscribe <view, release or job=NAME> [component=A,B] [HH:MM] [time zone] [weekdays or weekly] [quiet]",
            "This channel's regression digest. Also list, now, snooze [days] and unsubscribe.",
            ("subscribe 5.0 08:30 Europe/Prague weekdays", "snooze 3d"),
            _parse,
        ),
    ),
    buttons=tuple(
        SlackButton(action, partial(_clicked, action)) for action in ("digest_more", "digest_mute", "digest_unmute")
    ),
    workflows=_workflows,
    subjects_of_post=_subjects,
)
