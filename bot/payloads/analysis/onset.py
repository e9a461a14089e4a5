"""When a cause began. Payloads are compared by cause, whatever their phase and whichever jobs failed."""

from collections.abc import Sequence
from typing import Literal

from bot.failures.key import failure_key
from bot.payloads.analysis.causes import basis_of, failing_operator
from bot.payloads.records import Basis, CauseOnset, EarlierPayload, JobRun, PayloadCause
from bot.runs.records import RunDiagnosis

# A cause that is absent from one payload may only be intermittent, so this many before that one are looked at too.
LOOK_BEYOND = 2

Presence = Literal["present", "absent", "unknown"]


def shows(cause: PayloadCause, run: JobRun) -> bool:
    """Whether the run has the cause, as its own or beside it."""
    if not cause.found or not run.found or basis_of(run) not in (Basis.ERROR, Basis.COUNTS):
        return False
    if not cause.key:
        return run.name in cause.jobs and run.found.identity == cause.found.identity
    keys = {member.key for member in cause.runs if member.key}
    failures = run.found.diagnosis.failures if basis_of(run) == Basis.ERROR else (run.found.failure,)
    if any(failure_key(failure) in keys for failure in failures):
        return True
    return not run.found.operator and failing_operator(run.found) == cause.found.operator != ""


def presence(cause: PayloadCause, earlier: EarlierPayload) -> Presence:
    """Whether an earlier payload had the cause, lacked it, or cannot say.

    Absence needs a job that would have met the cause and did not.
    """
    if any(shows(cause, run) for run in earlier.runs):
        return "present"
    passed = set(earlier.payload.blocking_in("Succeeded"))
    if not cause.found:
        return "absent" if passed.issuperset(cause.jobs) else "unknown"
    read = {run.name: run for run in earlier.runs}
    clear = [run.name in passed or _got_past(run, read.get(run.name)) for run in cause.runs]
    return "absent" if any(clear) else "unknown"


def find_onset(cause: PayloadCause, tag: str, history: Sequence[EarlierPayload]) -> CauseOnset:
    """The payload in which the cause began. `history` is the payloads before `tag`, newest first."""
    steps = [tag]
    for index, earlier in enumerate(history):
        state, name = presence(cause, earlier), earlier.payload.name
        if state == "absent":
            beyond = history[index + 1 : index + 1 + LOOK_BEYOND]
            again = next((one.payload.name for one in beyond if presence(cause, one) == "present"), "")
            return CauseOnset(steps[0], name, tuple(steps), again)
        steps = [name] if state == "present" else [*steps, name]
    return CauseOnset(steps[0])


def jobs_to_read(causes: Sequence[PayloadCause], history: Sequence[EarlierPayload], failed: Sequence[str]) -> list[str]:
    """Which of the `failed` jobs of the payload before `history` could change an onset."""
    wanted: set[str] = set()
    for cause in (cause for cause in causes if cause.found):
        states = [presence(cause, earlier) for earlier in history]
        if "absent" not in states:
            return sorted(failed, key=lambda job: job not in cause.jobs)
        if len(states) - states.index("absent") <= LOOK_BEYOND:
            wanted.update(run.name for run in cause.runs)
    return [job for job in failed if job in wanted]


def _got_past(run: JobRun, earlier: JobRun | None) -> bool:
    """Whether the earlier run failed in something else, having passed the point at which `run` failed."""
    if not run.found or not earlier or not earlier.found or basis_of(earlier) not in (Basis.ERROR, Basis.COUNTS):
        return False
    now, then = run.found, earlier.found
    if set(now.tests.names[:1]) & set(then.tests.names) or failing_operator(then) == now.operator != "":
        return False
    return _reached(then) > _reached(now) or then.diagnosis.category == now.diagnosis.category == "test"


def _reached(found: RunDiagnosis) -> int:
    """How far a run got: to the install, to the test steps, or to tests' results."""
    category = found.diagnosis.category
    if category == "test":
        return 3
    if category == "upgrade" or (found.place.phase in ("test", "post") and not found.tests.of_child_runs):
        return 2
    return int(category == "install" or found.place.phase == "pre")
