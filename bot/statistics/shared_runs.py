"""The signals, besides the error, that two regressions share a cause: shared failed runs and a common onset.

Joining two causes hides one of them, so every rule errs towards splitting.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median

from msgspec import Struct

from bot.failures.grouping import Tie
from bot.formats.readiness import FailedRun

HOUR, DAY = 3600, 86_400
# Sippy, too, takes a regression that returns after five days for a new one.
QUIET_GAP = 5 * DAY
USUAL_GAPS = 4
SAME_ONSET = DAY
# More failed tests than this in one run suggest that the cluster broke, and not each test.
MASS_FAILURE = 10


class FailingTest(Struct, frozen=True):
    """One regressed test and the runs in which it failed."""

    test: str
    runs: tuple[FailedRun, ...]


def ties(items: Sequence[FailingTest]) -> list[Tie]:
    """Ties for `group_by_cause`, by index: "runs" for shared failed runs, and a weak "onset".

    An onset ties two that start within a day of each other and have the same test or the same symptom. The time alone
    ties nothing: in a busy week, something starts every hour.
    """
    sharing = (pair for pair in _sharing_a_run(items) if shared_runs(items[pair[0]].runs, items[pair[1]].runs))
    return [
        *(Tie(first, second, "runs") for first, second in sharing),
        *(Tie(first, second, "onset", weak=True) for first, second in _starting_together(items)),
    ]


def episodes(runs: Iterable[FailedRun]) -> list[tuple[FailedRun, ...]]:
    """One regression's failed runs, oldest first, split where a long quiet spell suggests another cause.

    A spell is long only against the usual time between failures, and a symptom seen on both sides bridges it.
    """
    ordered = sorted(runs, key=lambda run: run.started)
    gaps = [later.started - earlier.started for earlier, later in pairwise(ordered)]
    # Runs that one payload started together say nothing about how often the job runs.
    usual = sorted(gap for gap in gaps if gap > HOUR)[:-1]
    longest = max(QUIET_GAP, USUAL_GAPS * median(usual)) if usual else float("inf")
    cuts = [
        index
        for index, gap in enumerate(gaps, 1)
        if gap > longest and not set(ordered[index - 1].labels) & set(ordered[index].labels)
    ]
    return [tuple(ordered[start:end]) for start, end in pairwise([0, *cuts, len(ordered)]) if start < end]


def shared_runs(first: Sequence[FailedRun], second: Sequence[FailedRun]) -> int:
    """How many failed runs two regressions share, or 0 if that is too few to mean a shared cause.

    It must be most of the smaller one's runs, and most of either's while both were failing: a test that always
    fails shares every run with its neighbours. Mass failures alone do not join two that also fail by themselves.
    """
    shared = {run.id for run in first} & {run.id for run in second}
    if len(shared) < 2 or 2 * len(shared) <= min(len(first), len(second)):
        return 0
    sides = first, second
    start = max(min(run.started for run in side) for side in sides)
    end = min(max(run.started for run in side) for side in sides)
    if any(2 * len(shared) <= sum(start <= run.started <= end for run in side) for side in sides):
        return 0
    alone = [{run.id for run in side if run.failed_tests <= MASS_FAILURE} for side in sides]
    return 0 if min(map(len, alone)) >= 2 and not alone[0] & alone[1] else len(shared)


def _sharing_a_run(regressions: Sequence[FailingTest]) -> Iterator[tuple[int, int]]:
    failed_in: dict[str, list[int]] = defaultdict(list)
    for index, regression in enumerate(regressions):
        for other in {other for run in regression.runs for other in failed_in[run.id]}:
            yield other, index
        for run in regression.runs:
            failed_in[run.id].append(index)


def _starting_together(regressions: Sequence[FailingTest]) -> Iterator[tuple[int, int]]:
    """Pairs of regressions that began at about the same time.

    Each is compared with the first of its group, not the latest, so that a chain of near misses joins nothing.
    """
    onsets: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for index, regression in enumerate(regressions):
        if not regression.runs:
            continue
        runs = max(reversed(episodes(regression.runs)), key=len)
        labels = Counter(label for run in runs for label in run.labels)
        symptoms = [("symptom", label) for label, count in labels.items() if 2 * count > len(runs)]
        for trait in [("test", regression.test), *symptoms]:
            onsets[trait].append((runs[0].started, index))
    for alike in onsets.values():
        began, first = min(alike)
        for started, index in sorted(alike):
            if started - began > SAME_ONSET:
                began, first = started, index
            yield first, index
