"""What follows the run in a search, and the lines of a quote."""

import re

import regex

from bot.features.grep.analysis.lines import comparable
from bot.features.grep.records import MOST_SHOWN_LINES, SHOWN_LINES, GrepRequest
from bot.model.errors import BadRequest

LONGEST_WORDS = 500
LONGEST_QUOTE = 8000
MOST_QUOTED_LINES = 30
# The library unrolls a counted repeat as it compiles, which no timeout stops.
MOST_REPEATS = 10_000

_WITHIN = re.compile(r"^in:(\S+)(?: |$)| in:(\S+)$")
_QUOTED = re.compile(r"""(["'`])((?:(?!\1).)+)\1""")
_SLASHED = re.compile(r"/(.+)/")
_SIGNS = re.compile(r"[\\|*+?()\[\]{}^$]")


def parse_grep(text: str, within: str = "", most: int = SHOWN_LINES) -> GrepRequest:
    """Reads `words`, `"words"` or `/expression/`, with an optional `in:part-of-path` at either end."""
    text = " ".join(comparable(text).split())
    if named := _WITHIN.search(text):
        within, text = named[1] or named[2], _WITHIN.sub("", text, count=1)
    if quoted := _QUOTED.fullmatch(text):
        return grep_request(quoted[2], False, within, most)
    # Without any of an expression's signs, /var/log/ is a path.
    if (slashed := _SLASHED.fullmatch(text)) and _SIGNS.search(text):
        return grep_request(slashed[1], True, within, most)
    return grep_request(text, False, within, most)


def grep_request(words: str, is_regex: bool, within: str, most: int) -> GrepRequest:
    if not words.strip():
        raise BadRequest("Say what to look for after the run, as in: grep <run> connection refused.")
    if len(words) > LONGEST_WORDS:
        raise BadRequest(f"That is more than {LONGEST_WORDS} characters to look for; give a few telling words.")
    if not 1 <= most <= MOST_SHOWN_LINES:
        raise BadRequest(f"The number of lines to show must be from 1 to {MOST_SHOWN_LINES}.")
    if is_regex:
        _check_expression(words)
    return GrepRequest(words if is_regex else " ".join(comparable(words).split()), is_regex, within.strip(), most)


def looks_like_an_expression(words: str) -> bool:
    return bool(re.search(r"\w\|\w|\.[*+]|\\[dswb]", words))


def quoted_lines(quote: str) -> list[str]:
    """Without the marks that set a quote off in Markdown, and without lines that hold no word."""
    if len(quote) > LONGEST_QUOTE:
        raise BadRequest(f"That quote is more than {LONGEST_QUOTE:,} characters; check the lines that matter.")
    bare = (line.strip().removeprefix("> ").strip() for line in comparable(quote).split("\n"))
    whole = (quoted[2] if (quoted := _QUOTED.fullmatch(line)) else line for line in bare if not line.startswith("```"))
    lines = list(dict.fromkeys(line for line in whole if re.search(r"\w", line)))
    if not lines:
        raise BadRequest("That quote has no words to look for.")
    if len(lines) > MOST_QUOTED_LINES:
        raise BadRequest(f"That quote has more than {MOST_QUOTED_LINES} lines; check the ones that matter.")
    return lines


def _check_expression(expression: str) -> None:
    repeats = 1
    for count in re.findall(r"\{\s*(\d+)", expression):
        repeats *= max(1, int(count))
    if repeats > MOST_REPEATS:
        raise BadRequest("That regular expression repeats too much; use * or + in place of large counts.")
    try:
        regex.compile(expression)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise BadRequest(f"That is not a regular expression: {error}.") from error
