"""Which Prow commands a comment fires, and which it was meant to fire and does not."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from enum import StrEnum, auto

from msgspec import Struct

LONGEST_LINE = 1000
# A comment with more lines that start with a slash is listing files.
MOST_TRIED = 30

# Each is matched against a whole line without its trailing spaces. The group is the argument.
_PATTERNS = {
    name: re.compile(pattern)
    for name, pattern in {
        "retest": r"/retest()",
        "retest-required": r"/retest-required()",
        "test": r"/test (.+)",
        "ok-to-test": r"/ok-to-test()",
        "hold-cancel": r"(?i)/(?:hold\s+cancel|unhold|remove-hold)()",
        "hold": r"(?i)/hold(\s.*|)",
        "lgtm-cancel": r"(?i)/(?:lgtm cancel|remove-lgtm)()",
        "lgtm": r"(?i)/lgtm(?: no-issue)?()",
        "approve-cancel": r"(?i)/(?:approve\s+cancel|remove-approve)(\s.*|)",
        "approve": r"(?i)/approve(\s.*|)",
        "override": r"(?i)/override (.+)",
        "label": r"/label\s(.+)",
        "remove-label": r"/remove-label\s(.+)",
        "kind": r"/kind\s(.+)",
        "lifecycle": r"(?i)/lifecycle (active|frozen|stale|rotten)",
        "remove-lifecycle": r"(?i)/remove-lifecycle (active|frozen|stale|rotten)",
        "close": r"(?i)/close(?: not-planned)?()",
        "reopen": r"(?i)/reopen()",
        "jira-refresh": r"(?i)\s*/jira refresh()",
        "verified-by": r"(?i)\s*/verified by\s(.+)",
    }.items()
}
RERUNS = ("retest", "retest-required", "test")
_IGNORED_IN_FENCES = (*RERUNS, "ok-to-test")
_IGNORED_IN_HTML_COMMENTS = ("label", "remove-label", "kind")
_ALONE = ("/retest-required", "/retest", "/lgtm", "/jira refresh", "/hold cancel", "/unhold", "/ok-to-test")
_OFTEN_MISSPELT = ("/retest-required", "/retest", "/lgtm", "/approve", "/unhold", "/jira refresh")


class ProwCommand(Struct, frozen=True):
    name: str
    argument: str = ""

    @property
    def test_names(self) -> list[str]:
        return [name.removesuffix(",") for name in self.argument.split()]


class Mistake(StrEnum):
    AS_CODE = auto()
    INDENTED = auto()
    UPPER_CASE = auto()
    NO_HYPHEN = auto()
    NOT_ALONE = auto()
    MISSPELT = auto()
    PLACES_HOLD = auto()
    FENCED = auto()
    COMMAS = auto()
    LONG_NAME = auto()


class MistypedCommand(Struct, frozen=True):
    """`form` is the right spelling, where the mistake is in the spelling or in text after it."""

    typed: str
    meant: ProwCommand
    mistake: Mistake
    form: str = ""


def command_on(line: str) -> ProwCommand | None:
    line = line[:LONGEST_LINE].rstrip()
    if line.lstrip().startswith("/"):
        for name, pattern in _PATTERNS.items():
            if match := pattern.fullmatch(line):
                return ProwCommand(name, match[1].strip())
    return None


def commands_in(body: str) -> list[ProwCommand]:
    """What Prow acts on in a new comment, if its author has the right."""
    lines = body.split("\n")
    fired = [command for line in lines if (command := command_on(line))]
    # One test command outside a fence makes the trigger plugin read the whole comment, fences included.
    if not any(c and c.name in _IGNORED_IN_FENCES for c in map(command_on, _unfenced(lines))):
        fired = [command for command in fired if command.name not in _IGNORED_IN_FENCES]
    visible = set(map(command_on, _without_html_comments(body).split("\n")))
    fired = [c for c in fired if c.name not in _IGNORED_IN_HTML_COMMENTS or c in visible]
    return [c for c in fired if c.name != "hold"] if ProwCommand("hold-cancel") in fired else fired


def mistyped_commands(body: str) -> list[MistypedCommand]:
    """Lines that start like a command and do not fire it. A command inside a sentence or a quotation is left out."""
    lines = [line[:LONGEST_LINE].rstrip() for line in body.split("\n") if line.lstrip(" \t`").startswith("/")]
    fired = set(commands_in(body))
    return [found for line in lines[:MOST_TRIED] if (found := _mistyped(line, fired, line.strip() == body.strip()))]


def _mistyped(line: str, fired: set[ProwCommand], alone: bool) -> MistypedCommand | None:
    typed = line.strip()
    if alone and typed.startswith("`/") and (meant := command_on(typed.strip("`"))):
        return MistypedCommand(typed.strip("`"), meant, Mistake.AS_CODE)
    if not typed.startswith("/"):
        return None
    if command := command_on(line):
        return _misread(typed, command, fired)
    if meant := command_on(typed):
        return MistypedCommand(typed, meant, Mistake.INDENTED)
    if meant := command_on(typed.lower()):
        return MistypedCommand(typed, meant, Mistake.UPPER_CASE)
    if typed == "/retest required":
        return MistypedCommand(typed, ProwCommand("retest-required"), Mistake.NO_HYPHEN)
    for form in _ALONE:
        if re.match(rf"{form}[\s,.!]", typed, re.IGNORECASE) and (meant := command_on(form)):
            return MistypedCommand(typed, meant, Mistake.NOT_ALONE, form)
    for form in get_close_matches(typed[:40].lower(), _OFTEN_MISSPELT, 1, 0.8):
        if meant := command_on(form):
            return MistypedCommand(typed, meant, Mistake.MISSPELT, form)
    return None


def _misread(typed: str, command: ProwCommand, fired: set[ProwCommand]) -> MistypedCommand | None:
    """A line that has the form of a command and still does not do what its author wanted."""
    if command.name == "hold" and command.argument.lower().startswith("cancel"):
        return MistypedCommand(typed, ProwCommand("hold-cancel"), Mistake.PLACES_HOLD)
    if command.name in RERUNS and command not in fired:
        return MistypedCommand(typed, command, Mistake.FENCED)
    if command.name == "test" and any("," in name for name in command.test_names):
        return MistypedCommand(typed, command, Mistake.COMMAS)
    if command.name == "test" and any(name.startswith(("ci/prow/", "pull-ci-")) for name in command.test_names):
        return MistypedCommand(typed, command, Mistake.LONG_NAME)
    return None


def _unfenced(lines: list[str]) -> Iterator[str]:
    """As Prow sees it: a fence that is never closed, or is closed by a line ending in CRLF, hides nothing."""
    fence, inside = "", list[str]()
    for line in lines:
        if fence and line == fence:
            fence, inside = "", []
        elif fence:
            inside.append(line)
        elif line.startswith(("```", "~~~")):
            fence = line[:3]
        else:
            yield line
    yield from inside


def _without_html_comments(body: str) -> str:
    first, *rest = body.split("<!--")
    return first + "".join(part.split("-->", 1)[-1] for part in rest)
