"""A job's regressions as a short ranked list, with a strip of passes and failures for each."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.names import short_test_name
from bot.features.history.analysis.detection import JobHistory, Regressed
from bot.features.history.analysis.signals import is_wrapper
from bot.features.history.parsers.testgrid import ABSENT, Column
from bot.features.regression.analysis.assessment import day, failed_of, p_words
from bot.features.regression.analysis.decision import strength
from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import counted, listed

MOST_GROUPS = 6
MOST_STRIPS = 3
FEWEST_STALLED = 4
STRIP_LENGTH = 60
LEGEND = "Strips run from old to new: . passed, x failed, ~ passed on retry, - did not run."


def history_report(history: JobHistory, deck_url: str) -> Report:
    """`deck_url` is the address of Prow's pages, for links to the runs."""
    report = _of_tests(history, deck_url)
    if history.stalled < FEWEST_STALLED:
        return report
    since = day(history.runs[-history.stalled].started)
    stalled = f"Most tests have not run since {since}: the newest {history.stalled} runs ended before them."
    step = f"Triage the newest run, {history.runs[-1].id}, to see where the job stops."
    if history.groups:
        return replace(report, context=(stalled,), next_step=step)
    return replace(report, verdict=Verdict("regression", stalled, (), "likely"), next_step=step)


def _of_tests(history: JobHistory, deck_url: str) -> Report:
    subject = Subject("history", history.job)
    asides = _asides(history)
    if not history.judged:
        summary = f"Too few runs with test results to tell what has changed ({counted(len(history.runs), 'run')} read)."
        step = "Ask again after more runs, or triage one run by its link."
        return Report(Verdict("unknown", summary), findings=asides, subject=subject, next_step=step)
    scope = (
        f"the newest {history.sample} of {len(history.runs):,} runs, "
        f"{day(history.runs[-history.sample].started)} to {day(history.runs[-1].started)}"
    )
    if not history.groups:
        summary = f"None of {counted(history.judged, 'test')} is failing more than it used to in {scope}."
        return Report(Verdict("no-regression", summary, confidence="likely"), findings=asides, subject=subject)
    findings = [_finding(group, deck_url) for group in history.groups[:MOST_GROUPS]]
    if rest := history.groups[MOST_GROUPS:]:
        names = tuple(f"{_name(group)}: {_change(group[0])}" for group in rest[: 2 * MOST_GROUPS])
        findings.append(Finding("history-more", f"{counted(len(rest), 'weaker one')}:", details=names))
    first = history.groups[0]
    summary = (
        f"{counted(len(history.groups), 'regression')} among {counted(history.judged, 'test')} in {scope}. "
        f"{'The clearest is' if history.groups[1:] else 'It is'} {_name(first)}: {_change(first[0])}."
    )
    sure = strength(first[0].p_value * history.judged) in ("strong", "fair")
    return Report(
        Verdict("regression", summary, (), "proven" if sure else "likely"),
        findings=(*findings, Finding("history-legend", LEGEND), *asides),
        subject=subject,
        next_step=f"Triage its first bad run, {first[0].first_bad.id}, and look for what changed just before.",
    )


def _short(test: str) -> str:
    if is_wrapper(test) and test.endswith("Overall"):
        return "the job as a whole"
    return short_test_name(re.sub(r"^openshift-tests(?:-upgrade)?\.", "", test), 130)


def _name(group: Sequence[Regressed]) -> str:
    others = sum(not is_wrapper(member.test) for member in group[1:])
    return _short(group[0].test) + (f", with {counted(others, 'other test')}" if others else "")


def _change(test: Regressed) -> str:
    before = f"{test.before.failed:,} of {test.before.total:,}"
    return f"{failed_of(test.since)} since {day(test.first_bad.started)}, against {before} before"


def _strip(test: Regressed) -> Evidence:
    return Evidence(test.marks[-STRIP_LENGTH:].replace(ABSENT, "-"), _short(test.test))


def _finding(group: Sequence[Regressed], deck_url: str) -> Finding:
    first = group[0]
    shown = [first, *(member for member in group[1:] if not is_wrapper(member.test))][:MOST_STRIPS]
    runs: dict[str, Column | None] = {"first bad run": first.first_bad, "last good run": first.last_good}
    return Finding(
        "history-regression",
        f"{_name(group)}: {_change(first)} ({p_words(first.p_value)}).",
        (Evidence(_strip(first).text, "newest last"), *map(_strip, shown[1:])),
        {"tests": [member.test for member in group], "p_value": first.p_value, "first_bad_run": first.first_bad.id},
        links=tuple(Link(label, f"{deck_url}/view/gs/{run.path}") for label, run in runs.items() if run and run.path),
    )


def _asides(history: JobHistory) -> tuple[Finding, ...]:
    findings = []
    if history.recovered:
        details = tuple(
            f"{_name(group)}: {counted(group[0].since.failed, 'failure')} from {day(group[0].first_bad.started)} "
            f"to {day(group[0].failed_runs[-1].started)}"
            for group in history.recovered[:MOST_STRIPS]
        )
        findings.append(Finding("history-recovered", "Broke and has since recovered:", details=details))
    if always := history.always_failing:
        summary = f"Failing in nearly every run, with no recent change: {listed(list(map(_short, always)))}."
        findings.append(Finding("history-always-failing", summary, data={"tests": list(always)}))
    return tuple(findings)
