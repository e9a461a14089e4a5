"""Reads as little of a run's neighbours as a comparison needs."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import TypeVar

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.context.records import OtherRun, OtherState
from bot.formats.links import created_at
from bot.formats.prowjob import is_pull_aggregate
from bot.model.errors import Missing, Unreadable
from bot.model.run import Run
from bot.runs.diagnose import diagnose_other_run
from bot.runs.fetch.listing import MOST_GLANCED, EndedRun, JobListing
from bot.runs.records import RunCause

T = TypeVar("T")

MOST_OWN = 9
MOST_OTHERS = 8
MOST_NEWER = 3
LONGEST_STREAK = 15

_STATES: dict[str, OtherState] = {RunCause.PASSED: "passed", RunCause.RUNNING: "running"}


class Neighbours:
    """The other runs of a run's PR and of its job, each with how it ended and its failures."""

    def __init__(self, files: RunFiles, run: Run, sources: Sources) -> None:
        self._listing = JobListing(files, run, sources.gcs)
        self._bucket, self._run, self._sources = files.bucket, run, sources

    @property
    def errors(self) -> list[Unreadable]:
        return self._listing.errors

    def of_this_pull(self) -> tuple[OtherRun, ...]:
        """The newest run, if this is not it, and those before this one."""
        if is_pull_aggregate(self._run):  # its folder holds other PRs' runs too
            return ()
        newer, older = self._listing.of_this_pull()
        return self._each(self._read, [f"{self._listing.folder}/{run_id}" for run_id in newer[:1] + older[:MOST_OWN]])

    def of_the_job(self) -> tuple[OtherRun, ...]:
        """The newest finished runs, which say whether it is still failing, and those just before this one."""
        newer, older = self._listing.of_the_job()
        newer = newer[: MOST_GLANCED // 2]
        ended = self._listing.ended(newer + older[: MOST_GLANCED - len(newer)])
        chosen = [run for run in ended if run.id in newer][:MOST_NEWER]
        before = [run for run in ended if run.id not in newer]
        wanted = MOST_OTHERS - len(chosen)
        if not self._run.pull:  # back to where the job's failures began, and through the passes before them
            failures = len(list(takewhile(lambda run: not run.passed, before[:LONGEST_STREAK])))
            wanted = max(wanted, failures + len(list(takewhile(lambda run: run.passed, before[failures:]))))
        others = self._each(self._summarized, chosen + before[:wanted])
        # An aggregate's folder holds this PR's other runs, which must not vouch for it.
        return tuple(other for other in others if not (self._run.pull and other.pull == self._run.pull.name))

    def _summarized(self, run: EndedRun) -> OtherRun:
        if not run.passed:
            return self._read(run.path)
        url = self._sources.gcs.run(self._bucket, run.path).url()
        return OtherRun(run.id, url, "passed", started=created_at(run.id))

    def _read(self, path: str) -> OtherRun:
        files = self._sources.gcs.run(self._bucket, path)
        diagnosed = diagnose_other_run(files, self._sources, self._run.failed_step)
        found, pull = diagnosed.found, diagnosed.run.pull
        return OtherRun(
            path.rpartition("/")[2],
            files.url(),
            "failed" if found.has_failed else _STATES.get(found.diagnosis.cause.kind, "void"),
            pull.name if pull else "",
            pull.sha if pull else "",
            found.diagnosis.failures if found.has_failed else (),
            diagnosed.run.started,
        )

    def _each(self, read: Callable[[T], OtherRun], items: Sequence[T]) -> tuple[OtherRun, ...]:
        results = in_parallel(read, items, MOST_GLANCED)
        self.errors.extend(r for r in results if isinstance(r, Unreadable) and not isinstance(r, Missing))
        return tuple(result for result in results if isinstance(result, OtherRun))
