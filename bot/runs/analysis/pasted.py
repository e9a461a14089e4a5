"""Pasted text or one file: a build log, a few error lines, a test runner's output or a JUnit document."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.build import failure_from_line
from bot.failures.output import NO_BASELINE, Baseline
from bot.failures.pasted import is_prose, read_paste
from bot.formats.ci_operator import Step, StepGraph, read_step_graph
from bot.formats.junit import JUnit
from bot.formats.prowjob import Job
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.failure import Place
from bot.model.run import Run
from bot.runs.advice import RERUN_ONCE
from bot.runs.analysis.failed_step import StepFacts
from bot.runs.analysis.failed_tests import without_parents
from bot.runs.analysis.remarks import stated_advice, tests_named
from bot.runs.analysis.results import blocking_failures, tests_having
from bot.runs.analysis.second_reading import SecondReader
from bot.runs.analysis.verdict import RunFacts, diagnose, plain_diagnosis, step_to_blame
from bot.runs.records import FailedTests, RunCause, RunDiagnosis

LONGEST_REMARK = 300

_NO_JOB = Job(Run())
_JUNIT = re.compile(
    r"^[ \t]*(?:<\?[^>]{0,200}>\s*)*+<(?:!DOCTYPE [\w:-]{1,80}\s*\[|(?:!DOCTYPE )?testsuite)", re.MULTILINE
)
_XML_PREAMBLE = re.compile(r"\s*<[?!]")
_SCRIPT_PASSED = re.compile(r"^\+ EXIT_VALUE=0$", re.MULTILINE)


def junit_document(text: str) -> str:
    """The XML, without a few words before or after it. A log that only prints some JUnit is not one."""
    start = _JUNIT.search(text[:20_000])
    if not start or _XML_PREAMBLE.match(text) or not text[: start.start()].strip():
        return text if start else ""
    end = text.find(">", max(text.rfind("</testsuite"), start.start())) + 1
    return text[start.start() : end] if start.start() + len(text) - end < LONGEST_REMARK else ""


def diagnose_paste(
    text: str, baseline: Baseline, policy: Policy, step: Step | None = None, reader: SecondReader | None = None
) -> RunDiagnosis | None:
    """The diagnosis of pasted text.

    None for prose, unless a signature matches it or it fills in an issue template. `step` is what ran it.
    """
    output, remarks, is_quoted = read_paste(text)
    found = _diagnose_log(output, baseline, policy, step, is_quoted)
    if not found and remarks:
        found = _from_a_signature("\n".join(remarks), policy) or _without_output(tests_named(text))
    if not found or not found.has_failed or (found.match and found.match.is_teams):
        return found
    found = reader(found) if reader else found
    return found.advised(stated_advice(remarks, found.diagnosis.advice))


def _diagnose_log(
    log: str, baseline: Baseline, policy: Policy, ran_in: Step | None, is_quoted: bool
) -> RunDiagnosis | None:
    graph = StepGraph(state="succeeded") if _SCRIPT_PASSED.search(log[-5000:]) else read_step_graph(log)
    if not (step := step_to_blame(_NO_JOB, graph, log)):
        return diagnose(RunFacts(_NO_JOB, graph), policy)
    step = replace(ran_in, output=log) if ran_in and not graph.failed else step
    failed = StepFacts(step, tests=blocking_failures({}, step), baseline=baseline)
    found = diagnose(RunFacts(_NO_JOB, graph, failed), policy)
    is_loose = step.phase == "job" and not failed.tests and not found.match
    # A chain of errors that ends in a known kind is a tool's, however it begins.
    is_loose = is_loose and not (found.error_kind and ": " in found.failure.error)
    says_nothing = found.diagnosis.category not in ("timeout", "aborted") and (not log.strip() or is_prose(log))
    return None if is_loose and says_nothing and not is_quoted else found


def _from_a_signature(prose: str, policy: Policy) -> RunDiagnosis | None:
    """The diagnosis of prose that has a known failure in it. People quote a well-known error in mid-sentence."""
    found = _diagnose_log(prose, NO_BASELINE, policy, None, False)
    return found if found and found.match else None


def _without_output(tests: Sequence[str]) -> RunDiagnosis | None:
    failure = failure_from_line("", tests)
    diagnosis = Diagnosis("test", Cause(RunCause.NO_OUTPUT, failure), advice=RERUN_ONCE)
    return RunDiagnosis(diagnosis, tests=FailedTests(failure.tests)) if tests else None


def diagnose_junit(junit: JUnit, policy: Policy) -> RunDiagnosis:
    if any(case.suite == "step graph" for case in junit.cases) and (graph := read_step_graph("", junit)).failed:
        step = step_to_blame(_NO_JOB, graph, "") or graph.failed[0]
        return diagnose(RunFacts(_NO_JOB, graph, StepFacts(step, tests=blocking_failures({}, step))), policy)
    results = {"": junit}
    left_out = {outcome: len(junit.having(outcome)) for outcome in ("flaky", "informing")}
    if tests := without_parents(tests_having("failed", results)):
        found = diagnose(RunFacts(_NO_JOB, StepGraph(), StepFacts(Step("", "test"), "", results, tests)), policy)
        return replace(found, tests=replace(found.tests, **left_out))
    ran = len(junit.cases) - len(junit.having("skipped"))
    found = plain_diagnosis(RunCause.PASSED if ran else RunCause.NO_TESTS, Place())
    return replace(found, tests=replace(FailedTests(examined=ran), **left_out))
