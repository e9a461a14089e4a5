"""Which of the index's runs a question is about."""

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from bot.formats.links import parse_repository
from bot.index.records import first_number_at
from bot.index.runs import LAST_NUMBER, placeholders

if TYPE_CHECKING:
    from bot.store.database import Database

# Each is a column of triage_run_failures.
SelectionKind = Literal["repo", "job", "component"]

# The condition of the partial indexes that hold one row for each failed run that the feed read.
IS_CAUSE = "role = 'lead' AND is_indexed = 1"
_REPO_GLOB = re.compile(r"[\w.*-]+/[\w.*-]+")


class RunSelection(Struct, frozen=True):
    """The runs of some repositories, jobs or components, or with no `kind` all. They began from `since` to `until`."""

    kind: SelectionKind | None = None
    names: tuple[str, ...] = ()
    since: float = 0
    until: float = 0

    def condition(self, number: str) -> tuple[str, dict[str, object]]:
        """SQL and its values. `number` is the column with the run's id."""
        names, values = placeholders(self.names)
        named = f" AND {self.kind} IN ({names})" if self.kind else ""
        highest = first_number_at(self.until) if self.until else LAST_NUMBER
        values |= {"lowest": first_number_at(self.since), "highest": highest}
        return f"{number} >= :lowest AND {number} < :highest{named}", values


EVERYTHING = RunSelection()


def select(database: "Database", name: str, only: SelectionKind | None = None) -> RunSelection | None:
    """What a name means: a repository, a component with its parts, or jobs. `*` stands for any characters.

    A repository needs no organisation, and a job may be named by its ending. None if the index has no such name.
    """
    wanted = _plain(name)
    glob = wanted.replace("[", "[[]").replace("?", "[?]")
    patterns: tuple[tuple[SelectionKind, tuple[str, ...]], ...] = (
        ("repo", (glob,) if _REPO_GLOB.fullmatch(wanted) else ()),
        ("component", (glob, f"{glob}/*", f"sig-{glob}")),
        ("job", (glob,)),
        ("repo", (f"*/{glob}",)),
        ("component", (f"*/{glob}",)),
        ("job", (f"*-{glob}",)),
    )
    known: dict[str, list[str]] = {}
    for kind, globs in (one for one in patterns if only in (None, one[0])):
        if globs and kind not in known:
            known[kind] = names_of(database, kind)
        if names := [one for one in known.get(kind, ()) if any(fnmatchcase(_plain(one), each) for each in globs)]:
            return RunSelection(kind, tuple(names))
    return RunSelection("repo", (repo,)) if only in (None, "repo") and (repo := parse_repository(name)) else None


def names_of(database: "Database", kind: SelectionKind) -> list[str]:
    """It steps from name to name in an index, where DISTINCT would read every run."""
    rows_with_one = f"triage_run_failures WHERE {IS_CAUSE} AND" if kind == "component" else "triage_runs WHERE"
    after = f"SELECT MIN({kind}) FROM {rows_with_one} {kind} >"
    rows = database.run(
        f"""WITH RECURSIVE names (name) AS ({after} '' UNION ALL SELECT ({after} name) FROM names WHERE name <> '')
            SELECT name FROM names WHERE name <> ''"""
    )
    return [row.name for row in rows]


def _plain(name: str) -> str:
    return "/".join(" ".join(part.split()) for part in name.lower().split("/"))
