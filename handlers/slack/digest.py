"""`/triage digest`."""

from bot.features.digest.commands import DIGEST_COMMAND, DigestOrder
from bot.features.digest.parsers.request import parse_digest_request
from handlers.slack.command import Command, Order

DIGEST = Command(
    "digest",
    "subscribe <view or release> [HH:MM] [time zone] [component=NAME] [weekdays] [quiet]",
    "This channel's daily regression digest. Also list, now, snooze [days] and unsubscribe.",
    ("subscribe 5.0 08:30 Europe/Prague weekdays", "snooze 3d"),
    lambda text, origin: Order(DIGEST_COMMAND, DigestOrder(origin, parse_digest_request(text))),
)
