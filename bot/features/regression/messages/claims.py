"""Where a bug's description differs from its own counts or from Sippy's."""

from collections.abc import Iterator, Sequence

from bot.features.regression.analysis.claims import Contradiction, Remarks, UnreadCounts, WrongProbability, WrongRate
from bot.features.regression.analysis.counts import CountAssessment
from bot.features.regression.messages.numbers import failed_of, p_words
from bot.features.regression.parsers.numbers import MOST_RESULTS
from bot.model.report import Finding

_FAULTS = {
    "no-successes": "has no readable number of successes",
    "no-failures": "has no readable number of failures",
    "too-many": f"has more than {MOST_RESULTS:,} results",
}


def remark_lines(remarks: Remarks, assessment: CountAssessment) -> Iterator[str]:
    if remarks.overstated and assessment.p_value is not None:
        yield (
            f"The {remarks.overstated} in the description overstates it: Sippy prints 100 - p, which is near 100 for "
            f"any regression. Its earlier formula gives {(1 - assessment.p_value) * 100:.2f}%."
        )
    if remarks.kept_open:
        yield "Sippy's looser rule for a regression that is already open still flags it."
    if remarks.outdated:
        yield f"These are Sippy's counts now. The description has: {failed_of(remarks.outdated)}."


def contradictions_finding(contradictions: Sequence[Contradiction]) -> Finding:
    summary = "The description's numbers do not add up, so it may have been edited; the counts were used."
    if any(isinstance(contradiction, UnreadCounts) for contradiction in contradictions):
        summary = "Some of the description's counts could not be read."
    return Finding("regression-counts", summary, details=tuple(map(_contradiction, contradictions)), in_headline=True)


def _contradiction(contradiction: Contradiction) -> str:
    match contradiction:
        case UnreadCounts(side, fault):
            return f"The {side} {_FAULTS[fault]}."
        case WrongRate(side, period, actual, stated):
            return (
                f"The {side}'s counts ({period.successes:,} passed, {period.failures:,} failed, {period.flakes:,} "
                f"flaked) give a success rate of {actual:.2f}%, not the stated {stated}."
            )
        case WrongProbability(p_value, actual, stated):
            return f"The counts give {p_words(p_value)}, for which Sippy would print {actual:.2f}%, not {stated}."
