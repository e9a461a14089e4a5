"""What Sippy knows of a run's failed tests: how often each fails, with what errors, and in which bugs."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from bot.clients.artifacts import in_parallel
from bot.context.records import TrackRecord
from bot.failures.build import failure_in
from bot.failures.key import failure_key
from bot.formats.payload_names import tag_order
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.failure import Failure
from bot.model.run import Run

if TYPE_CHECKING:
    from bot.clients.sippy import Sippy

SIPPY = "Sippy"
MOST_OUTPUTS = 10

_RELEASE = re.compile(r"(?<![\d.])\d\.\d{1,2}(?![\d.])")
_CLOSED_BUGS = ("closed", "verified", "release pending")
# The first always fail, and the rest count other jobs again. Sippy's own pages leave out both spellings.
_LEFT_OUT = ("never-stable", "Aggregation:aggregated", "aggregated")


class _Rates(Struct):
    """A test's row in Sippy's report.

    The pass percentage leaves flakes out, so a test that always passes on its retry has one of zero.
    """

    name: str = ""
    jira_component: str = ""
    current_runs: int = 0
    current_pass_percentage: float = 0
    current_flake_percentage: float = 0
    current_working_percentage: float | None = None

    @property
    def working_percentage(self) -> float:
        return self.current_working_percentage or self.current_pass_percentage + self.current_flake_percentage


class _Bug(Struct):
    key: str
    url: str = ""
    status: str = ""


def track_records(
    tests: Sequence[tuple[str, Failure]], run: Run, sippy: "Sippy"
) -> tuple[tuple[TrackRecord, ...], tuple[Unread, ...]]:
    """Each test's record in the run's release, and the first thing that Sippy could not answer."""
    if not (release := _release_of(run.job, sippy)):
        return (), ()
    get: Callable[..., Any] = sippy.get
    asks = [
        ask
        for test, _ in tests
        for ask in (
            partial(get, "/tests", list[_Rates] | None, {"release": release, "filter": _in_stable_jobs(test)}),
            partial(sippy.outputs, release, test),
            partial(get, "/tests/bugs", list[_Bug] | None, {"test": test}),
        )
    ]
    answers = in_parallel(lambda ask: ask(), asks, len(asks))
    errors = [Unread.because(SIPPY, answer) for answer in answers if isinstance(answer, Unreadable)]
    rows: Iterator[Any] = (None if isinstance(answer, Unreadable) else answer for answer in answers)
    records = (_track_record(*test, run, next(rows) or [], next(rows) or {}, next(rows) or []) for test in tests)
    return tuple(records), tuple(errors[:1])


def _release_of(job: str, sippy: "Sippy") -> str:
    """The highest of Sippy's releases in the job's name. A job with none tests main, and so the active release."""
    named = sorted(_RELEASE.findall(job), key=tag_order, reverse=True)
    if named and all(name.startswith("4.") for name in named):
        return str(named[0])
    known = sippy.releases()
    return next((name for name in (*named, *known) if name in known), "")


def _in_stable_jobs(test: str) -> str:
    items = [
        {"columnField": "name", "operatorValue": "equals", "value": test},
        *({"columnField": "variants", "operatorValue": "has entry", "value": name, "not": True} for name in _LEFT_OUT),
    ]
    return json.dumps({"items": items, "linkOperator": "and"})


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
    return TrackRecord(test, rate.current_runs, rate.working_percentage, same, still_open, rate.jira_component)
