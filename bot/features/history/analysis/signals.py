"""Which of a job's regressed tests fail together. Each test is given as the set of recent runs in which it failed."""

import re
from collections import Counter
from collections.abc import Sequence

TOGETHER = 0.6
# More regressed tests than this failing in one run make it a crowded one.
CROWD = 4

# Rows that fail because something inside them did.
_WRAPPER = re.compile(r"(?:[\w.-]+\.)?(?:Overall|Pod)$|(?:step graph|operator|job)\.")


def is_wrapper(test: str) -> bool:
    return bool(_WRAPPER.match(test))


def together(first: frozenset[int], second: frozenset[int]) -> bool:
    return len(first & second) > TOGETHER * len(first | second)


def grouped(ranked: Sequence[str], failed_in: dict[str, frozenset[int]]) -> list[list[str]]:
    """Tests that fail in the same runs, or in crowded runs, which take down a different few each time."""
    tests = [test for test in ranked if not is_wrapper(test)]
    in_run = Counter(run for test in tests for run in failed_in[test])
    swept = [test for test in tests if _is_swept(failed_in[test], in_run)]
    groups = [swept] if swept else []
    steps = sorted(filter(is_wrapper, ranked), key=lambda step: step.endswith(("Overall", " phase")))
    for test in [*(test for test in tests if test not in swept), *steps]:
        runs = failed_in[test]
        closest = max(groups, key=lambda g: len(runs & failed_in[g[0]]) / len(runs | failed_in[g[0]]), default=[])
        # A step follows the tests that explain most of its failures, and leads only if none does.
        explained = test in steps and 2 * len(runs - in_run.keys()) < len(runs)
        if closest and (explained or together(runs, failed_in[closest[0]])):
            closest.append(test)
        else:
            groups.append([test])
    return sorted(groups, key=lambda group: ranked.index(group[0]))


def _is_swept(runs: frozenset[int], in_run: Counter[int]) -> bool:
    """One that also fails in most of the quiet runs has a cause of its own."""
    quiet = {run for run in range(min(runs), max(runs) + 1) if in_run[run] <= CROWD}
    return len(runs - quiet) > TOGETHER * len(runs) and 2 * len(runs & quiet) <= len(quiet)
