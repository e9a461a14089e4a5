"""A PR's or an issue's page as people copy it: the authors are lost, and a comment's lines may be run together."""

import re

from bot.features.pull.parsers.prow_commands import LONGEST_LINE, command_on
from bot.text.markup import without_markup

LONGEST_ECHO = 200
MOST_JOINED = 8


def conversation_lines(text: str) -> list[str]:
    """The lines that people and robots wrote, each command on its own, without what robots quote back."""
    # A few quoted lines are someone's reply, and inert. When most are, the whole paste was quoted.
    rows = without_markup(text, quoted_share=0.5).split("\n")
    lines = [line for row in rows if (line := row[:LONGEST_LINE].strip())]
    # Each comment is a table cell on the page, which some tools copy with its borders.
    return [part for line in _without_echoes(lines) for part in _separated(line.strip("| "))]


def _without_echoes(lines: list[str]) -> list[str]:
    """A browser drops the marks from the comment that a robot quotes, which would then seem to be given again."""
    kept: list[str] = []
    echo_from = None
    for line in lines:
        if "Instructions for interacting with me" in line and echo_from is not None:
            if len(kept) - echo_from <= LONGEST_ECHO:
                del kept[echo_from:]
            echo_from = None
        kept.append(line)
        if line.endswith("In response to this:"):
            echo_from = len(kept)
    return kept


def _separated(line: str) -> list[str]:
    """`/lgtm /approve` was two lines."""
    parts = re.split(r" (?=/[a-z])", line, maxsplit=MOST_JOINED) if line.startswith("/") else []
    return parts if parts and command_on(parts[0]) and command_on(parts[-1]) else [line]
