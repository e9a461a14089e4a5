"""Pasted text or one file: a build log, a few error lines, a test runner's output or a JUnit document."""

import re

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.finder import Baseline
from bot.failures.logs import is_prose
from bot.features.run.analysis.failed_step import StepFacts
from bot.features.run.analysis.failed_tests import without_parents
from bot.features.run.analysis.records import FailedTests, RunCause, RunDiagnosis
from bot.features.run.analysis.results import blocking_failures, tests_having
from bot.features.run.analysis.verdict import RunFacts, diagnose, plain_diagnosis, step_to_blame
from bot.formats.ci_operator import Step, StepGraph, read_step_graph
from bot.formats.junit import JUnit
from bot.formats.prowjob import Job
from bot.model.failure import Place
from bot.model.run import Run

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


def diagnose_log(log: str, baseline: Baseline, policy: Policy) -> RunDiagnosis | None:
    """None for prose, unless a signature matches it."""
    graph = StepGraph(state="succeeded") if _SCRIPT_PASSED.search(log[-5000:]) else read_step_graph(log)
    if not (step := step_to_blame(_NO_JOB, graph, log)):
        return diagnose(RunFacts(_NO_JOB, graph), policy)
    failed = StepFacts(step, tests=blocking_failures({}, step), baseline=baseline)
    found = diagnose(RunFacts(_NO_JOB, graph, failed), policy)
    is_loose = step.phase == "job" and not failed.tests and not found.match
    # A chain of errors that ends in a known kind is a tool's, however it begins.
    is_loose = is_loose and not (found.error_kind and ": " in found.failure.error)
    says_nothing = found.diagnosis.category not in ("timeout", "aborted") and (not log.strip() or is_prose(log))
    return None if is_loose and says_nothing else found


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
