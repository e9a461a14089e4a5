"""What a rule gives: findings for the thread and, if it could lead a reply, a conclusion."""

from typing import NamedTuple

from msgspec import Struct

from bot.model.diagnosis import Action
from bot.model.report import Finding, Suggestion, Verdict


class Conclusion(Struct, frozen=True):
    """`tests` are the failed tests that it bears on. `aside` says it in one line under another verdict."""

    rule: str
    verdict: Verdict
    advice: Action = "none"
    next_step: str = ""
    suggestions: tuple[Suggestion, ...] = ()
    tests: frozenset[str] = frozenset()
    aside: str = ""

    @property
    def is_sure(self) -> bool:
        return self.verdict.confidence != "unknown"


class Result(NamedTuple):
    findings: tuple[Finding, ...] = ()
    conclusion: Conclusion | None = None
