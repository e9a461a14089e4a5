"""What a Slack command is: its help, and how it turns what was typed into work."""

from collections.abc import Callable
from typing import NamedTuple

from bot.engine.inbox import Work
from bot.engine.question import Question
from bot.engine.slack_origin import Origin
from bot.engine.slack_reply import REPLY, Request
from bot.formats.links import DeadLink, parse_target
from bot.model.errors import BadRequest


class Order(NamedTuple):
    work: Work
    details: object


class Command(NamedTuple):
    """`parse` gets the text after the command's name. It does no I/O, and raises BadRequest to answer at once."""

    name: str
    usage: str
    summary: str
    examples: tuple[str, ...]
    parse: Callable[[str, Origin], Order]


def asking(kind: str) -> Callable[[str, Origin], Order]:
    """The parser of a command that is answered with a report."""

    def parse(text: str, origin: Origin) -> Order:
        if isinstance(target := parse_target(text), DeadLink):
            raise BadRequest(target.reason)
        return Order(REPLY, Request(origin, Question(kind, text)))

    return parse
