"""Turns what was typed into work, or into help. The commands come from the features."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from bot.config.policy import Policy, SlackPolicy
from bot.config.prow import Prows
from bot.engine.feature import Order, SlackCommand
from bot.engine.question import ANYTHING, Question
from bot.engine.slack_notice import NOTICE, Notice
from bot.engine.slack_origin import SlackOrigin
from bot.engine.slack_reply import REPLY, ReplyOrder
from bot.failures.cues import TROUBLE
from bot.features.followup.analysis.intents import Intent, intent_of
from bot.features.followup.analysis.requests import as_command, file_asked_for
from bot.features.followup.messages.notices import ONLY_IN_SLACK, QUESTIONS
from bot.features.followup.thread import follow_up
from bot.formats.attachments import Attachment
from bot.formats.links import DeadLink, RunLink, find_links, find_urls, parse_link
from bot.model.errors import BadRequest
from bot.render import slack as render
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.routing.names import in_full, is_sentence
from bot.routing.targets import features, find_target

MOST_PLAIN_WORDS = 3

_HELP = ("help", "h", "?")
_RUN = "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/JOB/1975758174606594048"

TRIAGE = SlackCommand(
    "",
    "<link, bug key or pasted text>",
    "Why a job failed, why a PR is not merging, or whether a bug is still failing.",
    (_RUN, "openshift/machine-config-operator#3740", "OCPBUGS-10924", "which payload has openshift/origin#28000"),
)


def commands() -> list[SlackCommand]:
    """The features' commands, the most basic feature's first."""
    return [command for feature in reversed(features()) for command in feature.commands]


def order_for(command: SlackCommand, text: str, origin: SlackOrigin, prows: Prows) -> Order:
    """The work that `text`, typed after the command's name, asks for."""
    text = text.replace("```", "").strip() if command.name else text
    text = text if command.under_verdict else in_full(text, prows)
    if command.parse:
        return command.parse(text, origin)
    if isinstance(target := find_target(text, prows), DeadLink):
        raise BadRequest(target.reason)
    return Order(REPLY, ReplyOrder(origin, Question(command.name or ANYTHING, text)))


def understand(
    text: str, origin: SlackOrigin, policy: Policy, files: Sequence[Attachment] = ()
) -> Order | render.Message:
    """Work to do, or the message with which to answer at once. Raises BadRequest as a command does."""
    text = re.sub(r"(?i)^/?triage(?:\s+|$)", "", text)  # as in "@bot triage <link>"
    if _is_about_files(text, origin, files):
        return order_for(TRIAGE, text, origin, policy.prows)
    text = _as_meant(text, origin)
    if not _may_follow_up(text, origin, policy.prows):
        return _on_its_own(text, origin, policy.slack, policy.prows)
    try:
        outcome = _on_its_own(text, origin, policy.slack, policy.prows)
    except BadRequest as error:
        outcome = render.notice(str(error))
    return follow_up(text, origin, outcome if isinstance(outcome, Order) else Order(NOTICE, Notice(origin, outcome)))


def _as_meant(text: str, origin: SlackOrigin) -> str:
    """A request for a run's file, or in a thread for any digging, as the command that does it."""
    if not (urls := list(find_urls(text))):
        return as_command(text) if origin.under_topic else text
    words = text.replace(urls[0], "")
    is_one_run = len(urls) == 1 and isinstance(parse_link(urls[0]), RunLink) and is_sentence(text)
    is_asked = is_one_run and _split(text)[0] not in [command.name for command in commands()]
    return f"files {urls[0]} {name}" if is_asked and (name := file_asked_for(words)) else text


def _is_about_files(text: str, origin: SlackOrigin, files: Sequence[Attachment]) -> bool:
    """Any words but a command's only introduce the files. In a thread, a picture illustrates what is said."""
    word, rest = _split(text)
    is_a_command = any(command.name == word and (rest or not command.needs_argument) for command in commands())
    return any(not (file.is_media and origin.under_topic) for file in files) and not is_a_command


def _may_follow_up(text: str, origin: SlackOrigin, prows: Prows) -> bool:
    """Only the worker can tell whether the thread has a verdict. A command or a link is never about one."""
    intent, (word, rest) = intent_of(text), _split(text)
    if not origin.under_topic:
        return intent is Intent.THANKS and origin.response_url is None
    if intent is Intent.KNOWN or any(command.name == word and command.under_verdict for command in commands()):
        return True
    spelled = [*(command.name for command in commands()), *_HELP]
    is_mistyped = not intent and _is_mistyped(word, rest, prows) and get_close_matches(word, spelled, cutoff=0.8)
    is_output = any(command.name == word and _is_output(command, rest, prows) for command in commands())
    is_a_command = is_mistyped or (word in spelled and intent is not Intent.RETEST and not is_output)
    return not is_a_command and not find_links(text)


def _split(text: str) -> tuple[str, str]:
    """The first word as a command's name, and the rest."""
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    return first.lower().lstrip("/-—").rstrip("?") or first[:1], rest


def _on_its_own(text: str, origin: SlackOrigin, names: SlackPolicy, prows: Prows) -> Order | render.Message:
    first, (word, rest) = next(iter(text.split()), ""), _split(text)
    by_name = {command.name: command for command in commands()}
    if word in _HELP and (asked := by_name.get(rest.lower())):
        return render.message([[_usage(asked, names)], _examples([asked], names)])
    if (word in _HELP and not (find_links(rest) or "\n" in rest)) or not (text or origin.under_topic):
        return _help(names, [line("The bot says why a CI job failed and what to do next.")])
    if command := by_name.get(word):
        is_digging = command.under_verdict and origin.under_topic and is_sentence(rest)
        if _is_output(command, rest, prows) and not is_digging:
            return order_for(TRIAGE, text, origin, prows)
        if (rest or origin.under_topic or not command.needs_argument) and rest.lower() != "help":
            return order_for(command, rest, origin, prows)
        return render.message([[_usage(command, names)], _examples([command], names)])
    if _is_mistyped(first, rest, prows) and not find_target(first, prows):
        guess = get_close_matches(word, [*by_name, "help"], n=1, cutoff=0.7)
        if guess or not (rest or origin.under_topic):
            hint = f"Did you mean {names.command} {guess[0]}?" if guess else f"{names.command} help lists them."
            return render.notice(f'"{first}" is not a command, a link or a bug key. {hint}')
    return order_for(TRIAGE, text, origin, prows)


def typed(command: SlackCommand, names: SlackPolicy) -> str:
    return names.retest_command if command.name == "retest" else f"{names.command} {command.name}".strip()


def _is_mistyped(first: str, rest: str, prows: Prows) -> bool:
    """A plain word followed by little, or by a link, is meant as a command. Anything longer is pasted text."""
    words = rest.split()
    is_short = len(words) <= 2 and not _reads_as_a_log(rest)
    return first.isalpha() and len(first) < 20 and (is_short or bool(find_target(words[0], prows)))


def _is_output(command: SlackCommand, rest: str, prows: Prows) -> bool:
    """Whether the command's name only happens to open a paste, as in "digest mismatch: expected …"."""
    words = rest.lower().split()
    own = re.findall(r"[\w.-]{3,}", " ".join([command.usage, *command.examples]).lower())
    if not words or command.takes_any_text or (command.parse and words[0] in own):
        return False
    if find_target(rest.split()[0], prows):
        return False
    if is_sentence(rest) and ": " not in rest and any(find_target(word, prows) for word in rest.split()):
        return False
    is_near = command.parse and get_close_matches(words[0], [*own, *re.findall(r"\w{3,}", command.summary)], cutoff=0.8)
    return _reads_as_a_log(rest) or (len(words) > MOST_PLAIN_WORDS and not is_near)


def _reads_as_a_log(text: str) -> bool:
    return not is_sentence(text) or ": " in text or bool(TROUBLE.names(text))


def _help(names: SlackPolicy, opening: Paragraph) -> render.Message:
    listed = [TRIAGE, *commands()]
    examples = _examples([command for command in listed if command.examples_in_overview], names)
    usages = [bullet(*_usage(command, names).spans) for command in listed]
    in_threads = line("In a thread, mention the bot or use the message shortcut: slash commands do not work there.")
    about_it = line(f"Under a verdict, mention it with: {', '.join((*QUESTIONS, *ONLY_IN_SLACK))}.")
    return render.message([[*opening, *usages, in_threads, about_it], examples])


def _usage(command: SlackCommand, names: SlackPolicy) -> OutlineLine:
    return line(Span(f"{typed(command, names)} {command.usage}".strip(), "code"), f" {command.summary}")


def _examples(shown: list[SlackCommand], names: SlackPolicy) -> Paragraph:
    examples = [f"{typed(command, names)} {example}".strip() for command in shown for example in command.examples]
    return [line(Span("Examples", "bold")), *(bullet(Span(example, "code")) for example in examples)]
