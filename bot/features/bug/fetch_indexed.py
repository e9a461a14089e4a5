"""Looks a bug's failure up in the index, in every job of its release that the index follows."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.failures.sentences import bare
from bot.features.bug.analysis.subject import is_in_release
from bot.features.bug.fetch_runs import visible
from bot.features.bug.records import HAS_THE_LINE, NOT_READ, BugSubject, FinishedRun
from bot.index.feed.store import Feeds
from bot.index.matches import MOST_WORDS, words_of
from bot.index.opening import stored
from bot.index.outcomes import reruns_of
from bot.index.records import IndexedRun, Reruns
from bot.index.runs import Runs
from bot.index.search import with_key, with_words
from bot.model.failure import Failure

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_JOBS = 20
MOST_RUNS = 3000
MOST_DIAGNOSES = 10
FEWEST_WORDS = 4


class IndexedRuns(NamedTuple):
    """All the recent runs of the `jobs`, and how reruns of the failure ended."""

    jobs: frozenset[str] = frozenset()
    runs: Sequence[FinishedRun] = ()
    reruns: Reruns = Reruns()


def read_indexed_runs(subject: BugSubject, known_in: Sequence[str], sources: Sources) -> IndexedRuns:
    """The runs of the jobs that have the failure, that the bug names, or that it was `known_in` before."""
    with stored(sources) as database:
        if not database:
            return IndexedRuns()
        found = _runs_with_it(subject, database)
        failing = Counter(job for job, _ in found.values() if is_in_release(job, subject))
        wanted = [*(link.job for link in subject.jobs), *known_in, *(job for job, _ in failing.most_common(MOST_JOBS))]
        if not (covered := Feeds(database, sources.policy.index).covering(list(dict.fromkeys(wanted)))):
            return IndexedRuns()
        store = Runs(database)
        listed = [run for run in store.of_jobs(list(covered), most=MOST_RUNS) if run.started >= covered[run.job].since]
        failures = store.failures_of([run for run in listed if run.state == "failed"])
        newest = [run for run in listed if run.number in found][:MOST_DIAGNOSES]
        categories = {run.number: read.diagnosis.category for run in newest if (read := store.diagnosis(run))}
        keys = [failure_key(failure) for failure in subject.failures]
        reruns = max((reruns_of(database, key) for key in keys), key=lambda one: one.total, default=Reruns())
    runs = [
        _finished(run, failures.get(run.number, ()), found.get(run.number, ("", ""))[1], categories.get(run.number, ""))
        for run in listed
    ]
    return IndexedRuns(frozenset(covered), visible(runs, sources), reruns)


def indexed_causes(failures: Sequence[Failure], sources: Sources) -> set[str]:
    """The keys of those that some run in the index failed for."""
    with stored(sources) as database:
        keys = set(map(failure_key, failures))
        return {key for key in keys if database and any(run.key == key for run in with_key(database, key).runs)}


def _runs_with_it(subject: BugSubject, database: "Database") -> dict[int, tuple[str, str]]:
    """Each run's job and identity, by its number. A quoted line that is no run's cause may still be in their logs."""
    keys = [failure_key(failure) for failure in subject.failures]
    if found := {run.number: (run.job, key) for key in keys for run in with_key(database, key).runs}:
        return found
    words = words_of(bare(subject.failures[0].error))[:MOST_WORDS] if subject.failures else []
    matches = with_words(database, words).runs if len(words) >= FEWEST_WORDS else ()
    return {run.number: (run.job, HAS_THE_LINE) for run in matches}


def _finished(run: IndexedRun, failures: tuple[Failure, ...], identity: str, category: str) -> FinishedRun:
    tests = tuple(test for failure in failures for test in failure.tests)
    if run.state == "failed" and not category:
        category = NOT_READ if not run.is_read else "test" if tests else "unknown"
    return FinishedRun(
        id=run.id,
        job=run.job,
        started=run.started,
        url=run.url,
        pull=run.pull,
        hours=max(0, run.finished - run.started) / 3600,
        category=category,
        identity=identity,
        failures=failures,
        tests=tests,
    )
