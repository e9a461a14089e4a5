"""How a run's failure compares with other runs: of the same PR, of other PRs, and of other jobs."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from bot.changes.matching import ChangeMatch, FailureText, match_changes
from bot.context.analysis.repeats import Repeat, repeats
from bot.context.records import OtherRun, RunContext
from bot.failures.key import failure_key, same_failure
from bot.model.failure import Failure
from bot.model.run import Run

# A failure that this run got past must have come this often before it counts against a rerun.
ELSEWHERE_IN_THE_JOB = 4


class BrokenSince(NamedTuple):
    """A job's present run of failures. `runs` have this failure, oldest first, and `passes` came just before them."""

    runs: list[OtherRun]
    passes: list[OtherRun]
    other_failures: int


class RunComparison(NamedTuple):
    """What the other runs and the PR's change say about a run's failure.

    `alike` are other runs with this run's first failure. `streak` are those of them that no pass has followed. `judged`
    are the nearby runs that passed or failed. `unexplained` counts this run's other failures that none has. `match` is
    what the failure has in common with the PR's change.
    """

    alike: list[OtherRun]
    streak: list[OtherRun]
    judged: list[OtherRun]
    passed_since: bool
    repeat: Repeat | None
    unexplained: int
    is_specific: bool
    breakage: BrokenSince | None
    match: ChangeMatch | None
    # On how many other PRs, in any job, the cause is stopping most runs now. Only the index can tell.
    outage_pulls: int = 0

    @property
    def blames_the_change(self) -> bool:
        """Whether the PR caused it. The same error without this change clears it, however well the two match."""
        return bool(self.match and self.match.is_strong and not self.alike)

    @property
    def streak_sources(self) -> int:
        """How many PRs the streak is on. Each run with no PR counts as one."""
        return len({run.pull or run.id for run in self.streak})

    @property
    def pulls(self) -> int:
        return len({run.pull for run in self.alike if run.pull})


def compare(run: Run, context: RunContext, failure: FailureText) -> RunComparison:
    judged = [other for other in context.others if other.state in ("passed", "failed")]
    same = [other for other in judged if context.failures and has_failure(other, context.failures[0])]
    streak = [other for other in takewhile(lambda other: other.state != "passed", judged) if other in same]
    same += [other for other in context.seen if other.id not in {known.id for known in same}]
    passed_since = any(other.state == "passed" and is_newer(other, run) for other in judged) and not streak
    explained = {record.test for record in context.tests if record.same_error}
    unexplained = sum(
        not explained.issuperset(failure.tests or ("",)) and not any(has_failure(other, failure) for other in judged)
        for failure in context.failures[1:]
    )
    is_specific = any(map(failure_key, context.failures[:1]))
    breakage = None if run.pull else _breakage(run, judged, same)
    changes = [change for change in (context.change, *context.other_changes) if change]
    match = next(iter(match_changes(failure, changes)), None) if changes else None
    shared = context.index.shared if context.index else None
    outage = shared.stopped_pulls - {run.pull.name if run.pull else ""} if shared else set()
    repeat = _repeat(run, context)
    passed_since = passed_since and len(outage) < 2
    return RunComparison(
        same, streak, judged, passed_since, repeat, unexplained, is_specific, breakage, match, len(outage)
    )


def has_failure(run: OtherRun, failure: Failure) -> bool:
    return any(same_failure(failure, theirs) for theirs in run.failures)


def is_newer(other: OtherRun, run: Run) -> bool:
    return (len(other.id), other.id) > (len(run.id), run.id)


def seconds_spanned(run: Run, others: Sequence[OtherRun]) -> float:
    times = [moment for moment in (run.started, *(other.started for other in others)) if moment]
    return max(times) - min(times) if times else 0


def _breakage(run: Run, judged: Sequence[OtherRun], same: Sequence[OtherRun]) -> BrokenSince | None:
    """Since when the job has failed this way.

    None if the job has passed since, or if no other run since its last pass has this failure.
    """
    own = OtherRun(run.id, "", "failed", started=run.started)
    runs = sorted([*judged, own], key=lambda other: (len(other.id), other.id), reverse=True)
    failed = list(takewhile(lambda other: other.state == "failed", runs))
    alike = [other for other in reversed(failed) if other is own or other in same]
    if own not in alike or len(alike) < 2:
        return None
    passes = list(takewhile(lambda other: other.state == "passed", runs[len(failed) :]))
    return BrokenSince(alike, passes, len(failed) - len(alike))


def _repeat(run: Run, context: RunContext) -> Repeat | None:
    """The PR's most repeated failure.

    Counted since the job last passed on this PR, and again on this commit alone, which may have broken it.
    """
    earlier = list(takewhile(lambda o: o.state != "passed", (o for o in context.own if not is_newer(o, run))))
    commit = [other for other in earlier if run.pull and other.sha == run.pull.sha]
    found = []
    for runs in (earlier, commit):
        for repeat in repeats([context.failures, *(other.failures for other in runs)]):
            persistent = runs is commit and repeat.permanent and repeat.times >= ELSEWHERE_IN_THE_JOB
            if repeat.times > 1 and (repeat.is_in(context.failures) or persistent):
                found.append(repeat)
    return max(found, key=lambda repeat: (repeat.permanent, repeat.times), default=None)
