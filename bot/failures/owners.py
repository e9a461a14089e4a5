"""Which team a failure belongs to: that of the operator at fault, or the one in its tests' tags."""

import re
import tomllib
from collections import Counter
from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct

from bot.failures.operators import known_operators, operators_named, root_operator
from bot.failures.vocabulary import TABLES
from bot.model.failure import Failure

OwnerSource = Literal["operator", "jira-tag", "bz-tag", "sig-tag"]

_COMPONENT_TAGS: dict[OwnerSource, re.Pattern[str]] = {
    "jira-tag": re.compile(r'\[jira: ?\\?"?([\w /.()-]{1,80})\\?"?\]', re.IGNORECASE),
    "bz-tag": re.compile(r"\[bz-([\w /.()-]{1,80})\]"),
}
_SIG_TAG = re.compile(r"\[(sig-[\w-]{1,40})\]")


class OwnerName(Struct, frozen=True):
    """`name` is an OCPBUGS component, or for "sig-tag" a SIG. `operator` is set if that is the source."""

    name: str
    source: OwnerSource
    operator: str = ""


class _TagTable(Struct, frozen=True, forbid_unknown_fields=True):
    nobody: frozenset[str]
    sigs: dict[str, str]
    components: dict[str, str]


class _ComponentTable(Struct, frozen=True, forbid_unknown_fields=True):
    plain: tuple[str, ...]
    nested: dict[str, tuple[str, ...]]


def component_of(failure: Failure) -> OwnerName | None:
    """The owner of the operator at fault, or else of more than half of the tests that noticed."""
    operator = failure.operator or root_operator(operators_named(failure.error))
    if known := known_operators().get(operator):
        return OwnerName(known.component, "operator", operator)
    owners = [owner for test in failure.tests if (owner := owner_of_test(test))]
    tests_owned = Counter(owner.name for owner in owners)
    return next((owner for owner in owners if 2 * tests_owned[owner.name] > len(failure.tests)), None)


def owner_of_test(test: str) -> OwnerName | None:
    """By the most exact of the tags in its name. One that names no component of OCPBUGS is passed over."""
    table = _tag_table()
    for source, tag in _COMPONENT_TAGS.items():
        for written in tag.findall(test):
            name = _component_spellings().get(_letters(written))
            if name and name.lower() not in table.nobody:
                return OwnerName(name, source)
    sigs = (table.sigs.get(sig, sig) for sig in map(str.lower, _SIG_TAG.findall(test)))
    return next((OwnerName(sig, "sig-tag") for sig in sigs if sig not in table.nobody), None)


def names_nobody(component: str) -> bool:
    """Whether it is no team's, as that of the tests that watch the whole cluster for everybody."""
    return not component or component.lower() in _tag_table().nobody


@cache
def _tag_table() -> _TagTable:
    return msgspec.convert(tomllib.loads((TABLES / "sigs.toml").read_text("utf-8")), _TagTable)


@cache
def _component_spellings() -> dict[str, str]:
    """OCPBUGS's components, by the letters of each name that a tag may give them."""
    listed = msgspec.convert(tomllib.loads((TABLES / "components.toml").read_text("utf-8")), _ComponentTable)
    names = [*listed.plain, *(f"{top} / {part}" for top, parts in listed.nested.items() for part in parts)]
    operators = {name: one.component for one in known_operators().values() for name in (one.name, one.component)}
    spellings = {name: name for name in names} | operators | _tag_table().components
    return {_letters(written): name for written, name in spellings.items()}


def _letters(name: str) -> str:
    """Tags differ from their component in case, spaces and hyphens."""
    return re.sub(r"[^a-z0-9/]", "", name.lower())
