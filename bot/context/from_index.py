"""What the index adds to a run's context, and what a run that somebody asked about adds to the index."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.access import run_origin, showable
from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.context.analysis.comparison import has_failure
from bot.context.records import IndexContext, OtherRun, RunContext
from bot.failures.key import failure_key, same_failure
from bot.index.feed.store import Feeds
from bot.index.known.recall import known_issues_of
from bot.index.opening import stored
from bot.index.outcomes import reruns_of
from bot.index.records import DAY, CoveredScope, IndexedRun, Sighting, index_key, indexed_run
from bot.index.runs import Runs
from bot.index.shared_causes import SharedCauses
from bot.index.sightings import shown
from bot.index.standing import LOOK_BACK_SECONDS
from bot.model.errors import Unavailable, Unread
from bot.model.evidence import Link
from bot.runs.fetch.listing import DAYS_BACK
from bot.runs.records import DiagnosedRun

if TYPE_CHECKING:
    from bot.store.database import Database

# Of the job's runs after this one and of those before it, this many each are compared.
NEARBY = 30
# With more of its failed neighbours unread than this, the bucket knows better.
MOST_UNREAD_SHARE = 0.25

_PAYLOAD_RUN = re.compile(r"^aggregator-|^(?!periodic-|pull-|rehearse-).+-\d+-(?:nightly|ci)-\d")


class IndexedJob(Struct, frozen=True):
    """A job that the index covers, with the runs around one of its runs and the link of its latest pass."""

    covered: CoveredScope
    others: tuple[OtherRun, ...]
    last_pass: str


def indexed_job(files: RunFiles, sources: Sources) -> IndexedJob | None:
    """None if the index does not have the runs around this one, which are then read from the bucket."""
    *_, job, run_id = ["", *files.path.split("/")]
    # A PR's payload run is the only one of its name, and is compared with the periodic job that it copies.
    if sources.offline or not files.bucket or _PAYLOAD_RUN.search(job):
        return None
    own = IndexedRun(job, run_id, files.url() or "", "failed", 0)
    with suppress(Unavailable), stored(sources) as database:
        covered = Feeds(database, sources.policy.index).covering([job]).get(job) if database else None
        if not (database and covered and own.created and own.created > covered.since):
            return None
        runs = Runs(database)
        newer = runs.of_jobs([job], own.created, most=NEARBY)
        days = DAYS_BACK["presubmit" if files.path.startswith("pr-logs/") else "periodic"]
        older = runs.of_jobs([job], own.created - days * DAY, own.number, NEARBY)
        nearby = {run.id: run for run in (*newer, *older)}
        nearby.pop(run_id, None)
        known = [run for run in nearby.values() if run.state == "passed" or run.is_read]
        if len(known) < len(nearby) * (1 - MOST_UNREAD_SHARE):
            return None
        failures = runs.failures_of([run for run in known if run.state == "failed"])
        others = (replace(_other(run), failures=failures.get(run.number, ())) for run in known)
        return IndexedJob(covered, tuple(others), runs.last_pass(job))
    return None


def with_index(context: RunContext, diagnosed: DiagnosedRun, job: IndexedJob | None, sources: Sources) -> RunContext:
    """Adds the runs of any job that have this run's failure, and remembers this run and the neighbours that were read.

    The context that comes back holds only the other PRs' runs that the audience may see.
    """
    if not context.failures:
        return context
    run, first = diagnosed.run, context.failures[0]
    context = replace(context, failures=diagnosed.before_trail or context.failures)
    own = indexed_run(run, diagnosed.url or "")
    try:
        with stored(sources) as database:
            if database and sources.database:
                # A line that passing runs print too leads the neighbours' first verdicts, and is no cause of theirs.
                is_usual = not same_failure(first, context.failures[0])
                neighbours = [o for o in context.others if not job and not (is_usual and has_failure(o, first))]
                _remember(database, own, diagnosed, context, neighbours)
            context = _recalled(database, own, diagnosed, context, job, sources) if database else context
    except Unavailable as error:
        context = replace(context, unread=(*context.unread, Unread.because("The index", error)))
    visible = showable(context.others, lambda o: [run_origin(run.job, o.pull or own.pull, sources.policy)], sources)
    return replace(context, others=tuple(visible))


def _recalled(
    database: "Database",
    own: IndexedRun,
    diagnosed: DiagnosedRun,
    context: RunContext,
    job: IndexedJob | None,
    sources: Sources,
) -> RunContext:
    """Runs of the same PR do not count as elsewhere, since they may share its change."""
    runs, lead, cause = Runs(database), context.failures[0], diagnosed.found.failure
    since, until = own.started - LOOK_BACK_SECONDS, own.started + LOOK_BACK_SECONDS
    keys = filter(None, dict.fromkeys([failure_key(lead), failure_key(cause)]))
    by_key = {key: shown(runs.sightings(key, since, until), sources) for key in keys}
    alike = {seen.run.url: seen.run for sightings in by_key.values() for seen in sightings}
    elsewhere = (run for run in alike.values() if run.id != own.id and not (own.pull and run.pull == own.pull))
    issue = known_issues_of([cause], database).get(cause)
    context = replace(
        context,
        seen=tuple(map(_other, elsewhere)),
        bug=Link(issue.bug.key, issue.bug.url) if issue and issue.bug.is_open else None,
    )
    if not job:
        return context
    key, now = index_key(lead), time.time()
    shared = SharedCauses(database, sources).among(key, by_key.get(key, ())) if until > now else None
    reruns = reruns_of(database, key, own.pull)
    return replace(context, index=IndexContext(job.covered, now, shared, reruns))


def _remember(
    database: "Database", own: IndexedRun, diagnosed: DiagnosedRun, context: RunContext, neighbours: Sequence[OtherRun]
) -> None:
    seen = [Sighting(context.failures[0], own), *_sightings_in(neighbours, own)]
    if not same_failure(diagnosed.found.failure, context.failures[0]):
        seen.append(Sighting(diagnosed.found.failure, own, "deeper"))
    Runs(database).add_met([one.run for one in seen], seen, diagnosed.found)


def _sightings_in(neighbours: Sequence[OtherRun], own: IndexedRun) -> Iterator[Sighting]:
    for other in neighbours:
        if other.failures and other.started:
            job, repo = other.url.split("/")[-2], other.pull.partition("#")[0].lower()
            run = IndexedRun(
                job, other.id, other.url, "failed", other.started, other.started, repo, other.pull, other.sha
            )
            yield Sighting(other.failures[0], run)


def _other(run: IndexedRun) -> OtherRun:
    return OtherRun(run.id, run.url, run.state, run.pull, run.sha, started=run.started)
