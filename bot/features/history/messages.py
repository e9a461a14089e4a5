"""Words a job's history: a short ranked list of regressions, with a strip of passes and failures for each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from bot.failures.names import short_test_name
from bot.features.history.analysis.detection import JobHistory, RegressedTest
from bot.features.history.analysis.diagnosis import is_stalled
from bot.features.history.analysis.signals import is_wrapper
from bot.features.history.analysis.table import MOST_FILES_A_RUN, REQUEST_BUDGET, RUN_BUDGET, ReadFault
from bot.features.history.parsers.testgrid import ABSENT
from bot.formats.streams import MEGABYTE
from bot.model.diagnosis import Diagnosis
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import counted, listed

MOST_GROUPS = 6
MOST_STRIPS = 3
STRIP_LENGTH = 60
LEGEND = "Strips run from old to new: . passed, x failed, ~ passed on retry, - did not run."
NOT_A_JOB = "Give a job's full name, or a Prow link to it."
FAULTS: dict[ReadFault, str] = {
    "file-cut-short": "a JUnit file is cut short, so its later tests count as not run",
    "file-unreadable": "a JUnit file is empty, broken or removed, so its tests count as not run",
    "over-run-budget": f"only {MOST_FILES_A_RUN} JUnit files and {RUN_BUDGET // MEGABYTE} MB of a run are read",
    "over-request-budget": (
        f"one request downloads about {REQUEST_BUDGET // MEGABYTE} MB, and the bot reads on when asked again"
    ),
}


def no_runs(job: str, bucket: str) -> str:
    return f"The bucket {bucket} has no runs of {job}; give the job's full name, as Prow shows it."


def unread_runs(faults: Iterable[ReadFault | Unreadable]) -> tuple[Unread, ...]:
    """One line for each distinct fault, with the number of runs that it affected."""
    lines = Counter(Unread.because("", f) if isinstance(f, Unreadable) else Unread("", FAULTS[f]) for f in faults)
    return tuple(Unread(counted(runs, "run"), line.reason, line.outage) for line, runs in lines.items())


def history_report(history: JobHistory, diagnosis: Diagnosis, deck_url: str) -> Report:
    """`deck_url` is the address of Prow's pages, for links to the runs."""
    return Report(
        Verdict(diagnosis.category, _summary(history, diagnosis.cause.kind), (), diagnosis.confidence),
        findings=(*_regressions(history, deck_url), *_asides(history)),
        subject=Subject("history", history.job),
        context=(_summary(history, "stalled"),) if history.groups and is_stalled(history) else (),
        next_step=_next_step(history, diagnosis.advice.reason),
        diagnosis=diagnosis,
    )


def _summary(history: JobHistory, kind: str) -> str:
    runs, tests = history.runs, counted(history.judged, "test")
    if kind == "too-few-runs":
        return f"Too few runs with test results to tell what has changed ({counted(len(runs), 'run')} read)."
    if kind == "stalled":
        since = _day(runs[-history.stalled].started)
        return f"Most tests have not run since {since}: the newest {history.stalled} runs ended before them."
    days = f"{_day(runs[-history.sample].started)} to {_day(runs[-1].started)}"
    scope = f"the newest {history.sample} of {len(runs):,} runs, {days}"
    if kind == "steady":
        return f"None of {tests} is failing more than it used to in {scope}."
    first = history.groups[0]
    return (
        f"{counted(len(history.groups), 'regression')} among {tests} in {scope}. "
        f"{'The clearest is' if history.groups[1:] else 'It is'} {_name(first)}: {_change(first[0])}."
    )


def _next_step(history: JobHistory, reason: str) -> str:
    match reason:
        case "wait-for-runs":
            return "Ask again after more runs, or triage one run by its link."
        case "triage-newest-run":
            return f"Triage the newest run, {history.runs[-1].id}, to see where the job stops."
        case "triage-first-bad-run":
            run = history.groups[0][0].first_bad
            return f"Triage its first bad run, {run.id}, and look for what changed just before."
    return ""


def _regressions(history: JobHistory, deck_url: str) -> list[Finding]:
    findings = [_finding(group, deck_url) for group in history.groups[:MOST_GROUPS]]
    if rest := history.groups[MOST_GROUPS:]:
        names = tuple(f"{_name(group)}: {_change(group[0])}" for group in rest[: 2 * MOST_GROUPS])
        findings.append(Finding("history-more", f"{counted(len(rest), 'weaker one')}:", details=names))
    return [*findings, Finding("history-legend", LEGEND)] if findings else []


def _day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%F}"


def _short(test: str) -> str:
    if is_wrapper(test) and test.endswith("Overall"):
        return "the job as a whole"
    return short_test_name(test, 130)


def _name(group: Sequence[RegressedTest]) -> str:
    others = sum(not is_wrapper(member.test) for member in group[1:])
    return _short(group[0].test) + (f", with {counted(others, 'other test')}" if others else "")


def _change(test: RegressedTest) -> str:
    since = f"{test.since.failed:,} of {counted(test.since.total, 'run')} failed"
    before = f"{test.before.failed:,} of {test.before.total:,}"
    return f"{since} since {_day(test.first_bad.started)}, against {before} before"


def _strip(test: RegressedTest) -> Evidence:
    return Evidence(test.marks[-STRIP_LENGTH:].replace(ABSENT, "-"), _short(test.test))


def _finding(group: Sequence[RegressedTest], deck_url: str) -> Finding:
    first = group[0]
    shown = [first, *(member for member in group[1:] if not is_wrapper(member.test))][:MOST_STRIPS]
    runs = {"first bad run": first.first_bad, "last good run": first.last_good}
    p_value = "p < 0.0001" if first.p_value < 0.0001 else f"p = {first.p_value:.2g}"
    return Finding(
        "history-regression",
        f"{_name(group)}: {_change(first)} ({p_value}).",
        (Evidence(_strip(first).text, "newest last"), *map(_strip, shown[1:])),
        {"tests": [member.test for member in group], "p_value": first.p_value, "first_bad_run": first.first_bad.id},
        links=tuple(Link(label, f"{deck_url}/view/gs/{run.path}") for label, run in runs.items() if run and run.path),
    )


def _asides(history: JobHistory) -> tuple[Finding, ...]:
    findings = []
    if history.recovered:
        details = tuple(
            f"{_name(group)}: {counted(group[0].since.failed, 'failure')} from {_day(group[0].first_bad.started)} "
            f"to {_day(group[0].failed_runs[-1].started)}"
            for group in history.recovered[:MOST_STRIPS]
        )
        findings.append(Finding("history-recovered", "Broke and has since recovered:", details=details))
    if always := history.always_failing:
        summary = f"Failing in nearly every run, with no recent change: {listed(list(map(_short, always)))}."
        findings.append(Finding("history-always-failing", summary, data={"tests": list(always)}))
    return tuple(findings)
