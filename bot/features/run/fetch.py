"""A run's first verdict, from its own files in two rounds of parallel reads."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clients.artifacts import File, RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.features.run.analysis.cause import Mark
from bot.features.run.analysis.children import child_runs, with_children
from bot.features.run.analysis.results import blocking_failures, relevant_files
from bot.features.run.analysis.verdict import PROWJOB, Facts, as_report, diagnose, step_to_blame
from bot.formats.ci_operator import BUILD_LOG, OPERATOR_JUNIT, Step, read_step_graph
from bot.formats.junit import JUnit, parse_junit
from bot.formats.links import RunLink
from bot.formats.prowjob import Finished, ProwJob, Started, clone_failure, describe_job, parse_record, short_name
from bot.formats.streams import MEGABYTE
from bot.model.errors import Denied, Missing, Unavailable, Unread, Unreadable
from bot.model.evidence import Evidence
from bot.model.report import Report, Subject, fit_to_share
from bot.model.run import Run
from bot.store.memory import recall
from bot.text.cleaning import decode, printable
from bot.text.masking import mask
from bot.text.wording import counted

RECORD_LIMIT = 5 * MEGABYTE
LOG_TAIL = 2 * MEGABYTE
STEP_LOG_TAIL = MEGABYTE
MOST_JUNIT_FILES = 40
JUNIT_BUDGET = 200 * MEGABYTE
# The first few failure texts are kept nearly whole, and many more in part.
FAILURE_TEXT_SIZES = (128_000,) * 8 + (6_000,) * 200
MOST_CHILDREN = 3
CACHE_SECONDS = 24 * 3600

FINISHED = "finished.json"
_JUNIT_GLOB = "**{junit,JUnit,TEST-,xunit,report,result,e2e-monitor-tests}**.xml"
_LISTING = "the list of artifacts"
_CLONE_RECORDS = "clone-records.json"


class RunReading(Struct, frozen=True):
    """`marks` are what the run is compared with others by. `settled` is whether a signature gave its advice."""

    report: Report
    failure_texts: Mapping[str, str] = {}
    marks: tuple[Mark, ...] = ()
    settled: bool = False


def read_run(files: RunFiles, sources: Sources) -> RunReading:
    return _remembered(files, sources, "", follow=not sources.offline)


def read_other_run(files: RunFiles, sources: Sources, step: str = "") -> RunReading:
    """For comparison only. Given a step, a run that failed in another is judged without its JUnit and step log."""
    return _remembered(files, sources, step, follow=False)


def _remembered(files: RunFiles, sources: Sources, only_step: str, follow: bool) -> RunReading:
    rules = sha256(msgspec.json.encode([sources.policy.builtin_signatures, sources.policy.signatures])).hexdigest()[:12]
    whole = f"run:{rules}:{files.bucket}/{files.path}"
    partial_key = f"{whole}:only:{only_step}"
    for key in ([whole] if follow else [whole, partial_key]) if files.bucket else []:
        if kept := recall(sources.memory, key, RunReading):
            return kept
    reader = _Reader(files, sources)
    reading = reader.read(only_step, follow)
    if files.bucket and reader.final:
        sources.memory.cache(whole if reader.complete else partial_key, msgspec.json.encode(reading), CACHE_SECONDS)
    return reading


class _Reader:
    """`final` is whether reading again would give the same. `complete` is whether nothing was left out on purpose."""

    def __init__(self, files: RunFiles, sources: Sources) -> None:
        self.final = self.complete = True
        self._files = files
        self._sources = sources
        self._unread: list[Unread] = []

    def read(self, only_step: str, follow: bool) -> RunReading:
        facts = self._facts(only_step)
        cause = diagnose(facts, self._sources.policy)
        step = facts.step or Step(facts.graph.running if cause.marks else "", "")
        run = replace(
            facts.job.run,
            failed_phase=step.phase if cause.marks else "",
            failed_step=step.name,
            signature=cause.marks[0].signature if cause.marks else "",
        )
        report = self._linked(as_report(cause, run))
        if children := child_runs(facts.tests, step.output):
            self.complete &= follow
            report = with_children(report, self._children(children), len(children)) if follow else report
        subject = Subject("run", _title(run, self._files.path), self._files.url())
        texts = {test.name: test.text for test in facts.tests}
        return RunReading(
            fit_to_share(replace(report, subject=subject, unread=tuple(self._unread))),
            {name: _bounded(texts[name], n) for name, n in zip(cause.failed_tests, FAILURE_TEXT_SIZES, strict=False)},
            cause.marks,
            cause.settled,
        )

    def _facts(self, only_step: str) -> Facts:
        files = self._files
        found = self._all(
            {
                PROWJOB: partial(self._record, PROWJOB, ProwJob),
                "started.json": partial(self._record, "started.json", Started),
                FINISHED: partial(self._record, FINISHED, Finished),
                BUILD_LOG: partial(self._tail, BUILD_LOG, LOG_TAIL),
                OPERATOR_JUNIT: partial(files.scan, OPERATOR_JUNIT, parse_junit),
                _LISTING: partial(files.find, _JUNIT_GLOB),
            }
        )
        records = found.get(PROWJOB), found.get("started.json"), found.get(FINISHED)
        job = describe_job(files.path, self._sources.policy.prow.default_repo, *records)
        log = found.get(BUILD_LOG, "")
        graph = read_step_graph(log, found.get(OPERATOR_JUNIT))
        if not job.state and not log and not graph.failed:
            self._refuse_if_nothing_answered(found)
            if "started.json" in found and not self._unread:
                job = replace(job, state="running")
        self.final &= FINISHED in found and job.state != "running"
        step = step_to_blame(job, graph, log)
        if not step:
            return Facts(job, graph, None)
        if only_step and step.name != only_step:
            self.complete = False
            return Facts(job, graph, step, {}, blocking_failures({}, step))
        sizes = dict(found.get(_LISTING, ()))
        wanted = [File(path, sizes[path]) for path in relevant_files(list(sizes), step, graph)]
        step, results = self._second_round(step, wanted)
        return Facts(job, graph, step, results, blocking_failures(results, step))

    def _second_round(self, step: Step, wanted: list[File]) -> tuple[Step, dict[str, JUnit]]:
        junit = {path: partial(self._files.scan, path, parse_junit) for path in self._within_budget(wanted)}
        logs = {path: partial(self._tail, path, STEP_LOG_TAIL) for path in _logs_of(step)}
        found = self._all({**junit, **logs, **({_CLONE_RECORDS: self._clone_failure} if not step.name else {})})
        for path in logs:
            # Its own log is the better link, even where the echo in the root log is a few characters longer.
            if len(output := found.get(path, "")) > len(step.output) / 2:
                step = replace(step, output=output, source=path)
        if found.get(_CLONE_RECORDS):
            step = replace(step, phase="clone", output=found[_CLONE_RECORDS], source=_CLONE_RECORDS)
        return step, {path: found[path] for path in junit if path in found}

    def _within_budget(self, wanted: list[File]) -> list[str]:
        kept: list[str] = []
        total = 0
        for file in wanted:
            if len(kept) < MOST_JUNIT_FILES and total + file.size <= JUNIT_BUDGET:
                kept.append(file.path)
                total += file.size
        if len(kept) < len(wanted):
            limit = f"a run is read up to {MOST_JUNIT_FILES} files and {JUNIT_BUDGET // MEGABYTE} MB"
            self._unread.append(Unread(counted(len(wanted) - len(kept), "JUnit file"), limit))
        return kept

    def _children(self, links: list[RunLink]) -> list[Report]:
        def read(link: RunLink) -> Report:
            child = self._sources.gcs.run(link.bucket or self._files.bucket, link.path)
            report = read_other_run(child, self._sources).report
            if report.verdict.category == "unknown":
                raise Unreadable("it has expired or left no log")
            return report

        return list(self._all({f"child run {link.id}": partial(read, link) for link in links[:MOST_CHILDREN]}).values())

    def _all(self, reads: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
        """What could be read, by name. A missing file is ordinary; any other failure is told to the reader."""
        found = {}
        for name, result in zip(reads, in_parallel(lambda read: read(), reads.values(), 16), strict=True):
            if not isinstance(result, Unreadable):
                found[name] = result
                if isinstance(result, JUnit) and result.damage:
                    self._unread.append(Unread(_label(name), f"{result.damage}, so only the tests before that count"))
            elif not isinstance(result, Missing):
                self.final &= not isinstance(result, Unavailable | Denied)
                self._unread.append(Unread.because(_label(name), result))
        return found

    def _refuse_if_nothing_answered(self, found: Mapping[str, Any]) -> None:
        if not found and not self.final:
            raise Unavailable(self._unread[0].reason)

    def _record(self, path: str, shape: type[Any]) -> Any:
        return parse_record(self._files.read(path, RECORD_LIMIT), shape)

    def _tail(self, path: str, size: int) -> str:
        return printable(decode(self._files.tail(path, size)))

    def _clone_failure(self) -> str:
        return clone_failure(self._files.read(_CLONE_RECORDS, RECORD_LIMIT))

    def _linked(self, report: Report) -> Report:
        evidence = tuple(Evidence(e.text, _label(e.source), self._files.url(e.source)) for e in report.verdict.evidence)
        return replace(report, verdict=replace(report.verdict, evidence=evidence))


def _logs_of(step: Step) -> list[str]:
    if not re.fullmatch(r"\w[\w.-]*", step.name):
        return []
    if step.test:
        return [f"artifacts/{step.test}/{step.name}/{BUILD_LOG}"]
    if step.phase in ("build", "clone"):
        return [f"artifacts/build-logs/{step.name}{suffix}.log" for suffix in ("", "-amd64")]
    return [f"artifacts/test/{BUILD_LOG}"] if step.phase == "test" else []


def _label(path: str) -> str:
    """Every step's log has the same name, so its folder is shown too."""
    return "/".join(path.split("/")[-2 if path.endswith(BUILD_LOG) else -1 :])


def _title(run: Run, path: str) -> str:
    name = short_name(run) or path.rpartition("/")[2]
    return f"{name} on {run.pull.repo}#{run.pull.number}" if run.pull else name


def _bounded(text: str, size: int) -> str:
    """The message is at the start. Pod tables and intervals are at the end. Masked, since readings are stored."""
    return mask(text if len(text) <= size else f"{text[: size // 8]}\n...\n{text[size // 8 - size + 5 :]}")
