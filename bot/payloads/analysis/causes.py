"""From a payload's failed jobs to its causes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.failures.grouping import Tie, group_by_cause
from bot.failures.operators import operators_named, root_operator
from bot.formats.releases import Payload
from bot.payloads.records import Basis, JobRun, PayloadCause
from bot.runs.records import RunCause, RunDiagnosis

FEW_TESTS = 10


def basis_of(run: JobRun) -> Basis:
    if not (found := run.found) or not found.has_failed:
        return Basis.UNREAD
    if found.children or not (found.tests.of_child_runs or judges_other_runs(run.name)):
        return Basis.ERROR
    if not found.tests.of_child_runs:  # the judging job itself broke
        return Basis.ERROR if is_outage(found) else Basis.NO_RESULT
    has_counts = found.tests.child_failures and found.diagnosis.cause.kind != RunCause.TOO_FEW_CHILDREN
    return Basis.COUNTS if has_counts else Basis.NO_RESULT


def judges_other_runs(job: str) -> bool:
    return job.startswith("aggregated-") or job.endswith("-analysis-all")


def is_outage(found: RunDiagnosis) -> bool:
    """Whether the failure is an outage, for which no PR is to blame.

    Only a known failure counts. A bare HTTP 5xx or a refused connection can be a PR's doing.
    """
    return found.diagnosis.category == "infrastructure" and found.diagnosis.cause.kind == RunCause.SIGNATURE


def failing_operator(found: RunDiagnosis) -> str:
    """The operator whose message the error is, or else the one that the quoted lines say is not up."""
    lines = (found.failure.error, *(line.text for line in found.diagnosis.evidence))
    return found.operator or root_operator(name for line in lines for name in operators_named(line))


def typical_attempts(jobs: Sequence[Sequence[JobRun]]) -> list[JobRun]:
    """For each job's attempts, newest first, the one whose failure most attempts of the payload share."""
    counts = Counter(run.key for attempts in jobs for run in attempts if run.key and basis_of(run) == Basis.ERROR)

    def worth(run: JobRun) -> tuple[int, int]:
        return -list(Basis).index(basis_of(run)), counts[run.key]

    chosen = []
    for attempts in jobs:
        best = max(attempts, key=worth)
        others = (run.found for run in attempts if run is not best and run.found and basis_of(run) == Basis.ERROR)
        chosen.append(replace(best, other_attempts=tuple(others)))
    return chosen


def find_causes(payload: Payload, runs: Sequence[JobRun]) -> tuple[PayloadCause, ...]:
    """The failed runs grouped by cause.

    Every run is in exactly one cause. Those of which nothing is known come last.
    """
    by_basis = {basis: [run for run in runs if basis_of(run) == basis] for basis in Basis}
    own = [*by_basis[Basis.ERROR], *by_basis[Basis.COUNTS]]
    causes = _grouped(own)
    if any(_starves(cause, payload) for cause in causes):
        # The few tests that an aggregate could still judge failed in the child runs that were stopped.
        cut_short = [run for run in by_basis[Basis.COUNTS] if _is_mostly_unjudged(run)]
        causes = _grouped([run for run in own if all(run is not other for other in cut_short)])
        starver = next(cause for cause in causes if _starves(cause, payload))
        starved = (*cut_short, *by_basis.pop(Basis.NO_RESULT))
        causes = [replace(starver, starved=starved), *(cause for cause in causes if cause is not starver)]
    rest = (basis for basis in (Basis.NO_RESULT, Basis.UNREAD) if by_basis.get(basis))
    return (*causes, *(PayloadCause(basis, tuple(by_basis[basis])) for basis in rest))


def _grouped(runs: Sequence[JobRun]) -> list[PayloadCause]:
    ties = [*_ties(runs), *_ties_by_test(runs)]
    groups = group_by_cause(runs, lambda run: run.found.failure if run.found else None, ties)
    ordered = [_clearest_first(group.members) for group in groups]
    causes = [PayloadCause(basis_of(members[0]), members) for members in ordered]
    return sorted(causes, key=lambda cause: (-len(cause.runs), cause.basis != Basis.ERROR, not cause.key))


def _is_mostly_unjudged(run: JobRun) -> bool:
    return bool(run.found and 2 * run.found.tests.unjudged > len(run.found.tests.names))


def _ties_by_test(runs: Sequence[JobRun]) -> Iterator[Tie]:
    """Aggregates show only counts, so one joins another whose leading test is among its own few."""
    failed = {at: run.found.tests.names for at, run in enumerate(runs) if run.found and basis_of(run) == Basis.COUNTS}
    leading = {names[0]: at for at, names in reversed(failed.items()) if names}
    for at, names in failed.items():
        if len(names) <= FEW_TESTS:
            yield from (Tie(leading[name], at, "test") for name in names if name in leading)


def _ties(runs: Sequence[JobRun]) -> Iterator[Tie]:
    """Ties between runs that share a cause though their errors differ.

    A run that only reports an operator down joins one that has the operator's own message. Runs with no specific error
    join those that ended in the same way in the same step.
    """
    found = {index: run.found for index, run in enumerate(runs) if run.found and basis_of(run) == Basis.ERROR}
    speaking = {one.operator: index for index, one in reversed(found.items()) if one.operator}
    vague: dict[str, int] = {}
    for index, one in found.items():
        if not one.operator and (operator := failing_operator(one)) in speaking:
            yield Tie(speaking[operator], index, "operator")
        elif not runs[index].key:
            yield Tie(vague.setdefault(one.identity, index), index, "step", weak=True)


def _clearest_first(runs: Sequence[JobRun]) -> tuple[JobRun, ...]:
    counts = Counter(run.key for run in runs if run.key)

    def worth(run: JobRun) -> tuple[bool, bool, int, bool]:
        has_operator = bool(run.found and run.found.operator)
        return basis_of(run) == Basis.ERROR, has_operator, counts[run.key], not judges_other_runs(run.name)

    return tuple(sorted(runs, key=worth, reverse=True))


def _starves(cause: PayloadCause, payload: Payload) -> bool:
    """Whether it stopped at least half of the jobs that run a cluster before any test reported."""
    stopped = [run for run in cause.runs if run.found and not run.found.failure.tests]
    clusters = [job for job in payload.blocking if not judges_other_runs(job)]
    return len(stopped) > 1 and 2 * len(stopped) >= len(clusters)
