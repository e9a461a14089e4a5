"""Finds the causes that several runs share, as far as the audience may see those runs."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.formats.links import RunLink, parse_link
from bot.index.feed.listing import bucket_job, list_in_bucket
from bot.index.feed.store import Feeds
from bot.index.known.recall import known_issues_of
from bot.index.outcomes import reruns_of
from bot.index.records import BY_TEST, DAY, IndexedRun, Sighting, first_number_at, start_of
from bot.index.runs import MOST_SIGHTINGS, Runs, placeholders
from bot.index.sightings import shown, visible_runs
from bot.index.standing import LOOK_BACK_SECONDS, MANY, RECENT_SECONDS, SEVERAL, SharedCause, widespread
from bot.model.errors import Missing, Unreadable
from bot.runs.diagnose import diagnose_run, diagnose_run_deeply
from bot.runs.records import RunDiagnosis

if TYPE_CHECKING:
    from bot.store.database import Database

# The widest causes are weighed, and the widest that are new, so that old flakes cannot crowd out a small outage.
MOST_WIDEST, MOST_NEW = 50, 15
MOST_JOBS = 20
MOST_LATER_RUNS = 3000
# For the jobs that the feed does not follow, the bucket is asked while somebody waits.
MOST_CAUSES_ASKED, MOST_JOBS_ASKED, MOST_RUNS_ASKED = 6, 3, 12


class SharedCauses:
    """Of one repository, or of all. `errors` collects what the bucket could not say."""

    def __init__(self, database: "Database", sources: Sources, repo: str = "") -> None:
        self.errors: list[Unreadable] = []
        self._database, self._sources, self._repo = database, sources, repo.lower()
        self._runs, self._feeds = Runs(database), Feeds(database, sources.policy.index)
        self._now = time.time()
        self._since = self._now - LOOK_BACK_SECONDS
        self._asked: set[str] = set()

    def widespread(self, ask_bucket: bool = False) -> list[SharedCause]:
        """With `ask_bucket`, it learns how the worst causes' jobs have fared since, where the feed does not know."""
        causes = widespread(self._of_each(self._candidates()), self._now)
        if not ask_bucket:
            return causes
        asked = in_parallel(self._with_later_runs, causes[:MOST_CAUSES_ASKED], MOST_JOBS_ASKED)
        return widespread([*(one for one in asked if isinstance(one, SharedCause)), *causes[len(asked) :]], self._now)

    def of(self, key: str) -> SharedCause | None:
        """The cause with this key, if it has been seen lately."""
        return next(iter(self._of_each([key])), None)

    def among(self, key: str, sightings: Sequence[Sighting]) -> SharedCause | None:
        """The cause of these sightings, which are newest first."""
        return next(self._among_each({key: sightings}), None)

    def _of_each(self, keys: Sequence[str]) -> list[SharedCause]:
        """With their reruns, how common they were before, and their open bugs."""
        by_key = {key: self._runs.sightings(key, self._since, repo=self._repo) for key in keys}
        cut = {key for key, seen in by_key.items() if len(seen) == MOST_SIGHTINGS}
        visible = {one.run.url for one in shown(chain.from_iterable(by_key.values()), self._sources)}
        by_key = {key: [s for s in seen if s.role != "beside" and s.run.url in visible] for key, seen in by_key.items()}
        causes = list(self._among_each(by_key))
        before = self._counts_in_week_before(keys)
        issues = known_issues_of([cause.failure for cause in causes], self._database)
        return [
            replace(
                cause,
                found=self._diagnosis(cause),
                reruns=reruns_of(self._database, cause.key, since=first_number_at(self._since)),
                is_cut=cause.key in cut,
                week_before=before.get(cause.key, 0),
                bug=issue.bug if (issue := issues.get(cause.failure)) and issue.bug.is_open else None,
            )
            for cause in causes
        ]

    def _among_each(self, by_key: Mapping[str, Sequence[Sighting]]) -> Iterator[SharedCause]:
        """Adds how each cause's jobs have fared. Causes share many jobs, so those are looked up together."""
        jobs = {key: _latest_jobs(sightings) for key, sightings in by_key.items() if sightings}
        known = {*self._feeds.covering(sorted(set(chain.from_iterable(jobs.values())))), *self._asked}
        last_passes = self._runs.last_passes(sorted(known))
        for key, own in jobs.items():
            checked = sorted(known.intersection(own))
            cause = SharedCause(key, tuple(by_key[key]), frozenset(checked), is_cut=len(by_key[key]) == MOST_SIGHTINGS)
            first, last = cause.latest_hits[-1].number, cause.last.number
            runs = self._runs.of_jobs(checked, start_of(last), most=MOST_LATER_RUNS)
            if self._asked:  # the feed's own runs are all public
                runs = visible_runs(runs, self._sources)
            yield replace(
                cause,
                later=tuple(run for run in runs if run.number > last),
                passes_among=self._runs.count_passes(checked, first, last),
                last_passes={job: last_passes[job] for job in checked if job in last_passes},
            )

    def _diagnosis(self, cause: SharedCause) -> RunDiagnosis | None:
        kept = (self._runs.diagnosis(seen.run) for seen in cause.sightings[:MOST_RUNS_ASKED])
        return next((found for found in kept if found and failure_key(found.failure) == cause.key), None)

    def _counts_in_week_before(self, keys: Sequence[str]) -> dict[str, int]:
        names, values = placeholders(keys)
        rows = self._database.run(
            f"""SELECT key, COUNT(*) AS runs FROM triage_run_failures WHERE key IN ({names}) AND run >= :earlier
                AND run < :lowest {"AND repo = :repo" if self._repo else ""} GROUP BY key""",
            earlier=first_number_at(self._since - 7 * DAY),
            lowest=first_number_at(self._since),
            repo=self._repo,
            **values,
        )
        return {row.key: row.runs for row in rows}

    def _candidates(self) -> list[str]:
        """Grouping by `key || ''` keeps the database from reading every row in the order of the keys."""
        source = "CASE WHEN pull = '' THEN job ELSE pull END"
        lately = f"COUNT(DISTINCT CASE WHEN run >= :recent THEN {source} END)"
        rows = self._database.run(
            f"""SELECT key || '' AS key, MIN(run) >= :recent AS is_new FROM triage_run_failures
                WHERE run >= :lowest AND role <> 'beside'
                AND key NOT LIKE '{BY_TEST}%' {"AND repo = :repo" if self._repo else ""} GROUP BY key || ''
                HAVING {lately} >= {SEVERAL} OR COUNT(DISTINCT {source}) >= {MANY}
                ORDER BY {lately} DESC, COUNT(*) DESC""",
            lowest=first_number_at(self._since),
            recent=first_number_at(self._now - RECENT_SECONDS),
            repo=self._repo,
        )
        new = [row.key for row in rows[MOST_WIDEST:] if row.is_new]
        return [*(row.key for row in rows[:MOST_WIDEST]), *new[:MOST_NEW]]

    def _with_later_runs(self, cause: SharedCause) -> SharedCause:
        jobs = set(_latest_jobs(cause.sightings)) - cause.checked_jobs
        newest = {seen.run.job: seen for seen in cause.sightings[::-1] if seen.run.job in jobs}
        unchecked = sorted(newest.values(), key=lambda seen: -seen.run.started)[:MOST_JOBS_ASKED]
        self.errors += [one for one in in_parallel(self._learn_later_runs, unchecked) if isinstance(one, Unreadable)]
        return (self.of(cause.key) or cause) if unchecked else cause

    def _learn_later_runs(self, seen: Sighting) -> None:
        """Records the job's newest runs, and the cause of the very newest if that failed."""
        link, sources = parse_link(seen.run.url), self._sources
        if not isinstance(link, RunLink) or not link.path:
            raise Missing(f"{seen.run.url} does not lead to a run in the bucket.")
        place = bucket_job(sources.gcs.readable(link.bucket), link.path)
        page = list_in_bucket(place, seen.run.started, "", frozenset([seen.run.id]), MOST_RUNS_ASKED, sources)
        later: list[IndexedRun] = [one.run for one in page.runs if one.run.state != "void"]
        again = []
        if later and later[0].state == "failed" and isinstance(newest := parse_link(later[0].url), RunLink):
            diagnose = diagnose_run_deeply if seen.role == "deeper" else diagnose_run
            failure = diagnose(sources.gcs.run(newest.bucket, newest.path), sources).found.failure
            again = (
                [Sighting(failure, later[0], seen.role)] if failure_key(failure) == failure_key(seen.failure) else []
            )
        self._runs.add_met(later, again)
        self._asked.add(seen.run.job)


def _latest_jobs(sightings: Sequence[Sighting]) -> list[str]:
    """The jobs by whose later runs a cause is judged."""
    return list(dict.fromkeys(seen.run.job for seen in sightings))[:MOST_JOBS]
