"""What the cluster was doing: for a run's thread, for `/triage intervals`, and for one interval file."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.artifacts import RunFiles
from bot.features.cluster.analysis.assessment import ClusterAssessment, ClusterInputs, assess
from bot.features.cluster.analysis.deletions import deletions_in
from bot.features.cluster.analysis.failed_tests import (
    involved,
    matching_name,
    read_output,
    unsuccessful_tests,
)
from bot.features.cluster.analysis.pod_life import MOST_TESTS, pods_in_question
from bot.features.cluster.analysis.state import installed_at
from bot.features.cluster.analysis.symptoms import selection
from bot.features.cluster.fetch import ClusterFiles
from bot.features.cluster.messages import assessment_report, unread
from bot.features.cluster.parsers.interval_json import INTERVAL_LIMIT, read_intervals
from bot.features.cluster.parsers.intervals import IntervalLog
from bot.features.cluster.parsers.leases import lease_lines
from bot.features.cluster.parsers.origin import TEST_OUTPUT, QuoteOrigin
from bot.formats.clock import Clock, clock_for
from bot.model.report import Report, Subject
from bot.model.run import Run

# Each is searched for in the whole interval file.
MOST_WATCHED = 6
# These end before there is a cluster to read, or before it has been gathered.
_WITHOUT_CLUSTER = ("build", "config", "running", "aborted")


class ClusterReading(Struct, frozen=True):
    """A must-gather, or any folder of cluster files, `stands_alone`: it has no job whose verdict this would add to."""

    found: ClusterAssessment = ClusterAssessment()
    stands_alone: bool = False


def read_cluster(files: RunFiles, report: Report, failure_texts: Mapping[str, str]) -> ClusterReading:
    category = report.verdict.category
    if category in _WITHOUT_CLUSTER:
        return ClusterReading()
    run = report.run or Run()
    cluster = ClusterFiles(files, run.started)
    job_facts = (files.bucket, run.started, run.finished, run.failed_step, report.verdict.evidence)
    alone = category == "unknown" and not any(job_facts)
    tested = alone or bool(report.failed_tests) or category in ("test", "upgrade", "timeout")
    seen = _observe(cluster, report, failure_texts, report.failed_tests, tested, with_leases=category != "passed")
    if category != "install" and not alone:  # nearly every install loses leases when the bootstrap node goes
        seen = replace(seen, losses_since=installed_at(seen.components))
    return ClusterReading(_assess(replace(seen, in_full=alone)), alone)


def triage_interval_file(files: RunFiles, path: str) -> Report:
    origin = QuoteOrigin(basename(path), files.url(path))
    log = files.scan(path, partial(read_intervals, origin=origin, selection=selection()), INTERVAL_LIMIT)
    found = _assess(ClusterInputs(clock=Clock(0), logs=[log], in_full=True))
    return assessment_report(found, Subject("file", origin.source, origin.url))


def triage_intervals(files: RunFiles, report: Report, failure_texts: Mapping[str, str], test: str) -> Report:
    tests = _matching(report.failed_tests, test)
    cluster = ClusterFiles(files, (report.run or Run()).started)
    texts = {name: failure_texts[name] for name in tests if name in failure_texts}
    seen = _observe(cluster, report, texts, tests, with_intervals=True, with_leases=True)
    if test.strip() and not tests:
        others = unsuccessful_tests(seen.logs)
        if not (flakes := _matching(others, test)):
            raise unread.no_such_test(test, _nearest(test, list(dict.fromkeys([*report.failed_tests, *others]))))
        seen = replace(seen, blocking=flakes)
    seen = replace(seen, in_full=True, losses_since=installed_at(seen.components))
    found = _assess(seen if seen.logs else _from_quotes(seen))
    if not found.conclusions or found.lead.rule == "healthy":  # the state at the end says nothing about the run
        verdict = unread.no_intervals(bool(seen.logs), cluster.has_unreadable_intervals)
        return Report(verdict, unread=tuple(seen.unread), subject=report.subject, run=report.run)
    answer = assessment_report(found, report.subject)
    if found.lead.rule == "cluster-activity":  # its next step is to give the run
        answer = replace(answer, next_step="")
    if tests and seen.logs and not found.failed_tests:
        answer = replace(answer, context=(*answer.context, unread.TESTS_NOT_PLACED))
    tests_named = answer.tests_named if len(tests) == 1 else 0
    return replace(answer, failed_tests=tuple(tests), tests_named=tests_named, run=report.run)


def _assess(seen: ClusterInputs) -> ClusterAssessment:
    return assess(replace(seen, unread=[*seen.unread, *unread.gaps_in(seen.logs)]))


def _matching(tests: Sequence[str], wanted: str) -> list[str]:
    """A whole name picks that test alone, even if it is also part of others."""
    words = " ".join(wanted.lower().split())
    matches = [name for name in tests if words in " ".join(name.lower().split())]
    return [name for name in matches if matching_name(name.lower()) == matching_name(words)] or matches


def _nearest(wanted: str, tests: Sequence[str]) -> list[str]:
    from difflib import SequenceMatcher

    def likeness(name: str) -> int:
        blocks = SequenceMatcher(None, wanted.lower()[:200], name.lower()[:300], autojunk=False).get_matching_blocks()
        return sum(block.size**2 for block in blocks)

    return sorted(tests[:500], key=likeness, reverse=True)[:3]


def _from_quotes(seen: ClusterInputs) -> ClusterInputs:
    """Monitor tests quote the intervals that they object to. That is no basis for saying what did not overlap."""
    logs = [output.log for output in seen.outputs.values() if output.log.intervals]
    return replace(seen, logs=logs, blocking=(), unread=[*seen.unread, unread.ONLY_QUOTES])


def _observe(
    cluster: ClusterFiles,
    report: Report,
    texts: Mapping[str, str],
    tests: Sequence[str],
    with_intervals: bool,
    with_leases: bool,
) -> ClusterInputs:
    run = report.run or Run()
    # Known before the download, so that the large file is read once.
    watched = frozenset(islice(chain.from_iterable(map(involved, islice(texts.values(), MOST_TESTS))), MOST_WATCHED))
    with ThreadPoolExecutor(2) as pool:
        state = pool.submit(copy_context().run, cluster.state)
        logged = pool.submit(copy_context().run, cluster.leases if with_leases else list)
        logs = cluster.intervals(watched) if with_intervals else []
    clock = _clock(run, logs, texts)
    outputs = {name: read_output(text, clock, TEST_OUTPUT) for name, text in texts.items()}
    told = [line for output in outputs.values() for line in lease_lines(output.text, clock, output.log.origin)]
    return ClusterInputs(
        clock=clock,
        logs=logs,
        outputs=outputs,
        # Where JUnit was never written, only the intervals know which tests failed.
        blocking=None if not tests and report.verdict.category in ("timeout", "unknown") else tests,
        lease_lines=[*logged.result(), *told],
        journals=cluster.journals({pod.name: pod.node for pod in pods_in_question(outputs, logs, clock)}),
        cvo_logs=cluster.cvo_logs() if deletions_in(state.result()) else (),
        components=state.result(),
        run_ended=run.finished,
        unread=sorted(cluster.unread, key=lambda item: item.source),
    )


def _clock(run: Run, logs: Sequence[IntervalLog], texts: Mapping[str, str]) -> Clock:
    first = next((log.intervals[0].start for log in logs if log.intervals), None)
    return clock_for(next(iter(texts.values()), ""), run.started or first)
