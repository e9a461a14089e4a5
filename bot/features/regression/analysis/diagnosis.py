"""Decides whether a regression is real or fixed, whose it is, and what to do next."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.failures.build import quote_of
from bot.features.regression.analysis.claims import Contradiction, Remarks
from bot.features.regression.analysis.codes import RegressionKind as Kind
from bot.features.regression.analysis.codes import RegressionStep as Step
from bot.features.regression.analysis.counts import CountAssessment
from bot.features.regression.analysis.duplicates import Duplicate
from bot.features.regression.analysis.failed_runs import (
    RunFailure,
    common_failure,
    error_groups,
    find_owner,
    same_since_fix,
)
from bot.features.regression.analysis.onset import Onset, PayloadChanges
from bot.features.regression.analysis.robustness import Robustness
from bot.features.regression.analysis.suspects import RegressionSuspects
from bot.formats.readiness import Counts
from bot.model.diagnosis import Advice, Cause, Confidence, Diagnosis, Owner
from bot.model.failure import Failure
from bot.statistics.decision import SippyStatus, p_value, strength
from bot.statistics.progress import WORST_FIRST, RecentRuns

_BY_STRENGTH = {"strong": Kind.REAL, "fair": Kind.PROBABLY_REAL, "thin": Kind.THIN_EVIDENCE}
_AFTER_FIX = {True: Kind.SAME_ERROR_AFTER_FIX, False: Kind.NEW_ERROR_AFTER_FIX, None: Kind.FAILING_AFTER_FIX}
_PROVEN = (Kind.REAL, Kind.CONFIRMED_LATER, Kind.SAME_ERROR_AFTER_FIX)


class RegressionResults(Struct, frozen=True, kw_only=True):
    """One test's counts and recent runs, in one set of variants or, with `all_variants`, in a whole release.

    `status` is what Sippy shows for it now. `later` are the results between the sample's end and any fix.
    """

    assessment: CountAssessment
    recent: RecentRuns | None = None
    fixed_at: float | None = None
    variants: str = ""
    all_variants: bool = False
    component: str = ""
    url: str = ""
    status: int | None = None
    later: Counts = Counts()
    robustness: Robustness = Robustness()
    remarks: Remarks = Remarks()
    contradictions: tuple[Contradiction, ...] = ()

    @property
    def urgency(self) -> tuple[int, bool]:
        """Lowest first. One whose recent runs could not be read ranks below the failing and above the quiet."""
        return 2 * WORST_FIRST.index(self.recent.state) if self.recent else 3, not self.assessment.is_real


class Investigation(Struct, frozen=True, kw_only=True):
    """What was fetched for the one regression that leads the reply. `own_key` is the bug that was asked about."""

    onset: Onset | None = None
    suspects: RegressionSuspects | None = None
    failures: tuple[RunFailure, ...] = ()
    duplicates: tuple[Duplicate, ...] = ()
    own_key: str = ""

    @property
    def changes(self) -> PayloadChanges | None:
        return self.suspects.changes if self.suspects else None

    @property
    def open_duplicate(self) -> Duplicate | None:
        """An open bug that may cover the regression. Of two bugs, only the newer is the other's duplicate."""
        return next((one for one in self.duplicates if not (one.triage.resolved or one.is_newer)), None)


def diagnose(results: RegressionResults, found: Investigation) -> Diagnosis:
    """With nothing but an assessment in `results`, and nothing `found`, this judges the counts alone."""
    kind, test = _kind(results, found.failures), results.assessment.test
    common = common_failure(found.failures)
    distinct = [group[0] for group in error_groups(found.failures)]
    quotes = (quote_of(first.failure, first.run_id or first.url, first.url or None) for first in distinct[:1])
    category = _category(kind, results.assessment)
    confidence: Confidence = "proven" if kind in _PROVEN and not results.contradictions else "likely"
    return Diagnosis(
        category,
        Cause(kind, common or Failure(tests=(test,) if test else ())),
        tuple(filter(None, quotes)),
        "unknown" if category == "unknown" else confidence,
        Advice(reason=_step_by_recent_runs(results, found, kind) or _step(results, found)),
        find_owner(test, results.component, found.failures).owner,
        tuple(first.failure for first in distinct[bool(common) :]),
    )


def diagnose_without_counts(component: str) -> Diagnosis:
    advice = Advice(reason=Step.GIVE_COUNTS)
    return Diagnosis("unknown", Cause(Kind.NO_COUNTS), advice=advice, owner=Owner(component=component))


def allowing_for_others(lead: RegressionResults, all_read: bool, still_open: int) -> RegressionResults:
    """A bug is quiet only if all its examined regressions were read, and fixed only if Sippy has closed the rest."""
    if not lead.recent or lead.recent.state in ("failing", "failing-after-fix"):
        return lead
    if not all_read:
        return replace(lead, recent=None)
    if still_open and lead.recent.state == "fixed":
        return replace(lead, recent=replace(lead.recent, state="quiet", others_open=still_open))
    return lead


def _category(kind: Kind, assessment: CountAssessment) -> str:
    if kind in (Kind.FIXED, Kind.STOPPED_FAILING):
        return "fixed"
    if kind in (Kind.NO_RUNS, Kind.NO_BASE):
        return "unknown"
    return "regression" if assessment.is_real or kind in _AFTER_FIX.values() else "no-regression"


def _kind(results: RegressionResults, failures: Sequence[RunFailure]) -> Kind:
    assessment = results.assessment
    state = results.recent and results.recent.state
    if state == "failing-after-fix":
        return _AFTER_FIX[same_since_fix(failures, results.fixed_at or 0)]
    if state == "fixed" and (results.fixed_at or assessment.is_real or assessment.decision.regressed):
        return Kind.FIXED if results.fixed_at else Kind.STOPPED_FAILING
    if assessment.p_value is None:
        return Kind.NO_BASE if assessment.now.total else Kind.NO_RUNS
    if results.robustness.doubt:
        return results.robustness.doubt
    # The sample was picked from thousands for looking bad. The runs after it were not, so they are a fair test.
    is_confirmed = strength(p_value(results.later, assessment.base, assessment.rules)) in ("strong", "fair")
    if is_confirmed and assessment.is_real and assessment.strength != "strong":
        return Kind.CONFIRMED_LATER
    if assessment.is_real and assessment.strength == "thin" and len(failures) > 2 and common_failure(failures):
        return Kind.ONE_ERROR
    return _kind_by_counts(assessment)


def _kind_by_counts(assessment: CountAssessment) -> Kind:
    if assessment.decision.status == SippyStatus.IMPROVED:
        return Kind.IMPROVED
    if assessment.is_real:
        return _BY_STRENGTH[assessment.strength]
    if assessment.decision.regressed:
        return Kind.MAYBE_CHANCE
    if assessment.flakier:
        return Kind.FLAKIER
    return Kind.TOO_EARLY if assessment.strength == "thin" else Kind.NOT_SHOWN


def _step_by_recent_runs(results: RegressionResults, found: Investigation, kind: Kind) -> Step | None:
    recent = results.recent
    if not recent or recent.state == "failing" or not (results.fixed_at or results.assessment.is_real):
        return None
    if recent.state == "failing-after-fix":
        of_new_error = Step.COMPARE_WITH_BEFORE if found.own_key else Step.FILE_NEW_BUG
        return of_new_error if kind == Kind.NEW_ERROR_AFTER_FIX else Step.REOPEN_BUG
    if recent.state == "fixed":
        return Step.CLOSE_BUG if found.own_key or results.fixed_at else Step.CLOSE_ANY_BUG
    if recent.basis in ("no-runs", "stopped-running"):
        return Step.CHECK_JOBS_RUN
    if recent.others_open:
        return Step.WAIT_FOR_OTHERS
    return Step.WAIT_TO_CLOSE if results.fixed_at else None


def _step(results: RegressionResults, found: Investigation) -> Step:
    mass, jobs = results.robustness.mass, results.robustness.jobs
    if not results.assessment.is_real:
        return _step_by_counts(results.assessment)
    if (duplicate := found.open_duplicate) and (found.own_key or not duplicate.is_filed):
        return Step.COMPARE_BUGS if found.own_key else Step.COMPARE_BEFORE_FILING
    if any(failure.category == "infrastructure" for failure in found.failures[:1]):
        return Step.ASK_JOB_OWNERS
    if mass and mass.doubt:
        # One error in every mass failure can be this test's own, or the cause of the rest.
        if not common_failure(found.failures):
            return Step.TRIAGE_WHOLE_RUN
    elif jobs and jobs.doubt:
        return Step.COMPARE_JOBS
    if found.suspects and found.suspects.matches:
        return Step.TRY_REVERT if found.suspects.blamed else Step.CHECK_SUSPECTS
    if jobs and jobs.is_one_job and not jobs.doubt:
        return Step.COMPARE_JOBS
    if found.onset and found.onset.good:
        return Step.COMPARE_RUNS
    return Step.READ_ERROR if found.failures else _step_by_counts(results.assessment)


def _step_by_counts(assessment: CountAssessment) -> Step:
    if assessment.p_value is None:
        return Step.GIVE_BASE if assessment.now.total else Step.CHECK_TEST_RUNS
    if assessment.is_real:
        find_cause = Step.COMPARE_VARIANTS if assessment.compares_variants else Step.FIND_FIRST_FAILURE
        return Step.COMPARE_ERRORS if assessment.strength == "thin" else find_cause
    if assessment.decision.regressed or assessment.strength == "thin":
        return Step.WAIT_FOR_RUNS
    return Step.CHECK_FIRST_ATTEMPT if assessment.flakier else Step.NOTHING_TO_FIX
