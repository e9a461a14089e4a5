"""From the lines that explain a failure to its diagnosis: the cause, how sure, whose, and what to do."""

from collections.abc import Sequence

from bot.failures.build import failure_from_line
from bot.failures.innermost import innermost
from bot.failures.kinds import ErrorKind, kind_of
from bot.failures.operators import operator_messages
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


def conclude(
    leads: Sequence[Lead],
    deeper: Lead | None,
    match: SignatureMatch | None,
    kind: StepKind,
    place: Place,
    tests: Sequence[str] = (),
) -> RunDiagnosis:
    """`leads` are best first, and `deeper` is a line that the first gives way to. `tests` noticed this very failure."""
    symptom = leads[0].text if leads and deeper and deeper.text != leads[0].text else ""
    operator = deeper.operator if deeper else ""
    # Beside the message of the operator at fault, those of the others are only its effects.
    kept = (lead for lead in leads if not operator or all(m.operator == operator for m in operator_messages(lead.text)))
    leads = [deeper, *kept] if deeper else list(leads)
    says_why = match is not None and _says_why(match, deeper, leads)
    if match and says_why and match.line not in tests:
        own = next((lead for lead in leads if mask(lead.text) == match.line), None)
        leads.insert(0, own or Lead(match.line, leads[0].source if leads else "", "error"))
    first = leads[0] if leads and (says_why or leads[0].kind != "last-words") else None
    error_kind = _kind_of_error(leads, bool(tests)) if first else None
    in_cluster = first and first.kind != "crash" and (first.operator or ERRORS.has("cluster-under-test", first.text))
    category = (match and match.signature.category) or kind.category
    workload = "cluster" if in_cluster and kind.workload in ("script", "unknown") else kind.workload
    workload = "script" if workload == "change" and category == "infrastructure" else workload
    # A lost connection to the cluster under test may be the very fault that is being looked for.
    telling_kind = None if in_cluster and error_kind and error_kind.by_host else error_kind
    advice = first_advice(workload, first.kind if first else None, telling_kind, bool(tests))
    if match and match.signature.advice:
        advice = Advice(match.signature.advice, RunReason.SIGNATURE)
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


def _kind_of_error(leads: Sequence[Lead], has_tests: bool) -> ErrorKind | None:
    """A tool may sum up in words of no kind, just after the line that says which service failed it."""
    if own := innermost(leads[0].text).kind or kind_of(leads[0].text):
        return own
    is_summing_up = not has_tests and leads[0].kind in ("error", "failure-words")
    kinds = (kind_of(lead.text) for lead in leads[1:2] if is_summing_up)
    return next((kind for kind in kinds if kind and kind.outside), None)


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
    if first.kind == "hint" and not cause.kind:
        return "unknown"
    is_alone = not any(lead.kind == "error" and not is_symptom(lead.text) for lead in leads if lead.text != first.text)
    is_lasting = cause.kind and cause.kind.rerun == "fails" and first.kind == "error" and workload != "unknown"
    if workload != "cluster" and (first.kind in _FATAL or first.kind == "finding" or (is_lasting and is_alone)):
        return "proven"
    if workload == "unknown" and not cause.kind and first.kind != "assertion":
        return "unknown"  # a loose line may be a passing remark
    return "unknown" if is_symptom(first.text) and (first.kind != "assertion" or cause.kind) else "likely"
