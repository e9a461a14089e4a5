"""Declares `/triage watch` and `unwatch`, the polling, and the answers to links in a watched channel."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from bot.engine.feature import Feature, Order, SlackCommand, Workflows
from bot.engine.slack_origin import SlackOrigin
from bot.features.watch.parsers import parse_unwatch, parse_watch
from bot.features.watch.records import WatchRequest

if TYPE_CHECKING:
    from bot.store.database import Database


def _command(parse: Callable[[str], WatchRequest], text: str, origin: SlackOrigin) -> Order:
    from bot.features.watch.commands import WATCH_COMMAND, WatchOrder

    return Order(WATCH_COMMAND, WatchOrder(origin, parse(text)))


def _overheard(text: str, origin: SlackOrigin, database: "Database") -> dict[str, Order]:
    from bot.features.watch.links import answers_to_links

    return answers_to_links(text, origin, database)


def _workflows() -> Workflows:
    from bot.features.watch import commands, delivery, polling

    return Workflows((commands, delivery, polling), schedules=(polling.due, delivery.due))


FEATURE = Feature(
    commands=(
        SlackCommand(
            "watch",
            "<PR, job, repo, stream or here>",
            "Tells this channel when it fails or recovers; here answers the run links that people post. Also list.",
            ("openshift/machine-config-operator#3740", "kubevirt/kubevirt", "5.0.0-0.nightly", "here", "list"),
            partial(_command, parse_watch),
            examples_in_overview=False,
        ),
        SlackCommand(
            "unwatch",
            "<PR, job, repo, stream, here or all>",
            "Ends a watch.",
            ("5.0.0-0.nightly", "all"),
            partial(_command, parse_unwatch),
            examples_in_overview=False,
        ),
    ),
    overhear=_overheard,
    workflows=_workflows,
)
