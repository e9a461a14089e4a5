"""Draws one conclusion from a job's history.

The cause is `broken`, `regressed`, `stalled`, `unreliable`, `too-few-runs` or `steady`. The advice's reason is
`find-the-change`, `triage-first-bad-run`, `triage-newest-run`, `wait-for-runs` or empty.
"""

from msgspec.structs import replace

from bot.failures.build import failure_from_line
from bot.features.history.analysis.causes import FEWEST_BROKEN, JobCauses
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.model.failure import Failure, Place
from bot.statistics.decision import strength
from bot.statistics.job_history import JobHistory

FEWEST_STALLED = 4
# A job that fails this share of its runs is not well, even if it is no worse than it was.
UNRELIABLE_SHARE = 0.2


def is_stalled(history: JobHistory) -> bool:
    return history.stalled >= FEWEST_STALLED


def diagnose(history: JobHistory, causes: JobCauses) -> Diagnosis:
    found = _from_results(history)
    shared = [group[0].found for group in causes.shared]
    if not shared:
        return found
    failures, evidence = [each.failure for each in shared], shared[0].diagnosis.evidence[:1]
    if causes.breakage:
        others = (*failures[1:], *(found.failures if history.groups else ()))
        advice = Advice(reason="find-the-change")
        return Diagnosis("regression", Cause("broken", failures[0]), evidence, "likely", advice, other_failures=others)
    return replace(found, evidence=evidence, other_failures=(*found.other_failures, *failures))


def _from_results(history: JobHistory) -> Diagnosis:
    place = Place(history.job)
    advice = Advice(reason="triage-newest-run" if is_stalled(history) else "triage-first-bad-run")
    if history.groups:
        first, *others = (failure_from_line("", (found.test for found in group), place) for group in history.groups)
        sure = strength(history.groups[0][0].p_value * history.judged) in ("strong", "fair")
        cause = Cause("regressed", first)
        return Diagnosis("regression", cause, (), "proven" if sure else "likely", advice, other_failures=tuple(others))
    if is_stalled(history):
        return Diagnosis("regression", Cause("stalled", Failure(place=place)), confidence="likely", advice=advice)
    failed = len(history.failed_runs)
    if len(history.streak) >= FEWEST_BROKEN or failed >= max(2, UNRELIABLE_SHARE * len(history.outcomes)):
        return Diagnosis("unreliable", Cause("unreliable", Failure(place=place)), confidence="likely")
    if not history.judged:
        return Diagnosis("unknown", Cause("too-few-runs"), advice=Advice(reason="wait-for-runs"))
    return Diagnosis("no-regression", Cause("steady"), confidence="likely")
