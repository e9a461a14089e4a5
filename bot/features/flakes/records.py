"""What `flakes` is asked, and what the index has of those runs."""

from typing import Literal

from msgspec import Struct

from bot.index.listed_causes import Costs, RunCounts
from bot.index.records import DAY, Coverage
from bot.index.standing import SharedCause


class FlakesRequest(Struct, frozen=True):
    """With no `name`, all that the index has. Without `kind`, the name decides what it is."""

    name: str
    days: int
    kind: Literal["repo", "job", "component"] | None = None


class RunsFared(Struct, frozen=True):
    """How some runs fared. `names` are those of `kind` that the request means, and `similar` are guesses at it.

    The index has these runs from `known_from` to `known_until`, or with zeros not at all. A component has no `counts`,
    since a run that passes has no owner. Only a repository's health has `jobs` and `outages`.
    """

    request: FlakesRequest
    coverage: Coverage
    kind: str = ""
    names: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()
    known_from: float = 0
    known_until: float = 0
    costs: Costs = Costs()
    counts: RunCounts = RunCounts()
    counts_before: RunCounts = RunCounts()
    jobs: dict[str, RunCounts] = {}
    outages: tuple[SharedCause, ...] = ()

    @property
    def since(self) -> float:
        return self.coverage.now - self.request.days * DAY

    @property
    def repo(self) -> str:
        return self.names[0] if self.kind == "repo" and len(self.names) == 1 else ""

    @property
    def can_compare(self) -> bool:
        """Whether the index has the time before as well, but for a sliver of it, and anything ran then."""
        had_runs = self.kind == "component" or self.counts_before.total > 0
        return had_runs and 0 < self.known_from <= self.since - 0.9 * self.request.days * DAY
