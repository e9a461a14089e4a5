"""Is it real? The counts of one comparison in words, with Sippy's decision beside ours."""

from datetime import UTC, datetime
from functools import cached_property

from msgspec import Struct

from bot.features.regression.analysis.decision import (
    Decision,
    Status,
    Strength,
    decide,
    p_value,
    required_pass_rate,
    results_to_flip,
    strength,
    tally,
)
from bot.features.regression.analysis.statistics import Tally, clean_runs_needed, fisher, rate_interval
from bot.formats.readiness import Counts, Period, Rules
from bot.model.evidence import Link
from bot.model.report import Finding, Suggestion, Verdict
from bot.text.wording import counted

_OPINIONS: dict[Strength, str] = {
    "strong": "A real regression.",
    "fair": "Probably real.",
    "thin": "Probably real, on thin evidence.",
    "none": "No regression shown.",
}
STATUS_NAMES: dict[int, str] = {
    Status.FAILED_FIX: "failing after its fix",
    Status.EXTREME: "an extreme regression",
    Status.SIGNIFICANT: "a significant regression",
    Status.EXTREME_TRIAGED: "an extreme regression with a bug",
    Status.SIGNIFICANT_TRIAGED: "a significant regression with a bug",
    Status.FIXED: "fixed",
    Status.MISSING_SAMPLE: "no recent results",
    Status.NOT_SIGNIFICANT: "no regression",
    Status.MISSING_BASE: "a new test, not regressed",
    Status.IMPROVED: "an improvement",
}


def day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"


def share(rate: float) -> str:
    """A percentage to two figures, which is never rounded to none or to all."""
    percent = rate * 100
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "under 0.1%" if percent < 1 else "over 99.9%"
    return f"{round(percent, 1 if percent < 10 or percent > 99 else None):g}%"


def p_words(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def failed_of(results: Tally) -> str:
    return f"{results.failed:,} of {counted(results.total, 'run')} failed"


class Assessment(Struct, frozen=True, dict=True):
    """`printed` is the probability that a bug quotes, if it is the one that follows from these counts."""

    test: str
    sample: Period
    base: Period | None = None
    rules: Rules = Rules()
    printed: str = ""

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
    def flakier(self) -> bool:
        """Sippy counts a flake as a pass, so it cannot see a test that now needs its retry."""
        if self.base is None or self.rules.flake_as_failure:
            return False
        flakes = (Tally(side.flakes, side.total) for side in (self.sample, self.base))
        return strength(fisher(*flakes)) in ("strong", "fair")

    def verdict(self, opinion: str = "") -> Verdict:
        """An `opinion` that rests on more than the counts replaces theirs, and is never given as proven."""
        if self.p_value is None:
            return Verdict("unknown", self._cannot_compare())
        summary = " ".join(filter(None, [opinion or self._opinion(), self.comparison(), self._margin()]))
        sure = self.strength == "strong" and not opinion
        return Verdict("regression" if self.is_real else "no-regression", summary, (), "proven" if sure else "likely")

    def comparison(self) -> str:
        if self.p_value is None:
            return self._cannot_compare()
        if required := required_pass_rate(self.base, self.rules):
            against = f"where {'a test' if self.before.total else 'a new test'} may fail {100 - required}%"
        else:
            where = f"in {self.base.release}" if self.base and self.base.release else "in the base"
            same = self.base and self.base.release and self.base.release == self.sample.release
            against = f"against {self.before.failed:,} of {self.before.total:,} {'before' if same else where}"
        printed = f", Sippy's {self.printed}" if self.printed else ""
        return f"{failed_of(self.now)}, {against} ({p_words(self.p_value)}{printed})."

    def finding(self, notes: tuple[str, ...] = (), links: tuple[Link, ...] = ()) -> Finding:
        data: dict[str, object] = {
            "test": self.test or None,
            "sample": _counts(self.sample),
            "base": self.base and _counts(self.base),
            "p_value": self.p_value,
            "status": int(self.decision.status),
            "strength": self.strength,
        }
        summary, details = f"Sippy's rule on these counts: {self._sippys()}.", []
        if self.now.total:
            low, high = data["failure_rate_interval"] = rate_interval(self.now)
            data["results_to_flip"] = results_to_flip(self.sample, self.base, self.rules)
            start, end = self.sample.start, self.sample.end
            when = f" from {day(start)} to {day(end - 1)}" if start and end else ""
            details.append(
                f"It failed {share(self.now.rate)} of runs{when} (95% interval {share(low)} to {share(high)})."
            )
        if self.is_real:
            needed = data["clean_runs_needed"] = clean_runs_needed(self.now.rate)
            details.append(f"At that rate, {counted(needed, 'clean run')} in a row would prove a fix.")
        if self.flakier and self.base:
            details.append(
                f"It also passed only on retry in {counted(self.sample.flakes, 'run')}, against {self.base.flakes:,} "
                "in the base. Sippy counts those as passes."
            )
        return Finding("regression", summary, data=data, details=(*details, *notes), links=links)

    def labels(self) -> list[Suggestion]:
        labels = []
        if self.is_real and self.decision.regressed:
            labels.append(("component-regression", "Sippy's rule and the recomputed test both find a regression."))
        if self.now.failed == self.now.total >= 5:
            labels.append(("permafail", f"All {self.now.total:,} runs failed."))
        if self.flakier:
            labels.append(("test-flake", "It fails and then passes on retry more often than it used to."))
        return [Suggestion("jira", f"label {name}", why) for name, why in labels]

    def _cannot_compare(self) -> str:
        if not self.now.total:
            return "The sample has no runs, so nothing can be said. The test may have been renamed or skipped."
        return f"{failed_of(self.now)}, but with no base to compare with, that is not shown to be a change."

    def _opinion(self) -> str:
        if self.decision.status == Status.IMPROVED:
            return "No regression: it passes more often than before."
        if self.is_real:
            return _OPINIONS[self.strength] + ("" if self.decision.regressed else " Sippy's rule does not flag it.")
        if self.decision.regressed:
            return "Could be chance, though Sippy's rule flags it."
        if self.flakier:
            return "Not failing more, but flakier than before."
        return "Too early to call." if self.strength == "thin" else _OPINIONS["none"]

    def _margin(self) -> str:
        """Said only when it is small enough to matter."""
        flip = results_to_flip(self.sample, self.base, self.rules)
        if not flip or flip > 2 or self.strength == "strong" or not self.now.failed:
            return ""
        failures = "One failure" if flip == 1 else "Two failures"
        return (
            f"{failures} fewer would clear it."
            if self.decision.regressed
            else f"{failures} more and Sippy would flag it."
        )

    def _sippys(self) -> str:
        decision, rules = self.decision, self.rules
        words = f"{STATUS_NAMES[decision.status]} (status {int(decision.status)})"
        if decision.status == Status.NOT_SIGNIFICANT and self.strength != "none":
            if self.now.failed < rules.min_failures:
                return f"{words}, as it needs {counted(rules.min_failures, 'failure')}"
            if decision.fisher_exact == 0:
                return f"{words}, as it ignores drops of up to {rules.pity} points"
        flip = results_to_flip(self.sample, self.base, rules) if decision.regressed else None
        return f"{words}; {flip:,} of the failures would have to be passes to clear it" if flip and flip > 2 else words


def _counts(counts: Counts) -> dict[str, int]:
    return {"successes": counts.successes, "failures": counts.failures, "flakes": counts.flakes}
