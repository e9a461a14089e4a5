"""What a test's counts show, with Sippy's decision and the checks on it."""

from collections.abc import Iterator

from bot.features.regression.analysis.codes import RegressionKind
from bot.features.regression.analysis.counts import CountAssessment
from bot.features.regression.analysis.diagnosis import RegressionResults
from bot.features.regression.analysis.robustness import JobSpread, MassFailures
from bot.features.regression.messages.claims import remark_lines
from bot.features.regression.messages.numbers import day, failed_of, p_words, share
from bot.formats.readiness import Counts
from bot.model.evidence import Link
from bot.model.report import Finding, Suggestion
from bot.statistics.decision import SippyStatus, required_pass_rate, strength
from bot.statistics.exact import clean_runs_needed, rate_interval
from bot.statistics.shared_runs import MASS_FAILURE
from bot.text.wording import counted

_STATUS_NAMES: dict[int, str] = {
    SippyStatus.FAILED_FIX: "failing after its fix",
    SippyStatus.EXTREME: "an extreme regression",
    SippyStatus.SIGNIFICANT: "a significant regression",
    SippyStatus.EXTREME_TRIAGED: "an extreme regression with a bug",
    SippyStatus.SIGNIFICANT_TRIAGED: "a significant regression with a bug",
    SippyStatus.FIXED: "fixed",
    SippyStatus.MISSING_SAMPLE: "no recent results",
    SippyStatus.NOT_SIGNIFICANT: "no regression",
    SippyStatus.MISSING_BASE: "a new test, not regressed",
    SippyStatus.IMPROVED: "an improvement",
}


def comparison(assessment: CountAssessment) -> str:
    now, before, base = assessment.now, assessment.before, assessment.base
    if not now.total:
        return "The sample has no runs, so nothing can be said. The test may have been renamed or skipped."
    if assessment.p_value is None:
        return f"{failed_of(now)}, but with no base to compare with, that is not shown to be a change."
    if required := required_pass_rate(base, assessment.rules):
        against = f"where {'a test' if before.total else 'a new test'} may fail {100 - required}%"
    else:
        where = f"in {base.release}" if base and base.release else "in the base"
        same = base and base.release and base.release == assessment.sample.release
        where = (
            "in the variants that it is compared with" if assessment.compares_variants else "before" if same else where
        )
        against = f"against {before.failed:,} of {before.total:,} {where}"
    printed = f", Sippy's {assessment.printed}" if assessment.printed else ""
    return f"{failed_of(now)}, {against} ({p_words(assessment.p_value)}{printed})."


def margin(assessment: CountAssessment) -> str:
    """How close Sippy's decision is. Empty unless one or two results would change it."""
    flip = assessment.results_to_flip
    if not flip or flip > 2 or assessment.strength == "strong" or not assessment.now.failed:
        return ""
    effect = "fewer would clear it" if assessment.decision.regressed else "more and Sippy would flag it"
    return f"{'One failure' if flip == 1 else 'Two failures'} {effect}."


def counts_finding(results: RegressionResults) -> Finding:
    assessment = results.assessment
    sample, base, now = assessment.sample, assessment.base, assessment.now
    data: dict[str, object] = {
        "test": assessment.test or None,
        "sample": _as_data(sample),
        "base": base and _as_data(base),
        "p_value": assessment.p_value,
        "status": int(assessment.decision.status),
        "strength": assessment.strength,
    }
    details = []
    if now.total:
        low, high = data["failure_rate_interval"] = rate_interval(now)
        data["results_to_flip"] = assessment.results_to_flip
        when = f" from {day(sample.start)} to {day(sample.end - 1)}" if sample.start and sample.end else ""
        details.append(f"It failed {share(now.rate)} of runs{when} (95% interval {share(low)} to {share(high)}).")
    if assessment.is_real:
        needed = data["clean_runs_needed"] = clean_runs_needed(now.rate)
        details.append(f"At that rate, {counted(needed, 'clean run')} in a row would prove a fix.")
    if assessment.flakier and base:
        details.append(
            f"It also passed only on retry in {counted(sample.flakes, 'run')}, against {base.flakes:,} "
            "in the base. Sippy counts those as passes."
        )
    summary = f"Sippy's rule on these counts: {_sippys_decision(assessment)}."
    links = (Link("Sippy", results.url),) if results.url else ()
    return Finding("regression", summary, data=data, details=(*details, *_notes(results)), links=links)


def labels(assessment: CountAssessment) -> Iterator[Suggestion]:
    if assessment.is_real and assessment.decision.regressed:
        why = "Sippy's rule and the recomputed test both find a regression."
        yield Suggestion.to_label("component-regression", why)
    if assessment.always_fails:
        yield Suggestion.to_label("permafail", f"All {assessment.now.total:,} runs failed.")
    if assessment.flakier:
        yield Suggestion.to_label("test-flake", "It fails and then passes on retry more often than it used to.")


def _as_data(counts: Counts) -> dict[str, int]:
    return {"successes": counts.successes, "failures": counts.failures, "flakes": counts.flakes}


def _sippys_decision(assessment: CountAssessment) -> str:
    decision, rules = assessment.decision, assessment.rules
    words = _STATUS_NAMES[decision.status]
    if decision.status == SippyStatus.NOT_SIGNIFICANT and assessment.strength != "none":
        if assessment.now.failed < rules.min_failures:
            return f"{words}, as it needs {counted(rules.min_failures, 'failure')}"
        if decision.fisher_exact == 0:
            return f"{words}, as it ignores drops of up to {rules.pity} points"
    flip = assessment.results_to_flip if decision.regressed else None
    return f"{words}; {flip:,} of the failures would have to be passes to clear it" if flip and flip > 2 else words


def _notes(results: RegressionResults) -> Iterator[str]:
    checks, status = results.robustness, results.status
    if checks.mass:
        yield _mass_failures(checks.mass)
    if checks.jobs:
        yield _job_spread(checks.jobs)
    if checks.asked_base:
        yield f"Sippy fell back to an earlier, better base. On the one asked for, {comparison(checks.asked_base)}"
    yield from remark_lines(results.remarks, results.assessment)
    if results.all_variants:
        yield "Component Readiness has no regression for it, so its last week is compared with the week before."
    if status is not None and status in _STATUS_NAMES and status != results.assessment.decision.status:
        by_triage = status < SippyStatus.MISSING_SAMPLE and status not in (SippyStatus.SIGNIFICANT, SippyStatus.EXTREME)
        if by_triage:
            yield f"Sippy's page shows it as {_STATUS_NAMES[status]}."


def _mass_failures(mass: MassFailures) -> str:
    many, rest, p = f"more than {MASS_FAILURE} failed tests", mass.without.now, mass.without.p_value
    if not mass.count:
        return f"None of its failures was in a run with {many}."
    note = f"{mass.count:,} of its {mass.count + rest.failed:,} failures came in runs with {many}."
    if p is None:
        return note
    return f"{note} Without those, {failed_of(rest)}{f' ({p_words(p)})' if rest.failed else ''}."


def _job_spread(jobs: JobSpread) -> str:
    spread = f"It fails in {jobs.failing} of {counted(jobs.total, 'job')}."
    if jobs.is_one_job:
        spread = f"Of {jobs.total} jobs it fails only in {jobs.worst}, where {failed_of(jobs.worst_results)}."
    if jobs.p_value is None:
        return spread
    if jobs.doubt == RegressionKind.NEW_JOBS:
        return f"{spread} The jobs that also ran in the base show no change."
    change = "the change holds" if strength(jobs.p_value) != "none" else "the change is weaker"
    change = "there is no change" if jobs.doubt else change
    return f"{spread} Comparing each job only with itself, {change} ({p_words(jobs.p_value)})."
