"""Finds the runs in which to count a bug's failure: the index's, its jobs' own, or Sippy's totals for its test."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from urllib.parse import urlsplit

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.bug.analysis.subject import MOST_JOBS, is_in_release
from bot.features.bug.analysis.trend import Counted, CountedRun, commonest_failure, count_runs, with_linked
from bot.features.bug.fetch_indexed import IndexedRuns, indexed_causes, read_indexed_runs
from bot.features.bug.fetch_runs import read_job_runs, visible
from bot.features.bug.messages import problems
from bot.features.bug.records import BugSubject, FinishedRun
from bot.formats.ci_search import TWO_WEEKS, CiSearchQuery
from bot.formats.links import JobLink, RunLink, parse_link
from bot.formats.sippy_links import read_time
from bot.index.records import Reruns
from bot.model.bug import BugFields, FailureTrend, TrendSource
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.failure import Failure
from bot.statistics.exact import Tally

if TYPE_CHECKING:
    from bot.clients.sippy import Sippy

T = TypeVar("T")


class FoundRuns(NamedTuple):
    """`subject` may have gained a failure: a quoted line that runs fail for, or what its jobs had when it was filed."""

    subject: BugSubject
    counted: Counted | None = None
    reruns: Reruns = Reruns()
    unread: tuple[Unread, ...] = ()


def find_runs(subject: BugSubject, fields: BugFields, sources: Sources) -> FoundRuns:
    """The most exact count that has ever shown the failure. One that never has cannot show that it stopped."""
    earlier = fields.earlier.trend if fields.earlier else None
    search = _Search(subject, earlier, sources)
    failure = None if subject.linked or (earlier and earlier.basis == "error") else search.line_that_is_a_cause()
    if not failure and subject.whole_jobs and not (subject.failures or subject.identities or subject.tests):
        failure = commonest_failure(search.runs, fields.created)
    if failure:
        search = _Search(replace(subject, failures=(failure,)), earlier, sources)
    for counted in search.counts():
        was_seen = (earlier and earlier.basis == counted.basis) or (counted.basis == "error" and subject.linked)
        if counted.runs and (counted.failed or was_seen or counted.basis == "job"):
            return FoundRuns(search.subject, counted, search.indexed.reruns, tuple(search.unread))
        # A count that is down must not give way to a looser one, which would tell another story.
        if was_seen and any(item.outage for item in search.unread):
            break
    return FoundRuns(search.subject, unread=tuple(search.unread))


class _Search:
    """The bucket is read only for the jobs that the index does not follow."""

    def __init__(self, subject: BugSubject, earlier: FailureTrend | None, sources: Sources) -> None:
        self.subject, self._sources = subject, sources
        self.unread: list[Unread] = []
        self._known_in = earlier.where if earlier and earlier.source != "sippy" else ()
        indexed = self._tried(problems.INDEX, lambda: read_indexed_runs(subject, self._known_in, sources))
        self.indexed = indexed or IndexedRuns()
        self.runs = [*self.indexed.runs, *self._in_bucket(subject.jobs)]

    def counts(self) -> Iterator[Counted]:
        """The most exact first. Each is made only when the one before has been turned down."""
        subject, sources = self.subject, self._sources
        source: TrendSource = "index" if self.indexed.runs else "bucket"
        if subject.failures or subject.identities:
            counted = count_runs(subject, self.runs, source, "error")
            yield with_linked(counted, visible(subject.linked, sources)) if self.runs else counted
        if subject.search and (matched := self._matching_search(subject.search)):
            yield matched
        yield count_runs(subject, self.runs, source, "test")
        for test in subject.tests if sources.policy.uses_sippy else ():
            yield from filter(None, [self._in_sippy(test)])
        yield count_runs(subject, self.runs, source, "job")

    def line_that_is_a_cause(self) -> Failure | None:
        """A quoted line that runs have failed for, where none has for the one that looked like the bug's error."""
        subject = self.subject
        if not subject.lines or (subject.failures and count_runs(subject, self.runs, "bucket", "error").failed):
            return None
        keys = {failure_key(run.failures[0]) for run in self.runs if run.failures}
        keys |= self._tried(problems.INDEX, lambda: indexed_causes(subject.lines, self._sources)) or set()
        return next((line for line in subject.lines if failure_key(line) in keys), None)

    def _in_bucket(self, jobs: Sequence[JobLink]) -> list[FinishedRun]:
        def read(link: JobLink) -> list[FinishedRun] | None:
            return self._tried(problems.runs_of(link.job), lambda: read_job_runs(link, self._sources))

        results = in_parallel(read, [link for link in jobs if link.job not in self.indexed.jobs])
        return [run for result in results if isinstance(result, list) for run in result]

    def _matching_search(self, query: CiSearchQuery) -> Counted | None:
        """ci-search lists only the runs that match, so the rest come from the jobs with most of those."""
        links = self._tried(problems.CI_SEARCH, lambda: _found_by_ci_search(query, self._sources))
        if links is None:
            return None
        jobs = Counter(link.job for link in links if is_in_release(link.job, self.subject))
        names = list(dict.fromkeys([*(job for job, _ in jobs.most_common()), *self._known_in]))[:MOST_JOBS]
        read = {run.job for run in self.runs}
        runs = [*self.runs, *self._in_bucket([JobLink(job) for job in names if job not in read])]
        recent = [run for run in runs if run.job in names and run.started > time.time() - TWO_WEEKS]
        matched = replace(self.subject, matched=frozenset(link.id for link in links))
        return count_runs(matched, recent, "ci-search", "search")

    def _in_sippy(self, test: str) -> Counted | None:
        return self._tried(problems.TEST_IN_SIPPY, lambda: _totals(test, self.subject.release, self._sources.sippy))

    def _tried(self, what: str, read: Callable[[], T]) -> T | None:
        """That something does not exist is ordinary."""
        try:
            return read()
        except Unreadable as error:
            self.unread += [] if isinstance(error, Missing) else [Unread.because(what, error)]
            return None


def _found_by_ci_search(query: CiSearchQuery, sources: Sources) -> list[RunLink]:
    """The installation's own ci-search is asked, and never the link's host."""
    from bot.clients.ci_search import ask_ci_search

    addresses = (prow.ci_search_url for prow in sources.policy.prows.prows)
    ours = (one for one in addresses if (urlsplit(one).hostname or "").split(".")[-2:] == query.host.split(".")[-2:])
    if not (address := next(ours, "")):
        raise Missing(problems.NO_CI_SEARCH)
    answer = ask_ci_search(sources.settings.ci_search_url or address, replace(query, seconds=TWO_WEEKS), sources.retry)
    return [link for link in map(parse_link, answer) if isinstance(link, RunLink) and link.job]


def _totals(test: str, release: str, sippy: "Sippy") -> Counted:
    """Two weeks of daily totals, in all variants."""
    release = release or next(iter(sippy.releases()), "")
    days = [
        CountedRun(started, Tally(day.failures, total))
        for day in (sippy.daily_results(release, test) if release else ())
        if (started := read_time(day.date[:10])) and (total := day.passes + day.failures + day.flakes)
    ]
    return Counted("sippy", "test", (release,), sorted(days, key=lambda day: day.started))
