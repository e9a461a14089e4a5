"""Diagnoses a pasted log or a single file, which name no run."""

from bot.config.policy import Policy
from bot.failures.logs import clean_log
from bot.failures.output import NO_BASELINE, baseline_of
from bot.formats.ci_operator import Step
from bot.formats.junit import parse_junit
from bot.model.errors import Unreadable
from bot.runs import unread
from bot.runs.analysis.owner import with_owner
from bot.runs.analysis.pasted import diagnose_junit, diagnose_paste, junit_document
from bot.runs.analysis.second_reading import SecondReader
from bot.runs.records import DiagnosedText

LOG_TAIL = 4_000_000


def diagnose_text(
    text: str, policy: Policy, passing_log: str = "", step: Step | None = None, reader: SecondReader | None = None
) -> DiagnosedText | None:
    """The diagnosis of a log or a JUnit document.

    None when the text shows no failure. Raises Unreadable for a JUnit document that is broken beyond use.
    """
    if "testsuite" in text[:20_000] and (document := junit_document(text) or junit_document(clean_log(text))):
        return _of_junit(document, policy, reader)
    baseline = baseline_of(passing_log[-LOG_TAIL:]) if passing_log else NO_BASELINE
    found = diagnose_paste(text[-LOG_TAIL:], baseline, policy, step, reader)
    return DiagnosedText(with_owner(found)) if found else None


def _of_junit(text: str, policy: Policy, reader: SecondReader | None) -> DiagnosedText:
    try:
        junit = parse_junit([text.encode(errors="replace")])
    except Unreadable as error:
        raise unread.broken_junit(error) from error
    if junit.damage and not junit.having("failed"):
        raise unread.cut_junit(junit)
    found = diagnose_junit(junit, policy)
    missed = (unread.rest_of_file(junit.damage),) if junit.damage else ()
    return DiagnosedText(with_owner(reader(found) if reader else found), is_junit=True, unread=missed)
