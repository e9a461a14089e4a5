"""Where to look next for a failed install or a crashing pod, and the lines that those files offer to the ranking."""

import re
from collections.abc import Sequence
from posixpath import basename
from typing import NamedTuple

from bot.failures.operators import known_operators, root_operator
from bot.failures.output import offered_by_output
from bot.failures.ranking import Candidate, is_symptom, rank
from bot.runs.analysis.conditions import offered_by_operators, operators_message
from bot.runs.analysis.vocabularies import ERRORS
from bot.runs.records import RunDiagnosis

MOST_OFFERED = 5

_PREVIOUS = re.compile(r"[_-]previous\.log(?:\.gz)?$")
_POD_NAME = re.compile(r"[a-z][a-z0-9.]*(?:-[a-z0-9.]+)+")


class UnwellOperator(NamedTuple):
    """One condition from the cluster's gathered state. `since` is when it last changed."""

    name: str
    condition: str
    message: str
    since: float | None


def is_open_install(found: RunDiagnosis) -> bool:
    """Whether an install failed and its step's output does not settle why."""
    is_known = found.match and not found.match.signature.symptom
    return found.diagnosis.category == "install" and bool(
        found.operator or (not is_known and is_symptom(found.failure.error))
    )


def offered_by_installer(log: str, source: str) -> list[Candidate]:
    """Candidates from the installer's log. The step often prints only the end of the installer's own log."""
    ranked = rank(offered_by_output(log, source))
    return [*ranked[:MOST_OFFERED], *offered_by_operators(ranked, [(log, source)], is_install=True)]


def offered_by_state(unwell: Sequence[UnwellOperator], source: str) -> list[Candidate]:
    """The first operator to go bad, leaving out those that depend on another that is unwell."""
    since = {one.name: one.since for one in sorted(unwell, key=lambda one: -(one.since or 0)) if one.since}
    root = root_operator((one.name for one in unwell), since)
    own = (one for one in unwell if one.name == root)
    said = (operators_message(root, one.condition, one.message.partition("\n")[0], source) for one in own)
    return [one.having(trail=0.5) for one in said]


def offered_by_pod_log(log: str, source: str, pod: str, operator: str) -> list[Candidate]:
    """Candidates from a pod's log.

    A container that exited says why at its end. One that runs on logs many errors, so only a fault counts much.
    """
    has_exited = bool(_PREVIOUS.search(source))
    return [
        one.having(trail=2 if has_exited or "reason" in one.parts else 1)._replace(pod=pod, operator=operator)
        for one in rank(offered_by_output(log, source))[:MOST_OFFERED]
        if one.kind not in ("hint", "last-words")
    ]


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
