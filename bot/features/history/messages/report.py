"""Words a job's history: its own record and main causes first, and then its tests."""

from collections.abc import Iterator, Sequence

from bot.features.history.analysis.causes import FEWEST_BROKEN, FailedColumn, JobCauses
from bot.features.history.analysis.diagnosis import is_stalled
from bot.features.history.messages.runs import day, days, links_to
from bot.features.history.messages.tests import stalled_summary, tests_findings, tests_summary
from bot.formats.testgrid import RunColumn
from bot.messages.run.cause import cause_and_place, cause_in_brief
from bot.model.diagnosis import Diagnosis
from bot.model.report import Finding, Report, Subject, Verdict
from bot.statistics.job_history import JobHistory
from bot.text.wording import counted

MOST_CAUSES = 4


def history_report(history: JobHistory, causes: JobCauses, diagnosis: Diagnosis, deck_url: str) -> Report:
    """`deck_url` is the address of Prow's pages, for links to the runs."""
    opening = " ".join(filter(None, [_record(history), *_why(history, causes)]))
    tests = [tests_summary(history)] if history.groups or not causes.breakage else []
    tests += [stalled_summary(history)] if history.groups and is_stalled(history) else []
    summary, *context = filter(None, [opening, *tests])
    return Report(
        Verdict(diagnosis.category, summary, diagnosis.evidence, diagnosis.confidence),
        findings=(*_cause_findings(history, causes, deck_url), *tests_findings(history, deck_url)),
        subject=Subject("history", history.job),
        context=tuple(context),
        next_step=_next_step(history, causes, diagnosis.advice.reason, deck_url),
        diagnosis=diagnosis,
    )


def _record(history: JobHistory) -> str:
    if not (outcomes := history.outcomes):
        return ""
    failed, runs = len(history.failed_runs), counted(len(outcomes), "run")
    share = f"failed {failed:,} of {runs}" if failed else f"passed {len(outcomes):,} of {runs}"
    return f"The job {share}, {days(outcomes[0].run, outcomes[-1].run)}."


def _why(history: JobHistory, causes: JobCauses) -> Iterator[str]:
    if broke := causes.breakage:
        start = "at least " if broke.failed == len(history.outcomes) else ""
        if broke.read < broke.failed:
            alike = f"{'all' if broke.alike == broke.read else f'{broke.alike} of the'} {broke.read} read"
        else:
            alike = "all" if broke.alike == broke.read else f"{broke.alike} of them"
        yield f"Broken since {start}run {broke.since.id}, {day(broke.since)}:"
        yield f"the last {broke.failed} failed, {alike} with one cause."
        yield _cause(causes.groups[0])
        return
    if FEWEST_BROKEN <= len(history.streak) < len(history.outcomes):
        yield f"The last {len(history.streak)} all failed, since {day(history.streak[-1])}."
    if causes.shared:
        yield f"The commonest cause, in {_share(causes.groups[0], causes)}: {_cause(causes.groups[0])}"
    elif causes.read > 1:
        yield f"No two of the {causes.read} failed runs read show the same error."


def _cause(group: Sequence[FailedColumn]) -> str:
    return cause_in_brief(group[0].found)


def _share(group: Sequence[FailedColumn], causes: JobCauses) -> str:
    return f"{len(group)} of the {counted(causes.read, 'failed run')} read"


def _cause_findings(history: JobHistory, causes: JobCauses, deck_url: str) -> Iterator[Finding]:
    for group in causes.groups[:MOST_CAUSES]:
        newest, oldest = group[0], group[-1]
        runs: dict[str, RunColumn | None] = {"newest run" if group[1:] else "run": newest.run}
        data: dict[str, object] = {"runs": [each.run.id for each in group]}
        if causes.breakage and group is causes.groups[0]:
            runs |= {"first bad run": causes.breakage.since, "last good run": _last_good(history)}
            data["broken_since"] = causes.breakage.since.id
        words = " ".join(filter(None, cause_and_place(newest.found)))
        summary = f"{counted(len(group), 'run')}, {days(oldest.run, newest.run)}: {words}"
        yield Finding("history-cause", summary, data=data, links=links_to(runs, deck_url))
    if rest := sum(map(len, causes.groups[MOST_CAUSES:])):
        yield Finding("history-other-causes", f"{counted(rest, 'more run')} of those read failed in other ways.")


def _last_good(history: JobHistory) -> RunColumn | None:
    return next((outcome.run for outcome in reversed(history.outcomes) if outcome.passed), None)


def _next_step(history: JobHistory, causes: JobCauses, reason: str, deck_url: str) -> str:
    match reason:
        case "find-the-change" if causes.breakage:
            if not (good := _last_good(history)):
                newest = causes.groups[0][0].run.id
                return f"A rerun will not help. The break may be older than the runs read, so triage run {newest}."
            # A bare id is found only through Sippy, which lacks many jobs.
            if len(ends := links_to({"bad": causes.breakage.since, "good": good}, deck_url)) == 2:
                return f'A rerun will not help. See what changed: "compare {ends[0].url} {ends[1].url}".'
            return f"A rerun will not help. Look for what changed just before run {causes.breakage.since.id}."
        case "wait-for-runs":
            return "Ask again after more runs, or triage one run by its link."
        case "triage-newest-run":
            return f"Triage the newest run, {history.runs[-1].id}, to see where the job stops."
        case "triage-first-bad-run":
            run = history.groups[0][0].first_bad
            return f"Triage its first bad run, {run.id}, and look for what changed just before."
    return ""
