"""Compares a run with another, or with the last pass."""

from collections.abc import Callable
from typing import TypeVar

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.features.compare.analysis import difference, is_subject
from bot.features.compare.fetch import last_pass, read_profile
from bot.features.compare.fetch_pulls import with_pulls
from bot.features.compare.messages import comparison_report
from bot.features.compare.records import Pick
from bot.model.errors import BadRequest, Unreadable
from bot.model.report import Report
from bot.runs.diagnose import diagnose_run, diagnose_run_deeply

T = TypeVar("T")
R = TypeVar("R")


def compare_runs(files: RunFiles, other: RunFiles | None, sources: Sources) -> Report:
    pick: Pick = ""
    if other is None:
        other, pick = last_pass(files, diagnose_run(files, sources).run, sources)
    if (files.bucket, files.path) == (other.bucket, other.path):
        raise BadRequest("Those are the same run; give two different ones, or one to compare with the last pass.")
    runs = _both(lambda each: (each, diagnose_run_deeply(each, sources)), [files, other])
    runs = runs if pick or is_subject(runs[0][1], runs[1][1]) else runs[::-1]
    failed = runs[0][1].run
    ours, theirs = _both(lambda run: read_profile(*run, failed), runs)
    return comparison_report(with_pulls(difference(ours, theirs, pick), sources))


def _both(read: Callable[[T], R], pair: list[T]) -> list[R]:
    found = []
    for result in in_parallel(read, pair):
        if isinstance(result, Unreadable):
            raise result
        found.append(result)
    return found
