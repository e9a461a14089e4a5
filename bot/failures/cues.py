"""How plainly one statement reports trouble, wherever it stands."""

import re
from functools import cache
from typing import Literal, NamedTuple

from bot.failures.lines import Statement, untagged
from bot.failures.vocabulary import TABLES, Term, Vocabulary

# From the plainest report of a failure to the weakest. A `finding` is a linter's or a diff's, with no error word.
LineKind = Literal["crash", "assertion", "compile", "shell", "finding", "error", "failure-words", "hint", "last-words"]

ASSERTION, COMPILE, FINDING, STATED_ERROR, FAILURE_WORDS, HINT = 9.0, 8.0, 7.0, 6.0, 4.0, 2.0
LEVEL_PENALTIES = {"info": 2.5, "warning": 2.0}
SHORT_LINE = 20


class TroubleTerm(Term, frozen=True, kw_only=True):
    kind: LineKind
    weight: float


class NoiseTerm(Term, frozen=True, kw_only=True):
    effect: Literal["never", "harmless", "weaker"] | None = None
    penalty: float = 0


TROUBLE = Vocabulary(TABLES / "trouble.toml", TroubleTerm)
NOISE = Vocabulary(TABLES / "noise.toml", NoiseTerm)

# file.c:3:1:, file.py:3:, File.java:[3,1] and File.cs(3,1):
POSITION = re.compile(
    r"(?:vet: |[A-Z]:)?[\w./\\@+~-]{1,250}\.(?P<type>[a-zA-Z]\w{0,9})"
    r"(?::\d+(?P<column>:\d+)?(?:-\d+)?(?::+|(?= ))|:\[\d+,\d+\]|\(\d+,\d+\):) ?(?!\d|in )"
)
GO_TEST_LOG = re.compile(r"\w+\.go:\d+:(?: |$)")
_SEVERITY = re.compile(r"(?:- )?(?:fatal )?(error|warning|note|info)\b", re.IGNORECASE)
_LINTERS_NAME = re.compile(r" \([\w-]+\)$")
_HOST_ENDINGS = frozenset(("com", "org", "net", "io", "local", "svc", "internal", "test"))
_HEADER_OR_LINK = re.compile(r"https?://\S+$|[A-Z][A-Z()/_-]+(?: [A-Z]+)?(?:\s{2,}[A-Z][A-Z()/_-]+(?: [A-Z]+)?){2,}$")
_WORD = re.compile(r"[^\W\d]+")


class Cue(NamedTuple):
    """`strength` is zero for a line that reports no trouble. `adjustment` is for its level and for how much it says."""

    kind: LineKind = "last-words"
    strength: float = 0
    adjustment: float = 0
    is_noise: bool = False
    is_harmless: bool = False
    is_retry: bool = False


def cue_of(line: Statement) -> Cue:
    text = line.text
    names = NOISE.names(text)
    noise = [term for term in NOISE.terms if term.name in names] if names else []
    if any(term.effect == "never" for term in noise) or _says_nothing(text) or _HEADER_OR_LINK.match(text):
        return Cue(is_noise=True, is_retry="retry" in names)
    trouble = TROUBLE.names(untagged(text))
    kind, strength = _strongest(line, trouble)
    stated = line.level == "error" or strength >= COMPILE or kind == "shell"
    if not stated and any(term.effect == "harmless" for term in noise):
        return Cue(is_harmless=True, is_retry="retry" in names)
    adjustment = (
        ("cause-words" in trouble and "diff" not in trouble)
        - LEVEL_PENALTIES.get(line.level, 0)
        - sum(term.penalty for term in noise)
        - 1.5 * (text.endswith(":") or len(text) < SHORT_LINE)
    )
    return Cue(kind, strength, 0 if kind == "crash" else adjustment, is_retry="retry" in names)


def _strongest(line: Statement, trouble: set[str]) -> tuple[LineKind, float]:
    found: list[tuple[LineKind, float]] = [("last-words", 0)]
    if trouble:
        found += [next((term.kind, term.weight) for term in TROUBLE.terms if term.name in trouble)]
    if line.level == "error":
        found.append(("error", STATED_ERROR))
    if position := POSITION.match(untagged(line.text)):
        found.append(_at_position(position, line))
    return max(found, key=lambda one: one[1])


def _at_position(position: re.Match[str], line: Statement) -> tuple[LineKind, float]:
    """What a compiler or a linter says about a place in a file. Go's loggers print a place too, with no column."""
    message = position.string[position.end() :]
    severity = word[1].lower() if (word := _SEVERITY.match(message)) else ""
    logged = position["type"] == "go" and not position["column"] and not _LINTERS_NAME.search(message) and not severity
    if logged or position["type"] in _HOST_ENDINGS or severity in ("note", "info") or len(message.split()) < 2:
        return "last-words", 0
    if severity == "warning" or line.level == "warning" or "Warning:" in message:
        return "finding", FAILURE_WORDS + 0.5
    if _LINTERS_NAME.search(message) and not severity:
        return "finding", COMPILE
    if position["type"] == "go" and not position["column"]:
        return "error", STATED_ERROR
    if severity or position["type"] == "go" or line.level == "error":
        return "compile", COMPILE
    return "finding", FINDING if position["column"] else STATED_ERROR - 1


def _says_nothing(text: str) -> bool:
    return all(word[0].lower() in _empty_words() for word in _WORD.finditer(text))


@cache
def _empty_words() -> set[str]:
    return NOISE.literals("empty-word")
