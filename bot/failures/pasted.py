"""Tells what a person wrote from the output that they quote."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.failures.cues import POSITION, STATED_ERROR, cue_of
from bot.failures.innermost import innermost
from bot.failures.lines import STRUCTURE, Statement, read_line
from bot.failures.logs import clean_log
from bot.text.markup import unquoted

# More lines than this that are not sentences make a log, even one that reports no trouble.
FEW_LINES = 4
# A longer text is a log throughout, unless it has fences.
MOST_LINES_JUDGED = 200
# The widths at which mail programs, terminals and editors wrap.
NARROWEST, WIDEST = 58, 100

_BLOCK = re.compile(
    r"(?:```|~~~)(?:[\w-]{1,20} ?(?=\n))?(?P<fenced>.*?)(?:```|~~~)"
    r"|\{(?P<macro>code|noformat|quote)(?::[^}\n]{0,60})?\}(?P<wiki>.*?)\{(?P=macro)\}"
    r"|(?:\A|(?<=\n\n)|(?<=:\n))(?P<quoted>> [^\n]*(?:\n[^\n]+)*+)",
    re.DOTALL,
)
_INLINE = re.compile(r"`([^`\n]{20,})`|\{\{([^\n]{20,}?)\}\}")
_HEADING = re.compile(r"(?:#{1,6} |h[1-6]\. )(.+)|\*\*?([^*]+)\*\*?:?|([A-Z][\w ()/,'-]{5,70}[:?])")
_TOOLS_FORM = re.compile(r"(?i)^(?:failed|unable|could not|cannot|error)\b|\w: |\w=|\"")
_CHAIN = re.compile(r": [a-z][^:]{1,200}: [a-z]|\.\w{1,4}:\d+|\bexit (?:status|code) \d")
_UNFINISHED = re.compile(r"(?:,|\b(?:a|an|and|for|from|in|is|not|of|on|the|to|was|with))$")


class Paste(NamedTuple):
    """`output` is what tools printed, cleaned and unwrapped. `remarks` are the lines that a person wrote around it.

    It `is_quoted` if the person set the output off, so that it counts as output however much it reads like prose.
    """

    output: str
    remarks: tuple[str, ...] = ()
    is_quoted: bool = False


def read_paste(text: str) -> Paste:
    """Fenced or quoted output outranks everything around it, provided that it reports some trouble."""
    blocks = list(_BLOCK.finditer(text)) if text.count("\n") < 25 * MOST_LINES_JUDGED else []
    quoted = [
        _unwrapped(clean_log(block["fenced"] or block["wiki"] or unquoted(block["quoted"] or ""))) for block in blocks
    ]
    around = _lines(_BLOCK.sub("\n", text)) if blocks else []
    if _is_a_report(around) and any(map(_reports_trouble, quoted)):
        errors = [line for line in around if read_line(line).level == "error" and _is_machine_written(read_line(line))]
        return Paste("\n".join([*errors, *quoted]), tuple(line for line in around if line not in errors), True)
    text = clean_log(text)
    if text.count("\n") > MOST_LINES_JUDGED:
        return Paste(text)
    output, remarks, heading, is_quoted = [], [], "", False
    for line in _unwrapped(text).split("\n"):
        is_heading = STRUCTURE.has("template", heading_of(line))
        heading = heading_of(line) if is_heading else heading
        is_aside = STRUCTURE.has("asks-for-no-output", heading) and not _is_machine_written(read_line(line))
        if is_heading or is_aside or _is_a_remark(line):
            remarks.append(line.strip())
            line = "\n".join(a or b for a, b in _INLINE.findall(line) if not is_aside)
            is_quoted |= _reports_trouble(line)
        output.append(line)
        is_quoted |= STRUCTURE.has("asks-for-output", heading) and _reports_trouble(line)
    return Paste("\n".join(output), tuple(filter(None, remarks)), is_quoted)


def heading_of(line: str) -> str:
    """The words of an issue template's heading, or nothing for any other line."""
    heading = _HEADING.fullmatch(line.strip())
    return heading[heading.lastindex or 0].strip(" :?") if heading else ""


def is_prose(text: str) -> bool:
    """Whether a person wrote all of it."""
    lines = [read_line(line) for line in _lines(text)[-MOST_LINES_JUDGED:]]
    fragments = [line for line in lines if not line.text.endswith((".", "?", "!")) and "conversation" not in line.roles]
    return not any(map(_is_machine_written, lines)) and len(fragments) <= max(FEW_LINES, 0.7 * len(lines))


def _is_a_report(around: Sequence[str]) -> bool:
    """A log may print a fenced block too, as a bot's comment or a README."""
    return len(around) < MOST_LINES_JUDGED and sum(read_line(line).has_prefix for line in around) <= FEW_LINES


def _reports_trouble(text: str) -> bool:
    return any(cue_of(read_line(line)).strength for line in _lines(text)[-MOST_LINES_JUDGED:])


def _is_a_remark(printed: str) -> bool:
    line = read_line(_INLINE.sub("it", printed) if printed[:1] not in "`{" else printed)
    is_sentence = (
        "conversation" in line.roles
        and len(line.text.split()) > 2
        and not (line.indent or line.level or ": " in line.text)
    )
    return is_sentence and not line.has_prefix and not cue_of(line).is_noise and not _is_machine_written(line)


def _is_machine_written(line: Statement) -> bool:
    cue = cue_of(line)
    if line.level == "error" or (line.level and line.has_prefix) or POSITION.match(line.text):
        return True
    if cue.strength >= STATED_ERROR and cue.kind not in ("finding", "failure-words"):
        return "conversation" not in line.roles or ":" in line.text or cue.kind != "error"
    if "conversation" in line.roles or line.text.startswith(("diff ", "http")):
        return False
    is_runners_own = cue.is_noise and len(line.text.split()) > 2
    # People say "failing" and "error" too, so those words count only in a tool's form or beside a known kind of error.
    is_error = cue.strength and (cue.kind == "finding" or _TOOLS_FORM.search(line.text) or innermost(line.text).kind)
    return bool(is_error or is_runners_own or _CHAIN.search(line.text))


def _unwrapped(text: str) -> str:
    """Rejoins an error that was wrapped by hand: a line breaks only where the next word would not have fitted."""
    lines = text.split("\n")
    if len(lines) > MOST_LINES_JUDGED:
        return text
    width = max((len(line) for line in lines if len(line) <= WIDEST), default=0)
    joined = lines[:1]
    for above, line in pairwise(lines):
        is_full = (
            NARROWEST <= width <= len(above) + 1 + len("".join(line.split()[:1])) + width // 8 and len(above) <= WIDEST
        )
        if is_full and line.strip() and _goes_on(joined[-1], read_line(line)):
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line)
    return "\n".join(joined)


def _goes_on(above: str, line: Statement) -> bool:
    if line.has_prefix or line.level or POSITION.match(line.text) or cue_of(line).is_noise:
        return False
    is_open = above.replace('\\"', "").count('"') % 2 or _UNFINISHED.search(above)
    return bool(is_open or re.match(r"(?:of|in|on|to|for|with|from|and|but|is|was|not|the|because) ", line.text))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
