"""What a rule returns: observations for the thread and, if it could lead a reply, a conclusion."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from bot.cluster.analysis.observations import Observation, Reason
from bot.failures.build import failure_from_line
from bot.model.diagnosis import Advice, Cause, Confidence, Diagnosis, Owner
from bot.model.evidence import Evidence

_NO_ADVICE, _NO_OWNER = Advice("none", Reason.NONE), Owner()
_ROUTINE_IN_A_RUN = (Reason.NONE, Reason.NEEDS_RUN, Reason.LEASE_LOST, Reason.YOUNG_DELETION)


class Conclusion(Struct, frozen=True):
    """A diagnosis, the observation that it was drawn from, and the failed tests that it bears on."""

    basis: Observation
    diagnosis: Diagnosis
    tests: frozenset[str]

    @property
    def rule(self) -> str:
        return self.basis.rule

    @property
    def is_sure(self) -> bool:
        return self.diagnosis.confidence != "unknown"

    @property
    def bears_on_a_run(self) -> bool:
        """Whether it is worth a line under a run's own verdict."""
        return self.is_sure and self.diagnosis.advice.reason not in _ROUTINE_IN_A_RUN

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


class RuleResult(NamedTuple):
    observations: tuple[Observation, ...] = ()
    conclusion: Conclusion | None = None


def conclude(
    basis: Observation,
    category: str,
    confidence: Confidence,
    advice: Advice = _NO_ADVICE,
    owner: Owner = _NO_OWNER,
    *,
    error: str = "",
    tests: Iterable[str] = (),
    evidence: tuple[Evidence, ...] = (),
) -> Conclusion:
    """A conclusion drawn from one observation.

    `error` is the line that reports the fault, if one does. `evidence` defaults to the observation's.
    """
    names = frozenset(tests)
    cause = Cause(basis.rule, failure_from_line(error, sorted(names)))
    return Conclusion(basis, Diagnosis(category, cause, evidence or basis.evidence, confidence, advice, owner), names)
