"""Asks the bucket how the jobs that a cause hit have fared since."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.clients.access import showable_sightings
from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.failures.key import same_failure
from bot.failures.sighting import Sighting
from bot.features.status.analysis import LaterRun, SharedCause
from bot.features.status.messages import not_a_run
from bot.formats.links import RunLink, parse_link
from bot.model.errors import Missing, Unreadable
from bot.model.run import Pull, Run
from bot.runs.diagnose import diagnose_run, diagnose_run_deeply
from bot.runs.fetch.listing import JobListing
from bot.runs.records import RunDiagnosis

MOST_JOBS = 3
MOST_LATER_RUNS = 12
AT_ONCE = 3


def check_causes(
    causes: Sequence[tuple[Sighting, ...]], sources: Sources
) -> tuple[list[SharedCause], list[Unreadable]]:
    """Every cause, with what could be learnt of it, and what could not be read."""
    checker = _CauseChecker(sources)
    checked = in_parallel(checker.check, causes, AT_ONCE)
    return [cause for cause in checked if isinstance(cause, SharedCause)], checker.errors


class _CauseChecker:
    def __init__(self, sources: Sources) -> None:
        self.errors: list[Unreadable] = []
        self._sources = sources

    def check(self, sightings: tuple[Sighting, ...]) -> SharedCause:
        newest_of_job: dict[str, Sighting] = {}
        for seen in sightings:
            newest_of_job.setdefault(seen.job, seen)
        results = in_parallel(self._since, list(newest_of_job.values())[:MOST_JOBS])
        self.errors += [result for result in results if isinstance(result, Unreadable)]
        jobs = [result for result in results if not isinstance(result, Unreadable)]
        found_again = showable_sightings((again for _, again in jobs if again), self._sources)
        sightings = tuple(sorted([*sightings, *found_again], key=lambda seen: -seen.at))
        last = max(int(seen.run_id) for seen in sightings if seen.run_id.isdecimal()) if jobs else 0
        later = sorted((run for runs, _ in jobs for run in runs if int(run.id) > last), key=lambda run: -int(run.id))
        return SharedCause(sightings, self._diagnosis(sightings[0]), tuple(later), len(jobs))

    def _since(self, seen: Sighting) -> tuple[list[LaterRun], Sighting | None]:
        """The job's newest later runs, and a sighting in the very newest if that has the cause too."""
        files, gcs = self._files(seen), self._sources.gcs
        listing = self._listing(files, seen)
        ended = listing.ended(listing.of_the_job()[0][:MOST_LATER_RUNS])
        if listing.errors:
            raise listing.errors[0]
        later = [LaterRun(seen.job, run.id, gcs.run(files.bucket, run.path).url(), run.passed) for run in ended]
        if not later or later[0].passed:
            return later, None
        read = diagnose_run_deeply if seen.is_deeper else diagnose_run
        reading = read(gcs.run(files.bucket, ended[0].path), self._sources)
        if not same_failure(reading.found.failure, seen.failure):
            return later, None
        pull, at = reading.run.pull.name if reading.run.pull else "", reading.run.started or seen.at
        return later, replace(seen, run_id=later[0].id, pull=pull, url=later[0].url, at=at)

    def _listing(self, files: RunFiles, seen: Sighting) -> JobListing:
        """It starts from the job's folder: one that starts from a PR's leaves out that PR's runs, which count here."""
        if files.path.startswith("pr-logs/"):
            folder, run = "pr-logs/directory", Run(seen.job, seen.run_id, "presubmit", Pull("", "", 0))
        else:
            folder, run = "logs", Run(seen.job, seen.run_id, "periodic")
        return JobListing(
            self._sources.gcs.run(files.bucket, f"{folder}/{seen.job}/{seen.run_id}"), run, self._sources.gcs
        )

    def _diagnosis(self, seen: Sighting) -> RunDiagnosis | None:
        try:
            found = (diagnose_run_deeply if seen.is_deeper else diagnose_run)(self._files(seen), self._sources).found
        except Unreadable:
            return None
        return found if same_failure(found.failure, seen.failure) else None

    def _files(self, seen: Sighting) -> RunFiles:
        link = parse_link(seen.url)
        if not isinstance(link, RunLink) or not link.path:
            raise Missing(not_a_run(seen.url))
        return self._sources.gcs.run(link.bucket, link.path)
