"""Reads and assesses what a cluster was doing: in a run, around its failed tests, or in one interval file."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from posixpath import basename

from msgspec.structs import replace

from bot.clients.artifacts import RunFiles
from bot.cluster import unread
from bot.cluster.analysis.assessment import ClusterAssessment, ClusterInputs, assess
from bot.cluster.analysis.deletions import deletions_in
from bot.cluster.analysis.failed_tests import involved, matching_name, read_output, unsuccessful_tests
from bot.cluster.analysis.pod_life import MOST_TESTS, pods_in_question
from bot.cluster.analysis.state import installed_at
from bot.cluster.analysis.symptoms import selection
from bot.cluster.fetch import ClusterFiles
from bot.cluster.parsers.interval_json import INTERVAL_LIMIT, read_intervals
from bot.cluster.parsers.intervals import IntervalLog
from bot.cluster.parsers.leases import lease_lines
from bot.cluster.parsers.origin import TEST_OUTPUT, QuoteOrigin
from bot.cluster.records import RunCluster, RunEnding, RunIntervals
from bot.formats.clock import Clock, clock_for
from bot.model.run import Run

# Each is searched for in the whole interval file.
MOST_WATCHED = 6
# These end before there is a cluster to read, or before it has been gathered.
_WITHOUT_CLUSTER = ("build", "config", "running", "aborted")


def assess_run(files: RunFiles, outcome: RunEnding) -> RunCluster:
    """What the cluster adds to a run's verdict. It reads only the files that the kind of failure calls for."""
    run, category = outcome.run, outcome.category
    if category in _WITHOUT_CLUSTER:
        return RunCluster()
    job_facts = (files.bucket, run.started, run.finished, run.failed_step, outcome.has_evidence)
    alone = category == "unknown" and not any(job_facts)
    tested = alone or bool(outcome.failed_tests) or category in ("test", "upgrade", "timeout")
    seen = _observe(ClusterFiles(files, run.started), outcome, tested, with_leases=category != "passed")
    if category != "install" and not alone:  # nearly every install loses leases when the bootstrap node goes
        seen = replace(seen, losses_since=installed_at(seen.components))
    return RunCluster(_assess(replace(seen, in_full=alone)), alone)


def assess_interval_file(files: RunFiles, path: str) -> ClusterAssessment:
    origin = QuoteOrigin(basename(path), files.url(path))
    log = files.scan(path, partial(read_intervals, origin=origin, selection=selection()), INTERVAL_LIMIT)
    return _assess(ClusterInputs(clock=Clock(0), logs=[log], in_full=True))


def assess_intervals(files: RunFiles, outcome: RunEnding, test: str) -> RunIntervals:
    """All that the cluster did around the failed tests that have `test` in their names. Raises if none has."""
    tests = tuple(_matching(outcome.failed_tests, test))
    cluster = ClusterFiles(files, outcome.run.started)
    texts = {name: outcome.failure_texts[name] for name in tests if name in outcome.failure_texts}
    asked = replace(outcome, failed_tests=tests, failure_texts=texts)
    seen = _observe(cluster, asked, with_intervals=True, with_leases=True)
    if test.strip() and not tests:
        others = unsuccessful_tests(seen.logs)
        if not (flakes := _matching(others, test)):
            raise unread.no_such_test(test, _nearest(test, list(dict.fromkeys([*outcome.failed_tests, *others]))))
        seen = replace(seen, blocking=flakes)
    seen = replace(seen, in_full=True, losses_since=installed_at(seen.components))
    found = RunIntervals(_assess(seen if seen.logs else _from_quotes(seen)), tests, "read" if seen.logs else "missing")
    if found.shows_the_run:
        return found
    state = "unreadable" if cluster.has_unreadable_intervals else found.files
    return RunIntervals(ClusterAssessment(unread=tuple(seen.unread)), tests, state)


def _assess(seen: ClusterInputs) -> ClusterAssessment:
    return assess(replace(seen, unread=[*seen.unread, *unread.gaps_in(seen.logs)]))


def _matching(tests: Sequence[str], wanted: str) -> list[str]:
    """The failed tests that a name, or a part of one, picks.

    A whole name picks that test alone, even if it is also part of others.
    """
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
    """The inputs of a run that has only its tests' texts to go by.

    Monitor tests quote the intervals that they object to. That is no basis for saying what did not overlap.
    """
    logs = [output.log for output in seen.outputs.values() if output.log.intervals]
    return replace(seen, logs=logs, blocking=(), unread=[*seen.unread, unread.ONLY_QUOTES])


def _observe(cluster: ClusterFiles, outcome: RunEnding, with_intervals: bool, with_leases: bool) -> ClusterInputs:
    run, texts, tests = outcome.run, outcome.failure_texts, outcome.failed_tests
    # Known before the download, so that the large file is read once.
    watched = frozenset(islice(chain.from_iterable(map(involved, islice(texts.values(), MOST_TESTS))), MOST_WATCHED))
    with ThreadPoolExecutor(2) as pool:
        state = pool.submit(copy_context().run, cluster.state)
        logged = pool.submit(copy_context().run, cluster.leases if with_leases else list)
        logs = cluster.intervals(watched) if with_intervals else []
    clock = _clock(run, logs, texts)
    outputs = {name: read_output(text, clock, TEST_OUTPUT) for name, text in texts.items()}
    quoted = [line for output in outputs.values() for line in lease_lines(output.text, clock, output.log.origin)]
    return ClusterInputs(
        clock=clock,
        logs=logs,
        outputs=outputs,
        # Where JUnit was never written, only the intervals know which tests failed.
        blocking=None if not tests and outcome.category in ("timeout", "unknown") else tests,
        lease_lines=[*logged.result(), *quoted],
        journals=cluster.journals({pod.name: pod.node for pod in pods_in_question(outputs, logs, clock)}),
        cvo_logs=cluster.cvo_logs() if deletions_in(state.result()) else (),
        components=state.result(),
        run_ended=run.finished,
        unread=sorted(cluster.unread, key=lambda item: item.source),
    )


def _clock(run: Run, logs: Sequence[IntervalLog], texts: Mapping[str, str]) -> Clock:
    first = next((log.intervals[0].start for log in logs if log.intervals), None)
    return clock_for(next(iter(texts.values()), ""), run.started or first)
