"""From a ranking to its diagnosis: the cause, how sure, and what to do."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bot.config.signatures import Where
from bot.failures.build import failure_from_line
from bot.failures.cues import HINT, STATED_ERROR
from bot.failures.innermost import innermost
from bot.failures.key import failure_key
from bot.failures.kinds import ErrorKind, kind_of
from bot.failures.operators import is_about_the_cluster, operator_messages
from bot.failures.quotes import SourceLine, distinct_quotes
from bot.failures.ranking import Candidate, confidence, is_symptom
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.model.failure import Place
from bot.runs.advice import RunReason, Workload, first_advice
from bot.runs.analysis.categories import StepKind
from bot.runs.analysis.signatures import Catalog
from bot.runs.analysis.vocabularies import ERRORS
from bot.runs.records import FailedTests, RunCause, RunDiagnosis, SignatureMatch
from bot.text.masking import mask

# A weak line this far below the best is noise beside it.
MARGIN = 2.5
MOST_RUNNERS_UP = 12
MOST_UNRELATED = 4

_REFUSALS = ("permission", "invalid", "quota")
_NO_TESTS = FailedTests()


def conclude(
    ranked: Sequence[Candidate],
    catalog: Catalog,
    kind: StepKind,
    place: Place,
    noticed: Sequence[str] = (),
    tests: FailedTests = _NO_TESTS,
    where: Where = "log",
) -> RunDiagnosis:
    """The diagnosis that the best of the ranked lines leads to.

    `noticed` are the tests that failed with the leading error, among all the failed `tests`.
    """
    quoted = _worth_quoting(ranked)
    # A check of the change prints its findings last, in whatever words.
    is_said = bool(ranked) and (
        ranked[0].kind != "last-words" or "repeated" in ranked[0].parts or kind.workload == "change"
    )
    is_usual = bool(ranked) and "usual" in ranked[0].parts
    match, says_why = _signature([] if is_usual else quoted, catalog, "failure" if noticed else where, noticed, tests)
    lead = ranked[0] if ranked and (is_said or says_why) and not is_usual else None
    sure = confidence(ranked) if lead else "unknown"
    if (
        match
        and says_why
        and not match.signature.symptom
        and (match.is_teams or sure != "unknown" or not match.signature.noisy)
    ):
        sure = match.signature.confidence
    error_kind = _kind_of_error(quoted, bool(noticed)) if lead else None
    category = (match and match.signature.category) or kind.category
    workload = _workload(kind.workload, category, lead, error_kind)
    # A live cluster has many faults at once, and a lone line may be a passing remark.
    is_loose = workload == "cluster" or (workload == "unknown" and lead and lead.kind == "error")
    sure = "likely" if sure == "proven" and is_loose and not says_why else sure
    failure = failure_from_line(lead.text if lead else "", noticed, place, lead.operator if lead else "")
    cause = RunCause.SIGNATURE if says_why else RunCause.ERROR if lead else RunCause.UNEXPLAINED
    focus = match.focus if match and says_why else ""
    diagnosis = Diagnosis(
        category,
        Cause(cause, failure, match.signature.name if match else ""),
        distinct_quotes(SourceLine(one.text, one.source, focus if one is lead else "") for one in quoted),
        sure,
        _advice(lead, error_kind, match, StepKind(category, workload), bool(noticed), sure != "unknown"),
        former_keys=_keys_of(one for one in ranked[:MOST_RUNNERS_UP] if one.having(minor=0).score > -MARGIN),
    )
    return RunDiagnosis(
        diagnosis,
        match,
        error_kind.name if error_kind else "",
        failure.operator,
        lead.pod if lead else "",
        symptom=mask(_symptom(quoted)) if lead else "",
        tests=tests,
        workload=kind.workload,
    )


def advice_for_line(
    lead: Candidate, match: SignatureMatch | None, step: StepKind, has_tests: bool
) -> tuple[Advice, str]:
    """The advice if this line were the cause, and the name of its kind of error."""
    kind = _kind_of_error([lead], has_tests)
    step = step._replace(workload=_workload(step.workload, step.category, lead, kind))
    return _advice(lead, kind, match, step, has_tests, is_sure=False), kind.name if kind else ""


def _keys_of(lines: Iterable[Candidate]) -> tuple[str, ...]:
    keys = (failure_key(failure_from_line(one.text, operator=one.operator)) for one in lines)
    return tuple(dict.fromkeys(filter(None, keys)))


def _worth_quoting(ranked: Sequence[Candidate]) -> list[Candidate]:
    """The lines to quote. Beside the message of the operator at fault, those of the others are only its effects."""
    best = ranked[0] if ranked else Candidate("", "last-words", {})
    return [
        one
        for one in ranked[:MOST_RUNNERS_UP]
        if one is best
        or (
            (
                one.score >= max(best.score - MARGIN, 0.5)
                or (one.having(minor=0).score >= HINT and one.kind != "last-words")
                or _is_effect(one)
            )
            and not (best.operator and any(said.operator != best.operator for said in operator_messages(one.text)))
        )
    ]


def _is_effect(one: Candidate) -> bool:
    """Whether it is a plain report of the failure that lost only for not saying why."""
    return one.having(vague=0, follows=0).score >= STATED_ERROR and not one.parts.keys().isdisjoint(
        ("vague", "follows")
    )


def _symptom(quoted: Sequence[Candidate]) -> str:
    """What the failure was reported as, if the leading line explains that and is not that report itself."""
    lead = quoted[0]
    reports = [one for one in quoted if one.tests == lead.tests or not lead.tests]
    plainest = max(reports, key=lambda one: one.having(vague=0, follows=0, reason=0, operator=0, trail=0).score)
    is_other = (
        plainest.text not in lead.text
        and lead.text not in plainest.text
        and plainest.kind not in ("compile", "finding")
    )
    says_something = "wrapper" not in plainest.parts and (plainest.parts.get("vague", 0) <= 1 or kind_of(plainest.text))
    return plainest.text if is_other and says_something and (lead.pod or _is_effect(plainest)) else ""


def _signature(
    quoted: Sequence[Candidate], catalog: Catalog, where: Where, noticed: Sequence[str], tests: FailedTests
) -> tuple[SignatureMatch | None, bool]:
    """The signature that applies, and whether it says why. That of a symptom, or of another line, names the stage."""
    lines = [one.text for one in quoted]
    by_line, by_name = catalog.find(where, lines[:1]), catalog.find("test", noticed[:1])
    if by_line and not by_line.signature.symptom and not noticed:  # the next line may tell which of two cases it is
        by_line = catalog.find(where, lines[:2])
    own = by_name if by_name and by_name.is_teams and not (by_line and by_line.is_teams) else by_line
    # A signature advises on the run only if it explains most of it.
    explains_most = len(tests.errors) <= MOST_UNRELATED or 2 * len(noticed) >= tests.examined
    if own and (own.is_teams or explains_most or not own.signature.advice):
        return own, not own.signature.symptom or is_symptom(own.line)
    stage = catalog.find(where, lines[1:], only_symptoms=where != "job") or by_name
    is_vague = not quoted or (is_symptom(lines[0]) and not quoted[0].operator)
    return stage, bool(stage and stage is by_name and (is_vague or not stage.signature.symptom))


def _workload(assumed: Workload, category: str, lead: Candidate | None, kind: ErrorKind | None) -> Workload:
    """What the failed step ran against.

    What a live cluster answers may differ on a rerun, unless it refuses the request itself.
    """
    if assumed == "cluster" and lead and not lead.operator and ERRORS.has("on-any-cluster", lead.text):
        return "script"
    is_refusal = kind and kind.name in _REFUSALS and lead and not lead.operator
    if assumed in ("script", "unknown") and _is_about_the_cluster(lead) and not is_refusal:
        return "cluster"
    return "script" if assumed == "change" and category == "infrastructure" else assumed


def _advice(
    lead: Candidate | None,
    kind: ErrorKind | None,
    match: SignatureMatch | None,
    step: StepKind,
    has_tests: bool,
    is_sure: bool,
) -> Advice:
    if kind and kind.name == "missing" and lead and (step.workload == "change" or ERRORS.has("own-thing", lead.text)):
        kind = replace(kind, rerun="fails")
    signature = match.signature if match else None
    lasts = bool(kind and kind.rerun == "fails") and step.workload != "cluster"
    if signature and signature.advice and not (signature.symptom and signature.advice == "retest" and lasts):
        return Advice(signature.advice, RunReason.SIGNATURE)
    if step.category == "config":
        return Advice("wait", RunReason.BAD_CONFIG)
    if lead and step.category == "build" and ERRORS.has("conflict", lead.text):
        return Advice("fix", RunReason.CONFLICT)
    if kind and kind.by_host and _is_about_the_cluster(lead):
        kind = None  # a lost connection to the cluster under test may be the very fault that is being looked for
    is_stated = lead is not None and lead.kind not in ("hint", "last-words") and not is_symptom(lead.text)
    is_definite = is_stated and is_sure and not kind and step.category not in ("install", "infrastructure")
    return first_advice(step.workload, lead.kind if lead else None, kind, has_tests, is_definite)


def _is_about_the_cluster(lead: Candidate | None) -> bool:
    return lead is not None and lead.kind != "crash" and (bool(lead.operator) or is_about_the_cluster(lead.text))


def _kind_of_error(quoted: Sequence[Candidate], has_tests: bool) -> ErrorKind | None:
    """The kind of error that the quoted lines report.

    A tool may sum up in words of no kind, just after the line that says which service failed it.
    """
    own = innermost(quoted[0].text).kind or kind_of(quoted[0].text)
    if quoted[0].kind == "finding" and not (own and own.rerun == "fails" and not own.outside):
        return None  # a diff or a linter quotes source text, which may speak of any error
    if own and not own.loose:
        return own
    is_summing_up = not has_tests and quoted[0].kind in ("error", "failure-words")
    kinds = (kind_of(one.text) for one in quoted[1:2] if is_summing_up)
    return next((kind for kind in kinds if kind and kind.outside), own)
