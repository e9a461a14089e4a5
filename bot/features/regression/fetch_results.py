"""One test's counts and runs from Sippy: in the window that was asked about, and up to the present."""

from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.features.regression.analysis.assessment import Assessment, failed_of
from bot.features.regression.analysis.claims import assess, remarks
from bot.features.regression.analysis.decision import tally
from bot.features.regression.analysis.progress import WEEK, progress
from bot.features.regression.analysis.reply import Standing
from bot.features.regression.analysis.robustness import checks
from bot.features.regression.analysis.signals import DAY, HOUR
from bot.features.regression.fetch_targets import Asker, Target
from bot.formats.readiness import Counts, DayResults, Details, Period, Regression, Rules, RunResult
from bot.formats.sippy_links import AnalysisPage, DetailsPage, read_time, variant_names
from bot.model.errors import Missing, Unreadable
from bot.text.wording import clip

# Sippy cuts a sample that ends today back to the last 04:00 or 16:00 UTC.
STILL_CURRENT = 13 * HOUR
LONGEST_WINDOW = 45 * DAY


class Examined(Struct, frozen=True):
    """`window` are the runs of the sample that was asked about, and `runs` those and any later ones, oldest first."""

    standing: Standing
    target: Target
    window: tuple[RunResult, ...] = ()
    runs: tuple[RunResult, ...] = ()

    @property
    def failed(self) -> list[RunResult]:
        return [run for run in self.runs if tally(run.counts, self.standing.assessment.rules).failed]


def examine(target: Target, asker: Asker, fixed_at: float | None) -> Examined | None:
    if isinstance(target.page, AnalysisPage):
        return _in_all_variants(target, target.page, asker, fixed_at)
    page = target.page
    if page.lost:
        reason = f"Sippy no longer has the variant {clip(page.lost[0], 40)}; open the test there and give the new link."
        asker.note("The old Sippy link", Unreadable(reason))
        return None
    details = asker.ask("Sippy's test details", lambda sippy: sippy.details(page.query))
    if not details:
        return None
    analysis = details.analyses[0]
    assessment, notes = _assessed(target, page, details, asker)
    record = target.record or analysis.regression or _record_of(page, analysis.sample.release, asker)
    fixed_at = fixed_at or target.fixed_at or _resolved(record)
    window = recent = analysis.runs
    is_read = True
    is_current = (analysis.sample.end or 0) > asker.now - STILL_CURRENT
    if not is_current or not assessment.now.failed or (fixed_at and fixed_at < (analysis.sample.start or 0)):
        start = min(asker.now - WEEK, max(analysis.sample.start or 0, asker.now - LONGEST_WINDOW))
        start = start if assessment.now.failed else asker.now - LONGEST_WINDOW
        current = asker.ask("Sippy's recent runs", lambda sippy: sippy.details(page.between(start)))
        recent, is_read = (current.analyses[0].runs, True) if current else ([], False)
    end = analysis.sample.end or asker.now
    # Failures after a gap that was not read may have another cause.
    later = [run for run in recent if asker.now - LONGEST_WINDOW < end < run.started < (fixed_at or asker.now)]
    standing = Standing(
        assessment=assessment,
        later=sum((run.counts for run in later), Counts()),
        progress=progress(assessment, recent, fixed_at, asker.now) if is_read else None,
        fixed_at=fixed_at,
        variants=variant_names(page.variants),
        component=details.jira_component or details.component,
        url=page.url(asker.sources.settings.sippy_url),
        status=analysis.status if assessment.sample == analysis.sample else None,
        checks=tuple(checks(replace(assessment, sample=analysis.sample, base=analysis.base), details)),
        notes=notes,
    )
    runs = sorted({run.id or run.url: run for run in (*window, *recent)}.values(), key=lambda run: run.started)
    return Examined(standing, replace(target, record=record), tuple(window), tuple(runs))


def _assessed(target: Target, page: DetailsPage, details: Details, asker: Asker) -> tuple[Assessment, tuple[str, ...]]:
    """Sippy's counts, unless it has dropped them or the link was translated and may mean other jobs than it did."""
    analysis, claim = details.analyses[0], target.claim
    rules = Rules()
    if page.get("view") and not page.get("confidence"):
        rules = next((view.rules for view in asker.views() if view.name == page.get("view")), rules)
    test = details.test_name or page.test or (claim.test if claim else "")
    fetched = Assessment(test, analysis.sample, analysis.base, page.rules(rules))
    if not claim or not (stated := assess(claim)):
        return fetched, ()
    if (stated.now, stated.before) == (fetched.now, fetched.before):
        return replace(fetched, printed=stated.printed), remarks(claim, fetched)
    if page.translated or not fetched.now.total:
        return replace(stated, test=stated.test or test), remarks(claim, stated)
    return fetched, (f"These are Sippy's counts now. The description has: {failed_of(stated.now)}.",)


def _record_of(page: DetailsPage, release: str, asker: Asker) -> Regression | None:
    """Details carry the record only while it is open. An old link may fit several, and is then left without."""
    variants = page.variants.items()
    records = asker.regressions(release) if release else []
    fitting = [r for r in records if r.test_id == page.get("testId") and variants <= r.variants.items()]
    if len({tuple(record.variants.items()) for record in fitting}) != 1:
        return None
    return max(fitting, key=lambda record: record.opened or 0)


def _resolved(record: Regression | None) -> float | None:
    times = [triage.resolved or 0 for triage in record.triages] if record else []
    return max(times) if times and all(times) else None


def _in_all_variants(target: Target, page: AnalysisPage, asker: Asker, fixed_at: float | None) -> Examined | None:
    """Sippy keeps two weeks of daily totals for every test, so the last week is compared with the one before."""
    days = asker.ask("Sippy's daily results", lambda sippy: sippy.daily_results(page.release, page.test))
    if days is None:
        return None
    totals = sorted(filter(None, map(_as_run, days)), key=lambda run: run.started)
    if not totals:
        reason = f"Sippy has no recent results for that test in {page.release}; give its full name, or its Sippy link."
        asker.note("Sippy's daily results", Missing(reason))
        return None
    cut = totals[-1].started - WEEK
    sample, base = ([run for run in totals if (run.started > cut) == side] for side in (True, False))
    assessment = Assessment(page.test, _period(sample, page.release), _period(base, page.release))
    standing = Standing(
        assessment=assessment,
        progress=progress(assessment, totals, fixed_at, asker.now),
        fixed_at=fixed_at,
        variants=f"all variants of {page.release}",
        url=page.url(asker.sources.settings.sippy_url),
        notes=("Component Readiness has no regression for it, so its last week is compared with the week before.",),
    )
    return Examined(standing, target)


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
