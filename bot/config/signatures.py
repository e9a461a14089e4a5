"""A known failure, as the built-in data files and `[[signatures]]` in the config file give it."""

import re
from typing import Literal

from bot.config.section import Section
from bot.model.diagnosis import Action, Confidence

Category = Literal["infrastructure", "install", "upgrade", "test", "step", "build", "config", "timeout", "aborted"]
# Prow's description of the job, the failed step's output, a failed test's name, and that test's failure text.
Where = Literal["job", "log", "test", "failure"]

PLACEHOLDER = re.compile(r"\{(\w+)\}")
_NESTED_REPEAT = re.compile(r"\((?:\?:)?(?:\\.|\[[^\]]{1,100}\]|[^\\()\[])[+*](?:(?:\\.|[^\\()])[?*])?\)[+*]")


class Signature(Section, frozen=True):
    """docs/signatures.md describes the fields. Without a category or advice, the general method's own stands."""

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

    def __post_init__(self) -> None:
        pattern = self._compiled("pattern", self.pattern)
        self._compiled("step", self.step)
        if pattern.search(""):
            raise ValueError(f'the pattern of signature "{self.name}" matches every line')
        if not pattern.search(self.example):
            raise ValueError(f'the pattern of signature "{self.name}" does not match its example')
        if not self.where:
            raise ValueError(f'signature "{self.name}" looks nowhere; leave "where" out or name a place')
        for group in PLACEHOLDER.findall(self.explanation + self.next_step):
            if group not in pattern.groupindex:
                raise ValueError(f'signature "{self.name}" uses {{{group}}}, but its pattern has no such named group')

    def _compiled(self, field: str, pattern: str) -> re.Pattern[str]:
        if _NESTED_REPEAT.search(pattern):
            raise ValueError(f'the {field} of signature "{self.name}" repeats a repeat, as in (a+)+, which can hang')
        try:
            return re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise ValueError(f'the {field} of signature "{self.name}" is not a regular expression ({error})') from error
