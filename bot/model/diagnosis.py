"""What an analysis concludes, before anything is worded."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.model.evidence import Evidence
from bot.model.failure import Failure

Action = Literal["retest", "wait", "fix", "override", "none"]
Confidence = Literal["proven", "likely", "unknown"]
Chooser = Literal["rules", "model"]
# The change under test, the product, a test itself, or the CI system and the services around it.
Side = Literal["change", "product", "test", "ci", "unknown"]


class Advice(Struct, frozen=True):
    """`reason` is a code. The feature that gives it lists its codes, and its messages word them."""

    action: Action = "none"
    reason: str = ""


class Cause(Struct, frozen=True):
    """`kind` is a code, listed and worded like a reason. `rule` names the signature that matched, if one did."""

    kind: str
    failure: Failure = Failure()
    rule: str = ""


class Owner(Struct, frozen=True):
    """Whose failure it is. `component` is an OCPBUGS component."""

    side: Side = "unknown"
    component: str = ""


class SecondReading(Struct, frozen=True):
    """What a language model made of the excerpt. `category` and `confidence` are the ranking's, from before it."""

    outcome: Literal["chose", "agreed", "added", "doubted"]
    model: str
    category: str
    confidence: Confidence


class Diagnosis(Struct, frozen=True):
    """`other_failures` are the distinct failures seen beside the cause's own, the most telling first.

    `former_keys` are those of the lines that came close to leading, by which an earlier release may have stored it.
    """

    category: str
    cause: Cause
    evidence: tuple[Evidence, ...] = ()
    confidence: Confidence = "unknown"
    advice: Advice = Advice()
    owner: Owner = Owner()
    other_failures: tuple[Failure, ...] = ()
    former_keys: tuple[str, ...] = ()
    second_reading: SecondReading | None = None

    @property
    def failures(self) -> tuple[Failure, ...]:
        return self.cause.failure, *self.other_failures

    @property
    def chosen_by(self) -> Chooser:
        return "model" if self.second_reading and self.second_reading.outcome == "chose" else "rules"

    @property
    def as_ranked(self) -> "Diagnosis":
        """With the ranking's own category and confidence, for whatever the bot remembers or does unasked."""
        before = self.second_reading
        return replace(self, category=before.category, confidence=before.confidence) if before else self
