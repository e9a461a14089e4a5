"""What the bucket, Sippy, GitHub and the bot's memory add to a run's first verdict."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.config.prow import ProwPolicy
from bot.failures.build import failure_in
from bot.failures.key import failure_key
from bot.features.run.analysis.context import RunContext, TrackRecord
from bot.features.run.analysis.records import RunCause
from bot.features.run.fetch import RunReading
from bot.features.run.fetch_other_runs import Neighbours
from bot.features.run.messages import unread
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.failure import Failure
from bot.model.run import Pull, Run

MOST_TESTS = 3
MOST_OUTPUTS = 10

_GITHUB, _SIPPY = "GitHub", "Sippy"
_RELEASE = re.compile(r"(?<![\d.])(\d)\.(\d{1,2})(?![\d.])")
_CLOSED_BUGS = ("closed", "verified", "release pending")


class _Rates(Struct):
    name: str = ""
    current_runs: int = 0
    current_pass_percentage: float = 0


class _Bug(Struct):
    key: str
    url: str = ""
    status: str = ""


def read_context(files: RunFiles, reading: RunReading, sources: Sources) -> RunContext:
    """Never raises Unreadable: what could not be read is in `unread`."""
    run, found = reading.run, reading.found
    if sources.offline or not files.bucket or found.diagnosis.cause.kind in (RunCause.PASSED, RunCause.RUNNING):
        return RunContext()
    failures = found.diagnosis.failures if found.has_failed else ()
    neighbours = Neighbours(files, run, sources)
    reads: dict[str, Callable[[], Any]] = {}
    if run.pull:
        reads[_GITHUB] = partial(_present_state, run.pull, sources)
    if run.id.isdecimal():
        reads |= {unread.OWN_RUNS: neighbours.of_this_pull} if run.pull else {}
        reads |= {unread.OTHER_RUNS: neighbours.of_the_job} if failures and run.type != "batch" else {}
    tests = [(test, failure) for failure in failures for test in failure.tests][:MOST_TESTS]
    if tests and files.bucket in ProwPolicy().buckets:  # Sippy knows only OpenShift's Prow
        reads[_SIPPY] = partial(_track_records, tests, run, sources)
    results = dict(zip(reads, in_parallel(lambda read: read(), reads.values()), strict=True))
    missed = [Unread.because(name, result) for name, result in results.items() if isinstance(result, Unreadable)]
    missed += [unread.other_runs(neighbours.errors)] if neighbours.errors else []
    answers: dict[str, Any] = {name: result for name, result in results.items() if not isinstance(result, Unreadable)}
    closed, head_sha = answers.get(_GITHUB, ("", ""))
    records, sippy_unread = answers.get(_SIPPY, ((), ()))
    own, others = answers.get(unread.OWN_RUNS, ()), answers.get(unread.OTHER_RUNS, ())
    return RunContext(failures, closed, head_sha, own, others, tests=records, unread=(*missed, *sippy_unread))


def _present_state(pull: Pull, sources: Sources) -> tuple[Literal["", "merged", "closed"], str]:
    now = sources.github.pull(pull.org, pull.repo, pull.number)
    return "merged" if now.merged else "closed" if now.state == "closed" else "", now.head_sha


def _track_records(
    tests: Sequence[tuple[str, Failure]], run: Run, sources: Sources
) -> tuple[tuple[TrackRecord, ...], tuple[Unread, ...]]:
    from bot.clients.sippy import where  # brings in requests, which a local file does not need

    versions = [(int(major), int(minor)) for major, minor in _RELEASE.findall(run.job)]
    release = "{}.{}".format(*max(versions)) if versions else "Presubmits"
    get: Callable[..., Any] = sources.sippy.get
    asks = [
        ask
        for test, _ in tests
        for ask in (
            partial(get, "/tests", list[_Rates] | None, {"release": release, "filter": where(name=test)}),
            partial(sources.sippy.outputs, release, test),
            partial(get, "/tests/bugs", list[_Bug] | None, {"test": test}),
        )
    ]
    answers = in_parallel(lambda ask: ask(), asks, len(asks))
    errors = [Unread.because(_SIPPY, answer) for answer in answers if isinstance(answer, Unreadable)]
    rows: Iterator[Any] = (None if isinstance(answer, Unreadable) else answer for answer in answers)
    records = (_track_record(*test, run, next(rows) or [], next(rows) or {}, next(rows) or []) for test in tests)
    return tuple(records), tuple(errors[:1])


def _track_record(
    test: str, failure: Failure, run: Run, rates: list[_Rates], outputs: dict[str, str], bugs: list[_Bug]
) -> TrackRecord:
    rate = max((row for row in rates if row.name == test), key=lambda row: row.current_runs, default=_Rates())
    # Sippy may have imported this PR's own runs, which would vouch for themselves.
    own = re.compile(rf"/{run.pull.number}/pull-|/{re.escape(run.id)}\b" if run.pull else rf"/{re.escape(run.id)}\b")
    texts = [text for url, text in list(outputs.items())[:MOST_OUTPUTS] if not own.search(url)]
    theirs = {failure_key(failure_in(text)) for text in texts} - {""}
    same = failure_key(failure) in theirs if theirs and failure_key(failure) else None
    still_open = tuple(Link(bug.key, bug.url) for bug in bugs if bug.url and bug.status.lower() not in _CLOSED_BUGS)
    return TrackRecord(test, rate.current_runs, rate.current_pass_percentage, same, still_open)
