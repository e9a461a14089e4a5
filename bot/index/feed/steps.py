"""The feed's three steps. Each can be cut off anywhere and done again, by any number of replicas."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bot.clients.meter import Cost, metered
from bot.config.policy import Policy
from bot.config.prow import Prow
from bot.index.feed.listing import ListedRun, find_jobs, list_in_bucket, list_in_deck, only_public, prow_of
from bot.index.feed.reading import read_run
from bot.index.feed.store import Feeds, JobToList, Progress
from bot.index.records import DAY, HOUR, IndexScope, first_number_at
from bot.index.runs import Runs
from bot.model.errors import TriageError
from bot.text.masking import mask

if TYPE_CHECKING:
    from bot.store.database import Database

T = TypeVar("T")
log = logging.getLogger(__name__)

# Gives `function(*arguments, sources)`, run wherever the feed's downloads and parsing are done.
Call = Callable[..., Any]

# Prow's usual limit on a run. One that began this long before a listing may not have been over in time for it.
LONGEST_RUN = 24 * HOUR
# Runs older than this are history, which may use only this share of a day's budget.
RECENT_SECONDS, HISTORY_SHARE = 2 * DAY, 0.5
# Without Deck, each job takes a listing. This spaces them out.
SECONDS_A_JOB = 3
PAGE = 200
# The limit on one listing or one run's reading.
CALL_SECONDS = 300
FAULTS_IN_A_ROW = 3


class _Metered(NamedTuple):
    result: Any
    error: TriageError | None
    cost: Cost


def with_cost(function: Callable[..., object], *arguments: object) -> _Metered:
    with metered() as cost:
        try:
            return _Metered(function(*arguments), None, cost)
        except TriageError as error:
            return _Metered(None, error, cost)


class Feed:
    """`goes_on` is asked between pieces of work, so that a step ends in time. `added` counts the new runs."""

    def __init__(
        self, database: "Database", policy: Policy, call: Call, goes_on: Callable[[], bool] = lambda: True
    ) -> None:
        self.feeds, self._runs = Feeds(database, policy.index), Runs(database)
        self.added, self.cost = 0, Cost()
        self._policy, self._call, self._goes_on = policy, call, goes_on

    def scopes_by_prow(self) -> dict[str, list[IndexScope]]:
        found: dict[str, list[IndexScope]] = {}
        for scope in self.feeds.wanted():
            found.setdefault(prow_of(scope, self._policy.prows).name, []).append(scope)
        return found

    def list_new(self, scopes: Sequence[IndexScope], tried_at: float, at_once: bool = False) -> None:
        """Records what Deck lists for these scopes of one Prow, and has the bucket fill in what Deck cannot give.

        Unless `at_once`, a scope of many jobs is not listed from the bucket at every poll.
        """
        progress = {scope: self.feeds.begin(scope, tried_at) for scope in scopes}
        if self.feeds.share_spent() >= 1:
            return
        now = time.time()
        in_deck = [scope for scope in scopes if scope.needs_deck]
        reach, trouble = now, ""
        try:
            reach = self._from_deck(prow_of(scopes[0], self._policy.prows), in_deck, progress) if in_deck else now
        except TriageError as error:
            log.warning("Deck's list could not be read, so the bucket is listed instead: %s", error)
            in_deck, trouble = [], mask(str(error))
        for scope, own in progress.items():
            is_pausing = own.jobs_to_list or (not at_once and 0 < now - own.round_at < SECONDS_A_JOB * own.jobs)
            has_gap = own.listed_at < reach and own.round_at < reach
            if scope in in_deck:
                if has_gap or not own.round_at:
                    self._begin_round(scope, own, now)
                self.feeds.note_listed(scope, now)
            elif not is_pausing:
                self._begin_round(scope, own, now, trouble)

    def list_jobs(self) -> None:
        """Lists the jobs that wait for the bucket's listing, a page of each in turn."""
        scopes, faults = self.feeds.wanted(), 0
        failed: set[str] = set()
        while jobs := [job for job in self.feeds.jobs_to_list(scopes) if self._may_list(job, failed)]:
            for job in jobs:
                if not self._goes_on() or faults >= FAULTS_IN_A_ROW:
                    return
                try:
                    if self._may_list(job, failed):
                        self._list_page(job)
                    faults = 0
                except TriageError as error:
                    log.warning("The runs of %s could not be listed: %s", job.place.job, error)
                    self.feeds.note_trouble(job.scope, mask(str(error)))
                    failed.add(job.place.job)
                    faults += 1
        self.feeds.end_rounds()

    def read_failed(self, reader: str) -> int:
        """Reads the failed runs that wait, newest first, and gives their number. No two readers share a name."""
        self.feeds.release(reader)
        read = faults = 0
        while self._goes_on() and faults < FAULTS_IN_A_ROW and (spent := self.feeds.share_spent()) < 1:
            since = 0 if spent < HISTORY_SHARE else time.time() - RECENT_SECONDS
            if not (run := self.feeds.claim(reader, since)):
                break
            try:
                self._runs.save_reading(run, self._paid(read_run, run, self._runs.last_pass(run.job)))
                read, faults = read + 1, 0
            except TriageError as error:
                log.warning("%s could not be read, and will be tried again: %s", run.url, error)
                self.feeds.read_later(run)
                faults += 1
        return read

    def _from_deck(self, prow: Prow, scopes: list[IndexScope], progress: dict[IndexScope, Progress]) -> float:
        """Gives the time since which Deck's list is complete."""
        recent = self._runs.listed_numbers(first_number_at(time.time() - RECENT_SECONDS))
        listed = self._paid(list_in_deck, prow, scopes, recent)
        kept_since = self.feeds.oldest_kept()
        runs = [one for one in listed.runs if one.run.started >= kept_since]
        # Some Decks reach further back than the recent runs.
        known = self._runs.listed_numbers(min(one.run.number for one in runs)) if runs else set()
        known |= self._record([one for one in runs if one.run.number not in known])
        jobs = listed.known_jobs | {(one.run.repo, one.place) for one in runs if one.run.number in known}
        for scope in scopes:
            own = {place for repo, place in jobs if scope.has(repo, place.job)}
            self.feeds.add_jobs(scope, own, progress[scope].since)
        # Deck drops a run a day after it began, at the earliest.
        return min(listed.oldest or time.time(), time.time() - DAY)

    def _begin_round(self, scope: IndexScope, own: Progress, now: float, deck_trouble: str = "") -> None:
        try:
            jobs = self._paid(find_jobs, scope)
        except TriageError as error:
            self.feeds.note_trouble(scope, f"{deck_trouble} {mask(str(error))}".strip())
            return
        if deck_trouble and not (jobs or own.jobs):
            self.feeds.note_trouble(scope, deck_trouble)
            return
        self.feeds.add_jobs(scope, jobs, own.since)
        self.feeds.begin_round(scope, max(own.since, min(own.listed_at, now) - LONGEST_RUN), now)

    def _may_list(self, job: JobToList, failed: set[str]) -> bool:
        return job.place.job not in failed and self.feeds.share_spent() < (1 if job.has_history else HISTORY_SHARE)

    def _list_page(self, job: JobToList) -> None:
        known = self._runs.listed_ids(job.place.job, job.since)
        page = self._paid(list_in_bucket, job.place, job.since, job.before, known, PAGE)
        self._record([one for one in page.runs if job.scope.has(one.run.repo, one.run.job)])
        self.feeds.advance(job, page.before)

    def _record(self, listed: list[ListedRun]) -> set[int]:
        runs = self._paid(only_public, listed) if listed else []
        self._runs.add_listed(runs)
        self.added += len(runs)
        return {run.number for run in runs}

    def _paid(self, function: Callable[..., T], *arguments: object) -> T:
        outcome: _Metered = self._call(with_cost, function, *arguments)
        if outcome.cost.requests:
            self.feeds.spend(outcome.cost)
            self.cost.add(outcome.cost)
        if outcome.error:
            raise outcome.error
        result: T = outcome.result
        return result
