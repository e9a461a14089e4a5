"""One test's counts and runs from Sippy: in the window that was asked about, and up to the present."""

from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.features.regression.analysis.claims import Remarks, assess, contradictions, remarks
from bot.features.regression.analysis.counts import CountAssessment
from bot.features.regression.analysis.diagnosis import RegressionResults
from bot.features.regression.analysis.recent import judge_regression
from bot.features.regression.analysis.robustness import check_robustness
from bot.features.regression.fetch_targets import RegressionTarget, SippySession
from bot.features.regression.messages import problems
from bot.formats.readiness import Counts, DayResults, Details, Period, Regression, Rules, RunResult
from bot.formats.sippy_links import AnalysisPage, DetailsPage, read_time, variant_names
from bot.model.errors import Missing, Unreadable
from bot.statistics.decision import tally
from bot.statistics.progress import WEEK
from bot.statistics.shared_runs import DAY, HOUR

# Sippy cuts a sample that ends today back to the last 04:00 or 16:00 UTC.
STILL_CURRENT = 13 * HOUR
LONGEST_WINDOW = 45 * DAY


class FetchedRegression(Struct, frozen=True):
    """`window` are the runs of the sample that was asked about, and `runs` those and any later ones, oldest first."""

    results: RegressionResults
    target: RegressionTarget
    window: tuple[RunResult, ...] = ()
    runs: tuple[RunResult, ...] = ()

    @property
    def failed(self) -> list[RunResult]:
        return [run for run in self.runs if tally(run.counts, self.results.assessment.rules).failed]


def fetch_regression(
    target: RegressionTarget, session: SippySession, fixed_at: float | None
) -> FetchedRegression | None:
    if isinstance(target.page, AnalysisPage):
        return _in_all_variants(target, target.page, session, fixed_at)
    page = target.page
    if page.lost:
        session.note(problems.OLD_LINK, Unreadable(problems.lost_variant(page.lost[0])))
        return None
    details = session.ask(problems.DETAILS, lambda sippy: sippy.details(page.query))
    if not details:
        return None
    analysis = details.analyses[0]
    assessment, differences = _assessed(target, page, details, session)
    record = target.record or analysis.regression or _record_of(page, analysis.sample.release, session)
    fixed_at = fixed_at or target.fixed_at or _resolved(record)
    window = recent = analysis.runs
    is_read = True
    is_current = (analysis.sample.end or 0) > session.now - STILL_CURRENT
    if not is_current or not assessment.now.failed or (fixed_at and fixed_at < (analysis.sample.start or 0)):
        start = min(session.now - WEEK, max(analysis.sample.start or 0, session.now - LONGEST_WINDOW))
        start = start if assessment.now.failed else session.now - LONGEST_WINDOW
        current = session.ask(problems.RECENT_RUNS, lambda sippy: sippy.details(page.between(start)))
        recent, is_read = (current.analyses[0].runs, True) if current else ([], False)
    end = analysis.sample.end or session.now
    # Failures after a gap that was not read may have another cause.
    later = [run for run in recent if session.now - LONGEST_WINDOW < end < run.started < (fixed_at or session.now)]
    results = RegressionResults(
        assessment=assessment,
        later=sum((run.counts for run in later), Counts()),
        recent=judge_regression(assessment, recent, fixed_at, session.now) if is_read else None,
        fixed_at=fixed_at,
        variants=variant_names(page.variants),
        component=details.jira_component or details.component,
        url=page.url(session.sources.settings.sippy_url),
        status=analysis.status if assessment.sample == analysis.sample else None,
        robustness=check_robustness(replace(assessment, sample=analysis.sample, base=analysis.base), details),
        remarks=differences,
        contradictions=contradictions(target.claim) if target.claim else (),
    )
    runs = sorted({run.id or run.url: run for run in (*window, *recent)}.values(), key=lambda run: run.started)
    return FetchedRegression(results, replace(target, record=record), tuple(window), tuple(runs))


def _assessed(
    target: RegressionTarget, page: DetailsPage, details: Details, session: SippySession
) -> tuple[CountAssessment, Remarks]:
    """Sippy's counts, unless it has dropped them or the link was translated and may mean other jobs than it did."""
    analysis, claim = details.analyses[0], target.claim
    rules = Rules()
    if page.get("view") and not page.get("confidence"):
        rules = next((view.rules for view in session.views() if view.name == page.get("view")), rules)
    test = details.test_name or page.test or (claim.test if claim else "")
    fetched = CountAssessment(test, analysis.sample, analysis.base, page.rules(rules))
    if not claim or not (stated := assess(claim)):
        return fetched, Remarks()
    if (stated.now, stated.before) == (fetched.now, fetched.before):
        return replace(fetched, printed=stated.printed), remarks(claim, fetched)
    if page.translated or not fetched.now.total:
        return replace(stated, test=stated.test or test), remarks(claim, stated)
    return fetched, Remarks(outdated=stated.now)


def _record_of(page: DetailsPage, release: str, session: SippySession) -> Regression | None:
    """Details carry the record only while it is open. An old link may fit several, and is then left without."""
    variants = page.variants.items()
    records = session.regressions(release) if release else []
    fitting = [r for r in records if r.test_id == page.get("testId") and variants <= r.variants.items()]
    if len({tuple(record.variants.items()) for record in fitting}) != 1:
        return None
    return max(fitting, key=lambda record: record.opened or 0)


def _resolved(record: Regression | None) -> float | None:
    times = [triage.resolved or 0 for triage in record.triages] if record else []
    return max(times) if times and all(times) else None


def _in_all_variants(
    target: RegressionTarget, page: AnalysisPage, session: SippySession, fixed_at: float | None
) -> FetchedRegression | None:
    """Sippy keeps two weeks of daily totals for every test, so the last week is compared with the one before."""
    days = session.ask(problems.DAILY_RESULTS, lambda sippy: sippy.daily_results(page.release, page.test))
    if days is None:
        return None
    totals = sorted(filter(None, map(_as_run, days)), key=lambda run: run.started)
    if not totals:
        session.note(problems.DAILY_RESULTS, Missing(problems.NO_RESULTS.format(release=page.release)))
        return None
    cut = totals[-1].started - WEEK
    sample, base = ([run for run in totals if (run.started > cut) == side] for side in (True, False))
    assessment = CountAssessment(page.test, _period(sample, page.release), _period(base, page.release))
    results = RegressionResults(
        assessment=assessment,
        recent=judge_regression(assessment, totals, fixed_at, session.now),
        fixed_at=fixed_at,
        all_variants=True,
        url=page.url(session.sources.settings.sippy_url),
        contradictions=contradictions(target.claim) if target.claim else (),
    )
    return FetchedRegression(results, target)


def _as_run(results: DayResults) -> RunResult | None:
    counts = Counts(results.passes, results.failures, results.flakes)
    moment = read_time(results.date[:10])
    return (
        RunResult(counts=counts, raw_started=datetime.fromtimestamp(moment, UTC)) if moment and counts.total else None
    )


def _period(days: list[RunResult], release: str) -> Period:
    counts = sum((run.counts for run in days), Counts())
    start, end = (days[0].raw_started, days[-1].raw_started) if days else (None, None)
    return Period(counts.successes, counts.failures, counts.flakes, release, start, end)
