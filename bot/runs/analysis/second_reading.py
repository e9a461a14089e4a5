"""What the second reader's pick changes in a diagnosis: the words, the quotes and how sure. The failure stays the
ranking's, and with it the key by which known issues, watches and other runs know it.
"""

from collections.abc import Callable

from msgspec.structs import replace

from bot.config.signatures import Where
from bot.failures.cues import cue_of
from bot.failures.lines import read_line
from bot.failures.quotes import shortened
from bot.failures.ranking import Candidate
from bot.formats.model_exchange import Pick
from bot.model.diagnosis import SecondReading
from bot.model.evidence import MOST_QUOTES, QUOTE_LIMIT, Evidence, quote
from bot.runs.advice import RERUN_ONCE, RunReason
from bot.runs.analysis.categories import StepKind
from bot.runs.analysis.conclude import advice_for_line
from bot.runs.analysis.signatures import Catalog
from bot.runs.records import RunDiagnosis

# Gives a diagnosis as the second reader leaves it.
SecondReader = Callable[[RunDiagnosis], RunDiagnosis]


def is_open(found: RunDiagnosis) -> bool:
    """Whether a second reader could add anything. A team's signature has the last word."""
    is_settled = found.diagnosis.confidence == "proven" or bool(found.match and found.match.is_teams)
    return found.has_failed and bool(found.explanation.excerpt) and not is_settled


def with_pick(found: RunDiagnosis, pick: Pick, model: str, catalog: Catalog) -> RunDiagnosis:
    own = found.diagnosis
    reading = SecondReading("chose", model, own.category, own.confidence)
    if not pick.n:
        return _doubted(found, replace(reading, outcome="doubted"))
    line = found.explanation.excerpt[pick.n - 1]
    picked = quote(shortened(line.text, QUOTE_LIMIT, line.text[pick.start : pick.end]), line.source, line.url)
    is_leading = any(one.n == pick.n for one in found.explanation.candidates[:1])
    others = [one for one in own.evidence[is_leading:] if not _is_same(one, picked)]
    if not pick.is_sure:
        if len(others) < len(own.evidence):
            return found
        evidence = (*own.evidence[:1], picked, *own.evidence[1:])[:MOST_QUOTES]
        return replace(
            found, diagnosis=replace(own, evidence=evidence, second_reading=replace(reading, outcome="added"))
        )
    category = own.category if pick.category == "unknown" else pick.category
    evidence = (picked, *others)[:MOST_QUOTES]
    diagnosis = replace(own, category=category, confidence="likely", evidence=evidence, second_reading=reading)
    if is_leading and found.failure.error and own.confidence == "likely":
        agreed = replace(reading, outcome="agreed")
        return replace(found, diagnosis=replace(diagnosis, second_reading=agreed))
    return _advised(replace(found, diagnosis=diagnosis, picked=line.text), found, catalog)


def _doubted(found: RunDiagnosis, reading: SecondReading) -> RunDiagnosis:
    """The diagnosis after the model found no cause. An aggregator's count is a fact, though it is no cause."""
    own = found.diagnosis
    if own.confidence != "likely" or found.error_kind == "other-runs":
        return found
    advice = RERUN_ONCE if own.advice.reason == RunReason.NOTHING_PASSING else own.advice
    return replace(found, diagnosis=replace(own, confidence="unknown", advice=advice, second_reading=reading))


def _advised(found: RunDiagnosis, ranked: RunDiagnosis, catalog: Catalog) -> RunDiagnosis:
    """The advice is that of our rules for the picked line, but only the ranking can blame the change."""
    where: Where = "failure" if found.tests.names else "log"
    match = catalog.find(where, [found.picked])
    kind = cue_of(read_line(found.picked)).kind
    lead = Candidate(found.picked, "error" if kind in ("hint", "last-words") else kind, {})
    step = StepKind(ranked.diagnosis.category, found.workload)
    advice, error_kind = advice_for_line(lead, match, step, bool(found.tests.names))
    if advice.action == "fix" and ranked.diagnosis.advice.action != "fix":
        return found
    return replace(found.advised(advice), match=match, error_kind=error_kind)


def _is_same(first: Evidence, second: Evidence) -> bool:
    return first.text in second.text or second.text in first.text
