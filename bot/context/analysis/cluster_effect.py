"""What the cluster's conclusions change in a run's own diagnosis."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from bot.cluster.analysis.conclusion import Conclusion
from bot.model.diagnosis import Advice
from bot.model.evidence import MOST_QUOTES
from bot.runs.advice import RunReason
from bot.runs.records import RunDiagnosis


class ClusterEffect(NamedTuple):
    """The conclusion to show, and where: as the cause, in the summary after it, or on a line of its own."""

    conclusion: Conclusion
    shown_as: Literal["cause", "summary", "context"]


def with_conclusions(
    found: RunDiagnosis, conclusions: Sequence[Conclusion]
) -> tuple[RunDiagnosis, ClusterEffect | None]:
    """The diagnosis as the first conclusion that bears on the run leaves it, and how that conclusion is shown."""
    sure = [conclusion for conclusion in conclusions if conclusion.bears_on_a_run]
    failed = set(found.tests.names)
    for conclusion in sure:
        if explained := failed & conclusion.tests:
            return _explained(found, conclusion, len(explained) / len(failed))
    is_unknown = found.diagnosis.confidence == "unknown"
    relevant = (one for one in sure if one.concerns_any_run or (is_unknown and one.shows_broken_cluster))
    return found, next((ClusterEffect(conclusion, "context") for conclusion in relevant), None)


def _explained(found: RunDiagnosis, conclusion: Conclusion, share: float) -> tuple[RunDiagnosis, ClusterEffect]:
    """The diagnosis after a conclusion that explains a `share` of its failed tests.

    An overlap never replaces a known cause, and gives the advice only if it covers every failed test.
    """
    own, theirs = found.diagnosis, conclusion.diagnosis
    is_open = own.category == "test" and not found.match and not found.operator and share >= 0.5
    is_cause = share == 1 and conclusion.explains_its_tests
    if is_open:
        extra = [line for line in theirs.evidence if all(line.text not in quoted.text for quoted in own.evidence)]
        own = replace(own, evidence=(*own.evidence, *extra)[:MOST_QUOTES])
    if is_cause or (is_open and share == 1):
        advice = Advice(theirs.advice.action, RunReason.CLUSTER_EVENT)
        own = replace(own, category=theirs.category, confidence=theirs.confidence, advice=advice, owner=theirs.owner)
    effect = ClusterEffect(conclusion, "cause" if is_cause else "summary" if is_open else "context")
    return replace(found, diagnosis=own), effect
