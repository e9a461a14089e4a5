"""Whether the test is still failing."""

from bot.features.regression.analysis.diagnosis import RegressionResults
from bot.features.regression.messages.numbers import day, failed_of, share
from bot.statistics.progress import RecentRuns
from bot.text.wording import counted


def recent_runs(results: RegressionResults) -> str:
    if not (recent := results.recent):
        return ""
    text = _basis(recent, results)
    if recent.left_out:
        text += f" That leaves out {counted(recent.left_out, 'run')} in which it failed along with many other tests."
    if recent.others_open:
        text += f" Sippy has yet to close {counted(recent.others_open, 'other regression')} of it."
    return text


def _basis(recent: RecentRuns, results: RegressionResults) -> str:
    last, clean = day(recent.last_failure), counted(recent.clean, "clean run")
    streak = f"No failure since {last}" if recent.last_failure else f"No failure from {day(recent.oldest)} on"
    when = f"since the fix of {day(results.fixed_at)}" if results.fixed_at else f"in the week to {day(recent.newest)}"
    counts = f"{failed_of(recent.results)} {when}"
    match recent.basis:
        case "no-runs":
            return "Sippy has no recent runs of it, so nothing shows whether it is fixed."
        case "stopped-running":
            return f"It has not run since {day(recent.newest)}, so nothing shows whether it is fixed."
        case "clean-streak":
            return f"{streak}: {clean} in a row, where {recent.needed:,} prove a fix."
        case "usual-rate":
            return f"Back to normal: {counts}, against {share(results.assessment.before.rate)} in the base."
        case "failures-after-fix":
            return f"{counts}, most recently on {last}."
        case "recent-failures":
            more = "" if recent.results == results.assessment.now else f" {counts}."
            return f"Still failing, most recently on {last}.{more}"
        case "stray-failure":
            excuse = "which chance could explain" if recent.results.failed else "perhaps on a payload built before it"
            return f"It last failed on {last}, after the fix but {excuse}. {clean} since."
        case "short-streak":
            return f"{streak}: {clean}, of the {recent.needed:,} that would prove a fix."
