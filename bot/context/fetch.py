"""What the bucket, Sippy, GitHub and the bot's memory add to a run's first verdict."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from bot.changes.fetch import read_change
from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.context.from_index import IndexedJob
from bot.context.other_runs import Neighbours
from bot.context.records import RunContext
from bot.context.sippy import SIPPY, track_records
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.run import Pull
from bot.runs import unread
from bot.runs.records import DiagnosedRun, RunCause

if TYPE_CHECKING:
    from bot.clients.github import GitHub

MOST_TESTS = 3
MOST_OTHER_PULLS = 5

_RUNS_THE_CHANGE = ("build", "pre", "test", "job")
_GITHUB = "GitHub"


def read_context(files: RunFiles, diagnosed: DiagnosedRun, job: IndexedJob | None, sources: Sources) -> RunContext:
    """Reads the PR's state and change, other runs and Sippy at once. What could not be read is in `unread`.

    Where the index has the `job`, its other runs are not read.
    """
    run, found = diagnosed.run, diagnosed.found
    if sources.offline or not files.bucket or found.diagnosis.cause.kind in (RunCause.PASSED, RunCause.RUNNING):
        return RunContext()
    failures = found.diagnosis.failures if found.has_failed else ()
    neighbours = Neighbours(files, run, sources)
    further = run.other_pulls[:MOST_OTHER_PULLS]
    reads: dict[str, Callable[[], Any]] = {}
    if run.pull:
        reads[_GITHUB] = partial(_present_state, run.pull, sources.github)
        # An evicted pod or an empty pool of accounts is nobody's change. An outside service's error can be.
        if failures and (found.diagnosis.category != "infrastructure" or found.place.phase in _RUNS_THE_CHANGE):
            reads[unread.CHANGE] = partial(read_change, run.pull.name, sources, run.pull.sha)
            reads |= {pull.name: partial(read_change, pull.name, sources, pull.sha) for pull in further}
    compares = failures and run.type != "batch"
    if run.id.isdecimal():
        reads |= {unread.OWN_RUNS: neighbours.of_this_pull} if run.pull else {}
        reads |= {unread.OTHER_RUNS: neighbours.of_the_job} if compares and not job else {}
    tests = [(test, failure) for failure in failures for test in failure.tests][:MOST_TESTS]
    if tests and sources.policy.prows.pick(files.bucket).sippy:
        reads[SIPPY] = partial(track_records, tests, run, sources.sippy)
    results = dict(zip(reads, in_parallel(lambda read: read(), reads.values()), strict=True))
    # GitHub being down is said once, and a commit that it no longer has was replaced by a newer one.
    if isinstance(results.get(_GITHUB), Unreadable) or isinstance(results.get(unread.CHANGE), Missing):
        results.pop(unread.CHANGE, None)
    missed = [Unread.because(name, result) for name, result in results.items() if isinstance(result, Unreadable)]
    missed += [unread.other_runs(neighbours.errors)] if neighbours.errors else []
    answers: dict[str, Any] = {name: result for name, result in results.items() if not isinstance(result, Unreadable)}
    closed, head_sha = answers.get(_GITHUB, ("", ""))
    records, sippy_unread = answers.get(SIPPY, ((), ()))
    own, others = answers.get(unread.OWN_RUNS, ()), answers.get(unread.OTHER_RUNS, ())
    if job and compares:
        others = tuple(other for other in job.others if not (run.pull and other.pull == run.pull.name))
    change = answers.get(unread.CHANGE)
    other_changes = tuple(answers[pull.name] for pull in further if pull.name in answers)
    unread_all = (*missed, *sippy_unread)
    return RunContext(failures, closed, head_sha, own, others, (), records, change, unread_all, other_changes)


def _present_state(pull: Pull, github: "GitHub") -> tuple[Literal["", "merged", "closed"], str]:
    now = github.pull(pull.org, pull.repo, pull.number)
    return "merged" if now.merged else "closed" if now.state == "closed" else "", now.head_sha
