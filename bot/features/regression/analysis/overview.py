"""Counts and ranks a view's regressed tests, for a link that names no one test."""

from collections.abc import Sequence

from msgspec import Struct

from bot.features.regression.analysis.codes import RegressionKind, RegressionStep
from bot.features.regression.analysis.counts import CountAssessment
from bot.formats.readiness import Rules, Summary
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.statistics.decision import SippyStatus

MOST_LISTED = 5


class ViewOverview(Struct, frozen=True):
    """`unowned` counts those with no bug or failing after its fix, and `thin` those of them with thin evidence."""

    regressed: int
    unowned: int
    thin: int
    clearest: tuple[tuple[CountAssessment, Summary], ...]

    @property
    def diagnosis(self) -> Diagnosis:
        cause = Cause(RegressionKind.VIEW)
        if not self.regressed:
            return Diagnosis("no-regression", cause, (), "proven", Advice(reason=RegressionStep.NOTHING_TO_FIX))
        return Diagnosis("regression", cause, (), "likely", Advice(reason=RegressionStep.GIVE_ONE_TEST))


def overview(regressed: Sequence[Summary], rules: Rules) -> ViewOverview:
    assessed = [(CountAssessment(test.test_name, test.sample, test.base, rules), test) for test in regressed]
    unowned = [pair for pair in assessed if pair[1].status <= SippyStatus.SIGNIFICANT]
    thin = sum(assessment.strength in ("thin", "none") for assessment, _ in unowned)
    clearest = sorted(unowned or assessed, key=lambda pair: pair[0].p_value or 0)[:MOST_LISTED]
    return ViewOverview(len(regressed), len(unowned), thin, tuple(clearest))
