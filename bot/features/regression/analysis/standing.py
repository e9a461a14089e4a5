"""Where a regression's bug stands, in the form that every bug has."""

from bot.features.regression.analysis.codes import RegressionKind
from bot.features.regression.analysis.diagnosis import Investigation, RegressionResults
from bot.model.bug import BugFix, BugStanding, FailureTrend
from bot.model.diagnosis import Diagnosis


def standing_of(diagnosis: Diagnosis, results: RegressionResults, found: Investigation) -> BugStanding:
    recent, sample, duplicate = results.recent, results.assessment.sample, found.open_duplicate
    if not recent:
        return BugStanding(state="unread")
    trend = FailureTrend(
        source="sippy",
        basis="test",
        where=(sample.release,) if sample.release else (),
        since=recent.oldest,
        last_at=recent.last_failure,
        stopped_at=recent.newest if recent.basis == "stopped-running" else 0,
        rate=results.assessment.now.rate,
        recent_failed=recent.results.failed,
        recent_total=recent.results.total,
        week_failed=recent.results.failed,
        clean=recent.clean,
        needed=recent.needed,
        is_other_error=diagnosis.cause.kind == RegressionKind.NEW_ERROR_AFTER_FIX,
    )
    return BugStanding(
        state="gone-quiet" if recent.state == "fixed" and not results.fixed_at else recent.state,
        trend=trend,
        fix=BugFix(live_at=results.fixed_at) if results.fixed_at else None,
        duplicate_of=duplicate.triage.key if duplicate and found.own_key else "",
    )
