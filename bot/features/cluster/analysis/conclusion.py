"""What a rule gives: findings for the thread and, if it could lead a reply, a conclusion."""

from typing import NamedTuple

from msgspec import Struct

from bot.model.diagnosis import Action, Advice, Cause, Diagnosis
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
    def diagnosis(self) -> Diagnosis:
        verdict = self.verdict
        reason = "rerun" if "rerun" in self.next_step else self.rule
        return Diagnosis(
            verdict.category, Cause(self.rule), verdict.evidence, verdict.confidence, Advice(self.advice, reason)
        )

    @property
    def bears_on_a_run(self) -> bool:
        """Whether it is worth a line under a run's own verdict."""
        return self.is_sure and bool(self.aside)

    @property
    def explains_its_tests(self) -> bool:
        """Whether it shows what went wrong with the tests themselves, which is more than an overlap does."""
        return self.rule in ("ci-network-outage", "duplicate-intervals", "pod-overlap")

    @property
    def concerns_any_run(self) -> bool:
        """Whether it is worth telling whatever the run's own verdict is."""
        return self.rule == "stuck-deletion"

    @property
    def shows_broken_cluster(self) -> bool:
        """Whether it is worth telling when the run's own cause is unknown."""
        return self.rule in ("blocking-condition", "unhealthy-operators", "lease-outage")

    @property
    def is_sure(self) -> bool:
        return self.verdict.confidence != "unknown"


class Result(NamedTuple):
    findings: tuple[Finding, ...] = ()
    conclusion: Conclusion | None = None
