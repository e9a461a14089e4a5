"""From the lines that explain a failure to its diagnosis: the cause, how sure, whose, and what to do."""

from collections.abc import Sequence

from bot.failures.build import failure_from_line
from bot.failures.innermost import innermost
from bot.failures.kinds import ErrorKind, kind_of
from bot.failures.operators import is_about_the_cluster, operator_messages
from bot.failures.quotes import SourceLine, distinct_quotes
from bot.features.run.analysis.advice import RunReason, Workload, first_advice
from bot.features.run.analysis.categories import StepKind
from bot.features.run.analysis.deepest import Lead, is_symptom
from bot.features.run.analysis.records import RunCause, RunDiagnosis, SignatureMatch
from bot.features.run.analysis.vocabularies import ERRORS
from bot.model.diagnosis import Advice, Cause, Confidence, Diagnosis
from bot.model.failure import Place
from bot.text.masking import mask

# These stop the program that reports them, so nothing else can be the cause.
_FATAL = ("compile", "shell", "crash")
_REFUSALS = ("permission", "invalid", "quota")


def conclude(
    leads: Sequence[Lead],
    deeper: Lead | None,
    match: SignatureMatch | None,
    kind: StepKind,
    place: Place,
    tests: Sequence[str] = (),
) -> RunDiagnosis:
    """`leads` are best first, and `deeper` is a line that the first gives way to. `tests` noticed this very failure."""
    symptom = leads[0].text if leads and deeper and deeper.text not in leads[0].text else ""
    operator = deeper.operator if deeper else ""
    # Beside the message of the operator at fault, those of the others are only its effects.
    kept = (lead for lead in leads if not operator or all(m.operator == operator for m in operator_messages(lead.text)))
    leads = [deeper, *kept] if deeper else list(leads)
    says_why = match is not None and _says_why(match, deeper, leads)
    if match and says_why and match.line not in tests:
        own = next((lead for lead in leads if mask(lead.text) == match.line), None)
        leads.insert(0, own or Lead(match.line, leads[0].source if leads else "", "error"))
    # A check of the change prints its findings last, in whatever words.
    is_said = bool(leads) and (says_why or leads[0].kind != "last-words" or (kind.workload == "change" and not tests))
    first = leads[0] if is_said else None
    error_kind = _kind_of_error(leads, bool(tests)) if first else None
    category = (match and match.signature.category) or kind.category
    workload = _workload(kind.workload, category, first, error_kind)
    advice = _advice(first, error_kind, match, StepKind(category, workload), bool(tests))
    lines = [
        SourceLine(lead.text, lead.source, match.focus if match and says_why and lead is first else "")
        for lead in leads
    ]
    cause = RunCause.SIGNATURE if says_why else RunCause.ERROR if first else RunCause.UNEXPLAINED
    diagnosis = Diagnosis(
        category,
        Cause(
            cause,
            failure_from_line(first.text if first else "", tests, place, operator),
            match.signature.name if match else "",
        ),
        distinct_quotes(lines),
        match.signature.confidence
        if match and says_why and not match.signature.symptom
        else _confidence(first, leads, workload),
        advice,
    )
    return RunDiagnosis(diagnosis, match, error_kind.name if error_kind else "", operator, symptom=mask(symptom))


def _workload(assumed: Workload, category: str, first: Lead | None, kind: ErrorKind | None) -> Workload:
    """What a live cluster answers may differ on a rerun, unless it refuses the request itself."""
    if assumed == "cluster" and first and not first.operator and ERRORS.has("on-any-cluster", first.text):
        return "script"
    is_refusal = kind and kind.name in _REFUSALS and first and not first.operator
    if assumed in ("script", "unknown") and _is_about_the_cluster(first) and not is_refusal:
        return "cluster"
    return "script" if assumed == "change" and category == "infrastructure" else assumed


def _advice(
    first: Lead | None, kind: ErrorKind | None, match: SignatureMatch | None, step: StepKind, has_tests: bool
) -> Advice:
    lasts = bool(kind and kind.rerun == "fails") and step.workload != "cluster"
    if (
        match
        and match.signature.advice
        and not (match.signature.symptom and match.signature.advice == "retest" and lasts)
    ):
        return Advice(match.signature.advice, RunReason.SIGNATURE)
    if kind and kind.by_host and _is_about_the_cluster(first):
        kind = None  # a lost connection to the cluster under test may be the very fault that is being looked for
    is_stated = first is not None and first.kind not in ("hint", "last-words") and not is_symptom(first.text)
    is_definite = is_stated and not kind and step.category not in ("install", "infrastructure")
    return first_advice(step.workload, first.kind if first else None, kind, has_tests, is_definite)


def _is_about_the_cluster(lead: Lead | None) -> bool:
    return lead is not None and lead.kind != "crash" and (bool(lead.operator) or is_about_the_cluster(lead.text))


def _kind_of_error(leads: Sequence[Lead], has_tests: bool) -> ErrorKind | None:
    """A tool may sum up in words of no kind, just after the line that says which service failed it."""
    own = innermost(leads[0].text).kind or kind_of(leads[0].text)
    if leads[0].kind == "finding" and not (own and own.rerun == "fails" and not own.outside):
        return None  # a diff or a linter quotes source text, which may speak of any error
    if own and not own.loose:
        return own
    is_summing_up = not has_tests and leads[0].kind in ("error", "failure-words")
    kinds = (kind_of(lead.text) for lead in leads[1:2] if is_summing_up)
    return next((kind for kind in kinds if kind and kind.outside), own)


def _says_why(match: SignatureMatch, deeper: Lead | None, leads: Sequence[Lead]) -> bool:
    """Whether the signature's explanation is the cause, or only the stage or the effect."""
    if match.is_teams and not match.signature.symptom:
        return True
    if leads and leads[0].kind == "crash" and mask(leads[0].text) != match.line:
        return False  # after a crash, other errors are its effects
    if match.signature.symptom:
        return not deeper and all(is_symptom(lead.text) or lead.kind == "last-words" for lead in leads[:1])
    return not deeper or mask(deeper.text) == match.line or match.signature.category == "infrastructure"


def _confidence(first: Lead | None, leads: Sequence[Lead], workload: Workload) -> Confidence:
    """Proven is for an error that stops a program, or the only one of a step, which a rerun would meet again."""
    if not first:
        return "unknown"
    cause = innermost(first.text)
    if first.kind in ("hint", "last-words") and not cause.kind:
        return "unknown"
    is_alone = not any(lead.kind == "error" and not is_symptom(lead.text) for lead in leads if lead.text != first.text)
    is_lasting = cause.kind and cause.kind.rerun == "fails" and first.kind == "error" and workload != "unknown"
    if workload != "cluster" and (first.kind in _FATAL or first.kind == "finding" or (is_lasting and is_alone)):
        return "proven"
    if workload == "unknown" and not cause.kind and first.kind != "assertion":
        return "unknown"  # a loose line may be a passing remark
    return "unknown" if is_symptom(first.text) and (first.kind != "assertion" or cause.kind) else "likely"
