"""A known failure, as the built-in data files and `[[signatures]]` in the config file give it."""

import re
from datetime import UTC, date, datetime
from typing import Literal

from bot.config.section import Section
from bot.model.diagnosis import Action, Confidence

Category = Literal["infrastructure", "install", "upgrade", "test", "step", "build", "config", "timeout", "aborted"]
# Prow's description of the job, the failed step's output, a failed test's name, and that test's failure text.
Where = Literal["job", "log", "test", "failure"]

PLACEHOLDER = re.compile(r"\{(\w+)\}")
_NESTED_REPEAT = re.compile(r"\((?:\?:)?(?:\\.|\[[^\]]{1,100}\]|[^\\()\[])[+*](?:(?:\\.|[^\\()])[?*])?\)[+*]")
# The engine for a team's patterns writes such a repeat out in memory.
_HUGE_REPEAT = re.compile(r"(?<!\\)\{[1-9][0-9]{5,}(?:,[0-9]*)?\}")
_BUG_KEY = re.compile(r"[A-Z][A-Z0-9]{1,19}-[0-9]{1,9}")
# Lines that say nothing of any one cause.
_EVERYDAY_LINES = (
    "error: something went wrong",
    "Error: something failed with a failure",
    "ERROR: FATAL: FAILED",
    "level=error msg=something",
    "level=fatal msg=something",
    "warning: could not do something, unable to, cannot",
    "timeout: something timed out",
    "exit status 1",
)


class Signature(Section, frozen=True):
    """An error line with what it means. Without a category or advice, the general method's own stands."""

    name: str
    pattern: str
    explanation: str
    example: str
    category: Category | None = None
    advice: Action | None = None
    next_step: str = ""
    where: tuple[Where, ...] = ("log", "failure")
    step: str = ""
    noisy: bool = False
    symptom: bool = False
    confidence: Confidence = "likely"

    bug: str = ""
    expires: date | None = None

    def __post_init__(self) -> None:
        pattern = _compiled("pattern", self.pattern)
        _compiled("step", self.step)
        if not self.where:
            raise ValueError('the signature looks nowhere; leave "where" out or name a place')
        if self.bug and not _BUG_KEY.fullmatch(self.bug):
            raise ValueError("the bug is not a key; write it like OCPBUGS-12345")
        for group in PLACEHOLDER.findall(self.explanation + self.next_step):
            if group not in pattern.groupindex:
                raise ValueError(f"{{{group}}} is used, but the pattern has no such named group; add (?P<{group}>...)")

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.now(UTC).date()

    def mistake(self) -> str:
        """What trying a team's pattern shows to be wrong with it, and the remedy."""
        from bot.config.patterns import first_match

        if first_match(self.pattern, [""]):
            return "the pattern matches every line; remove its empty alternative, or make some part of it required"
        if not first_match(self.pattern, [self.example]):
            return "the pattern does not match its example; correct one of them, or simplify a slow pattern"
        return ""

    def warning(self) -> str:
        """What a team should know about a signature that loads, and the remedy."""
        from bot.config.patterns import first_match

        if self.has_expired:
            return f'the signature expired on {self.expires} and is ignored; remove it, or move "expires"'
        if not self.step and (match := first_match(self.pattern, _EVERYDAY_LINES)):
            return (
                f'the pattern is so wide that it matches "{match.string}", and will hide real causes; '
                'add words that only this failure prints, or set "step"'
            )
        return ""


def _compiled(field: str, pattern: str) -> re.Pattern[str]:
    if _NESTED_REPEAT.search(pattern):
        raise ValueError(f"the {field} repeats a repeat, as in (a+)+, which can hang; keep one of the two repeats")
    if huge := _HUGE_REPEAT.search(pattern):
        raise ValueError(f"the {field} repeats {huge[0]} times, which no line is long enough for; use + instead")
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        remedy = "put a backslash before a bracket or a sign that stands for itself"
        raise ValueError(f"the {field} is not a regular expression ({error}); {remedy}") from error
