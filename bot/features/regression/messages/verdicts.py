"""The verdict for each cause kind, and the next step for each advice reason."""

from bot.features.regression.analysis.codes import RegressionKind as Kind
from bot.features.regression.analysis.codes import RegressionStep as Step
from bot.features.regression.analysis.diagnosis import Investigation, RegressionResults
from bot.features.regression.analysis.failed_runs import error_groups
from bot.features.regression.analysis.onset import last_good
from bot.features.regression.messages.counts import comparison, margin
from bot.features.regression.messages.numbers import failed_of
from bot.features.regression.messages.suspects import pull_name
from bot.model.diagnosis import Diagnosis
from bot.statistics.decision import tally
from bot.statistics.exact import clean_runs_needed
from bot.text.wording import counted

_ON_THE_COUNTS: dict[str, str] = {
    Kind.REAL: "A real regression.",
    Kind.PROBABLY_REAL: "Probably real.",
    Kind.THIN_EVIDENCE: "Probably real, on thin evidence.",
    Kind.MAYBE_CHANCE: "Could be chance, though Sippy's rule flags it.",
    Kind.TOO_EARLY: "Too early to call.",
    Kind.NOT_SHOWN: "No regression shown.",
    Kind.FLAKIER: "Not failing more, but flakier than before.",
    Kind.IMPROVED: "No regression: it passes more often than before.",
    Kind.ONE_ERROR: "Probably real: few failures, but one error.",
    Kind.ONLY_MASS_FAILURES: "It fails more, but only in runs where many other tests fail too.",
    Kind.MOSTLY_MASS_FAILURES: "It fails more, but mostly in runs where many other tests fail too.",
    Kind.NEW_JOBS: "It fails more, but in jobs that the base did not have.",
    Kind.JOB_MIX: "Probably a change in which jobs ran, and not in the test.",
}
_ON_LATER_RUNS: dict[str, str] = {
    Kind.CONFIRMED_LATER: "Real, as later runs confirm.",
    Kind.FIXED: "Fixed.",
    Kind.STOPPED_FAILING: "It has stopped failing.",
    Kind.FAILING_AFTER_FIX: "Failing again after the fix.",
    Kind.SAME_ERROR_AFTER_FIX: "Failing again after the fix, with the same error.",
    Kind.NEW_ERROR_AFTER_FIX: "Failing again after the fix, but with a different error.",
}
STEPS: dict[str, str] = {
    Step.NOTHING_TO_FIX: "Nothing to fix on these counts.",
    Step.GIVE_COUNTS: "Add the counts from the test's details page in Sippy, or a failed run's link.",
    Step.GIVE_BASE: "Give the base's counts too, as in 27/3/0 vs 83/0/0, or the Sippy link.",
    Step.GIVE_ONE_TEST: "Give one test's name or link for its onset and errors, or ask for this view's digest.",
    Step.CHECK_TEST_RUNS: "Check that the test still runs under this name.",
    Step.CHECK_JOBS_RUN: "Check that the test and its jobs still run under these names.",
    Step.COMPARE_ERRORS: "Check whether the failed runs share one error, which would settle it sooner than more runs.",
    Step.FIND_FIRST_FAILURE: "Find the first failed run and look at the PRs that entered its payload.",
    Step.COMPARE_VARIANTS: "Look at what sets these variants apart from those that pass.",
    Step.WAIT_FOR_RUNS: "Wait for more runs: {needed:,} clean ones in a row would rule it out.",
    Step.CHECK_FIRST_ATTEMPT: "Look at why the first attempt fails.",
    Step.COMPARE_BUGS: "Compare with {bug}, and close one as a duplicate if they match.",
    Step.COMPARE_BEFORE_FILING: "Compare with {bug} before filing a new bug.",
    Step.ASK_JOB_OWNERS: "Take the quoted error to the owners of the CI job before looking at the product.",
    Step.TRIAGE_WHOLE_RUN: (
        "Triage {failed_run} as a whole: what broke there is more likely the cause than this test."
    ),
    Step.COMPARE_JOBS: "Look at what sets {job} apart from the jobs that pass.",
    Step.CHECK_SUSPECTS: "Check the suspect PRs against the error, and try a revert of the likeliest in a payload job.",
    Step.TRY_REVERT: "Try a revert of {pull} in a payload job.",
    Step.COMPARE_RUNS: 'See what changed from the last good run to the first bad one: "compare {ends}".',
    Step.READ_ERROR: 'Read the whole failure behind the quoted error: "brief {quoted_run}".',
    Step.FILE_NEW_BUG: "File a new bug: a different error points to a new cause.",
    Step.COMPARE_WITH_BEFORE: "Compare the errors before reopening: a different one points to a new cause.",
    Step.REOPEN_BUG: "Check that the failed runs' payloads hold the fix; if they do, reopen the bug.",
    Step.CLOSE_BUG: "The bug can be closed.",
    Step.CLOSE_ANY_BUG: "Close its bug, if it has one.",
    Step.WAIT_FOR_OTHERS: "Wait for Sippy to close the other regressions.",
    Step.WAIT_TO_CLOSE: "Wait for {missing} before closing it.",
}


def verdict_summary(diagnosis: Diagnosis, results: RegressionResults) -> str:
    kind, assessment = diagnosis.cause.kind, results.assessment
    if kind in (Kind.NO_RUNS, Kind.NO_BASE):
        return comparison(assessment)
    if kind in _ON_LATER_RUNS:
        was = "" if assessment.p_value is None else f" At the time, {comparison(assessment)}"
        later = failed_of(tally(results.later, assessment.rules))
        return _ON_LATER_RUNS[kind] + was + (f" Since then, {later}." if kind == Kind.CONFIRMED_LATER else "")
    is_unflagged = kind in (Kind.REAL, Kind.PROBABLY_REAL) and not assessment.decision.regressed
    sippy = "Sippy's rule does not flag it." if is_unflagged else ""
    return " ".join(filter(None, [_ON_THE_COUNTS[kind], sippy, comparison(assessment), margin(assessment)]))


def next_step(diagnosis: Diagnosis, results: RegressionResults, found: Investigation) -> str:
    recent, jobs, rate = results.recent, results.robustness.jobs, results.assessment.now.rate
    ends = (found.onset.first_bad, last_good(found.onset, found.changes)) if found.onset and found.onset.good else ()
    quoted = next((group[0].run_id or group[0].url for group in error_groups(found.failures)), "")
    return STEPS[diagnosis.advice.reason].format(
        ends=" ".join(run.id for run in ends),
        quoted_run=quoted or "<a failed run>",
        failed_run=f"run {quoted}" if quoted else "one of the failed runs",
        needed=clean_runs_needed(rate) if rate else 0,
        bug=found.open_duplicate and found.open_duplicate.triage.key,
        pull=found.suspects and found.suspects.blamed and pull_name(found.suspects.blamed),
        job=jobs and jobs.worst,
        missing=recent and counted(recent.needed - recent.clean, "more clean run"),
    )
