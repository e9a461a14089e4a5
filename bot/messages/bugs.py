"""What is said of where a bug stands, on the bug, in its owner's queue and in a digest."""

from collections.abc import Sequence

from bot.formats.prowjob import short_name
from bot.messages.known import day
from bot.model.bug import BugStanding, FailureTrend, QueueGroup
from bot.model.run import Run
from bot.render.outline import Paragraph, Span, line
from bot.text.wording import counted, listed, sentence

TURNS: dict[str, str] = {
    "failing-after-fix": "Failing again after the fix.",
    "fixed": "Can be verified.",
    "gone-quiet": "Gone quiet.",
}
GROUPS: dict[QueueGroup, str] = {
    "failing": "Still failing",
    "verify": "Ready to verify",
    "duplicate": "Probably duplicate",
    "misfiled": "Probably misfiled",
    "gone-quiet": "Gone quiet",
    "waiting": "Too early to tell",
    "untraced": "No runs to go by",
}
NOT_A_BUG = "Ask that about a bug: on the bug itself, or under the answer to its key."


def place_of(trend: FailureTrend) -> str:
    if trend.source == "sippy":
        return f"that Sippy has of {listed(trend.where)}" if trend.where else "that Sippy has"
    return f"of {listed([short_name(Run(job)) for job in trend.where], 2)}"


def clean_runs(trend: FailureTrend, is_since_fix: bool) -> str:
    runs = f"{counted(trend.clean, 'clean run')} since{' the fix' * is_since_fix}"
    if trend.clean >= trend.needed:
        return f"{runs}, and {trend.needed:,} would rule out luck"
    return f"{runs}, of the {trend.needed:,} that would prove it"


def fix_sentence(standing: BugStanding) -> str:
    if not (fix := standing.fix):
        return ""
    if not fix.merged_at:
        return f"{fix.pull} is still open." if fix.pull else f"It was marked as fixed on {day(fix.live_at)}."
    where = f" and is in {fix.payload}" if fix.payload else "" if fix.live_at else " and is in no payload yet"
    return f"{fix.pull} merged on {day(fix.merged_at)}{where}."


def turn_facts(standing: BugStanding) -> Sequence[Span | str]:
    """What the runs since the fix, or since the last failure, show."""
    trend, fix = standing.trend, fix_sentence(standing)
    if not trend or not (trend.since or trend.stopped_at):
        return [fix or "It has no recent runs."]
    if trend.stopped_at:
        return [f"It has not run since {day(trend.stopped_at)}, so nothing shows whether it is fixed. {fix}".rstrip()]
    if standing.state in ("failing", "failing-after-fix"):
        when = "after that" if standing.fix and standing.fix.live_at else "in the last week"
        how = "with a different error" if trend.is_other_error else "with the same error" * (trend.basis == "error")
        runs = f"{trend.recent_failed:,} of {counted(trend.recent_total, 'run')} {when} failed {how}".strip()
        return [f"{fix} {runs}, last on ".lstrip(), Span(day(trend.last_at), url=trend.last_url or None), "."]
    if standing.fix and standing.fix.live_at:
        if standing.state == "fixed" and trend.clean < trend.needed:
            usual = f"{trend.recent_failed:,} of {counted(trend.recent_total, 'run')} after that failed"
            return [f"{fix} {usual}, which is its usual rate."]
        return [f"{fix} {sentence(clean_runs(trend, is_since_fix=False))}"]
    if standing.state == "quiet" and trend.clean >= trend.needed and not fix:
        fix = "With no fix linked, that must last two weeks."
    stopped = f"It last failed on {day(trend.last_at)}" if trend.last_at else f"No failure from {day(trend.since)} on"
    return [f"{stopped}: {clean_runs(trend, is_since_fix=False)}. {fix or 'No fix is linked.'}"]


def in_brief(standing: BugStanding) -> str:
    """What puts a bug in its group."""
    trend = standing.trend
    match standing.group:
        case "duplicate":
            return f"the same failure as {standing.duplicate_of}"
        case "misfiled":
            return f"its error points to {standing.better_home}"
        case "failing" if trend:
            costs = [
                f"{counted(trend.week_failed, 'failed run')} in the last week",
                counted(trend.pulls, "PR") if trend.pulls else "",
                counted(round(trend.hours), "machine hour") if trend.hours >= 1 else "",
                "after its fix" if standing.state == "failing-after-fix" else "",
            ]
            return ", ".join(filter(None, costs))
        case "gone-quiet" if trend:
            return f"no failure since {day(trend.last_at or trend.since)}, in {counted(trend.clean, 'run')}"
        case "waiting" if trend and trend.stopped_at:
            return f"no run since {day(trend.stopped_at)}"
        case "verify" | "waiting" if trend:
            if standing.state == "fixed" and trend.clean < trend.needed:
                return "back at its usual rate"
            return clean_runs(trend, is_since_fix=bool(standing.fix and standing.fix.live_at))
    return "its runs could not be read" if standing.state == "unread" else ""


def next_step_for(standing: BugStanding) -> str:
    trend, fix = standing.trend, standing.fix
    if standing.state == "fixed":
        return "Verify the bug, or close it if that is done."
    if standing.duplicate_of:
        return f"Compare with {standing.duplicate_of}, and close this one as its duplicate if they match."
    if standing.state == "gone-quiet":
        return "Close it, unless its cause is known to be still there."
    if standing.state == "failing-after-fix":
        if trend and trend.is_other_error:
            return "Compare the errors before reopening: a different one points to a new cause."
        return "Check that the failed runs had the fix; if they did, reopen the bug."
    if standing.state == "quiet" and trend and fix and fix.live_at and trend.clean < trend.needed:
        return f"Wait for {counted(trend.needed - trend.clean, 'more clean run')} before closing it."
    return ""


def closing_answer(standing: BugStanding | None) -> Paragraph:
    """The reply to "can I close this?"."""
    if not standing:
        return [line(NOT_A_BUG)]
    if standing.duplicate_of and standing.state != "fixed":
        return [line(Span("Probably, as a duplicate.", "bold"), f" {next_step_for(standing)}")]
    if not standing.trend or standing.state in ("", "unread"):
        why = "Its runs could not be read" if standing.state else "No run that the bot can read has shown its failure"
        return [line(Span("The bot cannot tell.", "bold"), f" {why}. {fix_sentence(standing)}".rstrip())]
    answers = {"fixed": "Yes.", "gone-quiet": "Probably.", "quiet": "Not yet."}
    return [line(Span(answers.get(standing.state, "No."), "bold"), " ", *turn_facts(standing))]
