"""The list of commands, and the help that is built from it."""

import re
from difflib import get_close_matches

from bot.config.policy import SlackPolicy
from bot.engine.slack_origin import Origin
from bot.formats.links import parse_target
from bot.render import slack as render
from bot.render.outline import Line, Paragraph, Span, bullet, line
from handlers.slack.command import Command, Order, asking
from handlers.slack.digest import DIGEST

_RUN = "https://prow.ci.openshift.org/view/gs/test-platform-results-public/logs/JOB/1975758174606594048"

TRIAGE = Command(
    "",
    "<link, bug key or pasted text>",
    "Why a job failed, why a PR is not merging, or whether a bug is still failing.",
    (_RUN, "openshift/machine-config-operator#3740", "OCPBUGS-10924"),
    asking("triage"),
)
COMMANDS = (
    Command(
        "intervals",
        "<run> [test]",
        "What the cluster was doing when the test failed, with a timeline.",
        (f"{_RUN} should serve endpoints",),
        asking("intervals"),
    ),
    Command(
        "regression",
        "<Sippy link, test name or counts>",
        "Is it real, since when, and is it still failing?",
        ("27/3/0 83/0/0",),
        asking("regression"),
    ),
    Command(
        "history",
        "<job>",
        "Which tests of a job have regressed, from its own runs.",
        ("periodic-ci-openshift-release-main-nightly-5.0-e2e-aws-ovn-serial",),
        asking("history"),
    ),
    DIGEST,
    Command(
        "retest",
        "<PR or run>",
        "Which failed jobs are worth rerunning, and the exact commands.",
        ("openshift/machine-config-operator#3740",),
        asking("retest"),
    ),
)


def understand(text: str, origin: Origin, names: SlackPolicy) -> Order | render.Message:
    """Work to do, or the message with which to answer at once. Raises BadRequest as a command does."""
    text = re.sub(r"(?i)^/?triage(?:\s+|$)", "", text)  # as in "@bot triage <link>"
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    word = first.lower().lstrip("/-—")
    by_name = {command.name: command for command in COMMANDS}
    if word in ("help", "h", "?") or not (text or origin.under_topic):
        return _help(names, [line("The bot says why a CI job failed and what to do next.")])
    if command := by_name.get(word):
        if (rest or origin.under_topic) and rest.lower() != "help":
            return command.parse(rest, origin)
        return render.message([[_usage(command, names)], _examples([command], names)])
    if _is_mistyped(first, rest):
        guess = get_close_matches(word, [*by_name, "help"], n=1, cutoff=0.7)
        if guess or not (rest or origin.under_topic):
            hint = f" Did you mean {names.command} {guess[0]}?" if guess else ""
            return _help(names, [line(f'"{first}" is not a command, a link or a bug key.{hint}')])
    return TRIAGE.parse(text, origin)


def typed(command: Command, names: SlackPolicy) -> str:
    return names.retest_command if command.name == "retest" else f"{names.command} {command.name}".strip()


def _is_mistyped(first: str, rest: str) -> bool:
    """A plain word followed by little, or by a link, is meant as a command. Anything longer is pasted text."""
    words = rest.split()
    return first.isalpha() and len(first) < 20 and (len(words) <= 2 or bool(parse_target(words[0])))


def _help(names: SlackPolicy, opening: Paragraph) -> render.Message:
    usages = [bullet(*_usage(command, names).spans) for command in (TRIAGE, *COMMANDS)]
    in_threads = line("In a thread, mention the bot or use the message shortcut: slash commands do not work there.")
    return render.message([[*opening, *usages, in_threads], _examples([TRIAGE, *COMMANDS[1:]], names)])


def _usage(command: Command, names: SlackPolicy) -> Line:
    return line(Span(f"{typed(command, names)} {command.usage}", "code"), f" {command.summary}")


def _examples(commands: list[Command], names: SlackPolicy) -> Paragraph:
    examples = [f"{typed(command, names)} {example}" for command in commands for example in command.examples]
    return [line(Span("Examples", "bold")), *(bullet(Span(example, "code")) for example in examples)]
