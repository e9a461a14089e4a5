"""Lines to statements: stack frames and source excerpts go, and an error printed on several lines becomes one."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from bot.failures.cues import FAILURE_WORDS, GO_TEST_LOG, POSITION, Cue, cue_of
from bot.failures.lines import Statement, bounded, read_line, untagged

MOST_FOLDED = 8
LONGEST_ASSERTION = 120
LONGEST_VALUE = 400

_FRAME = re.compile(
    r"goroutine \d+ .{0,80}\[|created by |\S+\.(?:go|s):\d+(?: \+0x\w+.*|\})?$|/\S+\.(?:go|s):\d+ "  # Go
    r"|[\w./@%\[\]-]++(?:\(\*?[\w\[\].]+\)[\w.\[\]-]++)?\((?:[{0.][^()]*)?\)$|r\w{1,5} +0x[0-9a-f]+$"
    r"|at (?:[\w$./<>\[\] -]+ ?\(.*\)(?: ~?\[.*\])?|\S+:\d+(?::\d+)?|<anonymous>)$|\.\.\. \d+ more$"  # Java, JavaScript
    r"|File \".*\", line \d+|(?:from |# )?\S+:\d+:in [`'][^']*'$|\S+\.py:\d+: in \S+$"  # Python, Ruby
)
_PYTHON_FRAME = re.compile(r'File ".*", line \d+, in ')
_SOURCE_EXCERPT = re.compile(r"(?:> *)?\d* *\|(?: |$)|[\s^~|-]*\^[\s^~|-]*$|\d+: (?:resource|module|data) ")
_OWN_FRAME = re.compile(r"((?:main\.|[\w-]+\.[\w.]+/)[\w./@%-]*(?:\(\*?\w+\)[\w.]+)?)\([^()]*\)$")
_TYPE_DUMP = re.compile(r"<[\w*.\[\]/ {}]{1,80}(?:\| ?[\w:, ]{1,40})?>: ?")
_ANSIBLE_MESSAGE = re.compile(r'"(?:msg|stderr)": "((?:[^"\\]|\\.){1,600}+)')
_ANSIBLE_LAST_ERROR = re.compile(r'"stderr_lines": \[ ?(?:"(?:[^"\\]|\\.)*+", ?)*+"((?:[^"\\]|\\.){1,600}+)')
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@")
_DIFF_HEADER = ("index ", "--- ", "+++ ", "new file mode", "deleted file mode", "old mode", "new mode")


def statements_of(printed: Sequence[str]) -> list[tuple[Statement, Cue]]:
    """Each statement with its cue. A line that is printed again is read only once."""
    kept = list(_without_frames(printed))
    read = {text: read_line(text) for text in dict.fromkeys(kept)}
    lines = [read[text] for text in kept if read[text].text]
    cues: dict[tuple[str, str], Cue] = {}
    statements: list[tuple[Statement, Cue]] = []
    index, is_in_error = 0, False
    while index < len(lines):
        line = lines[index]
        cue = cues.get(key := (line.text, line.level)) or cues.setdefault(key, cue_of(line))
        text, taken = _folded(line, cue, lines, index + 1)
        if text != line.text:
            line = line._replace(text=bounded(" ".join(text.split())))
            cue = cue_of(line)
        # A logger gives every line of a long error its level, which says nothing more about the later ones.
        if is_in_error and line.level == "error" and not _opens_an_error(line):
            cue = cue_of(line._replace(level=""))
        is_in_error = line.level == "error" and (is_in_error or not (cue.is_noise or "wrapper" in cue.parts))
        statements.append((line, cue))
        index += 1 + taken
    return statements


def _opens_an_error(line: Statement) -> bool:
    return line.text[:5].lower() in ("error", "fatal") or "=fatal" in line.printed[:60]


def _without_frames(lines: Sequence[str]) -> Iterator[str]:
    """A Go panic or race keeps the function that it came from, without which all of them look alike."""
    frame_indent = None
    for index, line in enumerate(lines):
        text = untagged(line.strip())[:1000]
        is_frames_source = frame_indent is not None and line.startswith(" " * (frame_indent + 1))
        frame_indent = line.index("File") if _PYTHON_FRAME.match(text) else None
        if text.startswith(("panic: ", "WARNING: DATA RACE")) and "test timed out" not in text:
            frames = (_OWN_FRAME.match(below.strip()[:1000]) for below in lines[index + 1 : index + 30])
            yield next((f"{line.rstrip()} … {frame[1]}" for frame in frames if frame), line)
        elif text and not is_frames_source and not _FRAME.match(text):
            yield line


def _folded(line: Statement, cue: Cue, lines: Sequence[Statement], start: int) -> tuple[str, int]:
    """The whole statement that the line opens, and how many lines from `start` on belong to it."""
    if line.level == "trace":
        return line.text, 0
    if "opens-comparison" in line.roles:
        return _comparison(line, lines[start : start + LONGEST_ASSERTION])
    if "opens-assertion" in line.roles:
        return _assertion(line, lines[start : start + LONGEST_ASSERTION])
    if line.text.startswith(("diff -", "--- ", "@@ -")) and (diff := _diff(line, lines, start)):
        return diff
    if line.text.startswith(("fatal: [", "failed: [")):
        return _ansible_failure(line, lines[start : start + 40]), 0
    opens = (line.text.endswith(":") and POSITION.match(line.text)) or "goes-on" in line.roles
    if opens or (cue.strength >= FAILURE_WORDS and cue.kind != "crash" and "failed-test" not in line.roles):
        return _error_with_details(line, lines[start : start + MOST_FOLDED])
    return line.text, 0


def _assertion(opening: Statement, following: Sequence[Statement]) -> tuple[str, int]:
    """Each value is cut separately, so that a long first one leaves room for the matcher and the second."""
    own = list(takewhile(_is_in_assertion, following))
    matchers = [index for index, line in enumerate(own) if "matcher" in line.roles]
    if not matchers:
        own = list(takewhile(lambda line: line.indent >= opening.indent, own))
        message = _outside_braces(own[:40])
        closed = len(own) < len(following) and following[len(own)].text == "occurred"
        dumped = len(message) < len(own[:40])
        text = " ".join(dict.fromkeys(_values([opening, *message[: MOST_FOLDED - 1]])))
        return text, len(own) if closed or dumped else min(len(own), MOST_FOLDED - 1)
    at = matchers[0]
    second = list(takewhile(lambda line: line.indent > own[at].indent or line.text == "}", own[at + 1 :]))
    second = second or own[at + 1 : at + 2]
    first, other = (" ".join(_values(part)) for part in (own[:at], second))
    cut = (
        value if len(value) <= LONGEST_VALUE else f"{value[:LONGEST_VALUE].rsplit(' ', 1)[0]} …"
        for value in (first, other)
    )
    return f"{opening.text} {f' {own[at].text} '.join(cut)}", at + 1 + len(second)


def _comparison(opening: Statement, following: Sequence[Statement]) -> tuple[str, int]:
    """Of a diff between two values, only the lines that differ."""
    own = list(takewhile(lambda line: "ends-assertion" not in line.roles and not line.has_prefix, following))
    changed = [line.text for line in own if line.text.startswith(("-", "+"))]
    return " ".join([opening.text, *changed[:MOST_FOLDED]]), len(own) if changed else 0


def _is_in_assertion(line: Statement) -> bool:
    return not ("ends-assertion" in line.roles or line.has_prefix or line.level in ("trace", "info"))


def _values(lines: Sequence[Statement]) -> list[str]:
    return [_TYPE_DUMP.sub("", line.text) for line in lines if "left-out" not in line.roles]


def _outside_braces(lines: Sequence[Statement]) -> list[Statement]:
    """Gomega prints an error's message beside a dump of its fields. Where that is all, its message field will do."""
    kept, depth = [], 0
    for line in lines:
        closes, opens = line.text.startswith("}"), line.text.endswith("{")
        if not (depth or closes or opens):
            kept.append(line)
        depth = max(0, depth + opens - closes)
    messages = [line for line in lines if line.text.startswith(("Message: ", "msg: ", "s: "))]
    return kept if any(_values(kept)) else messages or list(lines)


def _error_with_details(opening: Statement, following: Sequence[Statement]) -> tuple[str, int]:
    """Details are indented, or follow a colon, or begin with a word such as `Message:`."""
    parts, taken = [opening.text], 0
    for line in following:
        if not _is_in_assertion(line) or _SOURCE_EXCERPT.match(line.text) or "failed-test" in line.roles:
            break
        introduced = parts[-1].endswith(":") and not (taken and line.indent < opening.indent)
        if not _belongs(line, opening, introduced):
            break
        parts += _values([line])
        taken += 1
    if GO_TEST_LOG.match(opening.text):
        parts = list(dict.fromkeys(parts))
    return " ".join(parts), taken


def _belongs(line: Statement, opening: Statement, introduced: bool) -> bool:
    if introduced or "goes-on" in line.roles:
        return True
    indented = line.indent > opening.indent and (opening.text.endswith(":") or not line.level)
    listed = opening.text.endswith(":") and line.text.startswith(("- ", "* "))
    return (indented or listed) and not POSITION.match(untagged(line.text)) and not cue_of(line).is_noise


def _diff(opening: Statement, lines: Sequence[Statement], start: int) -> tuple[str, int] | None:
    """A file's header and its first changed line. The rest is source text, whatever words it has."""
    body = start
    while body < min(len(lines), start + 5) and lines[body].printed.startswith(_DIFF_HEADER):
        body += 1
    if not any(_HUNK.match(line.text) for line in (opening, *lines[body : body + 1])):
        return None
    end = body
    while end < len(lines) and lines[end].printed.startswith(("+", "-", " ", "\t", "@@", "\\")):
        if lines[end].text.startswith("--- ") or "gave-up" in lines[end].roles:
            break
        end += 1
    changed = next((line.text for line in lines[body:end] if line.printed.startswith(("+", "-"))), "")
    header = [opening, *lines[start:body]] if opening.text.startswith("--- ") else [opening]
    return f"{' '.join(line.text for line in header)} … {changed}".removesuffix(" … "), end - start


def _ansible_failure(line: Statement, following: Sequence[Statement]) -> str:
    """The message is buried in a dump of the task's result, on the same line or over the next ones."""
    head, _, result = line.text.partition(" => ")
    result = " ".join(below.printed.strip() for below in following) if result == "{" else result
    messages = _ANSIBLE_MESSAGE.findall(result)
    if '"stderr": "' not in result:
        messages += _ANSIBLE_LAST_ERROR.findall(result)
    return f"{head} => … {' '.join(messages[:2])}" if messages else line.text
