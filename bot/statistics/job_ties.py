"""Ties a job's regressed tests by the recent runs in which they failed, for the shared grouper."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from bot.failures.grouping import Tie

TOGETHER = 0.6
# More regressed tests than this failing in one run make it a crowded one.
CROWD = 4

# Rows that fail because something inside them did.
_WRAPPER = re.compile(r"(?:[\w.-]+\.)?(?:Overall|Pod)$|(?:step graph|operator|job)\.")


def is_wrapper(test: str) -> bool:
    return bool(_WRAPPER.match(test))


def together(first: frozenset[int], second: frozenset[int]) -> bool:
    return len(first & second) > TOGETHER * len(first | second)


def ties(ranked: Sequence[str], failed_in: Mapping[str, frozenset[int]]) -> tuple[list[str], list[Tie]]:
    """The tests, reordered so that each group's leader precedes its members, and the ties between their indexes.

    Tests are tied if they fail in the same runs, or mostly in crowded runs, which fail a different few each time.
    """
    tests = [test for test in ranked if not is_wrapper(test)]
    in_run = Counter(run for test in tests for run in failed_in[test])
    crowd = [test for test in tests if _fails_in_crowds(failed_in[test], in_run)]
    steps = sorted(filter(is_wrapper, ranked), key=lambda step: step.endswith(("Overall", " phase")))
    ordered = [*crowd, *(test for test in tests if test not in crowd), *steps]
    found = [Tie(0, index, "crowd") for index in range(1, len(crowd))]
    leaders = {0: failed_in[crowd[0]]} if crowd else {}
    for index, test in enumerate(ordered[len(crowd) :], len(crowd)):
        runs = failed_in[test]
        closest = max(leaders, key=lambda i: len(runs & leaders[i]) / len(runs | leaders[i]), default=None)
        # A step follows the tests that explain most of its failures, and leads only if none does.
        explained = test in steps and 2 * len(runs - in_run.keys()) < len(runs)
        if closest is not None and (explained or together(runs, leaders[closest])):
            found.append(Tie(closest, index, "runs"))
        else:
            leaders[index] = runs
    return ordered, found


def _fails_in_crowds(runs: frozenset[int], in_run: Counter[int]) -> bool:
    """Whether the test fails mainly in runs where many others do.

    False for a test that also fails in most of the quiet runs, since it has a cause of its own.
    """
    quiet = {run for run in range(min(runs), max(runs) + 1) if in_run[run] <= CROWD}
    return len(runs - quiet) > TOGETHER * len(runs) and 2 * len(runs & quiet) <= len(quiet)
