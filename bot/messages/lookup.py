"""The report of something that was looked up in a run. It is no verdict, and has no cause or advice."""

from collections.abc import Sequence

from bot.messages.run.report import run_subject
from bot.model.errors import Unread
from bot.model.evidence import MOST_QUOTES, Evidence, Link
from bot.model.report import LOOKUP, Finding, Report, Subject, Verdict
from bot.runs.records import DiagnosedRun


def lookup_report(
    diagnosed: DiagnosedRun,
    summary: str,
    quotes: Sequence[Evidence] = (),
    *,
    links: tuple[Link, ...] = (),
    context: tuple[str, ...] = (),
    next_step: str = "",
    findings: tuple[Finding, ...] = (),
    unread: tuple[Unread, ...] = (),
) -> Report:
    run = run_subject(diagnosed)
    return Report(
        Verdict(LOOKUP, summary, tuple(quotes[:MOST_QUOTES]), "proven"),
        findings=findings,
        unread=unread,
        subject=Subject(LOOKUP, run.title, run.url),
        context=context,
        next_step=next_step,
        run=diagnosed.run,
        cause=summary,
        headline_links=links,
    )
