"""Output as statements: without logger prefixes and stack frames, and with multi-line errors made one line."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec

LINE_START = 1200
LINE_END = 600
MOST_FOLDED = 8
# Work grows with the length of the lines as well as their number.
MOST_CHARACTERS = 400_000

# "trace" is a command echoed by `set -x`.
Level = Literal["", "trace", "info", "warning", "error"]

_LEVELS: dict[str, Level] = {
    "d": "info",
    "t": "info",
    "i": "info",
    "w": "warning",
    "e": "error",
    "f": "error",
    "c": "error",
}
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_TIME = (
    rf"(?:\d{{2,4}}[-/]\d\d[-/]\d{{2,4}}[T ]|(?:[A-Z][a-z]{{2}} {{1,2}}){{1,2}}\d{{1,2}} )?{_CLOCK}"
    r"(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC)?(?: 20\d\d(?=\]))?"
)
_PREFIX = re.compile(
    rf"""(?:
      (?P<klog>[IWEF])\d{{4}}\ {_CLOCK}\ +\d+\ [\w.-]+:\d+\]
    | (?P<logrus>INFO|WARN|ERRO|FATA|DEBU)\[[^\]]{{1,40}}\]
    | (?:time="[^"]{{1,40}}"\ )?level=(?P<logfmt>[a-z]+)(?:\ msg=|$)
    | (?-x:\[?{_TIME}\]?(?: - [\d.]+m?s +| )(?P<interval>[IWE]) (?=[a-z]))
    | (?-x:\[?{_TIME}\]?(?::| -| \|)?(?=\s|$))
    | \{{(?:Failed)?\ \ (?=fail|=)
    )\s*""",
    re.VERBOSE,
)
_LEVEL_WORD = re.compile(
    r"(?:[\w.-]{1,40} - )?[\[(]? ?(info|debug|warn(?:ing)?|error|fatal|critical)"
    r"(?: ?[\])]|:|\t| -|  |(?-i:(?<=[A-Z]) ))",
    re.IGNORECASE,
)
_CURL_METER = re.compile(r"^[ \d.kMG:-]*+")
_TRACE = re.compile(r"\+{1,9}(?: |\(|\S{1,80}:\d+)")
_QUOTED_MESSAGE = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_STACK = re.compile(
    r"goroutine \d+ .{0,80}\[|created by |/\S+\.(?:go|s):\d+(?: |$)|[\w./-]+\.go:\d+(?: \+0x\w+)?$"
    r"|[\w./@%\[\]-]++(?:\(\*?[\w\[\].]+\)[\w.\[\]-]++)?\((?:[{0.][^()]*)?\)$"
    r"|at [\w$./<>]+\(.*\)$|File \".*\", line \d+|r\w{1,5} +0x[0-9a-f]+$"
)
_OWN_FRAME = re.compile(r"((?:main\.|[\w-]+\.[\w.]+/)[\w./@%-]*(?:\(\*?\w+\)[\w.]+)?)\([^()]*\)$")
_TYPE_DUMP = re.compile(r"<[\w*.\[\]/ ]{1,80}(?:\| ?[\w:, ]{1,40})?>: ?")
_ASSERTION = re.compile(
    r"fail \[|\[(?:FAILED|PANICKED|TIMEDOUT)\]|Unexpected error|^Timed out after|Expected(?: success.*)?$|Error:\s*\t"
)
_OPEN_ENDED = re.compile(r"(?:^\w+\.go:\d+|(?i:error|failed|failure).{0,80}(?<!tests)(?<!failures)):$|^Expected$")
_GO_LOG = re.compile(r"\w+\.go:\d+:")
_FOLD_END = re.compile(
    r"[{}]$|\{$|--- |=== |In \[|Ginkgo exit|occurred$|Test: |\[(?:FAILED|AfterEach)|-{5}|\w+: (?:<|\{)"
)
_FOLD_SKIPPED = re.compile(r"Std(?:Out|Err)>$|Error Trace:")
_ANSIBLE_MESSAGE = re.compile(r'"(?:msg|stderr)": "((?:[^"\\]|\\.){1,600}+)')


class Statement(NamedTuple):
    text: str
    level: Level = ""


def statements(output: str, most: int) -> list[Statement]:
    """The last `most` statements, or fewer if they are long."""
    raw = [_bounded(line) for line in output.splitlines() if line and not line.isspace()]
    raw = list(_without_stacks(raw[-4 * most :]))[-most:]
    fitting = bisect(list(accumulate(map(len, reversed(raw)))), MOST_CHARACTERS)
    raw = raw[len(raw) - fitting :]
    lines = [statement(line) for line in raw]
    return [line for line in _folded(lines, raw) if line.text]


def statement(line: str) -> Statement:
    text, level = (_CURL_METER.sub("", line) if "--:--" in line else line).strip(), ""
    for _ in range(3):
        if not (prefix := _PREFIX.match(text)):
            break
        text = text[prefix.end() :]
        level = prefix[prefix.lastgroup] if prefix.lastgroup else level
        if prefix["logfmt"] and (quoted := _QUOTED_MESSAGE.match(text)):
            text = (quoted[1] + text[quoted.end() :]).replace('\\"', '"').replace("\\n", " ").strip()
    if _TRACE.match(text):
        return Statement(text, "trace")
    if text.startswith('{"'):
        text, level = _from_json(text, level)
    elif word := _LEVEL_WORD.match(text):
        level = word[1]
    return Statement(text, _LEVELS.get(level[:1].lower(), ""))


def _without_stacks(lines: Sequence[str]) -> Iterator[str]:
    """A Go panic keeps the function that it came from, without which all nil pointers look alike."""
    for index, line in enumerate(lines):
        if line.lstrip().startswith("panic: ") and "test timed out" not in line:
            frames = (_OWN_FRAME.match(below.strip()) for below in lines[index + 1 : index + 30])
            yield next((f"{line.rstrip()} … {frame[1]}" for frame in frames if frame), line)
        elif not _STACK.match(line.lstrip()):
            yield line


def _bounded(line: str) -> str:
    return line if len(line) <= LINE_START + LINE_END else f"{line[:LINE_START]} … {line[-LINE_END:]}"


def _from_json(text: str, level: str) -> tuple[str, str]:
    try:
        entry = msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return text, level
    said = [str(entry[key]) for key in ("msg", "message", "error", "err") if entry.get(key)]
    return ": ".join(said) or text, str(entry.get("level") or entry.get("severity") or level)


def _folded(lines: Sequence[Statement], raw: Sequence[str]) -> Iterator[Statement]:
    index = 0
    while index < len(lines):
        line, end = lines[index], index + 1
        if line.level != "trace" and (_ASSERTION.search(line.text) or _OPEN_ENDED.search(line.text[-120:])):
            while end < min(len(lines), index + MOST_FOLDED) and _continues(lines[end], raw[end], line, end - index):
                end += 1
            kept = (part.text for part in lines[index:end] if not _FOLD_SKIPPED.match(part.text))
            parts = dict.fromkeys(_TYPE_DUMP.sub("", part).removesuffix("{") for part in kept)
            line = Statement(_bounded(" ".join(" ".join(parts).split())), line.level)
        elif line.text.startswith(("fatal: [", "failed: [")):
            line = _ansible_failure(line, raw[end : end + 40])
        yield line
        index = end


def _continues(line: Statement, raw: str, opening: Statement, distance: int) -> bool:
    if _FOLD_END.match(line.text) or _GO_LOG.match(line.text) or _PREFIX.match(raw.strip()) or line.level == "trace":
        return False
    if raw.lstrip().startswith('{"component"'):
        return False
    # An assertion's message runs on for some lines. Any other line that ends in a colon introduces only the next.
    return distance == 1 or bool(_ASSERTION.search(opening.text) or _GO_LOG.match(opening.text))


def _ansible_failure(line: Statement, following: Sequence[str]) -> Statement:
    """The message is buried in a dump of the task's result, on the same line or over the next ones."""
    head, _, result = line.text.partition(" => ")
    messages = _ANSIBLE_MESSAGE.findall(" ".join(following) if result == "{" else result)
    return Statement(f"{head} {' '.join(messages[:2])}" if messages else line.text, "error")
