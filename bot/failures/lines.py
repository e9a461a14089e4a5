"""One line of a log: its text without the logger's prefix, its level, and what the tables say about it."""

import re
from collections.abc import Set
from typing import Literal, NamedTuple

import msgspec

from bot.failures.vocabulary import TABLES, Term, Vocabulary

LINE_START = 1200
LINE_END = 600

# "trace" is a command echoed by `set -x`.
Level = Literal["", "trace", "info", "warning", "error"]

STRUCTURE = Vocabulary(TABLES / "structure.toml", Term)

_LEVELS: dict[str, Level] = {
    **dict.fromkeys("dtin", "info"),
    "w": "warning",
    **dict.fromkeys("efc", "error"),
}
_NAME = r"[A-Z][a-z]{2}"
CLOCK = r"\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?"
_DATE = rf"\d{{1,4}}[-/. ](?:\d\d?|{_NAME})[-/. ]\d{{1,4}}|{_NAME} {{1,2}}\d\d?(?:,? \d{{4}})?"
TIME = (
    rf"(?:(?:{_NAME},? )?(?:{_DATE}),?[T _:-])?"
    rf"{CLOCK}(?: [AP]M)?(?:Z| ?[+-]\d\d:?\d\d)?(?: (?:UTC|GMT|[A-Z]{{1,2}}[SD]T))?(?: 20\d\d\b(?![-/]))?"
)
# What follows the time on a line of openshift-tests' intervals.
INTERVAL_LEVEL = r"(?: - [\d.]+m?s +| )(?P<interval>[IWE]) (?=[a-z])"
_PREFIX = re.compile(
    "(?:"
    + "|".join(
        (
            rf"(?P<klog>[IWEF])\d{{4}} {CLOCK} +\d+ [\w.-]+:\d+\]",
            r"(?P<logrus>INFO|WARN|ERRO|FATA|DEBU)\[[^\]]{1,40}\]",
            r'(?:time="[^"]{1,40}" )?level=(?P<logfmt>[a-z]+)(?: msg=|$)',
            r"npm (?P<npm>ERR!|error|WARN|warn|notice)(?!\S)",
            r"##\[(?P<workflow>error|warning|debug)\]",
            rf"\[?{TIME}\]?(?:{INTERVAL_LEVEL}|(?::| -| \|)?(?=\s|$))",
            r"\{(?:Failed)?  (?=fail|=)",
            r"#\d+ (?=ERROR)|│",
        )
    )
    + r")\s*"
)
_LEVEL_WORD = re.compile(
    r"(?:[\w.-]{1,40} - )?[\[(]? ?(info|debug|warn(?:ing)?|error|fatal|critical)"
    r"(?: ?[\])]|[:!\t]| -|  |(?-i:(?<=[A-Z]) ))",
    re.IGNORECASE,
)
_CURL_METER = re.compile(r"^[ \d.kMG:-]*+")
_TRACE = re.compile(r"\+{1,9}(?: (?!\s)|\(|\S{1,80}:\d+|[a-z'\[]|[A-Z_]+=)")
_QUOTED_MESSAGE = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_MESSAGE_FIELD = re.compile(r'"(?:msg|message|error)": "((?:[^"\\]|\\.)++)",?$')
_BUILD_TOOL_TAG = re.compile(r"\[(?:ERROR|error|WARNING|warn|INFO|info)\] *")


class Statement(NamedTuple):
    """`printed` is its first line as it stands in the log. `roles` are the terms of structure.toml that apply."""

    text: str
    level: Level
    printed: str
    roles: Set[str]
    has_prefix: bool

    @property
    def indent(self) -> int:
        return len(self.printed) - len(self.printed.lstrip())


def read_line(line: str) -> Statement:
    line = bounded(line)
    whole = (_CURL_METER.sub("", line) if "--:--" in line else line).strip()
    text, level = _without_prefixes(whole)
    has_prefix = len(text) < len(whole)
    if _TRACE.match(text):
        level = "trace"
    elif text.startswith('{"'):
        text, level = _from_json(text, level)
    elif field := _MESSAGE_FIELD.match(text):
        text = field[1].replace('\\"', '"')
    elif word := _LEVEL_WORD.match(text):
        level = word[1]
    known: Level = "trace" if level == "trace" and text.startswith("+") else _LEVELS.get(level[:1].lower(), "")
    return Statement(text, known, line, STRUCTURE.names(untagged(text)), has_prefix)


def untagged(text: str) -> str:
    """Without the `[ERROR]` or `[info]` that Maven and sbt put before another tool's words."""
    return text[tag.end() :] if text.startswith("[") and (tag := _BUILD_TOOL_TAG.match(text)) else text


def bounded(line: str) -> str:
    return line if len(line) <= LINE_START + LINE_END else f"{line[:LINE_START]} … {line[-LINE_END:]}"


def _without_prefixes(text: str) -> tuple[str, str]:
    level = ""
    for _ in range(3):
        if not (prefix := _PREFIX.match(text)):
            break
        text = text[prefix.end() :]
        level = prefix[prefix.lastgroup] if prefix.lastgroup else level
        if prefix["logfmt"] and (quoted := _QUOTED_MESSAGE.match(text)):
            text = (quoted[1] + text[quoted.end() :]).replace('\\"', '"').replace("\\n", " ").strip()
    return text, level


def _from_json(text: str, level: str) -> tuple[str, str]:
    try:
        entry = msgspec.json.decode(text, type=dict[str, object])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return text, level
    said = [str(entry[key]) for key in ("msg", "message", "error", "err") if entry.get(key)]
    return " ".join(": ".join(said).split()) or text, str(entry.get("level") or entry.get("severity") or level)
