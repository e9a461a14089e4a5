"""A view's regressed tests in a few lines, for a link that names no one test."""

from collections.abc import Sequence

from bot.failures.names import short_test_name
from bot.features.regression.analysis.assessment import Assessment
from bot.features.regression.analysis.decision import Status
from bot.formats.readiness import Rules, Summary
from bot.formats.sippy_links import variant_names
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import counted

MOST_LISTED = 5


def overview_report(subject: Subject, regressed: Sequence[Summary], rules: Rules) -> Report:
    if not regressed:
        return Report(Verdict("no-regression", "Sippy lists no regressed test here.", (), "proven"), subject=subject)
    assessed = [(Assessment(test.test_name, test.sample, test.base, rules), test) for test in regressed]
    unowned = [pair for pair in assessed if pair[1].status <= Status.SIGNIFICANT]
    weak = sum(assessment.strength in ("thin", "none") for assessment, _ in unowned)
    summary = f"{counted(len(regressed), 'regression')}, {len(unowned):,} with no bug or failing after its fix."
    summary += f" The evidence for {weak:,} of those is thin." if weak else ""
    clearest = sorted(unowned or assessed, key=lambda pair: pair[0].p_value or 0)[:MOST_LISTED]
    details = tuple(
        f"{short_test_name(test.test_name)} ({variant_names(test.variants)}): {assessment.comparison()}"
        for assessment, test in clearest
    )
    return Report(
        Verdict("regression", summary, (), "likely"),
        findings=(Finding("regression-list", "The clearest:", details=details),),
        subject=subject,
        next_step="Give one test's name or link for its onset and errors, or ask for this view's digest.",
    )
