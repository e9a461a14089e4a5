"""How plainly one statement reports trouble, wherever it stands."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

from bot.failures.lines import Statement, untagged
from bot.failures.vocabulary import TABLES, Term, Vocabulary

# From the plainest report of a failure to the weakest. A `finding` is a linter's or a diff's, with no error word.
LineKind = Literal["crash", "assertion", "compile", "shell", "finding", "error", "failure-words", "hint", "last-words"]

ASSERTION, COMPILE, FINDING, STATED_ERROR, FAILURE_WORDS, HINT = 9.0, 8.0, 7.0, 6.0, 4.0, 2.0
ROUTINE_LEVELS = {"info": 1.0, "warning": 0.8}
SHORT_LINE = 110


class TroubleTerm(Term, frozen=True, kw_only=True):
    kind: LineKind
    weight: float


class NoiseTerm(Term, frozen=True, kw_only=True):
    effect: Literal["never", "harmless", "wrapper", "quoted", "routine"] | None = None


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
# A program's own complaint, by the Unix convention: `gzip: stdin: not in gzip format`.
_TOOL_SAYS = re.compile(r"[a-z][\w./-]{1,60}: \S+ \S+ \S")
# A field of a dumped object, or a row of a table.
_DUMPED = re.compile(r'"?[\w.-]+"?: (?:[<"{\[].*[,{\[]|\S*,)$|"[\w.-]+": |".*",$|\|.*\|.*\||(?:\S+ {3,}){3}\S')
_FIELD = re.compile(
    r"(?:- )?(?!message|error|fatal|panic|operator|expected|actual|got|left)[a-z][\w./-]*: |\w[\w ]*:   "
)
# A count of failures, as in `2 failed, 9 passed` or `Failures: 2, Errors: 0`.
_TALLY = re.compile(
    r"(?i)(?<![\w.:/-])\d+ (?:\w+ )?(?:fail(?:ed|ing|ures?)|errors?|problems?|violations?)\b(?!:| to\b)"
    r"|\b(?:failed|failures|errors)[:= ] ?\d+(?:[,)]|$)"
)
_WORD = re.compile(r"[^\W\d]+")


class Cue(NamedTuple):
    """`strength` is zero for a line that reports no trouble. `parts` are those of its score that lower it."""

    kind: LineKind = "last-words"
    strength: float = 0
    parts: Mapping[str, float] = {}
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
    parts = {term.effect: 1.0 for term in noise if term.effect in ("wrapper", "quoted", "routine")}
    parts["routine"] = parts.get("routine", 0) + ROUTINE_LEVELS.get(line.level, 0)
    is_short = len(text) < SHORT_LINE and kind not in ("compile", "assertion")
    parts.setdefault(
        "wrapper", 1 if is_short and _TALLY.search(text) else 0.4 * (text.endswith(":") and len(text) < 60)
    )
    parts.setdefault(
        "quoted",
        kind != "finding"
        and line.level != "error"
        and bool(_DUMPED.match(text) or (line.indent > 1 and strength < STATED_ERROR and _FIELD.match(text))),
    )
    says_what = (
        "cause-words" in trouble and strength > HINT and kind not in ("crash", "compile", "finding", "assertion")
    )
    lowering = {} if kind == "crash" else {str(name): value for name, value in parts.items() if value}
    return Cue(kind, strength + says_what, lowering, is_retry="retry" in names)


def _strongest(line: Statement, trouble: set[str]) -> tuple[LineKind, float]:
    found: list[tuple[LineKind, float]] = [("last-words", 0)]
    if trouble:
        found += [next((term.kind, term.weight) for term in TROUBLE.terms if term.name in trouble)]
    if line.level == "error":
        found.append(("error", STATED_ERROR))
    if not line.indent and not line.level and not line.text.startswith("go: ") and _TOOL_SAYS.match(line.text):
        found.append(("hint", HINT + 1))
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
