"""Puts a bug's report together, with what the bug does not say first."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.failures.sentences import cause_words
from bot.features.bug.analysis.standing import BetterHome, SupportedLabel, may_move
from bot.index.known.records import Recalled
from bot.messages.bugs import TURNS, clean_runs, fix_sentence, next_step_for, place_of
from bot.messages.joining import outside_headline
from bot.messages.known import day, with_status
from bot.model.bug import BugFields, BugStanding, FailureTrend
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Retest, Suggestion, Verdict
from bot.text.wording import clip, counted, sentence

LONGEST_ERROR = 140
GIVE_A_RUN = "Add the link of a run with this failure, or its test's name, and the bot can say how often it happens."
NAME_THE_TEST = "No linked run was found to show this failure. Name its test, and the bot can say how often it happens."

_LEADS = {"failing": "Still failing.", "quiet": "No recent failure.", **TURNS}
_SOURCES = {
    "sippy": "Sippy's daily totals",
    "index": "the bot's index",
    "bucket": "the job's own runs",
    "ci-search": "ci-search, for the jobs with most matches",
}
_LABEL_REASONS = {
    "permafail": "The last {count:,} runs all failed.",
    "test-flake": "Reruns on the same commit passed {count:,} times in {total:,}.",
    "ci-infra": "CI infrastructure failed in {count:,} of the {total:,} runs with it.",
}


def bug_report(
    found: Report,
    standing: BugStanding,
    fields: BugFields,
    other: Recalled | None,
    home: BetterHome | None,
    labels: Sequence[SupportedLabel],
    unread: Sequence[Unread],
    linked: Sequence[bool],
) -> Report:
    """`found` is the report on the bug's regression, run, payload or text. It leads if it is news, or if nothing is.

    `linked` says, for each run that the bug links to, whether it shows the bug's failure.
    """
    news, trend = standing.news, standing.trend if "trend" in standing.news else None
    other_bug = [_other_bug(other, standing)] if other else []
    counts = [f"{_lead(standing, trend)} {_counts(standing, trend)}"] if trend else []
    fix = [fix_sentence(standing)] if standing.fix and standing.fix.pull else []
    moved = [f"It may belong to {home.component}. {_why_home(home)}"] if home else []
    ours = [*(one for one in found.suggestions if one.label), *map(_label, labels)]
    suggestions = [*{one.label: one for one in ours if one.label not in fields.labels}.values()]
    suggestions += [Suggestion("jira", f"component {home.component}", _why_home(home))] if home else []
    suggestions += [one for one in found.suggestions if one.component and not home and may_move(one.component, fields)]
    report = replace(found, standing=standing, suggestions=tuple(suggestions), unread=(*found.unread, *unread))
    findings = tuple(_findings(standing, trend, other))
    step = _step(found, standing, linked)
    if not news or "regression" in news or ("cause" in news and not (trend and standing.state in TURNS)):
        kept = _without_neighbours(found) if trend and found.subject.kind == "run" else found
        context = (*other_bug, *kept.context, *counts, *fix)
        return replace(report, context=context, findings=(*kept.findings, *findings), next_step=step)
    cause = [f"The cause: {found.verdict.summary}"] if "cause" in news else []
    lead, *rest = [*other_bug, *counts, *cause, *fix] or moved
    return Report(
        Verdict("bug", lead, confidence="proven" if trend and not other else "likely"),
        findings=findings,
        suggestions=report.suggestions,
        unread=report.unread,
        context=tuple(rest),
        next_step=step,
        run=found.run,
        diagnosis=found.diagnosis,
        regression_state=found.regression_state,
        standing=standing,
    )


def without_reruns(report: Report) -> Report:
    """A bug is about a failure that keeps coming back, so a rerun is no answer to it."""
    return replace(report, retest=Retest(), offer=None) if report.bug else report


def _without_neighbours(run: Report) -> Report:
    """The bug's own count covers more runs than the few beside this one."""
    kept = [finding for finding in run.findings if finding.topic not in ("other-runs", "onset", "track-record")]
    return replace(run, context=(), findings=outside_headline(kept))


def _step(found: Report, standing: BugStanding, linked: Sequence[bool]) -> str:
    """A run's or a log's own step is about rerunning it. A regression's, and a revert, are about the fault."""
    has_culprit = found.payload and any(one.blamed for cause in found.payload.causes for one in cause.suspects)
    is_own = found.regression_state or (has_culprit and "cause" in standing.news)
    if standing.duplicate_of or standing.state in TURNS or standing.fix:
        return next_step_for(standing) or (found.next_step if found.regression_state else "")
    if is_own:
        return found.next_step
    if standing.news or standing.trend or any(linked):
        return ""
    return NAME_THE_TEST if linked else GIVE_A_RUN


def _other_bug(other: Recalled, standing: BugStanding) -> str:
    bug = other.issue.bug
    if not standing.duplicate_of:
        fixed = day(bug.fixed_at or 0)
        return f"{with_status(bug)} had the same error and was fixed on {fixed}, so that fix may not have held."
    that = f'That bug, "{clip(bug.summary, 120)}",' if bug.summary else "That bug"
    why = "is older and has the same error" if other.issue.is_guess else "has this error as a known issue"
    return f"Probably a duplicate of {with_status(bug)}. {that} {why}."


def _lead(standing: BugStanding, trend: FailureTrend) -> str:
    if trend.stopped_at:
        return f"No run since {day(trend.stopped_at)}."
    if trend.basis == "job" and standing.state == "failing":
        return "The job still fails."
    if standing.state == "quiet" and standing.fix and standing.fix.live_at:
        return "Too early to verify."
    return _LEADS.get(standing.state, "")


def _counts(standing: BugStanding, trend: FailureTrend) -> str:
    error = cause_words(standing.failure.error, LONGEST_ERROR).removesuffix(".") if standing.failure else ""
    runs = f"{trend.failed:,} of {counted(trend.total, 'run')} {place_of(trend)} since {day(trend.since)}"
    if trend.basis == "error":
        shown = "the same failure" if "cause" in standing.news or not error else f'"{error}"'
        text = f"{runs} had {shown}"
    elif trend.basis == "search":
        text = f"The linked search matches {runs}"
    else:
        text = f"The test failed in {runs}" if trend.basis == "test" else f"{runs} failed"
    when = [f"first on {day(trend.began)}" * bool(trend.began), f"last on {day(trend.last_at)}" * bool(trend.last_at)]
    when = [f"all on {day(trend.began)}"] if trend.began and day(trend.began) == day(trend.last_at) else when
    parts = [", ".join(filter(None, [text, *when])) + "."]
    if trend.basis == "job" and trend.failed and error:
        parts.append(f'None has "{error}" as its stated cause, so some may have failed for other reasons.')
    if trend.left_out:
        parts.append(f"That leaves out {counted(trend.left_out, 'run')} that something else stopped.")
    if trend.pulls > 1:
        parts.append(f"It hit {counted(trend.pulls, 'PR')} in the last week.")
    if standing.state in ("quiet", "fixed", "gone-quiet") and not trend.stopped_at:
        parts.append(sentence(clean_runs(trend, is_since_fix=bool(standing.fix and standing.fix.live_at))))
    return " ".join(parts)


def _findings(standing: BugStanding, trend: FailureTrend | None, other: Recalled | None) -> Iterator[Finding]:
    if other:
        data = {"bug": other.issue.bug.key, "is_duplicate": bool(standing.duplicate_of)}
        yield Finding("bug-duplicate", "", data=data, in_headline=True)
    if trend:
        fields = ("source", "basis", "where", "failed", "total", "since", "clean", "needed")
        data = {"state": standing.state, **{name: getattr(trend, name) for name in fields}}
        links = (Link("the latest failure", trend.last_url),) if trend.last_url else ()
        yield Finding("bug-trend", f"Counted in {_SOURCES[trend.source]}", data=data, links=links, in_headline=True)


def _label(label: SupportedLabel) -> Suggestion:
    return Suggestion.to_label(label.name, _LABEL_REASONS[label.name].format(count=label.part, total=label.total))


def _why_home(home: BetterHome) -> str:
    return f"The error blames the {home.operator} operator."
