"""What the analysis of a run arrives at, before it is worded as a report."""

from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from bot.config.signatures import Signature
from bot.failures.fingerprint import says_the_same
from bot.features.run.analysis.signatures import Known
from bot.model.diagnosis import Action, Confidence
from bot.model.evidence import Evidence
from bot.model.report import Finding


class Mark(Struct, frozen=True):
    """One failure in a form that can be compared between runs: a test, if it was one, and its error's fingerprint."""

    test: str
    error: str

    def same_as(self, other: "Mark") -> bool:
        return self.test == other.test and says_the_same(self.error, other.error)

    @property
    def signature(self) -> str:
        return sha256(f"{self.test}\n{self.error}".encode()).hexdigest()[:16]


class Cause(Struct, frozen=True):
    """`advice` assumes a presubmit. `remedy` is what to do, in words. `known` is the signature that matched."""

    category: str
    summary: str
    evidence: tuple[Evidence, ...] = ()
    confidence: Confidence = "likely"
    advice: Action = "none"
    remedy: str = ""
    known: Signature | None = None
    marks: tuple[Mark, ...] = ()
    failed_tests: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def settled(self) -> bool:
        """Whether the advice comes from a signature, and is more than a default for the category."""
        return bool(self.known and self.known.advice)

    def explained_by(self, known: Known | None) -> "Cause":
        """With what a signature knows in place of what the general method assumed. The summary is the caller's."""
        if not known:
            return self
        signature = known.signature
        advice = signature.advice or self.advice
        return replace(
            self,
            category=signature.category or self.category,
            confidence=signature.confidence,
            advice=advice,
            remedy=known.next_step or (self.remedy if advice == self.advice else ""),
            known=signature,
        )
