"""Draws one conclusion from a job's history.

The cause is `regressed`, `stalled`, `too-few-runs` or `steady`. The advice's reason is `triage-first-bad-run`,
`triage-newest-run`, `wait-for-runs` or empty.
"""

from bot.failures.build import failure_from_line
from bot.features.history.analysis.detection import JobHistory
from bot.features.regression.analysis.decision import strength
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.model.failure import Failure, Place

FEWEST_STALLED = 4


def is_stalled(history: JobHistory) -> bool:
    return history.stalled >= FEWEST_STALLED


def diagnose(history: JobHistory) -> Diagnosis:
    place = Place(history.job)
    advice = Advice(reason="triage-newest-run" if is_stalled(history) else "triage-first-bad-run")
    if history.groups:
        first, *others = (failure_from_line("", (found.test for found in group), place) for group in history.groups)
        sure = strength(history.groups[0][0].p_value * history.judged) in ("strong", "fair")
        cause = Cause("regressed", first)
        return Diagnosis("regression", cause, (), "proven" if sure else "likely", advice, other_failures=tuple(others))
    if is_stalled(history):
        return Diagnosis("regression", Cause("stalled", Failure(place=place)), confidence="likely", advice=advice)
    if not history.judged:
        return Diagnosis("unknown", Cause("too-few-runs"), advice=Advice(reason="wait-for-runs"))
    return Diagnosis("no-regression", Cause("steady"), confidence="likely")
