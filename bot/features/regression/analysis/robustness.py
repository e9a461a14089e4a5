"""Whether a regression is still there without mass-failure runs, and within single jobs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from bot.features.regression.analysis.assessment import Assessment, failed_of, p_words
from bot.features.regression.analysis.decision import strength, tally
from bot.features.regression.analysis.signals import MASS_FAILURE
from bot.features.regression.analysis.statistics import stratified
from bot.formats.readiness import Counts, Details, JobStats, Period, RunResult
from bot.text.wording import counted

# Comparing within jobs costs some power, so a result just past 0.05 is no sign of a changed mix.
MIX_EXPLAINS_IT = 0.15
MOST_STRATIFIED_FAILURES = 20_000


class Check(NamedTuple):
    """`doubt` leads the verdict in place of the usual opinion, and `step` is what to do about the result."""

    note: str = ""
    doubt: str = ""
    step: str = ""
    by_mass: bool = False


def checks(assessment: Assessment, details: Details) -> list[Check]:
    if not assessment.is_real:
        return []
    jobs = details.analyses[0].jobs or ()
    found = _without_mass_failures(assessment, jobs), _within_jobs(assessment, jobs), _other_base(assessment, details)
    return [check for check in found if check.note]


def _less(period: Period, runs: Iterable[RunResult]) -> Period:
    mass = sum((run.counts for run in runs if run.failed_tests > MASS_FAILURE), Counts())
    return replace(period, **{name: max(0, getattr(period, name) - n) for name, n in asdict(mass).items()})


def _without_mass_failures(assessment: Assessment, jobs: Sequence[JobStats]) -> Check:
    runs = [run for job in jobs for run in job.sample_runs or ()]
    base = assessment.base and _less(assessment.base, (run for job in jobs for run in job.base_runs or ()))
    calm = replace(assessment, sample=_less(assessment.sample, runs), base=base)
    mass = assessment.now.failed - calm.now.failed
    if not mass:
        return Check(f"None of its failures was in a run with more than {MASS_FAILURE} failed tests." if runs else "")
    note = (
        f"{mass:,} of its {assessment.now.failed:,} failures came in runs with more than {MASS_FAILURE} failed tests."
    )
    if calm.p_value is not None:
        note += f" Without those, {failed_of(calm.now)}" + (f" ({p_words(calm.p_value)})." if calm.now.failed else ".")
    if calm.strength != "none":
        return Check(note)
    wholly = "only" if not calm.now.failed else "mostly" if mass > calm.now.failed else ""
    if not wholly:
        return Check(note)
    step = "Triage one of the failed runs as a whole: what broke there is more likely the cause than this test."
    return Check(note, f"It fails more, but {wholly} in runs where many other tests fail too.", step, by_mass=True)


def _within_jobs(assessment: Assessment, jobs: Sequence[JobStats]) -> Check:
    rules = assessment.rules
    sides = {job.job: (tally(job.sample, rules), tally(job.base, rules)) for job in jobs if job.sample.total}
    failing = [name for name, (sample, _) in sides.items() if sample.failed]
    if len(jobs) < 2 or not failing:
        return Check()
    worst = max(failing, key=lambda name: sides[name][0].failed)
    only_job = len(failing) == 1 < len(sides)
    step = f"Look at what sets {worst} apart from the jobs that pass."
    spread = f"It fails in {len(failing)} of {counted(len(sides), 'job')}"
    if only_job:
        spread = f"Of {len(sides)} jobs it fails only in {worst}, where {failed_of(sides[worst][0])}"
    if not assessment.before.total or assessment.now.failed + assessment.before.failed > MOST_STRATIFIED_FAILURES:
        return Check(f"{spread}.", step=step if only_job else "")
    paired = [(sample, base) for sample, base in sides.values() if base.total]
    p = stratified(paired)
    if p < MIX_EXPLAINS_IT:
        holds = "holds" if strength(p) != "none" else "is weaker"
        return Check(
            f"{spread}. Comparing each job only with itself, the change {holds} ({p_words(p)}).",
            "",
            step if only_job else "",
        )
    if 2 * sum(sample.failed for sample, _ in paired) < assessment.now.failed:
        note = f"{spread}. The jobs that also ran in the base show no change."
        return Check(note, "It fails more, but in jobs that the base did not have.", step)
    note = f"{spread}. Comparing each job only with itself, there is no change ({p_words(p)})."
    return Check(note, "Probably a change in which jobs ran, and not in the test.", step)


def _other_base(assessment: Assessment, details: Details) -> Check:
    """Taking the better of two bases makes alarms more likely, so the other is shown too."""
    if len(details.analyses) < 2 or not (asked := details.analyses[1].base) or not asked.total:
        return Check()
    other = replace(assessment, base=asked, printed="")
    return Check(f"Sippy fell back to an earlier, better base. On the one asked for, {other.comparison()}")
