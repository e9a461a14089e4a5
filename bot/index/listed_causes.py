"""A cause as a list shows it: a few of its runs, and what it cost."""

from msgspec import Struct

from bot.index.known.records import KnownBug
from bot.index.records import Reruns, Sighting
from bot.model.failure import Failure
from bot.runs.records import RunDiagnosis


class CauseExample(Struct, frozen=True):
    """`seen` are a few runs with one cause, newest first. `found` is the first one's diagnosis. `bug` may be fixed."""

    seen: tuple[Sighting, ...]
    found: RunDiagnosis | None = None
    bug: KnownBug | None = None

    @property
    def failure(self) -> Failure:
        return self.seen[0].failure


class CauseCost(Struct, frozen=True):
    """What one cause cost. `starts` are when its runs began, newest first, and `jobs` count them by job.

    `runs_before` counts those in as long a time before the selection's.
    """

    key: str
    example: CauseExample
    starts: tuple[float, ...]
    pulls: int
    hours: float
    jobs: dict[str, int]
    runs_before: int = 0
    reruns: Reruns = Reruns()

    @property
    def runs(self) -> int:
        return len(self.starts)


class Costs(Struct, frozen=True):
    """`causes` are the costliest first. `runs` and `hours` are of every failed run that has a cause, listed or not."""

    causes: tuple[CauseCost, ...] = ()
    runs: int = 0
    hours: float = 0


class RunCounts(Struct, frozen=True):
    passed: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        return self.passed + self.failed
