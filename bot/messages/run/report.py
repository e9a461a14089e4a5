"""Puts a run's report together."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.context.analysis.cluster_effect import ClusterEffect
from bot.context.analysis.judgement import RunTriage
from bot.failures.names import short_test_name
from bot.failures.sentences import cause_words
from bot.formats.prowjob import short_name
from bot.formats.rerun_commands import is_rerun
from bot.messages import cluster
from bot.messages.run.advice import next_step
from bot.messages.run.cause import cause_and_place, cause_in_brief, quotes_are
from bot.messages.run.context import context_lines, for_an_approver
from bot.messages.run.second_reading import second_reading_finding
from bot.model.evidence import MOST_QUOTES, Evidence, Link
from bot.model.report import Finding, Report, Retest, Subject, Verdict
from bot.model.run import RetestOffer, Run
from bot.runs.advice import command_for, fitted
from bot.runs.analysis.owner import SIPPYS_COMPONENT
from bot.runs.records import ChildRuns, DiagnosedRun, DiagnosedText, RunDiagnosis, SharedError
from bot.text.wording import counted, listed

MOST_CONTEXT_LINES = 2
MOST_OTHER_ERRORS = 5
PASTED_TEXT = "the text"
JUNIT_SOURCE = "the JUnit file"
JUNIT_FILE = Subject("file", "JUnit file")
_OWNER_SOURCES = {"operator": "whose operator is at fault", SIPPYS_COMPONENT: "as Sippy lists the test"}


def run_report(triage: RunTriage) -> Report:
    diagnosed, assessment, effect = triage.diagnosed, triage.cluster.found, triage.effect
    run = diagnosed.run
    if not triage.compared:
        return first_report(diagnosed)
    if triage.cluster.stands_alone and assessment.conclusions:
        return cluster.assessment_report(assessment, run_subject(diagnosed))
    own = _diagnosis_report(triage.found, run, effect, triage.newest_commit)
    room = MOST_CONTEXT_LINES - len(own.context)
    lines, findings = context_lines(run, triage.context, triage.compared, room, own.retest.advice)
    findings += for_an_approver(run, triage.found, triage.context, triage.compared)
    report = replace(
        own,
        subject=run_subject(diagnosed),
        context=(*own.context, *lines),
        findings=(*own.findings, *cluster.findings(assessment, effect.conclusion if effect else None), *findings),
        unread=(*diagnosed.unread, *assessment.unread, *triage.context.unread),
        timeline=cluster.timeline(assessment),
    )
    return with_offer(report)


def first_report(diagnosed: DiagnosedRun) -> Report:
    """The report from the run's own files alone."""
    report = _diagnosis_report(diagnosed.found, diagnosed.run)
    return replace(report, subject=run_subject(diagnosed), unread=diagnosed.unread)


def text_report(diagnosed: DiagnosedText) -> Report:
    found, source = diagnosed.found, JUNIT_SOURCE if diagnosed.is_junit else PASTED_TEXT
    evidence = tuple(replace(line, source=source) for line in found.diagnosis.evidence)
    explanation = found.explanation.named(lambda _: source)
    found = replace(found, diagnosis=replace(found.diagnosis, evidence=evidence), explanation=explanation)
    subject = JUNIT_FILE if diagnosed.is_junit else Subject()
    return replace(_diagnosis_report(found, None), subject=subject, unread=diagnosed.unread)


def with_offer(report: Report) -> Report:
    """Adds what the Retest button needs, where the report advises a rerun that a comment can start."""
    run, command = report.run, report.retest.command
    if report.retest.advice != "retest" or not command or not is_rerun(command):
        return report
    # Without the commit and the id, a click could not be checked.
    if run and run.pull and run.type == "presubmit" and run.pull.sha and run.id:
        return replace(report, offer=RetestOffer(run.pull, command, (run.id,)))
    return report


def run_subject(diagnosed: DiagnosedRun) -> Subject:
    run = diagnosed.run
    name = short_name(run) or diagnosed.path.rpartition("/")[2]
    first, *others = [f"{pull.repo}#{pull.number}" for pull in (run.pull, *run.other_pulls) if pull] or [""]
    name += f" on {first}" if first else ""
    return Subject("run", f"{name} with {listed(others)}" if others else name, diagnosed.url)


def _diagnosis_report(
    found: RunDiagnosis, run: Run | None, effect: ClusterEffect | None = None, commit: str = ""
) -> Report:
    cause, place = cause_and_place(found)
    aside, shown_as = (cluster.aside(effect.conclusion), effect.shown_as) if effect else ("", "")
    cause = aside if shown_as == "cause" else cause
    place = f"{place} {aside}".strip() if shown_as == "summary" else place
    advice = fitted(found.diagnosis.advice, run)
    reason = next_step(found, run, commit, cluster.next_step(effect.conclusion) if effect else "")
    diagnosis, other_errors = found.diagnosis, _other_errors(found)
    names = found.tests.names
    return Report(
        Verdict(
            diagnosis.category,
            f"{cause} {place}".strip(),
            diagnosis.evidence,
            diagnosis.confidence,
            "" if found.picked else diagnosis.cause.rule,
            diagnosis.chosen_by,
        ),
        Retest(advice.action, command_for(advice, run), reason),
        names,
        tuple(_findings(found, other_errors)),
        context=(aside,) if shown_as == "context" else (),
        run=run,
        cause=cause,
        place=place,
        tests_named=min(len(names), 1 + len(other_errors)) if found.tests.names_say_something else len(names),
        diagnosis=replace(diagnosis, advice=advice),
        quotes="proof" if shown_as == "cause" else quotes_are(found),
        explanation=found.explanation,
    )


def _other_errors(found: RunDiagnosis) -> Sequence[SharedError]:
    """The errors to list in the thread, when there are more than the headline has quotes."""
    errors = found.tests.errors
    return errors[1 : 1 + MOST_OTHER_ERRORS] if len(errors) > MOST_QUOTES and not found.tests.of_child_runs else ()


def _findings(found: RunDiagnosis, other_errors: Sequence[SharedError]) -> Iterator[Finding]:
    tests = found.tests
    if reading := found.diagnosis.second_reading:
        yield second_reading_finding(reading)
    if found.owner_name:
        summary = f"Owner: {found.owner_name}, {_OWNER_SOURCES.get(found.owner_source, 'by the tag on the test')}."
        yield Finding("owner", summary, data={"owner": found.owner_name, "source": found.owner_source}, topic="owner")
    if found.children:
        yield _children(found.children)
    if other_errors:
        others = len(tests.errors) - 1
        first = f", the first {len(other_errors)} of them" if others > len(other_errors) else ""
        summary = f"The tests failed with {counted(others, 'other error')}{first}:"
        details = tuple(_shared_error(shared, found.diagnosis.evidence) for shared in other_errors)
        yield Finding("test-errors", summary, data={"errors": len(tests.errors)}, details=details)
    if found.later_steps:
        opening = "Failed afterwards, and not the cause" if found.later_are_teardown else "Also failed"
        yield Finding(
            "other-steps",
            f"{opening}: {listed(found.later_steps)}.",
            data={"steps": list(found.later_steps)},
            topic="ruled-out",
        )
    if tests.flaky or tests.informing:
        counts = ((tests.flaky, "flake"), (tests.informing, "non-blocking failure"))
        left_out = " and ".join(counted(number, noun) for number, noun in counts if number)
        data = {"flaky": tests.flaky, "informing": tests.informing}
        yield Finding(
            "not-blocking", f"Left out, since they cannot fail a job: {left_out}.", data=data, topic="ruled-out"
        )


def _shared_error(shared: SharedError, quotes: Sequence[Evidence]) -> str:
    more = f" and {shared.count - 1} more" if shared.count > 1 else ""
    is_quoted = any(all(piece.strip() in shared.error for piece in quote.text.split("…")) for quote in quotes)
    error = "quoted above" if is_quoted else cause_words(shared.error, 200) or "no message"
    return f"{short_test_name(shared.test, 110)}{more}: {error}"


def _children(children: ChildRuns) -> Finding:
    others = dict.fromkeys(cause_in_brief(child.found) for child in children.failed[children.alike :])
    return Finding(
        "child-runs",
        f"{children.read} of its {counted(children.total, 'failed child run')} read",
        data={"read": children.read, "alike": children.alike},
        details=tuple(f"Another cause: {cause}" for cause in others),
        links=tuple(Link(f"run {child.id}", child.url) for child in children.failed if child.url),
    )
