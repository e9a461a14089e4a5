"""Reads a payload's failed jobs, the payloads before it, and what each added."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from bot.clients.artifacts import in_parallel
from bot.formats.links import RunLink, parse_link
from bot.formats.payload_names import minor_of, tag_order
from bot.formats.releases import FINISHED, TESTED, Changelog, Payload, StreamTag, cut_at
from bot.model.errors import Missing, Unread, Unreadable
from bot.payloads import unread as problems
from bot.payloads.analysis.causes import judges_other_runs, typical_attempts
from bot.payloads.analysis.onset import jobs_to_read
from bot.payloads.records import CandidateChanges, EarlierPayload, JobRun, PayloadCause, StreamState
from bot.runs.records import DiagnosedRun, RunCause

if TYPE_CHECKING:
    from bot.clients.releases import Releases

AT_ONCE = 16
MOST_ATTEMPTS = 3
MOST_INFORMING = 6
MOST_EARLIER_PAYLOADS = 10
MOST_EARLIER_RUNS = 80
MOST_LATER_PAYLOADS = 20

Diagnose = Callable[[RunLink], DiagnosedRun]


class StreamReader:
    """Reads one stream's payloads and changelogs. `unread` gathers what the controller could not give."""

    def __init__(self, stream: str, releases: "Releases") -> None:
        self._name, self._releases = stream, releases
        self._tags: list[StreamTag] = releases.tags(stream)
        self._tested = [tag.name for tag in self._tags if tag.phase in TESTED]
        self.unread: list[Unread] = []

    @property
    def state(self) -> StreamState:
        accepted = next((tag.name for tag in self._tags if tag.phase == "Accepted"), "")
        finished = next((tag.name for tag in self._tags if tag.phase in FINISHED), "")
        cut = cut_at(accepted)
        return StreamState(self._name, accepted, cut and max(0, time.time() - cut) / 3600, finished)

    def payload(self, tag: str) -> Payload:
        try:
            return self._releases.payload(self._name, tag)
        except Missing as error:
            raise problems.no_such_tag(tag, [known.name for known in self._tags]) from error

    def history(self, tag: str, causes: Sequence[PayloadCause], diagnose: Diagnose) -> tuple[EarlierPayload, ...]:
        """The payloads before `tag`, newest first, with the runs that can tell when the causes began."""
        names = [name for name in self._of_minor(tag) if tag_order(name) < tag_order(tag)][:MOST_EARLIER_PAYLOADS]
        history: list[EarlierPayload] = []
        room = MOST_EARLIER_RUNS
        for name, payload in zip(names, in_parallel(self.payload, names, AT_ONCE), strict=True):
            if isinstance(payload, Unreadable):
                self.unread.append(Unread.because(name, payload))
                payload = Payload(name)
            jobs = jobs_to_read(causes, history, payload.blocking_in("Failed"))[:room]
            runs = _read_all([(job, payload.blocking[job].url) for job in jobs], diagnose)
            outages = [item for run in runs for item in run.unread if item.outage]
            self.unread += [problems.earlier_runs(name, item) for item in outages]
            # Each further payload would wait out the retries again.
            room = 0 if outages else room - len(jobs)
            history.append(EarlierPayload(payload, tuple(runs)))
        return tuple(history)

    def changes(self, older: str, newer: str) -> CandidateChanges | None:
        """The PRs and components that changed between two payloads. None if any step between them is unknown."""
        logs = list(self.changelogs(older, newer).values())
        known = [log for log in logs if log]
        if not logs or len(known) < len(logs):
            return None
        pulls = {pull.name: pull for log in known for pull in log.pulls}
        components = (component for log in known for component in log.components or () if component.before)
        return CandidateChanges(tuple(pulls.values()), tuple(components))

    def changelogs(self, older: str, newer: str = "") -> dict[str, Changelog | None]:
        """What each payload after `older` added, oldest first, up to `newer` or the newest.

        They are asked for one step at a time, so that the stream's other payloads find them in the cache.
        """
        names = sorted({*self._of_minor(older), older, newer or older}, key=tag_order)
        names = names[names.index(older) : names.index(newer) + 1 if newer else None]
        steps = list(pairwise(names))[:MOST_LATER_PAYLOADS]
        logs = self._releases.changelogs(self._name, steps)
        found = {name: log for (_, name), log in zip(steps, logs, strict=True)}
        self.unread += [problems.changelog(name, log) for name, log in found.items() if isinstance(log, Unreadable)]
        return {name: log if isinstance(log, Changelog) else None for name, log in found.items()}

    def _of_minor(self, tag: str) -> list[str]:
        """The payloads of the tag's minor version. A stable stream holds those of all, which do not follow on."""
        return [name for name in self._tested if minor_of(name) == minor_of(tag)]


def read_last_attempts(payload: Payload, diagnose: Diagnose) -> list[JobRun]:
    """The last attempt of each failed blocking job."""
    return _read_all([(job, payload.blocking[job].url) for job in payload.blocking_in("Failed")], diagnose)


def read_all_attempts(payload: Payload, diagnose: Diagnose) -> list[JobRun]:
    """The most typical attempt of each failed blocking job. A job that judges others retries on the same runs."""
    failed, wanted = payload.blocking_in("Failed"), []
    for name in failed:
        job = payload.blocking[name]
        earlier = () if judges_other_runs(name) else reversed(job.earlier or ())
        wanted += [(name, url) for url in list(dict.fromkeys([job.url, *earlier]))[:MOST_ATTEMPTS]]
    runs = _read_all(wanted, diagnose)
    return typical_attempts([[run for run in runs if run.name == name] for name in failed])


def read_informing(payload: Payload, diagnose: Diagnose) -> list[JobRun]:
    """A sample of the failed informing jobs."""
    failed = [(name, job.url) for name, job in payload.informing.items() if job.state == "Failed" and job.url]
    plain = [(name, url) for name, url in failed if not judges_other_runs(name)]
    return _read_all(plain[:: max(1, len(plain) // MOST_INFORMING)][:MOST_INFORMING], diagnose)


def _read_all(jobs: Sequence[tuple[str, str]], diagnose: Diagnose) -> list[JobRun]:
    results = in_parallel(lambda job: _read(*job, diagnose), jobs, AT_ONCE)
    return [
        JobRun(name, url, unread=(problems.run(result),)) if isinstance(result, Unreadable) else result
        for (name, url), result in zip(jobs, results, strict=True)
    ]


def _read(name: str, url: str, diagnose: Diagnose) -> JobRun:
    if not isinstance(link := parse_link(url), RunLink):
        raise problems.no_run()
    diagnosed = diagnose(link)
    periodic = next((child.job for child in diagnosed.children), "") if judges_other_runs(name) else link.job
    found = None if diagnosed.found.diagnosis.cause.kind == RunCause.NOT_A_RUN else diagnosed.found
    return JobRun(name, url, found, periodic, diagnosed.excerpt, diagnosed.unread)
