"""What the bucket, Sippy, GitHub and the bot's memory add to a run's first verdict."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.config.prow import ProwPolicy
from bot.failures.fingerprint import says_the_same
from bot.features.run.analysis.cause import Mark
from bot.features.run.analysis.context import OtherRun, RunContext, TrackRecord
from bot.features.run.analysis.failed_tests import error_of
from bot.features.run.analysis.ownership import with_context
from bot.features.run.fetch import read_run
from bot.features.run.fetch_other_runs import Neighbours, pull_name
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Report
from bot.model.run import Pull, Run
from bot.store.memory import Sighting
from bot.text.wording import counted

__all__ = ["RunContext", "read_context", "with_context"]

MOST_TESTS = 3
SIGHTING_SECONDS = 2 * 86400

_OWN, _OTHERS, _GITHUB, _SIPPY = "This PR's other runs", "Other runs of the job", "GitHub", "Sippy"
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


def read_context(files: RunFiles, report: Report, sources: Sources) -> RunContext:
    """Never raises Unreadable: what could not be read is in `unread`."""
    run = report.run
    if sources.offline or not files.bucket or not run or report.verdict.category in ("passed", "running"):
        return RunContext()
    try:
        reading = read_run(files, sources)  # remembered from the first verdict
    except Unreadable as error:
        return RunContext(unread=(Unread.because(_OTHERS, error),))
    neighbours = Neighbours(files, run, sources)
    reads: dict[str, Callable[[], Any]] = {}
    if run.pull:
        reads[_GITHUB] = partial(_present_state, run.pull, sources)
    if run.id.isdecimal():
        reads |= {_OWN: neighbours.of_this_pull} if run.pull else {}
        reads |= {_OTHERS: neighbours.of_the_job} if reading.marks and run.type != "batch" else {}
    tests = [mark for mark in reading.marks if mark.test][:MOST_TESTS]
    if tests and files.bucket in ProwPolicy().buckets:  # Sippy knows only OpenShift's Prow
        reads[_SIPPY] = partial(_track_records, tests, run, sources)
    results = dict(zip(reads, in_parallel(lambda read: read(), reads.values()), strict=True))
    unread = [Unread.because(name, result) for name, result in results.items() if isinstance(result, Unreadable)]
    if neighbours.failures:
        unread.append(Unread.because(counted(len(neighbours.failures), "other run"), neighbours.failures[0]))
    found: dict[str, Any] = {name: result for name, result in results.items() if not isinstance(result, Unreadable)}
    closed, head_sha = found.get(_GITHUB, ("", ""))
    records, sippy_unread = found.get(_SIPPY, ((), ()))
    return RunContext(
        reading.marks,
        None if reading.settled else report.retest,
        closed,
        head_sha,
        found.get(_OWN, ()),
        found.get(_OTHERS, ()),
        _sightings(run, files, sources),
        records,
        (*unread, *sippy_unread),
    )


def _present_state(pull: Pull, sources: Sources) -> tuple[str, str]:
    now = sources.github.pull(pull.org, pull.repo, pull.number)
    return "merged" if now.merged else "closed" if now.state == "closed" else "", now.head_sha


def _sightings(run: Run, files: RunFiles, sources: Sources) -> tuple[OtherRun, ...]:
    """Remembers this run too. Runs of the same PR are left out, since they do not show that it is not the change."""
    if not run.signature:
        return ()
    at, pull = run.started or time.time(), pull_name(run)
    sources.memory.remember(Sighting(run.signature, run.job, run.id, pull, files.url() or "", at))
    return tuple(
        OtherRun(seen.run_id, seen.url, "failed", seen.pull, started=seen.at)
        for seen in sources.memory.sightings(run.signature, at - SIGHTING_SECONDS)
        if seen.run_id != run.id and not (pull and seen.pull == pull) and seen.at < at + SIGHTING_SECONDS
    )


def _track_records(tests: list[Mark], run: Run, sources: Sources) -> tuple[tuple[TrackRecord, ...], tuple[Unread, ...]]:
    from bot.clients.sippy import where  # brings in requests, which a local file does not need

    versions = [(int(major), int(minor)) for major, minor in _RELEASE.findall(run.job)]
    release = "{}.{}".format(*max(versions)) if versions else "Presubmits"
    get: Callable[..., Any] = sources.sippy.get
    asks = [
        ask
        for mark in tests
        for ask in (
            partial(get, "/tests", list[_Rates] | None, {"release": release, "filter": where(name=mark.test)}),
            partial(sources.sippy.outputs, release, mark.test),
            partial(get, "/tests/bugs", list[_Bug] | None, {"test": mark.test}),
        )
    ]
    answers = in_parallel(lambda ask: ask(), asks, len(asks))
    errors = [Unread.because(_SIPPY, answer) for answer in answers if isinstance(answer, Unreadable)]
    rows: Iterator[Any] = (None if isinstance(answer, Unreadable) else answer for answer in answers)
    records = (_track_record(mark, run, next(rows) or [], next(rows) or {}, next(rows) or []) for mark in tests)
    return tuple(records), tuple(errors[:1])


def _track_record(mark: Mark, run: Run, rates: list[_Rates], outputs: dict[str, str], bugs: list[_Bug]) -> TrackRecord:
    rate = max((row for row in rates if row.name == mark.test), key=lambda row: row.current_runs, default=_Rates())
    # Sippy may have imported this PR's own runs, which would vouch for themselves.
    own = re.compile(rf"/{run.pull.number}/pull-|/{re.escape(run.id)}\b" if run.pull else rf"/{re.escape(run.id)}\b")
    errors = [error for url, text in list(outputs.items())[:10] if not own.search(url) and (error := error_of(text))]
    same = any(says_the_same(mark.error, error) for error in errors) if errors and mark.error else None
    still_open = tuple(Link(bug.key, bug.url) for bug in bugs if bug.url and bug.status.lower() not in _CLOSED_BUGS)
    return TrackRecord(mark.test, rate.current_runs, rate.current_pass_percentage, same, still_open)
