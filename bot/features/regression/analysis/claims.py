"""A description's claims checked against its own counts. Sippy's printed probability is never taken on trust."""

from collections.abc import Iterator

from msgspec.structs import replace

from bot.features.regression.analysis.assessment import Assessment, p_words
from bot.features.regression.analysis.decision import while_open
from bot.features.regression.parsers.description import Claim
from bot.features.regression.parsers.numbers import Percent
from bot.formats.readiness import Period, Rules
from bot.model.report import Finding


def assess(claim: Claim) -> Assessment | None:
    """None when the text has no sample counts."""
    if not (sample := claim.sample.period):
        return None
    assessment = Assessment(claim.test, sample, claim.base.period, _rules(claim, sample))
    p, printed = assessment.p_value, claim.old_probability
    return replace(assessment, printed=str(printed)) if printed and p and printed.agrees((1 - p) * 100) else assessment


def remarks(claim: Claim, assessment: Assessment) -> tuple[str, ...]:
    """What a reader who compares our figures with the bug's would otherwise wonder about."""
    notes = []
    p, printed = assessment.p_value, claim.new_probability
    if printed and p is not None and printed.agrees(100 - p) and not printed.agrees((1 - p) * 100):
        notes.append(
            f"The {printed} in the description overstates it: Sippy prints 100 - p, which is near 100 for any "
            f"regression. Its earlier formula gives {(1 - p) * 100:.2f}%."
        )
    if not assessment.decision.regressed and replace(assessment, rules=while_open(assessment.rules)).decision.regressed:
        notes.append("Sippy's looser rule for a regression that is already open still flags it.")
    return tuple(notes)


def contradictions(claim: Claim) -> Finding | None:
    problems = list(_contradictions(claim))
    if not problems:
        return None
    summary = "The description's numbers do not add up, so it may have been edited; the counts were used."
    if claim.sample.fault or claim.base.fault:
        summary = "Some of the description's counts could not be read."
    return Finding("regression-counts", summary, details=tuple(problems))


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


def _contradictions(claim: Claim) -> Iterator[str]:
    assessment = assess(claim)
    strict = bool(assessment and assessment.rules.flake_as_failure)
    for name, block, explained in (("sample", claim.sample, claim.rates[1]), ("base", claim.base, claim.rates[0])):
        if block.fault:
            yield f"The {name} {block.fault}."
        if not (period := block.period) or not period.total:
            continue
        stated = [rate for rate in (block.stated_rate, explained) if rate]
        if wrong := [rate for rate in stated if not _agrees(rate, period, False) and not _agrees(rate, period, True)]:
            yield (
                f"The {name}'s counts ({period.successes:,} passed, {period.failures:,} failed, {period.flakes:,} "
                f"flaked) give a success rate of {_pass_percent(period, strict):.2f}%, not the stated {wrong[0]}."
            )
    if assessment and (p := assessment.p_value) is not None and assessment.before.total:
        for printed, right in ((claim.old_probability, (1 - p) * 100), (claim.new_probability, 100 - p)):
            if printed and not printed.agrees(right) and not printed.agrees((1 - p) * 100):
                yield f"The counts give {p_words(p)}, for which Sippy would print {right:.2f}%, not {printed}."
