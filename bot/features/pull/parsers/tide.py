"""What Tide, Prow's merge robot, says in its status. It gives one reason at a time and shortens its lists."""

import re

from msgspec import Struct


class Tide(Struct, frozen=True):
    """`other` is a reason that has no field of its own, in Tide's words."""

    in_pool: bool = False
    retesting: bool = False
    conflict: bool = False
    needs: tuple[str, ...] = ()
    forbids: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    other: str = ""


def parse_tide(description: str) -> Tide:
    reason = description[:300].removeprefix("Not mergeable.").strip()
    if reason.startswith("In merge pool"):
        return Tide(in_pool=True)
    if reason.startswith("Retesting"):
        return Tide(in_pool=True, retesting=True)
    if "merge conflict" in reason:
        return Tide(conflict=True)
    # Where several queries could match, Tide may list what each lacks, and no one list is then required.
    if " OR " not in reason:
        if match := re.fullmatch(r"Needs (.+) labels?\.", reason):
            return Tide(needs=tuple(match[1].split(", ")))
        if match := re.fullmatch(r"Should not have (.+) labels?\.", reason):
            return Tide(forbids=tuple(match[1].split(", ")))
        if match := re.fullmatch(r"Jobs? (.+) ha(?:s|ve) not succeeded\.", reason):
            return Tide(jobs=tuple(match[1].split(", ")))
    return Tide(other=reason)
