"""Reads the JUnit files of a job's recent runs, within a budget. Finished runs are cached."""

import time
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import File, RunFiles, in_parallel
from bot.formats.junit import parse_junit
from bot.formats.links import RunLink, created_at, first_id_at
from bot.formats.prowjob import Finished, parse_record
from bot.formats.streams import MEGABYTE
from bot.formats.testgrid import FAIL, FLAKE, OVERALL, PASS, RunColumn
from bot.model.errors import Missing, Unavailable, Unreadable
from bot.runs.fetch.facts import FINISHED
from bot.runs.history.table import MOST_FILES_A_RUN, REQUEST_BUDGET, RUN_BUDGET, ReadFault, RunMarks, worst
from bot.runs.history.unread import no_runs
from bot.store.memory import Memory, recall
from bot.text.masking import mask

if TYPE_CHECKING:
    from bot.clients.gcs import Gcs

MOST_RUNS = 60
RECENT_SECONDS = 60 * 86_400
BATCH = 10
CACHE_SECONDS = 30 * 86_400

# The marks are cached, and every run has much the same names.
_masked_name = lru_cache(maxsize=20_000)(mask)
_WANTED = "{finished.json,**junit**.xml,**e2e-monitor-tests*.xml}"
# A non-blocking failure is left out, like a skip.
_MARKS = {"passed": PASS, "flaky": FLAKE, "failed": FAIL}


def read_runs(job: str, bucket: str, gcs: "Gcs", memory: Memory) -> tuple[list[RunMarks], list[ReadFault | Unreadable]]:
    """The runs, newest first, and each fault once for every run that it affected."""
    links = recent_runs(job, gcs.bucket_of(job, bucket), gcs)
    reader = _RunReader(gcs, memory)
    read: list[RunMarks] = []
    faults: list[ReadFault | Unreadable] = []
    for start in range(0, len(links), BATCH):
        if sum(reader.downloaded) > REQUEST_BUDGET:
            faults.extend("over-request-budget" for _ in links[start:])
            break
        batch = in_parallel(reader.results, links[start : start + BATCH], BATCH)
        errors = [error for error in batch if isinstance(error, Unreadable)]
        if len(errors) == len(batch) and isinstance(errors[0], Unavailable):
            if not read:
                raise errors[0]
            faults.extend(errors[0] for _ in links[start:])
            break
        read += [results for results in batch if isinstance(results, RunMarks)]
        faults += errors
    return read, [*faults, *(fault for results in read for fault in results.faults)]


def recent_runs(job: str, bucket: str, gcs: "Gcs") -> list[RunLink]:
    """The job's runs, newest first. A busy job's full listing is long, so it is read only if few runs are recent."""
    for start in (first_id_at(time.time() - RECENT_SECONDS), ""):
        links = [RunLink(run, job, bucket, f"logs/{job}/{run}") for run in gcs.folders(bucket, f"logs/{job}", start)]
        if not links:
            pointers = gcs.files(bucket, f"pr-logs/directory/{job}", "*.txt", start)
            links = [RunLink(file.path.rpartition("/")[2].removesuffix(".txt"), job, bucket) for file in pointers]
        if len(links := [link for link in links if link.id.isdecimal()]) >= MOST_RUNS:
            break
    if not links:
        raise Missing(no_runs(job, bucket))
    return sorted(links, key=lambda link: -int(link.id))[:MOST_RUNS]


class _RunReader:
    def __init__(self, gcs: "Gcs", memory: Memory) -> None:
        self.downloaded: list[int] = []
        self._gcs, self._memory = gcs, memory

    def results(self, link: RunLink) -> RunMarks:
        key = f"results:{link.bucket}/{link.job}/{link.id}"
        if kept := recall(self._memory, key, RunMarks):
            return kept
        files = self._gcs.run(link.bucket, link.path) if link.path else self._gcs.locate(link)
        listing = files.find(_WANTED)
        path = f"{files.bucket}/{files.path}"
        if not any(file.path == FINISHED for file in listing):
            return RunMarks(RunColumn(link.id, 0, path))
        finished = parse_record(files.read(FINISHED, MEGABYTE), Finished)
        results = RunMarks(RunColumn(link.id, created_at(link.id) or finished.timestamp or 0, path))
        if finished.state != "aborted":
            overall = {"": {OVERALL: PASS if finished.state == "success" else FAIL}}
            results = self._with_tests(replace(results, suites=overall), files, listing)
        self._memory.cache(key, msgspec.json.encode(results), CACHE_SECONDS)
        return results

    def _with_tests(self, results: RunMarks, files: RunFiles, listing: list[File]) -> RunMarks:
        # What gather-extra writes describes the cluster afterwards. An aggregator may hold its children's files.
        junit = [file for file in listing if file.path != FINISHED and "/gather-extra/" not in file.path]
        junit = [file for file in junit if file.path.endswith("junit-aggregated.xml")] or junit
        suites, spent = dict(results.suites), 0
        faults: set[ReadFault] = set()
        for count, file in enumerate(sorted(junit, key=lambda file: file.size)):
            if count == MOST_FILES_A_RUN or (spent := spent + file.size) > RUN_BUDGET:
                faults.add("over-run-budget")
                break
            self.downloaded.append(file.size)
            try:
                parsed = files.scan(file.path, partial(parse_junit, budget=0))
            except Unavailable:
                raise
            except Unreadable:
                faults.add("file-unreadable")
                continue
            if parsed.damage:
                faults.add("file-cut-short")
            for case in parsed.cases:
                if case.outcome in _MARKS:
                    marks, name = suites.setdefault(case.suite, {}), _masked_name(case.name)
                    marks[name] = worst(marks.get(name, PASS), _MARKS[case.outcome])
        return replace(results, suites=suites, faults=tuple(sorted(faults)))
