"""One failed step to a diagnosis: its time limit, its failed tests, or the lines of its output that say why."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.failures.build import failure_from_line
from bot.failures.finder import NO_BASELINE, Baseline, Candidate, Explanation, explain_output, explain_test_failure
from bot.failures.logs import is_prose
from bot.failures.quotes import SourceLine, distinct_quotes
from bot.features.run.analysis.advice import RERUN_ONCE, RunReason
from bot.features.run.analysis.categories import is_conflict, step_kind, suite_verdict, workload_of_tests
from bot.features.run.analysis.conclude import conclude
from bot.features.run.analysis.deepest import Lead, is_symptom, more_specific, naming_operators, operators_own_message
from bot.features.run.analysis.failed_tests import INSTALL_TEST, FailedTest, diagnose_tests
from bot.features.run.analysis.records import FailedTests, RunCause, RunDiagnosis
from bot.features.run.analysis.results import install_stage, tests_having
from bot.features.run.analysis.signatures import Catalog
from bot.features.run.analysis.vocabularies import ERRORS, STEPS
from bot.formats.ci_operator import Step
from bot.formats.junit import JUnit
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.model.evidence import MOST_QUOTES
from bot.model.failure import Place
from bot.text.masking import mask

_BUILDS = ("build", "clone")
_CHILD_COUNTS = re.compile(r"Passed (\d{1,4}) times, failed (\d{1,4}) times")
_STARTED_TEST = re.compile(r'^started: \S+ "(.+)"$', re.MULTILINE)
_INSTALLER_EXIT = "Installer exit with code "
_TIME_LIMIT = re.compile(r"Process did not finish before (\S{1,20}) timeout")
_OWN_TIME_LIMIT = re.compile(r"exceeded the configured timeout()")
_GRACE_PERIOD = re.compile(r"Process (?:did not exit|gracefully exited) before \S{1,20} grace period()")


class StepFacts(Struct, frozen=True):
    """The step to blame, with the best of its output that was found. `tests` are its blocking failures."""

    step: Step
    job: str = ""
    results: Mapping[str, JUnit] = {}
    tests: Sequence[FailedTest] = ()
    baseline: Baseline = NO_BASELINE

    @property
    def place(self) -> Place:
        return Place(self.job, self.step.name, self.step.phase)


def diagnose_step(facts: StepFacts, catalog: Catalog) -> RunDiagnosis:
    step = facts.step
    if limit := _time_limit(step):
        return _timed_out(facts, limit)
    if step.phase == "pre" or all(test.is_phase for test in facts.tests):
        return _from_output(facts, catalog)
    said = " ".join(f"{test.name} {test.text[:1000]}" for test in facts.tests[:3])
    workload = workload_of_tests(step, step.name or facts.job, said)
    found = diagnose_tests(_with_text(facts), tests_having("flaky", facts.results), facts.place, workload, catalog)
    if not found.diagnosis.evidence:
        evidence = distinct_quotes(lead.line for lead in _without_test_text(step))
        found = replace(found, diagnosis=replace(found.diagnosis, evidence=evidence))
    is_aggregate = STEPS.has("judges-other-runs", step.name) or found.error_kind == "other-runs"
    return _as_aggregate(found) if is_aggregate else found


def _with_text(facts: StepFacts) -> Sequence[FailedTest]:
    """A Go test that runs a Ginkgo suite has no text of its own: the suite's failure is in the step's output."""
    only = facts.tests[0]
    if len(facts.tests) > 1 or only.text or not only.name.isidentifier():
        return facts.tests
    said = next((lead for lead in _without_test_text(facts.step) if lead.kind != "last-words"), None)
    return [FailedTest(replace(only.case, failure=said.text), said.source) if said else only]


def _as_aggregate(found: RunDiagnosis) -> RunDiagnosis:
    """An aggregator's message is a count, and the tests' names say what failed."""
    counts = _CHILD_COUNTS.search(found.failure.error)
    passes, failures = map(int, counts.groups()) if counts else (0, 0)
    found = replace(found, tests=replace(found.tests, of_child_runs=True, child_passes=passes, child_failures=failures))
    if found.error_kind != "other-runs" or (found.match and (found.match.is_teams or not counts)):
        return found
    cause = RunCause.FAILED_IN_CHILDREN if failures else RunCause.TOO_FEW_CHILDREN
    diagnosis = replace(
        found.diagnosis,
        category="test",
        cause=Cause(cause, found.failure),
        confidence="likely" if failures else "unknown",
        advice=Advice("none", RunReason.FAILS_IN_CHILDREN) if failures else RERUN_ONCE,
    )
    return replace(found, diagnosis=diagnosis, match=None)


def _from_output(facts: StepFacts, catalog: Catalog) -> RunDiagnosis:
    step = facts.step
    printed = explain_output(_telling(step.output) if step.phase in _BUILDS else step.output, facts.baseline)
    reported = explain_test_failure(_said_of(step) if printed.best else step.error)
    # A step that sets things up may put in JUnit what it does not print.
    recorded = [lead for t in facts.tests[:2] for lead in _leads(explain_test_failure(t.case.failure), t.source)]
    leads = _in_order(step, _leads(printed, step.source), _leads(reported, step.error_source), recorded)
    stage = install_stage(facts.results)
    stage_name = stage.text.removeprefix(INSTALL_TEST) if stage else ""
    kind = step_kind(step, facts.job, stage_name, [Candidate(lead.text, lead.kind) for lead in leads[:MOST_QUOTES]])
    deeper = None
    if not leads or is_symptom(leads[0].text) or (kind.category == "install" and leads[0].kind != "crash"):
        deeper = _deeper(step, leads, kind.category == "install")
    best = [*(line.text for line in reported.best), *printed.close, *(lead.text for lead in recorded)]
    others = [*reported.others, *printed.others]
    match = catalog.find("log", [deeper.text, *best] if deeper else best, others, f"{step.output}\n{step.error}")
    if kind.category == "test" and not match and suite_verdict(step):
        leads, deeper = _without_test_text(step), None
    if stage and kind.category == "install":
        leads = [*(lead for lead in leads if lead.kind != "last-words"), Lead(stage.text, stage.source, "last-words")]
    found = replace(conclude(leads, deeper, match, kind, facts.place), install_stage=stage_name)
    return _with_special_cases(found, step)


def _with_special_cases(found: RunDiagnosis, step: Step) -> RunDiagnosis:
    diagnosis = found.diagnosis
    if diagnosis.cause.kind == RunCause.UNEXPLAINED and not step.output.strip():
        found = replace(found, diagnosis=replace(diagnosis, cause=replace(diagnosis.cause, kind=RunCause.NO_OUTPUT)))
    if diagnosis.advice.reason == RunReason.SIGNATURE:
        return found
    if is_conflict(step, found.failure.error):
        return found.advised(Advice("fix", RunReason.CONFLICT))
    return found.advised(Advice("wait", RunReason.BAD_CONFIG)) if diagnosis.category == "config" else found


def _said_of(step: Step) -> str:
    """Under ci-operator's word that a container failed, a paste may have a person's remark."""
    first, _, rest = step.error.partition("\n")
    return "" if ERRORS.has("just-failed", first) and is_prose(rest) else _telling(step.error)


def _telling(text: str) -> str:
    """Without the closing lines that say only that a container or a build failed."""
    lines = text.split("\n")
    return "\n".join([*lines[:-20], *(line for line in lines[-20:] if not ERRORS.has("just-failed", line))])


def _leads(explanation: Explanation, source: str) -> list[Lead]:
    return [Lead(line.text, source, line.kind) for line in explanation.best]


def _in_order(step: Step, printed: list[Lead], reported: list[Lead], recorded: list[Lead]) -> list[Lead]:
    """ci-operator's own error comes first, except for a build. Last words count only where nothing else does."""
    reported = [lead._replace(kind="error") if lead.kind in ("hint", "last-words") else lead for lead in reported]
    if step.phase in _BUILDS and printed:
        return printed + reported
    leads = [*reported[:2], *printed[:2], *recorded, *printed[2:], *reported[2:]]
    return [lead for lead in leads if lead.kind != "last-words"] + [
        lead for lead in leads if lead.kind == "last-words" and not (reported or recorded)
    ]


def _deeper(step: Step, leads: Sequence[Lead], is_install: bool) -> Lead | None:
    """An installer that lists unwell operators had a cluster, so they say more than its own errors do."""
    attempts = step.output.split(_INSTALLER_EXIT)
    output = "".join(attempts[-2:])  # an install that is tried again starts afresh
    if message := operators_own_message(leads, [(output, step.source)], with_dependencies=is_install):
        return message
    if leads and not is_symptom(leads[0].text) and leads[0].kind != "last-words":
        return None
    return more_specific(leads) or (naming_operators(leads, output, step.source) if is_install else None)


def _without_test_text(step: Step) -> list[Lead]:
    """A suite's log is full of errors that failed nothing, so only an assertion or a crash is quoted from it."""
    plain = [lead for lead in _leads(explain_output(step.output), step.source) if lead.kind in ("assertion", "crash")]
    verdict = suite_verdict(step)
    return [*plain[:2], *([Lead(verdict, step.source, "last-words")] if verdict else [])]


def _time_limit(step: Step) -> re.Match[str] | None:
    """Only Prow's and ci-operator's own words count: a tool in the step may time out and recover.

    A step that is told to stop may print for minutes more. Its grace period ending shows the same thing.
    """
    found = _TIME_LIMIT.search(step.output) or _TIME_LIMIT.search(step.error) or _OWN_TIME_LIMIT.search(step.error)
    return found or (None if "received interrupt" in step.output else _GRACE_PERIOD.search(step.output))


def _timed_out(facts: StepFacts, limit: re.Match[str]) -> RunDiagnosis:
    step = facts.step
    before = step.output.partition(limit[0])[0].rpartition("\n")[0]
    last = "\n".join(before[-5000:].rstrip().splitlines()[-3:])
    running = _STARTED_TEST.findall(last)[-1:]
    said = [] if running else [line.text for line in explain_output(last).best[:1]]
    crashes = [line.text for line in explain_output(before).best[:1] if line.kind == "crash"]
    names = tuple(test.name for test in facts.tests if step.phase != "pre")
    diagnosis = Diagnosis(
        "timeout",
        Cause(RunCause.TIME_LIMIT, failure_from_line("", (), facts.place)),
        distinct_quotes(SourceLine(text, step.source) for text in (limit[0], *said, *crashes)),
        "proven",
        RERUN_ONCE,
    )
    return RunDiagnosis(
        diagnosis,
        symptom=mask("".join(said)),
        running_test=mask("".join(running)),
        limit=limit[1],
        tests=FailedTests(names),
    )
