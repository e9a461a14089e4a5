"""Words the answer to `/triage intervals`."""

from msgspec.structs import replace

from bot.cluster.analysis.observations import ClusterActivity
from bot.cluster.records import RunIntervals
from bot.messages.cluster import assessment_report
from bot.messages.cluster import next_step as cluster_step
from bot.messages.run.advice import next_step
from bot.messages.run.report import run_subject, with_offer
from bot.model.diagnosis import Advice
from bot.model.report import Report, Retest, Verdict
from bot.runs.advice import RunReason, command_for, fitted
from bot.runs.records import DiagnosedRun

TESTS_NOT_PLACED = "The intervals do not say when the failed tests ran, so this is the whole run."
_FILES = {
    "read": "are empty",
    "missing": "are not there (only openshift-tests writes them)",
    "unreadable": "could not be read",
}


def intervals_report(intervals: RunIntervals, diagnosed: DiagnosedRun) -> Report:
    found, tests, subject = intervals.found, intervals.tests, run_subject(diagnosed)
    if not intervals.shows_the_run:
        summary = f"This run's interval files {_FILES[intervals.files]}, so what the cluster was doing is not known."
        return Report(Verdict("unknown", summary), unread=found.unread, subject=subject, run=diagnosed.run)
    report = assessment_report(found, subject)
    is_unplaced = bool(tests) and intervals.files == "read" and not found.failed_tests
    report = replace(
        report,
        retest=_retest(intervals, diagnosed),
        next_step="",
        context=(*report.context, *[TESTS_NOT_PLACED] * is_unplaced),
        failed_tests=tests,
        tests_named=report.tests_named if len(tests) == 1 else 0,
        run=diagnosed.run,
    )
    return with_offer(report)


def _retest(intervals: RunIntervals, diagnosed: DiagnosedRun) -> Retest:
    """The cluster's advice, unless the run has a known cause, which outweighs an overlap."""
    found, run, lead, step = diagnosed.found, diagnosed.run, intervals.found.lead, ""
    if fitted(found.diagnosis.advice, run).action not in ("fix", "wait", "override"):
        found = found.advised(Advice(lead.diagnosis.advice.action, RunReason.CLUSTER_EVENT))
        # The step for mere activity is to give the run, which has been done.
        step = "" if isinstance(lead.basis, ClusterActivity) else cluster_step(lead)
    advice = fitted(found.diagnosis.advice, run)
    return Retest(advice.action, command_for(advice, run), next_step(found, run, cluster_step=step))
