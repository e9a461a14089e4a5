"""Whether a regression is still there without mass-failure runs, within single jobs, and against another base."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from bot.features.regression.analysis.codes import RegressionKind
from bot.features.regression.analysis.counts import CountAssessment
from bot.formats.readiness import Counts, Details, JobStats, Period, RunResult
from bot.statistics.decision import tally
from bot.statistics.exact import Tally, stratified
from bot.statistics.shared_runs import MASS_FAILURE

# Comparing within jobs costs some power, so a result just past 0.05 is no sign of a changed mix.
MIX_EXPLAINS_IT = 0.15
MOST_STRATIFIED_FAILURES = 20_000


class MassFailures(Struct, frozen=True):
    """`count` of the test's failures were in runs where many tests failed. `without` leaves those runs out."""

    count: int
    without: CountAssessment

    @property
    def doubt(self) -> RegressionKind | None:
        if self.without.strength != "none" or self.count <= self.without.now.failed:
            return None
        return RegressionKind.MOSTLY_MASS_FAILURES if self.without.now.failed else RegressionKind.ONLY_MASS_FAILURES


class JobSpread(Struct, frozen=True):
    """The test fails in `failing` of `total` jobs. `p_value` compares each job only with itself."""

    total: int
    failing: int
    worst: str
    worst_results: Tally
    p_value: float | None = None
    doubt: RegressionKind | None = None

    @property
    def is_one_job(self) -> bool:
        return self.failing == 1 < self.total


class Robustness(Struct, frozen=True):
    """`asked_base` uses the base that was asked for, where Sippy took a better one, which makes alarms more likely."""

    mass: MassFailures | None = None
    jobs: JobSpread | None = None
    asked_base: CountAssessment | None = None

    @property
    def doubt(self) -> RegressionKind | None:
        """An explanation of the counts other than a regression in this test."""
        return next((check.doubt for check in (self.mass, self.jobs) if check and check.doubt), None)


def check_robustness(assessment: CountAssessment, details: Details) -> Robustness:
    if not assessment.is_real:
        return Robustness()
    jobs = details.analyses[0].jobs or ()
    asked = details.analyses[1].base if details.analyses[1:] else None
    asked_base = replace(assessment, base=asked, printed=None) if asked and asked.total else None
    return Robustness(_mass_failures(assessment, jobs), _job_spread(assessment, jobs), asked_base)


def _without_mass_failures(period: Period, runs: Iterable[RunResult]) -> Period:
    mass = sum((run.counts for run in runs if run.failed_tests > MASS_FAILURE), Counts())
    return replace(period, **{name: max(0, getattr(period, name) - n) for name, n in asdict(mass).items()})


def _mass_failures(assessment: CountAssessment, jobs: Sequence[JobStats]) -> MassFailures | None:
    if not (runs := [run for job in jobs for run in job.sample_runs or ()]):
        return None
    base_runs = (run for job in jobs for run in job.base_runs or ())
    base = assessment.base and _without_mass_failures(assessment.base, base_runs)
    without = replace(assessment, sample=_without_mass_failures(assessment.sample, runs), base=base)
    return MassFailures(assessment.now.failed - without.now.failed, without)


def _job_spread(assessment: CountAssessment, jobs: Sequence[JobStats]) -> JobSpread | None:
    rules = assessment.rules
    sides = {job.job: (tally(job.sample, rules), tally(job.base, rules)) for job in jobs if job.sample.total}
    failing = [name for name, (sample, _) in sides.items() if sample.failed]
    if len(jobs) < 2 or not failing:
        return None
    worst = max(failing, key=lambda name: sides[name][0].failed)
    spread = JobSpread(len(sides), len(failing), worst, sides[worst][0])
    if not assessment.before.total or assessment.now.failed + assessment.before.failed > MOST_STRATIFIED_FAILURES:
        return spread
    paired = [(sample, base) for sample, base in sides.values() if base.total]
    if (p := stratified(paired)) < MIX_EXPLAINS_IT:
        return replace(spread, p_value=p)
    in_new_jobs = 2 * sum(sample.failed for sample, _ in paired) < assessment.now.failed
    return replace(spread, p_value=p, doubt=RegressionKind.NEW_JOBS if in_new_jobs else RegressionKind.JOB_MIX)
