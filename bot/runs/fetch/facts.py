"""What a run's first verdict rests on, in two rounds of parallel reads."""

import re
from functools import partial
from typing import Any

from msgspec.structs import replace

from bot.clients.artifacts import File
from bot.config.prow import Prows
from bot.formats.ci_operator import BUILD_LOG, OPERATOR_JUNIT, Step, StepGraph, read_step_graph
from bot.formats.junit import JUnit, parse_junit, room_share, text_share
from bot.formats.paths import label
from bot.formats.podinfo import POD_INFO, PodInfo
from bot.formats.prowjob import Finished, ProwJob, Started, clone_failure, describe_job, parse_record
from bot.formats.streams import MEGABYTE, size_share
from bot.model.errors import Unavailable
from bot.runs import unread
from bot.runs.analysis.failed_step import StepFacts
from bot.runs.analysis.results import blocking_failures, relevant_files
from bot.runs.analysis.verdict import PROWJOB, RunFacts, step_to_blame
from bot.runs.fetch.files import FileFetcher
from bot.runs.fetch.steps import graph_from_steps

RECORD_LIMIT = 5 * MEGABYTE
LOG_TAIL = 2 * MEGABYTE
STEP_LOG_TAIL = MEGABYTE
MOST_JUNIT_FILES = 40
JUNIT_BUDGET = 200 * MEGABYTE

FINISHED = "finished.json"
_STARTED = "started.json"
_JUNIT_GLOB = "**{junit,JUnit,TEST-,xunit,report,result,e2e-monitor-tests}**.xml"
_CLONE_RECORDS = "clone-records.json"


def read_facts(fetcher: FileFetcher, prows: Prows, only_step: str = "") -> RunFacts:
    """Reads a run's records, its log, and the failed step's JUnit and output.

    Given `only_step`, a run that failed in another step is judged without its JUnit and its step's log.
    """
    files = fetcher.files

    def record(path: str, shape: type[Any]) -> Any:
        return parse_record(files.read(path, RECORD_LIMIT), shape)

    found = fetcher.all(
        {
            PROWJOB: partial(record, PROWJOB, ProwJob),
            _STARTED: partial(record, _STARTED, Started),
            FINISHED: partial(record, FINISHED, Finished),
            BUILD_LOG: partial(fetcher.log, BUILD_LOG, LOG_TAIL),
            OPERATOR_JUNIT: partial(files.scan, OPERATOR_JUNIT, parse_junit),
            unread.LISTING: partial(files.find, _JUNIT_GLOB),
        }
    )
    _note_damage(fetcher, found)
    stored_at = f"{files.bucket}/{files.path}"
    job = describe_job(stored_at, prows, found.get(PROWJOB), found.get(_STARTED), found.get(FINISHED))
    log = found.get(BUILD_LOG, "")
    graph = read_step_graph(log, found.get(OPERATOR_JUNIT))
    if not job.state and not log and not graph.failed:
        if not found and not fetcher.final:
            raise Unavailable(fetcher.unread[0].reason)
        if _STARTED in found and not fetcher.unread:
            job = replace(job, state="running")
    if not log and not graph.failed and job.state in ("", "failure"):
        graph = graph_from_steps(fetcher)
    fetcher.final &= FINISHED in found and job.state != "running"
    if not (step := step_to_blame(job, graph, log)):
        is_cut_off = job.state not in ("success", "running", "aborted") and not graph.interruption
        return RunFacts(job, graph, pod_troubles=_pod_troubles(fetcher) if is_cut_off else ())
    results: dict[str, JUnit] = {}
    if only_step in ("", step.name):
        sizes = dict(found.get(unread.LISTING, ()))
        wanted = [File(path, sizes[path]) for path in relevant_files(list(sizes), step, graph)]
        step, results = _second_round(fetcher, step, wanted)
    failed = StepFacts(step, job.run.job, results, blocking_failures(results, step))
    # A test container that exited by itself leaves Prow's word for that in the log.
    is_cut_off = step.phase == "job" and not failed.tests and "wrapped process failed" not in log[-5000:]
    return RunFacts(job, graph, failed, _pod_troubles(fetcher) if is_cut_off else ())


def read_step(fetcher: FileFetcher, step: Step) -> tuple[Step, dict[str, JUnit]]:
    """The step with its output, and its JUnit files, whether it passed or failed."""
    sizes = dict(fetcher.all({unread.LISTING: partial(fetcher.files.find, _JUNIT_GLOB)}).get(unread.LISTING, ()))
    wanted = [File(path, sizes[path]) for path in relevant_files(list(sizes), step, StepGraph())]
    return _second_round(fetcher, step, wanted)


def _pod_troubles(fetcher: FileFetcher) -> list[str]:
    found = fetcher.all({POD_INFO: lambda: parse_record(fetcher.files.read(POD_INFO, RECORD_LIMIT), PodInfo)})
    return found[POD_INFO].troubles if found else []


def logs_of(step: Step) -> list[str]:
    """Where the step's own output may be."""
    if step.source.endswith(f"/{BUILD_LOG}"):
        return [step.source]
    if not re.fullmatch(r"\w[\w.-]*", step.name):
        return []
    if step.test:
        return [f"artifacts/{step.test}/{step.name}/{BUILD_LOG}"]
    if step.phase in ("build", "clone"):
        return [f"artifacts/build-logs/{step.name}{suffix}.log" for suffix in ("", "-amd64")]
    return [f"artifacts/test/{BUILD_LOG}"] if step.phase == "test" else []


def _second_round(fetcher: FileFetcher, step: Step, wanted: list[File]) -> tuple[Step, dict[str, JUnit]]:
    files = fetcher.files
    kept = _within_budget(fetcher, wanted)
    parse, sizes = partial(parse_junit, budget=text_share(len(kept))), [file.size for file in kept]
    parsers = {
        path: partial(parse, room=room_share(size, sizes), longest=size_share(size, sizes, JUNIT_BUDGET))
        for path, size in kept
    }
    junit = {path: partial(files.scan, path, parser) for path, parser in parsers.items()}
    logs = {path: partial(fetcher.log, path, STEP_LOG_TAIL) for path in logs_of(step)}
    clone = {} if step.name else {_CLONE_RECORDS: lambda: clone_failure(files.read(_CLONE_RECORDS, RECORD_LIMIT))}
    found = fetcher.all({**junit, **logs, **clone})
    _note_damage(fetcher, found)
    for path in logs:
        # Its own log is the better link, even where the echo in the root log is a few characters longer.
        if len(output := found.get(path, "")) > len(step.output) / 2:
            step = replace(step, output=output, source=path)
    if found.get(_CLONE_RECORDS):
        step = replace(step, phase="clone", output=found[_CLONE_RECORDS], source=_CLONE_RECORDS)
    return step, {path: found[path] for path in junit if path in found}


def _within_budget(fetcher: FileFetcher, wanted: list[File]) -> list[File]:
    kept: list[File] = []
    total = 0
    for file in wanted:
        if len(kept) < MOST_JUNIT_FILES and total + file.size <= JUNIT_BUDGET:
            kept.append(file)
            total += file.size
    if len(kept) < len(wanted):
        fetcher.unread.append(unread.too_many_junit_files(len(wanted) - len(kept), MOST_JUNIT_FILES, JUNIT_BUDGET))
    return kept


def _note_damage(fetcher: FileFetcher, found: dict[str, Any]) -> None:
    for path, result in found.items():
        if isinstance(result, JUnit) and result.damage:
            fetcher.unread.append(unread.damaged_junit(label(path), result.damage))
