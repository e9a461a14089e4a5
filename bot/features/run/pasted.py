"""Pasted text or one file: a build log, a few error lines, a test runner's output or a JUnit document."""

import re

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.quotes import Line, distinct_quotes
from bot.failures.ranking import clues_in_output
from bot.failures.strength import STATED_ERROR, TOOL_ERROR
from bot.features.run.analysis.cause import Cause
from bot.features.run.analysis.failed_tests import FailedTest, cause_in_tests, without_parents
from bot.features.run.analysis.results import blocking_failures, not_blamed
from bot.features.run.analysis.signatures import Catalog
from bot.features.run.analysis.step_kinds import READ_THE_LOG
from bot.features.run.analysis.verdict import Facts, as_report, diagnose, step_to_blame
from bot.formats.ci_operator import Step, StepGraph, read_step_graph
from bot.formats.junit import JUnit, parse_junit
from bot.formats.prowjob import Job
from bot.model.errors import Unread, Unreadable
from bot.model.report import Report, Subject
from bot.model.run import Run
from bot.text.wording import counted

SOURCE = "the text"
JUNIT_SOURCE = "the JUnit file"
LOG_TAIL = 2_000_000
LONGEST_REMARK = 300

_FENCE = re.compile(r"\{(?:code|noformat|quote)(?::[^}\n]{0,60})?\}|^ {0,8}(?:```|~~~)[\w-]{0,20} ?$|```", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^ {0,8}(?:>(?: |$)){1,5}", re.MULTILINE)
_MONOSPACE = re.compile(r"^( {0,8})(?:\{\{(.*)\}\}|`([^`\n]*)`) *$", re.MULTILINE)
_JUNIT = re.compile(
    r"^[ \t]*(?:<\?[^>]{0,200}>\s*)*+<(?:!DOCTYPE [\w:-]{1,80}\s*\[|(?:!DOCTYPE )?testsuite)", re.MULTILINE
)
_XML_PREAMBLE = re.compile(r"\s*<[?!]")
_SCRIPT_PASSED = re.compile(r"^\+ EXIT_VALUE=0$", re.MULTILINE)
# What a person does not write in a sentence.
_MACHINE_WRITTEN = re.compile(
    r"^(?:(?:[Ee]rror|fatal|panic):|Error from server|ERROR|FATAL|fail \[|\[FAILED)|\w(?:Error|Exception): "
    r"|\.\w{1,4}:\d+|: line \d+: |core dumped|runtime error|nil pointer|: [a-z][^:]{1,200}: [a-z]"
)
# Lines lose this prefix before they are scored.
_LOGGED_ERROR = re.compile(r"level=(?:error|fatal) msg=|\b[EF]\d{4} \d\d:\d\d:|\b(?:ERRO|FATA)\[\d")
_FROM_A_TEST = re.compile(r"fail \[|\[FAILED\]|_test\.go:\d+")
_TRACEBACK = "Traceback (most recent call last):"
_YOURS_OR_A_FLAKE = "If your change touches what the test covers, fix it. If not, one rerun is worth it."
_GIVE_THE_LINK = "Give the run's Prow link to learn which step failed and whether other runs fail the same way."


def analyze_failure_text(text: str, policy: Policy) -> Report | None:
    """None when the text shows no failure. Raises Unreadable for a JUnit document that is broken beyond use."""
    text = _unwrapped(text)
    if document := _junit_document(text):
        return _junit_report(document, policy)
    log = text[-LOG_TAIL:]
    graph = read_step_graph(log)
    if _SCRIPT_PASSED.search(log[-5000:]):
        graph = StepGraph(state="succeeded")
    cause = _cause(graph, log, policy)
    return _report(cause, SOURCE) if cause else None


def _unwrapped(text: str) -> str:
    """Without the marks that Jira, Markdown and mail put around a log."""
    if "{" in text or "`" in text or "~~~" in text:
        text = _MONOSPACE.sub(lambda match: match[1] + (match[2] or match[3] or ""), _FENCE.sub("\n", text))
    return _QUOTE_MARKS.sub("", text)


def _junit_document(text: str) -> str:
    """The XML, without a few words before or after it. A log that only prints some JUnit is not one."""
    start = _JUNIT.search(text[:20_000])
    if not start or _XML_PREAMBLE.match(text) or not text[: start.start()].strip():
        return text if start else ""
    end = text.find(">", max(text.rfind("</testsuite"), start.start())) + 1
    return text[start.start() : end] if start.start() + len(text) - end < LONGEST_REMARK else ""


def _cause(graph: StepGraph, log: str, policy: Policy) -> Cause | None:
    job = Job(Run())
    step = step_to_blame(job, graph, log)
    tests = blocking_failures({}, step) if step else []
    cause = diagnose(Facts(job, graph, step, {}, tests), policy)
    if not step or step.phase != "job" or tests or cause.category in ("timeout", "aborted"):
        return cause
    return _from_loose_lines(cause, step)


def _from_loose_lines(cause: Cause, step: Step) -> Cause | None:
    """With no step and no test to go by, only a signature or an unmistakable error line counts."""
    errors = [Line(text, SOURCE) for text in _unmistakable(step.output)]
    if cause.known:
        matched = [Line(line.text, SOURCE) for line in cause.evidence[:1]]
        remedy = _GIVE_THE_LINK if cause.remedy == READ_THE_LOG else cause.remedy
        category, evidence = cause.known.category or "unknown", distinct_quotes(matched + errors)
        return replace(cause, category=category, evidence=evidence, confidence="likely", remedy=remedy)
    if not errors:
        if _TRACEBACK not in step.output:
            return None
        summary = "A Python script crashed. The last line of its traceback, which names the error, is not in the text."
        return Cause("step", summary, distinct_quotes([Line(_TRACEBACK, SOURCE)]), "unknown", remedy=_GIVE_THE_LINK)
    evidence = distinct_quotes(errors)
    if cause.category in ("build", "test", "install"):
        return replace(cause, evidence=evidence)
    if _FROM_A_TEST.search(errors[0].text):
        summary = "A test failed with this error. The text does not show whether it is a flake."
        return Cause("test", summary, evidence, "unknown", remedy=_YOURS_OR_A_FLAKE)
    summary = "The text shows an error, but not what caused it or whether a rerun would pass."
    return Cause("unknown", summary, evidence, "unknown", remedy=_GIVE_THE_LINK)


def _unmistakable(output: str) -> list[str]:
    plain = STATED_ERROR if _LOGGED_ERROR.search(output) else TOOL_ERROR
    return [
        clue.text
        for clue in clues_in_output(output).ranked
        if clue.score > 1 and (clue.strength >= plain or (clue.strength > 2 and _MACHINE_WRITTEN.search(clue.text)))
    ]


def _junit_report(text: str, policy: Policy) -> Report:
    try:
        junit = parse_junit([text.encode(errors="replace")])
    except Unreadable as error:
        raise Unreadable(f"Cannot read that JUnit file: {error}; download it again.") from error
    if junit.damage and not junit.having("failed"):
        read = counted(len(junit.cases), "test")
        raise Unreadable(f"Cannot judge that JUnit file: {junit.damage} after {read}; download it again.")
    report = _report(_junit_cause(junit, policy), JUNIT_SOURCE)
    unread = (Unread("the rest of the file", junit.damage),) if junit.damage else ()
    return replace(report, subject=Subject("file", "JUnit file"), unread=unread)


def _junit_cause(junit: JUnit, policy: Policy) -> Cause:
    if any(case.suite == "step graph" for case in junit.cases) and (graph := read_step_graph("", junit)).failed:
        step = graph.failed[0]
        return diagnose(Facts(Job(Run()), graph, step, {}, blocking_failures({}, step)), policy)
    findings = not_blamed({JUNIT_SOURCE: junit})
    if tests := without_parents([FailedTest(case, JUNIT_SOURCE) for case in junit.having("failed")]):
        cause = cause_in_tests(tests, "", Catalog(policy))
        return replace(cause, findings=(*cause.findings, *findings))
    ran = len(junit.cases) - len(junit.having("skipped"))
    if not ran:
        return Cause("unknown", "This JUnit file records no test that ran.", (), "unknown", remedy=_GIVE_THE_LINK)
    summary = f"{counted(ran, 'test')} ran, with no blocking failure."
    return Cause("passed", summary, (), "proven", findings=findings)


def _report(cause: Cause, source: str) -> Report:
    if cause.category == "test" and cause.advice == "retest" and not cause.settled:
        cause = replace(cause, remedy=cause.remedy or _YOURS_OR_A_FLAKE)
    return as_report(replace(cause, evidence=tuple(replace(e, source=source) for e in cause.evidence)), None)
