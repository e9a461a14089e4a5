"""The labelled failures in the shared data, and which of them are set aside.

Cases are set aside by a hash of their cause, project or kind, so that no cause is on both sides.
"""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

SHARED = Path(__file__).absolute().parents[2] / "shared"
DATA = SHARED / "data"

SETS = ("runs", "other-runs", "logchunks", "cidiff", "pastes", "prose")


class Case(NamedTuple):
    """`answer` is its entry in the set's key. `unit` is its cause or project."""

    set: str
    name: str
    unit: str
    answer: dict[str, Any]
    is_set_aside: bool = False


def labelled(name: str) -> list[Case]:
    if name == "runs":
        cases = [Case(name, a["run"], a["group"] or a["run"], a) for a in _key("runs/answers.json")]
        # The causes of the runs in `corpus/` shaped the first rules.
        return _with_some_aside(cases, {case.unit for case in cases if case.name.startswith("corpus/")}, 6)
    if name == "other-runs":
        return list(_other_runs())
    if name in ("pastes", "prose"):
        key = _key("labelled/pastes.json" if name == "pastes" else "labelled/reports-in-prose.json")
        return _with_some_aside([Case(name, a["kind"], a["kind"], a) for a in key])
    marked = (a for a in _key("marked-logs/answers.json") if a["log"].startswith(name))
    return _with_some_aside([Case(name, f"marked-logs/{a['log']}", a["log"].split("/")[1], a) for a in marked])


def _other_runs() -> Iterator[Case]:
    """A third of each source."""
    by_source: dict[str, list[Case]] = {}
    for answer in _key("other-runs/answers.json"):
        case = Case("other-runs", answer["run"], answer.get("group") or answer["run"], answer)
        by_source.setdefault(case.name.split("/")[1], []).append(case)
    for cases in by_source.values():
        yield from _with_some_aside(cases)


def _with_some_aside(
    cases: Sequence[Case], studied: frozenset[str] | set[str] = frozenset(), one_in: int = 3
) -> list[Case]:
    """Whole units in the order of their hashes, for as long as they fit in one in so many of the cases."""
    chosen: set[str] = set()
    for unit in sorted({case.unit for case in cases} - studied, key=lambda unit: sha256(unit.encode()).digest()):
        if one_in * sum(case.unit in {*chosen, unit} for case in cases) <= len(cases) + 1:
            chosen.add(unit)
    return [case._replace(is_set_aside=case.unit in chosen) for case in cases]


def _key(file: str) -> list[dict[str, Any]]:
    answers: list[dict[str, Any]] = json.loads((DATA / file).read_text())
    return answers
