"""Words a job's regressed tests: a short ranked list, with a strip of passes and failures for each."""

from collections.abc import Sequence

from bot.failures.names import short_test_name
from bot.features.history.analysis.diagnosis import is_stalled
from bot.features.history.messages.runs import day, days, links_to
from bot.formats.testgrid import ABSENT
from bot.model.evidence import Evidence
from bot.model.report import Finding
from bot.statistics.job_history import JobHistory, RegressedTest
from bot.statistics.job_ties import is_wrapper
from bot.text.wording import counted, listed

MOST_GROUPS = 6
MOST_STRIPS = 3
STRIP_LENGTH = 60
LEGEND = "Strips run from old to new: . passed, x failed, ~ passed on retry, - did not run."


def tests_summary(history: JobHistory) -> str:
    runs, tests = history.runs, counted(history.judged, "test")
    if is_stalled(history) and not history.groups:
        return stalled_summary(history)
    if not history.judged:
        return f"Too few runs with test results to tell what has changed ({counted(len(runs), 'run')} read)."
    scope = f"the newest {history.sample} of {len(runs):,} runs, {days(runs[-history.sample], runs[-1])}"
    if not history.groups:
        return f"None of {tests} is failing more than it used to in {scope}."
    first = history.groups[0]
    return (
        f"{counted(len(history.groups), 'regression')} among {tests} in {scope}. "
        f"{'The clearest is' if history.groups[1:] else 'It is'} {_name(first)}: {_change(first[0])}."
    )


def stalled_summary(history: JobHistory) -> str:
    since = day(history.runs[-history.stalled])
    return f"Most tests have not run since {since}: the newest {history.stalled} runs ended before them."


def tests_findings(history: JobHistory, deck_url: str) -> tuple[Finding, ...]:
    return *_regressions(history, deck_url), *_asides(history)


def _regressions(history: JobHistory, deck_url: str) -> list[Finding]:
    findings = [_finding(group, deck_url) for group in history.groups[:MOST_GROUPS]]
    if rest := history.groups[MOST_GROUPS:]:
        names = tuple(f"{_name(group)}: {_change(group[0])}" for group in rest[: 2 * MOST_GROUPS])
        findings.append(Finding("history-more", f"{counted(len(rest), 'weaker one')}:", details=names))
    return [*findings, Finding("history-legend", LEGEND, topic="aside")] if findings else []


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
    return f"{since} since {day(test.first_bad)}, against {before} before"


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
        links=links_to(runs, deck_url),
        topic="onset",
    )


def _asides(history: JobHistory) -> tuple[Finding, ...]:
    findings = []
    if history.recovered:
        details = tuple(
            f"{_name(group)}: {counted(group[0].since.failed, 'failure')} from {day(group[0].first_bad)} "
            f"to {day(group[0].failed_runs[-1])}"
            for group in history.recovered[:MOST_STRIPS]
        )
        findings.append(Finding("history-recovered", "Broke and has since recovered:", details=details, topic="onset"))
    if always := history.always_failing:
        summary = f"Failing in nearly every run, with no recent change: {listed(list(map(_short, always)))}."
        findings.append(Finding("history-always-failing", summary, data={"tests": list(always)}, topic="onset"))
    return tuple(findings)
