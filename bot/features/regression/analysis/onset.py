"""Finds the first bad run and the last good one."""

from collections.abc import Sequence
from math import ceil, log

from msgspec import Struct

from bot.features.regression.analysis.counts import CountAssessment
from bot.formats.readiness import PayloadPull, RunResult
from bot.statistics.change_point import first_bad
from bot.statistics.decision import tally
from bot.statistics.exact import clean_runs_needed


class Onset(Struct, frozen=True):
    """`good` are the passes before `first_bad`, newest first. `rate` is the failure rate from then on."""

    first_bad: RunResult
    good: tuple[RunResult, ...]
    rate: float

    @property
    def is_bounded(self) -> bool:
        """Whether enough runs passed before it to show that the failures had not begun earlier."""
        return len(self.good) >= clean_runs_needed(self.rate)

    @property
    def lucky_passes(self) -> int:
        """One time in five, this many runs in a row pass although the fault is already there."""
        return ceil(log(0.2) / log(1 - self.rate)) if self.rate < 0.8 else 0


class PayloadChanges(Struct, frozen=True):
    """What entered the product after the payload of `last_good`, up to that of the first bad run.

    `payloads` ends with the first bad one. `skipped` counts the earliest of them, whose PRs were not fetched.
    """

    last_good: RunResult
    good_payload: str
    payloads: tuple[str, ...]
    pulls: tuple[PayloadPull, ...]
    skipped: int = 0


def find_onset(assessment: CountAssessment, runs: Sequence[RunResult]) -> Onset | None:
    """`runs` are oldest first. Passes after the last failure are left out, since a fix may explain them."""
    failed = [bool(tally(run.counts, assessment.rules).failed) for run in runs]
    if not any(failed):
        return None
    end = len(failed) - failed[::-1].index(True)
    start = first_bad(failed[:end], assessment.before)
    good = tuple(runs[index] for index in reversed(range(start)) if not failed[index])
    # The stretch begins and ends with a failure by construction, so one of them is not counted.
    rate = (sum(failed[start:end]) - 1) / (end - start - 1) if end - start > 1 else assessment.now.rate
    return Onset(runs[start], good, rate or 1 / len(runs))


def last_good(onset: Onset, changes: PayloadChanges | None) -> RunResult:
    return changes.last_good if changes else onset.good[0]
