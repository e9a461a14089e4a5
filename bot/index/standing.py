"""How a cause that several runs share stands: how far it has spread, and whether it has ended."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from bot.index.known.records import KnownBug
from bot.index.records import HOUR, IndexedRun, Reruns, Sighting
from bot.model.failure import Failure
from bot.runs.records import RunDiagnosis

# Runs are dated by their start, and many take four hours.
RECENT_SECONDS = 12 * HOUR
LOOK_BACK_SECONDS = 48 * HOUR
SEVERAL = 2
# Two authors can each forget to format or to vendor, and two can meet one flake.
MANY = 3
# A cause has ended once the passes since its last run would be less likely than this if it had not.
BY_LUCK = 0.1
# A cause that stops this share of its jobs' runs is an outage, and no longer a flake.
MOST_RUNS = 2 / 3

# `failing`: it stops most runs, and no later run has ended. `unclear`: the same, but later runs failed in other ways or
# could not be read. `intermittent`: runs pass between those that it stops.
OutageState = Literal["failing", "unclear", "intermittent", "recovered"]


class SharedCause(Struct, frozen=True):
    """One cause and its runs. `sightings` and `later`, the runs of its `checked_jobs` after them, are newest first.

    Those jobs passed `passes_among` times between its `latest_hits`. `last_passes` has the `number` of each one's last.
    `found` is the diagnosis of one of its runs, if any is kept. `week_before` counts its runs in the week before these.
    """

    key: str
    sightings: tuple[Sighting, ...]
    checked_jobs: frozenset[str] = frozenset()
    later: tuple[IndexedRun, ...] = ()
    passes_among: int = 0
    last_passes: Mapping[str, int] = {}
    found: RunDiagnosis | None = None
    reruns: Reruns = Reruns()
    week_before: int = 0
    bug: KnownBug | None = None
    # Whether it has more runs than the newest, which `sightings` holds.
    is_cut: bool = False

    @property
    def failure(self) -> Failure:
        return self.sightings[0].failure

    @property
    def first(self) -> IndexedRun:
        return self.sightings[-1].run

    @property
    def last(self) -> IndexedRun:
        return self.sightings[0].run

    @property
    def pulls(self) -> set[str]:
        return {seen.run.pull for seen in self.sightings if seen.run.pull}

    @property
    def jobs(self) -> set[str]:
        return {seen.run.job for seen in self.sightings}

    @property
    def passes(self) -> list[IndexedRun]:
        return [run for run in self.later if run.state == "passed"]

    @property
    def latest_hits(self) -> list[IndexedRun]:
        """Its runs in the RECENT_SECONDS up to the last, or its last MANY if those are fewer."""
        runs, since = [seen.run for seen in self.sightings], self.last.started - RECENT_SECONDS
        return [run for at, run in enumerate(runs) if at < MANY or run.started >= since]

    @property
    def share(self) -> float:
        """Of the runs that it could have stopped in the hours up to its last, how many it did."""
        stopped = max(1, sum(run.job in self.checked_jobs for run in self.latest_hits))
        return stopped / (stopped + self.passes_among)

    def streak(self, job: str = "") -> list[IndexedRun]:
        """Its runs since the last pass, in one job or in all."""
        passed = self.last_passes.get(job, 0) if job else max(self.last_passes.values(), default=0)
        runs = (seen.run for seen in self.sightings if job in ("", seen.run.job))
        return list(takewhile(lambda run: run.number > passed, runs))

    @property
    def state(self) -> OutageState:
        if passes := self.passes:
            return "recovered" if (1 - min(self.share, 0.95)) ** len(passes) < BY_LUCK else "intermittent"
        if self.share < MOST_RUNS and reach(self.streak()) < MANY:
            return "intermittent"
        return "unclear" if self.later or not self.checked_jobs else "failing"

    @property
    def stops_everyone(self) -> bool:
        return self.state in ("failing", "unclear")

    @property
    def stopped_pulls(self) -> set[str]:
        """The PRs of an outage that is under way. A few runs with a pass among them do not make one."""
        runs = self.latest_hits if len(self.latest_hits) > 2 * MANY and self.share >= MOST_RUNS else self.streak()
        return {run.pull for run in runs if run.pull} if self.stops_everyone else set()

    @property
    def is_each_authors_own(self) -> bool:
        """Whether it is a slip that several authors made, each in their own change."""
        found = self.found
        is_slip = found and found.diagnosis.advice.action == "fix" and not found.tests.names
        if not is_slip or self.reruns.usually_pass or not all(seen.run.pull for seen in self.sightings):
            return False
        return reach(self.streak()) < MANY

    @property
    def blocked_jobs(self) -> list[list[IndexedRun]]:
        """For each required job that it has stopped on MANY PRs with no pass since, those runs."""
        streaks = (self.streak(job) for job in sorted(self.checked_jobs))
        return [runs for runs in streaks if reach(runs) >= MANY and any(run.required_as for run in runs)]


def reach(runs: Iterable[IndexedRun]) -> int:
    """How many PRs, and jobs without one, these runs are of."""
    return len({run.source for run in runs})


def recent_reach(sightings: Sequence[Sighting], now: float) -> int:
    return reach(seen.run for seen in sightings if seen.run.started >= now - RECENT_SECONDS)


def widespread(causes: Sequence[SharedCause], now: float) -> list[SharedCause]:
    """Those that are hitting several PRs or jobs, or that hit many and have not ended. The worst comes first."""

    def breadth(cause: SharedCause) -> tuple[int, int, bool]:
        return recent_reach(cause.sightings, now), len(cause.sightings), cause.sightings[0].role == "deeper"

    listed: set[str] = set()
    kept = []
    for cause in sorted(causes, key=breadth, reverse=True):
        # A run is seen with its own files' cause and with what lies behind that, which would list one outage twice.
        own = [seen for seen in cause.sightings if seen.run.url not in listed]
        is_lasting = cause.checked_jobs and cause.state != "recovered" and reach(seen.run for seen in own) >= MANY
        if (recent_reach(own, now) >= SEVERAL or is_lasting) and not cause.is_each_authors_own:
            kept.append(cause)
            listed.update(seen.run.url for seen in own)
    return sorted(kept, key=_worst_first)


def is_outage(cause: SharedCause, now: float) -> bool:
    """Whether it is worth telling a channel unasked: it stops everyone, or it is a flake that has suddenly spread."""
    lately = recent_reach(cause.sightings, now)
    if len(cause.stopped_pulls) >= SEVERAL:
        return True
    usual = cause.week_before * RECENT_SECONDS / (7 * 24 * HOUR)
    return cause.state != "recovered" and lately > MANY and len(cause.latest_hits) >= 3 * usual


def _worst_first(cause: SharedCause) -> tuple[bool, bool, int]:
    return cause.state == "recovered", not cause.stops_everyone, -reach(seen.run for seen in cause.sightings)
