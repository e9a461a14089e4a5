"""Cluster operators: which a line names, what each says of itself, and which is at the root of the trouble."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import Struct

from bot.failures.innermost import innermost
from bot.failures.kinds import KINDS
from bot.failures.vocabulary import TABLES, Term, Vocabulary

MOST_MESSAGES = 300
LONGEST_MESSAGE = 2000

CLUSTER = Vocabulary(TABLES / "cluster.toml", Term)

_NAME = r"[a-z][a-z-]{1,60}"
_NAMED = re.compile(
    rf"clusteroperator/({_NAME})|(?i:cluster ?operators?) (?!are |were )({_NAME}(?:, {_NAME}){{0,40}})"
    rf"|(?i:operators) (?:are|were|never|did|failed)[a-z ]{{0,40}}: \[?({_NAME}(?:[, ]+{_NAME}){{0,40}})"
    rf"|\b(?:[Oo]perator (?:conditions |install |upgrade )?({_NAME})|[Tt]he ({_NAME}) operator|waiting on ({_NAME}))"
)
# As the installer prints a condition, and as the monitor does.
_CONDITION = re.compile(
    rf"(?:Cluster operator ({_NAME}) (Degraded(?= is True)|Available(?= is False)|Progressing(?= is True)) is \w+ with"
    rf"|clusteroperator/({_NAME}) condition/(Degraded(?= \S+ status/True)|Available(?= \S+ status/False)))"
    rf"(?:(?!\\n)[^\n]){{1,{LONGEST_MESSAGE}}}"
)
_LOGGED_ERROR = re.compile(r"\\n\w+: (?:[EF]\d{4} [^\]]{1,80}\] |(?=panic: ))((?:(?!\\n).)+)")
_HEADING = re.compile(
    r"^(?:Cluster operator .{1,100}? with \S*: |clusteroperator/.{1,300}? status/\w+ )?(?:[A-Z]\w+[ed]: )*"
)


class Operator(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    component: str
    namespace: str
    needs: tuple[str, ...] = ()


class OperatorMessage(NamedTuple):
    """`line` is the whole statement. `condition` is Degraded, Available or Progressing."""

    operator: str
    condition: str
    line: str


@cache
def known_operators() -> Mapping[str, Operator]:
    entries = tomllib.loads((TABLES / "operators.toml").read_text("utf-8"))["operators"]
    return {entry["name"]: msgspec.convert(entry, Operator) for entry in entries}


def operators_named(line: str) -> list[str]:
    lists = (match[match.lastindex or 0] for match in _NAMED.finditer(line))
    names = (name for listed in lists for name in re.split("[, ]+", listed))
    return list(dict.fromkeys(name for name in names if name in known_operators()))


def is_about_the_cluster(line: str) -> bool:
    return CLUSTER.has("cluster-under-test", line)


def operator_messages(text: str) -> Iterator[OperatorMessage]:
    """The last conditions in the text that report trouble."""
    for match in list(_CONDITION.finditer(text))[-MOST_MESSAGES:]:
        line = _with_last_error(match).replace('\\"', '"').strip()
        line = line.rpartition('"')[0] if line.count('"') % 2 else line  # the end of a logger's msg="…"
        yield OperatorMessage(match[1] or match[3], match[2] or match[4], line)


def _with_last_error(condition: re.Match[str]) -> str:
    """The message about a container that exited goes on with the end of its log, whose first line is any line."""
    head, exited, _ = condition[0].partition(" is terminated: Error: ")
    if not exited:
        return condition[0]
    rest = condition.string[condition.end() : condition.end() + 10 * LONGEST_MESSAGE].partition("\n")[0]
    errors = _LOGGED_ERROR.findall(rest)
    return f"{head}{exited}{errors[-1][:LONGEST_MESSAGE]}" if errors else condition[0]


def operator_says(line: str) -> str:
    """A condition's message, without the operator's name and the reason codes before it."""
    return _HEADING.sub("", line) or line


def is_only_down(error: str) -> bool:
    """Whether an error about an operator says that it or its pods are not up, and not why."""
    cause = innermost(error)
    if cause.kind and not cause.kind.symptom and not cause.kind.by_host:
        return False
    return (
        not cause.is_specific
        or KINDS.has("unavailable", error[cause.start :])
        or bool(cause.kind and cause.kind.symptom)
    )


def depended_on(name: str) -> set[str]:
    """Directly or through others."""
    direct = known_operators()[name].needs if name in known_operators() else ()
    return {*direct, *(further for needed in direct for further in depended_on(needed))}


def root_operator(unwell: Iterable[str], since: Mapping[str, float] | None = None) -> str:
    """Of those that depend on no other unwell one, the first to go bad, or else the one that most others need."""
    names, order = set(unwell), list(known_operators())
    roots = [name for name in names if not depended_on(name) & names]

    def earliest(name: str) -> tuple[float, int, str]:
        return (since or {}).get(name, float("inf")), order.index(name) if name in order else len(order), name

    return min(roots, key=earliest, default="")
