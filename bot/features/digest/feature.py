"""Declares `/triage digest` and the daily delivery."""

from typing import TYPE_CHECKING

from bot.engine.feature import Feature, Order, SlackCommand, Workflows

if TYPE_CHECKING:
    from bot.engine.slack_origin import SlackOrigin


def _parse(text: str, origin: "SlackOrigin") -> Order:
    from bot.features.digest.commands import DIGEST_COMMAND, DigestOrder
    from bot.features.digest.parsers.request import parse_digest_request

    return Order(DIGEST_COMMAND, DigestOrder(origin, parse_digest_request(text)))


def _workflows() -> Workflows:
    from bot.features.digest import commands, delivery

    return Workflows((commands, delivery), schedules=(delivery.due,))


FEATURE = Feature(
    commands=(
        SlackCommand(
            "digest",
            "subscribe <view or release> [HH:MM] [time zone] [component=NAME] [weekdays] [quiet]",
            "This channel's daily regression digest. Also list, now, snooze [days] and unsubscribe.",
            ("subscribe 5.0 08:30 Europe/Prague weekdays", "snooze 3d"),
            _parse,
        ),
    ),
    workflows=_workflows,
)
