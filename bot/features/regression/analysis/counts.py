"""Whether one test's counts show a regression, by Sippy's rule and by the strength of the evidence."""

from functools import cached_property

from msgspec import Struct

from bot.features.regression.parsers.numbers import Percent
from bot.formats.readiness import Period, Rules
from bot.statistics.decision import Decision, Strength, decide, p_value, results_to_flip, strength, tally
from bot.statistics.exact import Tally, fisher
from bot.statistics.shared_runs import DAY

FEWEST_RUNS_FOR_PERMAFAIL = 5


class CountAssessment(Struct, frozen=True, dict=True):
    """`printed` is the probability that a bug quotes, if it is the one that follows from these counts."""

    test: str
    sample: Period
    base: Period | None = None
    rules: Rules = Rules()
    printed: Percent | None = None

    @cached_property
    def decision(self) -> Decision:
        return decide(self.sample, self.base, self.rules)

    @cached_property
    def p_value(self) -> float | None:
        return p_value(self.sample, self.base, self.rules)

    @property
    def strength(self) -> Strength:
        return strength(self.p_value)

    @property
    def now(self) -> Tally:
        return tally(self.sample, self.rules)

    @property
    def before(self) -> Tally:
        return tally(self.base, self.rules)

    @property
    def is_real(self) -> bool:
        """Thin evidence counts only where Sippy's rule, which also asks for three failures and a real drop, agrees."""
        return self.strength in ("strong", "fair") or (self.strength == "thin" and self.decision.regressed)

    @property
    def compares_variants(self) -> bool:
        """Whether the base is other variants of the same release at the same time, so that nothing came before."""
        sample, base = self.sample, self.base
        if not base or not base.release or base.release != sample.release:
            return False
        return bool(base.start and base.end and sample.start and sample.end) and (
            max(base.start or 0, sample.start or 0) + DAY < min(base.end or 0, sample.end or 0)
        )

    @property
    def flakier(self) -> bool:
        """Sippy counts a flake as a pass, so it cannot see a test that now needs its retry."""
        if self.base is None or self.rules.flake_as_failure:
            return False
        flakes = (Tally(side.flakes, side.total) for side in (self.sample, self.base))
        return strength(fisher(*flakes)) in ("strong", "fair")

    @property
    def always_fails(self) -> bool:
        return self.now.failed == self.now.total >= FEWEST_RUNS_FOR_PERMAFAIL

    @cached_property
    def results_to_flip(self) -> int | None:
        return results_to_flip(self.sample, self.base, self.rules)
