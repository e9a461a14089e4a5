"""A job's regressed tests, from the JUnit files of its own recent runs."""

import time
from collections import Counter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clients.artifacts import File, RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.features.history.analysis.detection import JobHistory, find_regressions
from bot.features.history.messages import history_report
from bot.features.history.parsers.testgrid import ABSENT, FAIL, FLAKE, PASS, Column, ResultTable
from bot.formats.junit import parse_junit
from bot.formats.links import RunLink, created_at, first_id_at, is_name
from bot.formats.prowjob import Finished, parse_record
from bot.formats.streams import MEGABYTE
from bot.model.errors import BadRequest, Missing, Unavailable, Unread, Unreadable
from bot.model.report import Report, Subject
from bot.store.memory import recall
from bot.text.wording import counted

MOST_RUNS = 60
RECENT_SECONDS = 60 * 86_400
BATCH = 10
MOST_FILES_A_RUN = 20
RUN_BUDGET = 60 * MEGABYTE
REQUEST_BUDGET = 400 * MEGABYTE
CACHE_SECONDS = 30 * 86_400

_FINISHED = "finished.json"
_WANTED = "{finished.json,**junit**.xml,**e2e-monitor-tests*.xml}"
# From best to worst. A non-blocking failure is left out, like a skip.
_MARKS = {"passed": PASS, "flaky": FLAKE, "failed": FAIL}
_STEP_SUITES = ("step graph", "operator", "job")


class _Results(Struct, frozen=True):
    """One run: each suite's tests with their marks. A run that is unfinished or was aborted has none."""

    run: Column
    suites: dict[str, dict[str, str]] = {}
    faults: tuple[str, ...] = ()


def triage_history(job: str, sources: Sources, bucket: str = "") -> Report:
    history, unread = job_history(job, sources, bucket)
    return job_report(history, unread, sources, bucket)


def job_report(history: JobHistory, unread: tuple[Unread, ...], sources: Sources, bucket: str = "") -> Report:
    deck = sources.policy.prow.deck_url
    presubmit = any("/pr-logs/" in run.path for run in history.runs)
    page = f"{deck}/job-history/gs/{sources.gcs.readable(bucket)}/{'pr-logs/directory' if presubmit else 'logs'}"
    subject = Subject("history", history.job, f"{page}/{history.job}")
    return replace(history_report(history, deck), subject=subject, unread=unread)


def job_history(
    job: str, sources: Sources, bucket: str = "", sample: int | None = None
) -> tuple[JobHistory, tuple[Unread, ...]]:
    """The job's typed regressions, and what could not be read. Raises Unreadable if no run could.

    Finished runs are cached, so asking again downloads only the new ones.
    """
    if not is_name(job):
        raise BadRequest("Give a job's full name, or a Prow link to it.")
    links = _recent_runs(job, sources, sources.gcs.readable(bucket))
    reader = _Reader(sources)
    read: list[_Results] = []
    faults: Counter[str] = Counter()
    outages: set[str] = set()
    for start in range(0, len(links), BATCH):
        if sum(reader.downloaded) > REQUEST_BUDGET:
            limit = (
                f"one request downloads about {REQUEST_BUDGET // MEGABYTE} MB, and the bot reads on when asked again"
            )
            faults[limit] = len(links) - start
            break
        batch = in_parallel(reader.results, links[start : start + BATCH], BATCH)
        errors = [error for error in batch if isinstance(error, Unreadable)]
        outages.update(str(error) for error in errors if isinstance(error, Unavailable))
        if len(errors) == len(batch) and isinstance(errors[0], Unavailable):
            if not read:
                raise errors[0]
            faults[str(errors[0])] += len(links) - start
            break
        read += [results for results in batch if isinstance(results, _Results)]
        faults.update(map(str, errors))
    faults.update(fault for results in read for fault in results.faults)
    unread = tuple(Unread(counted(runs, "run"), fault, fault in outages) for fault, runs in faults.items())
    return find_regressions(_table(job, read), sample), unread


def _recent_runs(job: str, sources: Sources, bucket: str) -> list[RunLink]:
    """Newest first. A busy job's full listing is long, so it is asked for only if there are few recent runs."""
    gcs = sources.gcs
    for start in (first_id_at(time.time() - RECENT_SECONDS), ""):
        links = [RunLink(run, job, bucket, f"logs/{job}/{run}") for run in gcs.folders(bucket, f"logs/{job}", start)]
        if not links:
            pointers = gcs.files(bucket, f"pr-logs/directory/{job}", "*.txt", start)
            links = [RunLink(file.path.rpartition("/")[2].removesuffix(".txt"), job, bucket) for file in pointers]
        if len(links := [link for link in links if link.id.isdecimal()]) >= MOST_RUNS:
            break
    if not links:
        raise Missing(f"The bucket {bucket} has no runs of {job}; give the job's full name, as Prow shows it.")
    return sorted(links, key=lambda link: -int(link.id))[:MOST_RUNS]


class _Reader:
    def __init__(self, sources: Sources) -> None:
        self.downloaded: list[int] = []
        self._sources = sources

    def results(self, link: RunLink) -> _Results:
        memory, gcs = self._sources.memory, self._sources.gcs
        key = f"results:{link.bucket}/{link.job}/{link.id}"
        if kept := recall(memory, key, _Results):
            return kept
        files = gcs.run(link.bucket, link.path) if link.path else gcs.locate(link)
        listing = files.find(_WANTED)
        path = f"{files.bucket}/{files.path}"
        if not any(file.path == _FINISHED for file in listing):
            return _Results(Column(link.id, 0, path))
        finished = parse_record(files.read(_FINISHED, MEGABYTE), Finished)
        results = _Results(Column(link.id, created_at(link.id) or finished.timestamp or 0, path))
        if finished.state != "aborted":
            overall = {"": {"Overall": PASS if finished.state == "success" else FAIL}}
            results = self._with_tests(replace(results, suites=overall), files, listing)
        memory.cache(key, msgspec.json.encode(results), CACHE_SECONDS)
        return results

    def _with_tests(self, results: _Results, files: RunFiles, listing: list[File]) -> _Results:
        # What gather-extra writes describes the cluster afterwards. An aggregator may hold its children's files.
        junit = [file for file in listing if file.path != _FINISHED and "/gather-extra/" not in file.path]
        junit = [file for file in junit if file.path.endswith("junit-aggregated.xml")] or junit
        suites, faults, spent = dict(results.suites), set(), 0
        for count, file in enumerate(sorted(junit, key=lambda file: file.size)):
            if count == MOST_FILES_A_RUN or (spent := spent + file.size) > RUN_BUDGET:
                faults.add(f"only {MOST_FILES_A_RUN} JUnit files and {RUN_BUDGET // MEGABYTE} MB of a run are read")
                break
            self.downloaded.append(file.size)
            try:
                parsed = files.scan(file.path, parse_junit)
            except Unavailable:
                raise
            except Unreadable:
                faults.add("a JUnit file is empty, broken or removed, so its tests count as not run")
                continue
            if parsed.damage:
                faults.add("a JUnit file is cut short, so its later tests count as not run")
            for case in parsed.cases:
                if case.outcome in _MARKS:
                    marks = suites.setdefault(case.suite, {})
                    marks[case.name] = _worst(marks.get(case.name, PASS), _MARKS[case.outcome])
        return replace(results, suites=suites, faults=tuple(sorted(faults)))


def _worst(*marks: str) -> str:
    return max(marks, key=[ABSENT, *_MARKS.values()].index)


def _table(job: str, newest_first: list[_Results]) -> ResultTable:
    """A PR counts once, by its newest run, or one broken change that was retested would look like a regression."""
    by_change: dict[str, _Results] = {}
    for results in newest_first:
        if results.suites:
            path = results.run.path
            by_change.setdefault(path.partition(f"/{job}/")[0] if "/pr-logs/" in path else path, results)
    kept = list(reversed(by_change.values()))
    rows: dict[str, list[str]] = {}
    suites = {}
    for column, results in enumerate(kept):
        for suite, marks in results.suites.items():
            for name, mark in marks.items():
                test = f"{suite}.{name}" if suite in _STEP_SUITES else name
                row = rows.get(test) or rows.setdefault(test, [ABSENT] * len(kept))
                row[column] = mark if row[column] == ABSENT else _worst(row[column], mark)
                suites[test] = suite
    return ResultTable(job, tuple(r.run for r in kept), {test: "".join(row) for test, row in rows.items()}, suites)
