"""What a regression's failed runs show: one error or several, and whose it looks like."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from bot.failures.grouping import Tie, group_by_cause
from bot.failures.key import failure_key
from bot.failures.operators import known_operators, operators_named
from bot.formats.readiness import RunResult
from bot.model.diagnosis import Owner
from bot.model.failure import Failure
from bot.statistics.shared_runs import MASS_FAILURE

MOST_READ = 4


class RunFailure(Struct, frozen=True):
    """The test's failure in one run. `category` is the run's own, and is empty if only Sippy's excerpt was read.

    `text` is the start of the test's failure text.
    """

    failure: Failure
    run_id: str = ""
    url: str = ""
    started: float = 0
    category: str = ""
    text: str = ""


class OwnerEvidence(Struct, frozen=True):
    """`runs` of the `read` failed runs point to the owner, by naming `operator` or by a failure of CI itself."""

    owner: Owner
    read: int = 0
    runs: int = 0
    operator: str = ""


def runs_to_read(failed: Sequence[RunResult]) -> list[RunResult]:
    """The newest, the oldest and some between, newest first. Mass failures are read only if too few others exist."""
    calm = [run for run in failed if run.failed_tests <= MASS_FAILURE or run is failed[-1]]
    runs = calm if len(calm) >= MOST_READ - 1 else failed
    picks = {round(step * (len(runs) - 1) / (MOST_READ - 1)) for step in range(MOST_READ)} if runs else set()
    return [runs[index] for index in sorted(picks, reverse=True)]


def error_groups(runs: Sequence[RunFailure]) -> list[tuple[RunFailure, ...]]:
    """The commonest error first. A vague error has no key, so runs that repeat one, numbers aside, are tied."""
    first_with: dict[str, int] = {}
    repeats = [
        Tie(first_with.setdefault(re.sub(r"\d+", "", run.failure.error), index), index, "repeated")
        for index, run in enumerate(runs)
        if not failure_key(run.failure)
    ]
    groups = group_by_cause(runs, lambda run: run.failure, repeats)
    return sorted((group.members for group in groups), key=len, reverse=True)


def common_failure(runs: Sequence[RunFailure]) -> Failure | None:
    """The failure that most of the runs share, unless it is too vague to have a key."""
    group = next(iter(error_groups(runs)), ())
    return group[0].failure if 2 * len(group) > len(runs) and failure_key(group[0].failure) else None


def same_since_fix(runs: Sequence[RunFailure], fixed_at: float) -> bool | None:
    """Whether the error after the fix is one from before it. None unless runs from both sides were read."""

    def spans_the_fix(some: Sequence[RunFailure]) -> bool:
        return len({run.started > fixed_at for run in some}) == 2

    return any(map(spans_the_fix, error_groups(runs))) if spans_the_fix(runs) else None


def find_owner(test: str, component: str, runs: Sequence[RunFailure]) -> OwnerEvidence:
    """`component` is Sippy's owner of the test. It stands unless most of the errors name another's operator."""
    broken_ci = sum(run.category == "infrastructure" for run in runs)
    if 2 * broken_ci > len(runs):
        return OwnerEvidence(Owner("ci", component), len(runs), broken_ci)
    named = Counter(name for run in runs for name in operators_named(run.failure.error))
    blamed = [name for name, count in named.items() if 2 * count > len(runs)]
    if len(blamed) == 1 and blamed[0] not in test and (theirs := known_operators()[blamed[0]].component) != component:
        return OwnerEvidence(Owner("product", theirs), len(runs), named[blamed[0]], blamed[0])
    return OwnerEvidence(Owner(component=component))
