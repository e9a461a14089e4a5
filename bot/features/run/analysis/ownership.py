""" "Is it mine?": the last word on retest advice, from other runs, the PR's present state and Sippy."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from bot.failures.names import short_test_name
from bot.features.run.analysis.advice import advise
from bot.features.run.analysis.context import OtherRun, RunContext, TrackRecord
from bot.features.run.analysis.repeats import Repeat, alike, repeats
from bot.model.diagnosis import Action
from bot.model.evidence import Link
from bot.model.report import Finding, Report
from bot.model.run import Run
from bot.text.wording import counted, duration

# Sippy's own line between a test that is known to fail and one whose failure is unusual.
RELIABLE_PERCENTAGE = 98
BROKEN_PERCENTAGE = 20
FEWEST_SIPPY_RUNS = 10
# Broken for everyone: this many other PRs, with no pass since the first of them.
EVERYONE = 2
OVERRIDE_PULLS = 3
OVERRIDE_AFTER_SECONDS = 6 * 3600
# A failure that this run got past must have come this often before it counts against a rerun.
ELSEWHERE_IN_THE_JOB = 4
MOST_LINKS = 5


class _Decision(NamedTuple):
    advice: Action
    reason: str


class _Comparison(NamedTuple):
    """`alike` are other runs with this run's first failure. `streak` are those of them that no pass has followed."""

    alike: list[OtherRun]
    streak: list[OtherRun]
    judged: list[OtherRun]
    passed_since: bool
    repeat: Repeat | None
    unexplained: int

    @property
    def pulls(self) -> int:
        return len({run.pull for run in self.alike if run.pull})


def with_context(report: Report, context: RunContext) -> Report:
    run = report.run
    if not run or report.verdict.category in ("passed", "running"):
        return report
    compared = _compare(run, context)
    decision = _moot(run, context) if run.pull else None
    if not decision and run.pull and context.marks:
        decision = _from_runs(report, run, context, compared) or _from_sippy(report, context)
    elif not decision and report.verdict.category == "aborted" and context.head_sha and not context.unread:
        decision = _Decision("retest", "No newer run has replaced it, so it needs a rerun.")
    advice, reason = decision or (report.retest.advice, report.retest.reason)
    lines = [_own_line(context, compared), _others_line(run, compared), _sippy_line(context)]
    retest = advise(advice, reason, run)
    return replace(
        report,
        retest=retest,
        next_step="" if retest.advice != report.retest.advice and run.pull else report.next_step,
        context=(*report.context, *filter(None, lines))[:2],
        findings=(*report.findings, *_findings(context, compared)),
        unread=(*report.unread, *context.unread),
    )


def _is_newer(other: OtherRun, run: Run) -> bool:
    return (len(other.id), other.id) > (len(run.id), run.id)


def _span(run: Run, others: Sequence[OtherRun]) -> float:
    times = [moment for moment in (run.started, *(other.started for other in others)) if moment]
    return max(times) - min(times) if times else 0


def _compare(run: Run, context: RunContext) -> _Comparison:
    judged = [other for other in context.others if other.state in ("passed", "failed")]
    same = [o for o in judged if any(mark.same_as(context.marks[0]) for mark in o.marks)] if context.marks else []
    streak = [other for other in takewhile(lambda other: other.state != "passed", judged) if other in same]
    same += [other for other in context.seen if other.id not in {known.id for known in same}]
    passed_since = any(other.state == "passed" and _is_newer(other, run) for other in judged) and not streak
    elsewhere = [mark for other in judged for mark in other.marks]
    explained = {record.test for record in context.tests if record.same_error}
    unexplained = sum(
        mark.test not in explained
        and not any(mark.same_as(other) or (mark.error and mark.error == other.error) for other in elsewhere)
        and mark.error != context.marks[0].error
        for mark in context.marks[1:]
    )
    return _Comparison(same, streak, judged, passed_since, _repeat(run, context), unexplained)


def _repeat(run: Run, context: RunContext) -> Repeat | None:
    """Counted since the job last passed on this PR, and again on this commit alone, which may have broken it."""
    earlier = list(takewhile(lambda o: o.state != "passed", (o for o in context.own if not _is_newer(o, run))))
    commit = [other for other in earlier if run.pull and other.sha == run.pull.sha]
    found = []
    for runs in (earlier, commit):
        for repeat in repeats([context.marks, *(other.marks for other in runs)]):
            ours = any(alike(repeat.mark, mark) for mark in context.marks)
            persistent = runs is commit and repeat.permanent and repeat.times >= ELSEWHERE_IN_THE_JOB
            if repeat.times > 1 and (ours or persistent):
                found.append(repeat)
    return max(found, key=lambda repeat: (repeat.permanent, repeat.times), default=None)


def _moot(run: Run, context: RunContext) -> _Decision | None:
    """This run no longer decides anything."""
    if context.closed:
        return _Decision("none", f"The PR is {context.closed}, so there is nothing to rerun.")
    newest = next((other for other in context.own if _is_newer(other, run)), None)
    head = context.head_sha or (newest.sha if newest else "")
    if run.pull and run.pull.sha and head and head != run.pull.sha:
        return _Decision("none", f"This run tested an older commit. Go by the runs of {head[:7]}.")
    if not newest:
        return None
    since = {"running": "is already running again", "passed": "has passed since"}.get(newest.state, "has run again")
    return _Decision("none", f"The job {since} on this PR. Go by that run.")


def _from_runs(report: Report, run: Run, context: RunContext, compared: _Comparison) -> _Decision | None:
    first, outside = report.retest, report.verdict.category in ("infrastructure", "config")
    if run.failed_phase == "clone" and first.advice == "fix":
        return None  # a conflict is this PR's own, whoever else has one
    if first.advice == "fix" and not report.failed_tests and not _in_a_row(run, compared):
        return None  # many authors forget to format or to vendor, each on their own
    if len({other.pull for other in compared.streak}) >= EVERYONE:
        return _broken_for_everyone(run, context, compared, outside)
    if compared.repeat and compared.repeat.permanent and not (outside and compared.alike and compared.passed_since):
        return _permanent(report, context, compared, compared.repeat)
    if compared.alike and not compared.unexplained:
        passes = any(other.state == "passed" for other in compared.judged)
        if compared.passed_since:
            return _Decision("retest", "It is not your change, and a rerun will probably pass.")
        if first.advice == "retest" or (passes and report.verdict.category == "test" and report.failed_tests):
            return _Decision("retest", "It is probably not your change, so one rerun is worth it.")
        if first.advice != "wait" and compared.pulls >= EVERYONE:
            return _Decision("wait", "It is probably not your change. Check whether the base branch is broken.")
    return None


def _in_a_row(run: Run, compared: _Comparison) -> bool:
    """Whether several other PRs failed alike with no pass between them, as they do when the base branch is broken."""
    ids = [int(run_id) for run_id in (run.id, *(other.id for other in compared.alike)) if run_id.isdecimal()]
    passes = (int(other.id) for other in compared.judged if other.state == "passed")
    return compared.pulls >= EVERYONE and not any(min(ids) < run_id < max(ids) for run_id in passes)


def _broken_for_everyone(run: Run, context: RunContext, compared: _Comparison, outside: bool) -> _Decision:
    lasting = _span(run, compared.streak) >= OVERRIDE_AFTER_SECONDS
    owned = any(record.bugs for record in context.tests)
    widespread = len({other.pull for other in compared.streak}) >= OVERRIDE_PULLS
    if widespread and (lasting or owned) and not (outside or run.optional or compared.unexplained):
        reason = "It is broken for everyone. An approver can override it, once the failure has a bug and an owner."
        return _Decision("override", reason)
    return _Decision("wait", "It is not your change, but a rerun will fail too. Wait until the job passes elsewhere.")


def _permanent(report: Report, context: RunContext, compared: _Comparison, repeat: Repeat) -> _Decision:
    if report.retest.advice in ("fix", "wait") and not compared.alike:
        return _Decision(report.retest.advice, report.retest.reason)
    elsewhere = any(mark.same_as(repeat.mark) for other in compared.judged for mark in other.marks)
    rare = any(r.test == repeat.mark.test and r.runs and r.pass_percentage < BROKEN_PERCENTAGE for r in context.tests)
    ours = any(alike(repeat.mark, mark) for mark in context.marks)
    if elsewhere or rare or not ours or report.verdict.category in ("infrastructure", "config"):
        return _Decision("wait", "Stop rerunning. The cause is probably outside your change: find or file its bug.")
    return _Decision("fix", "Stop rerunning: it keeps failing on this PR, so the change is the likely cause.")


def _from_sippy(report: Report, context: RunContext) -> _Decision | None:
    records = [record for record in context.tests if record.runs >= FEWEST_SIPPY_RUNS]
    if not records or report.retest != context.assumed:
        return None
    flaky = [record for record in records if record.pass_percentage < RELIABLE_PERCENTAGE]
    if any(record.same_error is False for record in flaky):
        return _Decision("fix", "The test is flaky, but not with this error, so check your change before any rerun.")
    if any(record.pass_percentage < BROKEN_PERCENTAGE for record in records):
        return _Decision("wait", "The test fails almost everywhere, so a rerun will probably fail too.")
    if any(record not in flaky and not record.same_error for record in records):
        return _Decision("fix", "The test rarely fails elsewhere, so check your change before any rerun.")
    if len(records) == len(report.failed_tests):
        return _Decision("retest", "It is a known flake, so a rerun will probably pass.")
    return None


def _own_line(context: RunContext, compared: _Comparison) -> str:
    if not (repeat := compared.repeat):
        return ""
    share = f"{'both' if repeat.runs == 2 else f'all {repeat.runs}'}" if repeat.times == repeat.runs else ""
    runs = f"{share or f'{repeat.times} of the {repeat.runs}'} comparable runs on this PR"
    if repeat.mark.test:
        name = "The same test" if len(context.marks) == 1 and alike(repeat.mark, context.marks[0]) else ""
        return f"{name or short_test_name(repeat.mark.test, 100)} failed in {runs}."
    return f"{'The same' if alike(repeat.mark, context.marks[0]) else 'One other'} error stopped {runs}."


def _others_line(run: Run, compared: _Comparison) -> str:
    judged, total = compared.judged, len(compared.judged)
    passes = sum(other.state == "passed" for other in judged)
    if not compared.alike:
        whose = "on other PRs" if run.pull else "of this job"
        return f"Not seen in {counted(total, 'nearby run')} {whose}, of which {passes} passed." if total else ""
    span = f" within {duration(seconds)}" if (seconds := _span(run, compared.alike)) >= 120 else ""
    if run.pull and compared.pulls:
        hit = counted(compared.pulls, "other PR")
    elif here := sum(other in judged for other in compared.alike):
        hit = f"{here} of {counted(total, 'nearby run')} of this job"
    else:
        hit = f"{counted(len(compared.alike), 'other run')}"
    since = ", and the job has not passed since" if len(compared.streak) >= EVERYONE else ""
    return f"The same error hit {hit}{span}{', and the job has passed since' if compared.passed_since else since}."


def _sippy_line(context: RunContext) -> str:
    return next((_track_record(record, context) for record in context.tests if record.runs), "")


def _test_name(record: TrackRecord, context: RunContext) -> str:
    return "The test" if len(context.marks) == 1 else short_test_name(record.test, 100)


def _track_record(record: TrackRecord, context: RunContext) -> str:
    errors = {True: ", and has failed with this error before", False: ", and its recent failures had other errors"}
    rate = f"passed {int(record.pass_percentage * 10) / 10:g}% of {counted(record.runs, 'run')} in Sippy this week"
    return f"{_test_name(record, context)} {rate}{'' if record.same_error is None else errors[record.same_error]}."


def _findings(context: RunContext, compared: _Comparison) -> Iterator[Finding]:
    if compared.repeat:
        repeat = compared.repeat
        same = [other for other in context.own if any(alike(repeat.mark, mark) for mark in other.marks)]
        data = {"times": repeat.times, "runs": repeat.runs, "permanent": repeat.permanent, "test": repeat.mark.test}
        yield Finding("repeated-failure", "The same failure on this PR", data=data, links=_links(same))
    if compared.alike:
        data = {"runs": len(compared.alike), "pulls": compared.pulls, "passed_since": compared.passed_since}
        yield Finding("seen-elsewhere", "The same error elsewhere", data=data, links=_links(compared.alike, True))
    for record in context.tests:
        if record.runs:
            data = {"test": record.test, "runs": record.runs, "pass_percentage": record.pass_percentage}
            yield Finding("test-history", _track_record(record, context), data=data)
        if record.bugs:
            summary = f"{_test_name(record, context)} is named in {counted(len(record.bugs), 'open bug')}"
            yield Finding("open-bugs", summary, data={"test": record.test}, links=record.bugs[:MOST_LINKS])


def _links(runs: Sequence[OtherRun], by_pull: bool = False) -> tuple[Link, ...]:
    labels = ((run.pull.partition("/")[2] if by_pull else "") or f"run {run.id}" for run in runs)
    return tuple(Link(label, run.url) for label, run in zip(labels, runs[:MOST_LINKS], strict=False))
