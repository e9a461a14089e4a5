"""Where to look next for a failed install or a crashing pod, and what those files add to the diagnosis."""

import re
from collections.abc import Sequence
from posixpath import basename
from typing import NamedTuple

from msgspec.structs import replace

from bot.failures.finder import explain_output
from bot.failures.innermost import innermost
from bot.failures.operators import is_about_the_cluster, known_operators, operator_messages, root_operator
from bot.features.run.analysis.advice import RunReason, Workload
from bot.features.run.analysis.categories import StepKind
from bot.features.run.analysis.conclude import conclude
from bot.features.run.analysis.deepest import Lead, is_symptom, operators_own_message
from bot.features.run.analysis.records import RunCause, RunDiagnosis
from bot.features.run.analysis.signatures import Catalog
from bot.features.run.analysis.vocabularies import ERRORS
from bot.model.evidence import MOST_QUOTES, Evidence

_PREVIOUS = re.compile(r"[_-]previous\.log(?:\.gz)?$")
_POD_NAME = re.compile(r"[a-z][a-z0-9.]*(?:-[a-z0-9.]+)+")


class UnwellOperator(NamedTuple):
    """One condition from the cluster's gathered state. `since` is when it last changed."""

    name: str
    message: str
    degraded: bool
    since: float | None


def is_open_install(found: RunDiagnosis) -> bool:
    """Whether an install failed and its step's output does not settle why."""
    return found.diagnosis.category == "install" and bool(found.operator or _wants_a_cause(found))


def with_installer_log(found: RunDiagnosis, log: str, source: str, catalog: Catalog) -> RunDiagnosis:
    """The step often prints only the end of it."""
    leads = [Lead(line.text, source, line.kind) for line in explain_output(log).best]
    if leads and leads[0].kind not in ("hint", "last-words") and not is_symptom(leads[0].text):
        is_an_operators = any(operator_messages(leads[0].text))
        if not is_an_operators and not found.operator:
            return _led_by(found, leads[0], catalog)
    deeper = operators_own_message(leads, [(log, source)], with_dependencies=True)
    return _led_by(found, deeper, catalog) if deeper and deeper.operator != found.operator else found


def with_operators(
    found: RunDiagnosis, unwell: Sequence[UnwellOperator], source: str, catalog: Catalog
) -> RunDiagnosis:
    """The first operator to go bad, leaving out those that depend on another that is unwell."""
    since = {one.name: one.since for one in sorted(unwell, key=lambda one: -(one.since or 0)) if one.since}
    root = root_operator((one.name for one in unwell), since)
    if not root or root == found.operator or not is_open_install(found):
        return found
    message = max((one for one in unwell if one.name == root), key=lambda one: one.degraded).message
    return _led_by(found, Lead(message.partition("\n")[0], source, "error", root), catalog)


def operator_logs(operator: str, paths: Sequence[str]) -> list[str]:
    """The logs of the operator's own pod, that of a container which exited first."""
    if operator not in known_operators():
        return []
    prefix = f"{known_operators()[operator].namespace}_"
    own = [path for path in paths if basename(path).startswith(prefix) and "proxy" not in basename(path)]
    pods = {path: basename(path).removeprefix(prefix) for path in own}
    own = [path for path in own if "operator" in pods[path]]
    return sorted(own, key=lambda path: (operator not in pods[path], not _PREVIOUS.search(path), path))


def mentions_restarts(found: RunDiagnosis) -> bool:
    return any(ERRORS.has("restarts", text) for text in (found.failure.error, *found.failure.tests[:1]))


def previous_logs(text: str, paths: Sequence[str]) -> list[tuple[str, str]]:
    """(path, pod) of the previous log of each container whose pod the text names, a named container first.

    gather-extra calls it `<namespace>_<pod>_<container>_previous.log`, and HyperShift `<pod>-<container>-previous.log`.
    """
    names = list(dict.fromkeys(_POD_NAME.findall(text)))
    found = []
    for path in filter(_PREVIOUS.search, paths):
        stem = _PREVIOUS.sub("", basename(path))
        stem = stem.partition("_")[2] or stem
        pods = (
            name
            for name in names
            if stem.startswith((f"{name}_", f"{name}-")) and ("_" not in stem or f"{name}_" in stem)
        )
        if pod := max(pods, key=len, default=""):
            container = stem[len(pod) + 1 :]
            is_named = re.search(rf"(?<![\w-]){re.escape(container)}(?![\w-])", text)
            found.append((not is_named, names.index(pod), path, pod))
    return [(path, pod) for *_, path, pod in sorted(found)]


def with_pod_log(found: RunDiagnosis, log: str, source: str, pod: str, catalog: Catalog) -> RunDiagnosis:
    """A container that exited says why at its end. One that runs on logs many errors, so only a lasting one leads."""
    explanation = explain_output(log)
    if not explanation.is_convincing or is_symptom(explanation.best[0].text):
        return found
    best = explanation.best[0]
    kind = innermost(best.text).kind
    deeper = _led_by(found, Lead(best.text, source, best.kind, found.operator), catalog)
    if _PREVIOUS.search(source) or best.kind == "crash" or (kind and kind.rerun == "fails") or _wants_a_cause(found):
        return replace(deeper, pod=pod)
    own = found.diagnosis.evidence
    evidence = _distinct([*own[:1], *deeper.diagnosis.evidence[:1], *own[1:]])
    return replace(found, diagnosis=replace(found.diagnosis, evidence=evidence))


def _wants_a_cause(found: RunDiagnosis) -> bool:
    is_known = found.diagnosis.cause.kind == RunCause.SIGNATURE and found.match and not found.match.signature.symptom
    return not is_known and is_symptom(found.failure.error)


def _led_by(found: RunDiagnosis, lead: Lead, catalog: Catalog) -> RunDiagnosis:
    """The earlier cause becomes the symptom, and its quotes follow the new one."""
    earlier = found.diagnosis
    if found.match and found.match.is_teams:
        return found
    match = catalog.find("log", [lead.text])
    # Unlike a condition, an error that a program stops with meets a rerun again.
    workload: Workload = "cluster" if found.tests.names or is_about_the_cluster(lead.text) else "script"
    deeper = conclude([], lead, match, StepKind(earlier.category, workload), found.place, found.failure.tests)
    diagnosis = replace(
        deeper.diagnosis,
        evidence=_distinct([*deeper.diagnosis.evidence, *earlier.evidence]),
        other_failures=earlier.other_failures,
    )
    if diagnosis.advice.reason == RunReason.CANNOT_TELL and earlier.advice.reason != RunReason.SIGNATURE:
        diagnosis = replace(diagnosis, advice=earlier.advice)
    return replace(
        found,
        diagnosis=diagnosis,
        match=match or found.match,
        error_kind=deeper.error_kind,
        operator=lead.operator,
        symptom=found.symptom or found.failure.error,
    )


def _distinct(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    return tuple({line.text: line for line in evidence}.values())[:MOST_QUOTES]
