"""What other runs and Sippy add, in words."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from bot.context.analysis.comparison import BrokenSince, RunComparison, seconds_spanned
from bot.context.analysis.final_advice import EVERYONE
from bot.context.records import OtherRun, RunContext, TrackRecord
from bot.failures.names import short_test_name
from bot.index.standing import SharedCause
from bot.messages.changes import reasons
from bot.messages.coverage import scope_words
from bot.messages.run.shared_causes import override_request, reruns_words, spread
from bot.model.diagnosis import Action
from bot.model.evidence import Link
from bot.model.report import Finding
from bot.model.run import Run
from bot.runs.records import RunDiagnosis
from bot.text.wording import counted, duration

MOST_LINKS = 5


def context_lines(
    run: Run, context: RunContext, compared: RunComparison, room: int, advice: Action
) -> tuple[list[str], list[Finding]]:
    """At most `room` lines for the headline, and the thread's findings."""
    change = _change_finding(context, compared, advice)
    others = _broken_since(compared.breakage) if compared.breakage else _others_line(run, context, compared)
    reruns = reruns_words(context.index.reruns, are_of_others=True) if context.index and run.pull else ""
    others = f"{others} {reruns}".strip()
    lines = [change.summary if change and change.in_headline else "", _own_line(context, compared), others]
    lines = list(filter(None, lines))
    rated = next((record for record in context.tests if record.runs), None) if len(lines) < room else None
    lines += [_track_record(rated, context)] if rated else []
    return lines[:room], [*filter(None, [change]), *_findings(context, compared, rated)]


def for_an_approver(run: Run, found: RunDiagnosis, context: RunContext, compared: RunComparison) -> list[Finding]:
    """The text to post with `/override`, where that is the advice and other runs bear it out."""
    if found.diagnosis.advice.action != "override" or not run.context or not compared.streak:
        return []
    newest = list({other.pull: other for other in compared.streak[::-1]}.values())
    links = [Link(other.pull.partition("/")[2] or f"run {other.id}", other.url) for other in newest]
    bug = context.bug or next((bug for record in context.tests for bug in record.bugs), None)
    now = time.time()
    return [override_request([run.context], found, links, compared.streak[-1].started or now, bug, now)]


def _change_finding(context: RunContext, compared: RunComparison, advice: Action) -> Finding | None:
    if not (context.change or context.other_changes):
        return None
    why = reasons(compared.match) if compared.match else []
    data = {"strong": compared.blames_the_change, "reasons": why}
    which = compared.match.change.pull if compared.match and context.other_changes else ""
    if compared.blames_the_change:
        return Finding(
            "change-match",
            f"Probably {which or 'this PR'}: {'; '.join(why)}.",
            data=data,
            in_headline=True,
            topic="suspect",
        )
    if why:
        return Finding(
            "change-match",
            f"{which or 'This PR'} may be involved, though that proves nothing: {why[0]}.",
            data=data,
            topic="suspect",
        )
    part = (
        "this PR's change" if context.change and context.change.is_whole else "the part of this PR that could be read"
    )
    part = "what was read of these PRs" if context.other_changes else part
    summary = f"Nothing in {part} overlaps with the failure, which is only weak evidence that it is not the cause."
    return Finding("change-match", summary, data=data, topic="suspect") if advice != "fix" else None


def _has_one_test(context: RunContext) -> bool:
    return sum(len(failure.tests) for failure in context.failures) == 1


def _own_line(context: RunContext, compared: RunComparison) -> str:
    if not (repeat := compared.repeat):
        return ""
    share = f"{'both' if repeat.runs == 2 else f'all {repeat.runs}'}" if repeat.times == repeat.runs else ""
    runs = f"{share or f'{repeat.times} of the {repeat.runs}'} comparable runs on this PR"
    is_ours = repeat.is_in(context.failures[:1])
    if repeat.test:
        name = "The same test" if is_ours and _has_one_test(context) else short_test_name(repeat.test, 100)
        return f"{name} failed in {runs}."
    return f"{'The same' if is_ours else 'One other'} {'error' if repeat.is_specific else 'step'} stopped {runs}."


def _in_the_index(shared: SharedCause, now: float) -> str:
    ending = {
        "failing": "is still failing",
        "unclear": "no later run has passed",
        "intermittent": "it comes and goes",
        "recovered": "later runs have passed",
    }
    return f"The same error hit {spread(shared, now).removesuffix('.')}, and {ending[shared.state]}."


def _others_line(run: Run, context: RunContext, compared: RunComparison) -> str:
    if compared.alike and context.index and context.index.shared:
        return _in_the_index(context.index.shared, context.index.now)
    judged, total = compared.judged, len(compared.judged)
    passes = sum(other.state == "passed" for other in judged)
    if not compared.alike:
        runs = f"{counted(total, 'nearby run')} {'on other PRs' if run.pull else 'of this job'}"
        line = (
            f"Not seen in {runs}, of which {passes} passed." if compared.is_specific else f"Of {runs}, {passes} passed."
        )
        if total > 1 and passes == total:
            return f"{'Both' if total == 2 else f'All {total}'} {runs.partition(' ')[2]} passed."
        return line if total else ""
    span = f" within {duration(seconds)}" if (seconds := seconds_spanned(run, compared.alike)) >= 120 else ""
    if run.pull and compared.pulls:
        hit = counted(compared.pulls, "other PR")
    elif here := sum(other in judged for other in compared.alike):
        hit = f"{here} of {counted(total, 'nearby run')} of this job"
    else:
        hit = f"{counted(len(compared.alike), 'other run')}"
    since = ", and the job has not passed since" if len(compared.streak) >= EVERYONE else ""
    return f"The same error hit {hit}{span}{', and the job has passed since' if compared.passed_since else since}."


def _broken_since(breakage: BrokenSince) -> str:
    first, passes = breakage.runs[0], len(breakage.passes)
    when = f" of {datetime.fromtimestamp(first.started, UTC):%-d %b %H:%M} UTC" if first.started else ""
    failed = f"{len(breakage.runs)} runs have this error"
    failed += f" and {breakage.other_failures} failed otherwise" if breakage.other_failures else ""
    if passes:
        return f"Broken since run {first.id}{when}: {failed}, after {counted(passes, 'pass', 'passes')}."
    return f"Broken since run {first.id}{when} or earlier: {failed}, and no pass was found before them."


def _test_name(record: TrackRecord, context: RunContext) -> str:
    return "The test" if _has_one_test(context) else short_test_name(record.test, 100)


def _track_record(record: TrackRecord, context: RunContext) -> str:
    errors = {True: ", and has failed with this error before", False: ", and its recent failures had other errors"}
    rate = f"passed {int(record.pass_percentage * 10) / 10:g}% of {counted(record.runs, 'run')} in Sippy this week"
    return f"{_test_name(record, context)} {rate}{'' if record.same_error is None else errors[record.same_error]}."


def _findings(context: RunContext, compared: RunComparison, headlined: TrackRecord | None) -> Iterator[Finding]:
    if repeat := compared.repeat:
        same = [other for other in context.own if repeat.is_in(other.failures)]
        data = {"times": repeat.times, "runs": repeat.runs, "permanent": repeat.permanent, "test": repeat.test}
        yield Finding(
            "repeated-failure", "Its earlier runs on this PR", data=data, links=_links(same), topic="other-runs"
        )
    if breakage := compared.breakage:
        first = breakage.runs[0]
        data = {"first_bad_run": first.id, "runs": len(breakage.runs), "passes_before": len(breakage.passes)}
        ends = [("last pass", other) for other in breakage.passes[:1]] + [("first bad run", first)]
        links = tuple(Link(label, other.url) for label, other in ends if other.url)
        yield Finding("broken-since", "Where it began", data=data, links=links, in_headline=True, topic="other-runs")
    if compared.alike:
        data = {"runs": len(compared.alike), "pulls": compared.pulls, "passed_since": compared.passed_since}
        yield Finding(
            "seen-elsewhere",
            "The same error elsewhere",
            data=data,
            links=_links(compared.alike, True),
            topic="other-runs",
        )
    if index := context.index:
        data = {"scope": index.covered.scope.name, "since": index.covered.since, "listed_at": index.covered.listed_at}
        if index.reruns.total:
            counts = {"passed": index.reruns.passed, "alike": index.reruns.alike, "total": index.reruns.total}
            summary = (
                reruns_words(index.reruns, are_of_others=True) or "One rerun of the same commit is known on other PRs."
            )
            yield Finding("reruns", summary, data=counts, in_headline=True, topic="other-runs")
        yield Finding("index", scope_words(index.covered, index.now), data=data, topic="aside")
    for record in context.tests:
        if record.runs:
            data = {"test": record.test, "runs": record.runs, "pass_percentage": record.pass_percentage}
            yield Finding(
                "test-history",
                _track_record(record, context),
                data=data,
                in_headline=record is headlined,
                topic="track-record",
            )
        if record.bugs:
            summary = f"{_test_name(record, context)} is named in {counted(len(record.bugs), 'open bug')}"
            yield Finding("open-bugs", summary, data={"test": record.test}, links=record.bugs[:MOST_LINKS])


def _run_name(run: OtherRun) -> str:
    return f"{datetime.fromtimestamp(run.started, UTC):%-d %b %H:%M:%S}" if run.started else f"run {run.id}"


def _links(runs: Sequence[OtherRun], by_pull: bool = False) -> tuple[Link, ...]:
    urls: dict[str, str] = {}
    for run in runs:
        urls.setdefault((run.pull.partition("/")[2] if by_pull else "") or _run_name(run), run.url)
    return tuple(Link(label, url) for label, url in list(urls.items())[:MOST_LINKS])
