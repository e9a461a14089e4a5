"""Sets two runs' steps, tests and errors against each other."""

from collections.abc import Iterator, Mapping

from bot.failures.fingerprint import fingerprint
from bot.failures.key import failure_identity
from bot.failures.output import baseline_of, offered_by_output
from bot.failures.ranking import rank
from bot.features.compare.records import Moved, OutcomeChanges, Pick, RunDifference, RunProfile
from bot.formats.step_results import StepResult
from bot.model.evidence import Evidence, quote
from bot.runs.records import DiagnosedRun

MOST_ERRORS = 6
# A duration has moved if it changed by both the seconds and the factor.
STEP_MOVE = 180, 1.5
TEST_MOVE = 60, 3


def is_subject(one: DiagnosedRun, other: DiagnosedRun) -> bool:
    """Whether `one` is the run to explain: the one that failed, or else the newer, or else the first named."""
    if one.found.has_failed != other.found.has_failed:
        return one.found.has_failed
    return not (one.run.started and other.run.started) or one.run.started >= other.run.started


def difference(run: RunProfile, other: RunProfile, pick: Pick) -> RunDifference:
    ours, theirs = run.diagnosed.found, other.diagnosed.found
    is_same = ours.has_failed and theirs.has_failed and ours.identity == theirs.identity
    steps = _changes(run.steps, other.steps, *STEP_MOVE)
    tests = _changes(_test_results(run), _test_results(other), *TEST_MOVE)
    errors = {fingerprint(line.text): line for line in _new_errors(run, other, is_same)}
    return RunDifference(run, other, pick, steps, tests, tuple(errors.values())[:MOST_ERRORS], is_same)


def _test_results(run: RunProfile) -> dict[str, StepResult]:
    """Only what the diagnosis blames has failed, so a flake or a non-blocking test is never a difference."""
    failed = run.diagnosed.found.tests.names
    ran = {name: StepResult(True, case.seconds) for name, case in run.tests.items() if case.outcome != "skipped"}
    return ran | {name: StepResult(False, ran[name].seconds if name in ran else 0) for name in failed}


def _changes(
    ours: Mapping[str, StepResult], theirs: Mapping[str, StepResult], seconds: float, factor: float
) -> OutcomeChanges:
    names = [*{**ours, **theirs}]

    def outcome(results: Mapping[str, StepResult], name: str) -> bool | None:
        return results[name].passed if name in results else None

    def having(here: bool | None, there: bool | None) -> tuple[str, ...]:
        """None stands for not having run."""
        return tuple(name for name in names if (outcome(ours, name), outcome(theirs, name)) == (here, there))

    both = [Moved(name, theirs[name].seconds, ours[name].seconds) for name in ours if name in theirs]
    moved = [
        one
        for one in both
        if (least := min(one.before, one.after)) and max(one.before, one.after) >= max(least + seconds, least * factor)
    ]
    # With no results at all on one side, nothing is known to have been added or dropped.
    is_comparable = any(one.passed for one in ours.values()) and any(one.passed for one in theirs.values())
    return OutcomeChanges(
        broke=having(False, True),
        failed_new=having(False, None),
        still_failing=having(False, False),
        fixed=having(True, False),
        added=having(True, None) if is_comparable else (),
        gone=(*having(None, True), *having(None, False)) if is_comparable else (),
        moved=tuple(sorted(moved, key=lambda one: -abs(one.after - one.before))),
    )


def _new_errors(run: RunProfile, other: RunProfile, is_same: bool) -> Iterator[Evidence]:
    """The verdict's own lines, the other tests' errors, and then what the step printed here and not there."""
    found, theirs = run.diagnosed.found, other.diagnosed.found
    if not found.has_failed:
        return
    known = set(map(failure_identity, theirs.diagnosis.failures)) if theirs.has_failed else set()
    usual = baseline_of(other.output) if other.output else frozenset()
    ranked = rank(offered_by_output(run.output, run.source, usual)) if usual and not found.tests.names else []
    old = {fingerprint(one.text) for one in ranked if "usual" in one.parts}
    if not is_same and failure_identity(found.failure) not in known:
        yield from (line for line in found.diagnosis.evidence[:1] if fingerprint(line.text) not in old)
    for failure in found.diagnosis.other_failures:
        if failure.error and failure_identity(failure) not in known:
            yield quote(failure.error, "")
    said = fingerprint(found.failure.error)
    for one in ranked:
        is_error = one.kind not in ("hint", "last-words") and one.parts.keys().isdisjoint(("usual", "wrapper"))
        if is_error and not (said and (said in (own := fingerprint(one.text)) or own in said)):
            yield quote(one.text, run.source, run.source_url)
