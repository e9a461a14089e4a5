"""Answers about a pasted log or a single file, which name no run."""

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.logs import clean_log
from bot.failures.output import NO_BASELINE, baseline_of
from bot.features.run.analysis.owner import with_owner
from bot.features.run.analysis.pasted import diagnose_junit, diagnose_paste, junit_document
from bot.features.run.analysis.records import RunDiagnosis
from bot.features.run.analysis.second_reading import SecondReader
from bot.features.run.messages import unread
from bot.features.run.messages.report import JUNIT_FILE, JUNIT_SOURCE, PASTED_TEXT, diagnosis_report
from bot.formats.ci_operator import Step
from bot.formats.junit import parse_junit
from bot.model.errors import Unreadable
from bot.model.report import Report

LOG_TAIL = 4_000_000


def analyze_failure_text(
    text: str, policy: Policy, passing_log: str = "", step: Step | None = None, reader: SecondReader | None = None
) -> Report | None:
    """None when the text shows no failure. Raises Unreadable for a JUnit document that is broken beyond use."""
    if "testsuite" in text[:20_000] and (document := junit_document(text) or junit_document(clean_log(text))):
        return _junit_report(document, policy, reader)
    baseline = baseline_of(passing_log[-LOG_TAIL:]) if passing_log else NO_BASELINE
    found = diagnose_paste(text[-LOG_TAIL:], baseline, policy, step, reader)
    return diagnosis_report(_read_in(PASTED_TEXT, found), None) if found else None


def _junit_report(text: str, policy: Policy, reader: SecondReader | None) -> Report:
    try:
        junit = parse_junit([text.encode(errors="replace")])
    except Unreadable as error:
        raise unread.broken_junit(error) from error
    if junit.damage and not junit.having("failed"):
        raise unread.cut_junit(junit)
    found = diagnose_junit(junit, policy)
    report = diagnosis_report(_read_in(JUNIT_SOURCE, reader(found) if reader else found), None)
    return replace(report, subject=JUNIT_FILE, unread=(unread.rest_of_file(junit.damage),) if junit.damage else ())


def _read_in(source: str, found: RunDiagnosis) -> RunDiagnosis:
    evidence = tuple(replace(line, source=source) for line in found.diagnosis.evidence)
    found = replace(found, explanation=found.explanation.named(lambda _: source))
    return with_owner(replace(found, diagnosis=replace(found.diagnosis, evidence=evidence)))
