"""Turns what was typed into work, or into help. The commands come from the features."""

import re
from difflib import get_close_matches

from bot.config.policy import SlackPolicy
from bot.engine.feature import Order, SlackCommand
from bot.engine.question import ANYTHING, Question
from bot.engine.slack_origin import SlackOrigin
from bot.engine.slack_reply import REPLY, ReplyOrder
from bot.formats.links import DeadLink
from bot.model.errors import BadRequest
from bot.render import slack as render
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.routing.answerers import features, find_target

_RUN = "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/JOB/1975758174606594048"

TRIAGE = SlackCommand(
    "",
    "<link, bug key or pasted text>",
    "Why a job failed, why a PR is not merging, or whether a bug is still failing.",
    (_RUN, "openshift/machine-config-operator#3740", "OCPBUGS-10924"),
)


def commands() -> list[SlackCommand]:
    """The features' commands, the most basic feature's first."""
    return [command for feature in reversed(features()) for command in feature.commands]


def order_for(command: SlackCommand, text: str, origin: SlackOrigin) -> Order:
    """The work that `text`, typed after the command's name, asks for."""
    if command.parse:
        return command.parse(text, origin)
    if isinstance(target := find_target(text), DeadLink):
        raise BadRequest(target.reason)
    return Order(REPLY, ReplyOrder(origin, Question(command.name or ANYTHING, text)))


def understand(text: str, origin: SlackOrigin, names: SlackPolicy) -> Order | render.Message:
    """Work to do, or the message with which to answer at once. Raises BadRequest as a command does."""
    text = re.sub(r"(?i)^/?triage(?:\s+|$)", "", text)  # as in "@bot triage <link>"
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    word = first.lower().lstrip("/-—")
    by_name = {command.name: command for command in commands()}
    if word in ("help", "h", "?") or not (text or origin.under_topic):
        return _help(names, [line("The bot says why a CI job failed and what to do next.")])
    if command := by_name.get(word):
        if (rest or origin.under_topic or not command.needs_argument) and rest.lower() != "help":
            return order_for(command, rest, origin)
        return render.message([[_usage(command, names)], _examples([command], names)])
    if _is_mistyped(first, rest) and not find_target(first):
        guess = get_close_matches(word, [*by_name, "help"], n=1, cutoff=0.7)
        if guess or not (rest or origin.under_topic):
            hint = f" Did you mean {names.command} {guess[0]}?" if guess else ""
            return _help(names, [line(f'"{first}" is not a command, a link or a bug key.{hint}')])
    return order_for(TRIAGE, text, origin)


def typed(command: SlackCommand, names: SlackPolicy) -> str:
    return names.retest_command if command.name == "retest" else f"{names.command} {command.name}".strip()


def _is_mistyped(first: str, rest: str) -> bool:
    """A plain word followed by little, or by a link, is meant as a command. Anything longer is pasted text."""
    words = rest.split()
    return first.isalpha() and len(first) < 20 and (len(words) <= 2 or bool(find_target(words[0])))


def _help(names: SlackPolicy, opening: Paragraph) -> render.Message:
    listed = [TRIAGE, *commands()]
    examples = _examples([command for command in listed if command.examples_in_overview], names)
    usages = [bullet(*_usage(command, names).spans) for command in listed]
    in_threads = line("In a thread, mention the bot or use the message shortcut: slash commands do not work there.")
    return render.message([[*opening, *usages, in_threads], examples])


def _usage(command: SlackCommand, names: SlackPolicy) -> OutlineLine:
    return line(Span(f"{typed(command, names)} {command.usage}".strip(), "code"), f" {command.summary}")


def _examples(shown: list[SlackCommand], names: SlackPolicy) -> Paragraph:
    examples = [f"{typed(command, names)} {example}".strip() for command in shown for example in command.examples]
    return [line(Span("Examples", "bold")), *(bullet(Span(example, "code")) for example in examples)]
