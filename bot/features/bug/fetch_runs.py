"""Reads the runs that a bug links to, and the recent runs of its jobs."""

import time
from collections.abc import Sequence

import msgspec

from bot.clients.access import run_origin, showable
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.failures.build import failure_in
from bot.failures.key import KEY_VERSION
from bot.features.bug.analysis.subject import failure_meant, names_test
from bot.features.bug.parsers.mentions import BugMentions
from bot.features.bug.records import FinishedRun, LinkedRun
from bot.formats.links import JobLink, RunLink, created_at
from bot.formats.prowjob import Finished, parse_record
from bot.formats.streams import MEGABYTE
from bot.model.errors import Missing, Unavailable, Unreadable
from bot.model.failure import Failure
from bot.runs.diagnose import diagnose_run
from bot.runs.history.fetch import recent_runs
from bot.runs.locate import locate_run
from bot.runs.records import DiagnosedRun
from bot.store.memory import recall

MOST_LINKED = 4
MOST_FAILED = 30
MOST_FAILURES = 20
MOST_TESTS = 200
BATCH = 10
LONGEST_RUN_SECONDS = 86_400
CACHE_SECONDS = 30 * 86_400


def read_linked_runs(
    mentions: BugMentions, quoted: Failure | None, sources: Sources
) -> tuple[list[LinkedRun], dict[RunLink, Unreadable]]:
    def read(link: RunLink) -> LinkedRun:
        diagnosed = diagnose_run(locate_run(link, sources), sources)
        run = _job_run(diagnosed, link)
        noticed = {test for failure in run.failures for test in failure.tests}
        named = [test for test in run.tests if test not in noticed and names_test(mentions.text, test)]
        failures = [*run.failures, *(failure_in(diagnosed.failure_texts.get(test, ""), [test]) for test in named[:1])]
        texts = {one: diagnosed.failure_texts.get(one.tests[0], "") for one in failures if one.tests}
        texts |= dict.fromkeys(failures[:1], diagnosed.excerpt)
        return LinkedRun(link, run, failure_meant(mentions, quoted, failures, texts))

    links = mentions.runs[:MOST_LINKED]
    results = dict(zip(links, in_parallel(read, links), strict=True))
    errors = {link: result for link, result in results.items() if isinstance(result, Unreadable)}
    return [result for result in results.values() if isinstance(result, LinkedRun)], errors


def read_job_runs(job: JobLink, sources: Sources) -> list[FinishedRun]:
    """The newest runs that the audience may see, back to the thirtieth that failed. Each is read only once."""
    links = recent_runs(job.job, sources.gcs.bucket_of(job.job, job.bucket), sources.gcs)
    runs: list[FinishedRun] = []
    for start in range(0, len(links), BATCH):
        batch = in_parallel(lambda link: _finished_run(link, sources), links[start : start + BATCH], BATCH)
        # A run that is missed may be the one that failed, so nothing is concluded without it.
        if outage := next((error for error in batch if isinstance(error, Unavailable)), None):
            if not runs:
                raise outage
            break
        runs += [run for run in batch if isinstance(run, FinishedRun)]
        if sum(bool(run.category) for run in runs) >= MOST_FAILED:
            break
    return visible(runs, sources)


def visible(runs: Sequence[FinishedRun], sources: Sources) -> list[FinishedRun]:
    return showable(runs, lambda run: [run_origin(run.job, run.pull, sources.policy)], sources)


def _finished_run(link: RunLink, sources: Sources) -> FinishedRun | None:
    """None for a run that is unfinished or was aborted."""
    key = f"bug-run:{KEY_VERSION}:{link.bucket}/{link.job}/{link.id}"
    if kept := recall(sources.memory, key, FinishedRun):
        return kept
    files = sources.gcs.run(link.bucket, link.path) if link.path else sources.gcs.locate(link)
    try:
        finished = parse_record(files.read("finished.json", MEGABYTE), Finished)
    except Missing:
        # Prow has lost the record of a run this old, whose log still says how it ended.
        if (created_at(link.id) or 0) > time.time() - LONGEST_RUN_SECONDS:
            return None
        finished = Finished()
    if finished.state == "aborted":
        return None
    run = FinishedRun(id=link.id, job=link.job, started=created_at(link.id) or finished.timestamp or 0, url=files.url())
    if finished.state != "success":
        diagnosed = diagnose_run(files, sources)
        if outage := next((item for item in diagnosed.unread if item.outage), None):
            raise Unavailable(outage.reason)
        if not diagnosed.found.has_failed and diagnosed.found.diagnosis.category != "passed":
            return None
        run = _job_run(diagnosed, link)
    sources.memory.cache(key, msgspec.json.encode(run), CACHE_SECONDS)
    return run


def _job_run(diagnosed: DiagnosedRun, link: RunLink) -> FinishedRun:
    run, found = diagnosed.run, diagnosed.found
    started = run.started or created_at(link.id) or time.time()
    failures = found.diagnosis.failures[:MOST_FAILURES] if found.has_failed else ()
    return FinishedRun(
        id=link.id,
        job=run.job or link.job,
        started=started,
        url=diagnosed.url or "",
        pull=run.pull.name if run.pull else "",
        hours=max(0, (run.finished or started) - started) / 3600,
        category=found.diagnosis.category if found.has_failed else "",
        identity=found.identity if found.has_failed else "",
        failures=failures,
        tests=found.tests.names[:MOST_TESTS] if found.tests.names_say_something else (),
    )
