"""Checks a description's rates and probabilities against its own counts."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from bot.features.regression.analysis.counts import CountAssessment
from bot.features.regression.parsers.description import Claim
from bot.features.regression.parsers.numbers import CountFault, Percent
from bot.formats.readiness import Period, Rules
from bot.statistics.decision import while_open
from bot.statistics.exact import Tally


class Remarks(Struct, frozen=True):
    """Why the reply's figures may differ from the bug's.

    `overstated` is a probability printed as 100 - p. `kept_open` says that only Sippy's looser rule for open
    regressions flags the counts. `outdated` is the bug's sample, where Sippy now has another.
    """

    overstated: Percent | None = None
    kept_open: bool = False
    outdated: Tally | None = None


class UnreadCounts(Struct, frozen=True):
    side: str
    fault: CountFault


class WrongRate(Struct, frozen=True):
    side: str
    period: Period
    actual: float
    stated: Percent


class WrongProbability(Struct, frozen=True):
    p_value: float
    actual: float
    stated: Percent


Contradiction = UnreadCounts | WrongRate | WrongProbability


def assess(claim: Claim) -> CountAssessment | None:
    """None when the text has no sample counts."""
    if not (sample := claim.sample.period):
        return None
    assessment = CountAssessment(claim.test, sample, claim.base.period, _rules(claim, sample))
    p, printed = assessment.p_value, claim.old_probability
    return replace(assessment, printed=printed) if printed and p and printed.agrees((1 - p) * 100) else assessment


def remarks(claim: Claim, assessment: CountAssessment) -> Remarks:
    p, printed = assessment.p_value, claim.new_probability
    overstates = printed and p is not None and printed.agrees(100 - p) and not printed.agrees((1 - p) * 100)
    once_open = replace(assessment, rules=while_open(assessment.rules)).decision
    return Remarks(printed if overstates else None, once_open.regressed and not assessment.decision.regressed)


def contradictions(claim: Claim) -> tuple[Contradiction, ...]:
    return tuple(_contradictions(claim))


def _rules(claim: Claim, sample: Period) -> Rules:
    """The link's settings. Without a link, the printed rates still show how flakes and new tests were judged."""
    rules, stated = Rules(), claim.sample.stated_rate
    if stated and sample.flakes and not _agrees(stated, sample, False) and _agrees(stated, sample, True):
        rules = replace(rules, flake_as_failure=True)
    if claim.required and claim.required.value <= 100:
        has_base = claim.base.period and claim.base.period.total
        rules = replace(rules, **{f"pass_rate_{'all' if has_base else 'new'}_tests": round(claim.required.value)})
    return claim.page.rules(rules) if claim.page else rules


def _pass_percent(period: Period, flake_as_failure: bool) -> float:
    return 100 * (period.successes + (0 if flake_as_failure else period.flakes)) / period.total


def _agrees(stated: Percent, period: Period, flake_as_failure: bool) -> bool:
    return stated.agrees(_pass_percent(period, flake_as_failure))


def _contradictions(claim: Claim) -> Iterator[Contradiction]:
    assessment = assess(claim)
    strict = bool(assessment and assessment.rules.flake_as_failure)
    for name, block, explained in (("sample", claim.sample, claim.rates[1]), ("base", claim.base, claim.rates[0])):
        if block.fault:
            yield UnreadCounts(name, block.fault)
        if not (period := block.period) or not period.total:
            continue
        stated = [rate for rate in (block.stated_rate, explained) if rate]
        if wrong := [rate for rate in stated if not _agrees(rate, period, False) and not _agrees(rate, period, True)]:
            yield WrongRate(name, period, _pass_percent(period, strict), wrong[0])
    if assessment and (p := assessment.p_value) is not None and assessment.before.total:
        for printed, right in ((claim.old_probability, (1 - p) * 100), (claim.new_probability, 100 - p)):
            if printed and not printed.agrees(right) and not printed.agrees((1 - p) * 100):
                yield WrongProbability(p, right, printed)
