"""Words what joins the findings in a text to each other and to its linked runs."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.formats.links import DeadLink
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Verdict
from bot.text.wording import clip

NOTHING_FOUND = Report(
    Verdict("unknown", "Nothing in this text looks like a CI failure, a regression or a cluster event."),
    next_step="Give the run's Prow link, or paste the lines around the error.",
    diagnosis=Diagnosis("unknown", Cause("nothing-found")),
)


def with_linked_runs(report: Report, runs: Sequence[Report], labelled: bool = False) -> Report:
    """Adds an entry for each run. `labelled` starts each with "Linked run"."""
    findings = [
        Finding(
            "linked-run",
            f"{'Linked run, ' if labelled else ''}{run.subject.title}: {run.verdict.summary}",
            run.verdict.evidence[:1],
            {"category": run.verdict.category},
            links=(Link("run", run.subject.url),) if run.subject.url else (),
        )
        for run in runs
    ]
    linked = (*report.linked, *(run.diagnosis for run in runs if run.diagnosis))
    return replace(report, findings=(*report.findings, *findings), linked=linked)


def outside_headline(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """For findings that move to a report with another headline."""
    return tuple(replace(finding, in_headline=False) for finding in findings)


def in_quoted_logs(quoted: Report) -> str:
    return f"In the quoted logs: {quoted.verdict.summary}"


def real_but_the_tests_fault(quoted: Report) -> str:
    return f"The failures are real, but the evidence points at the test, not the product. {quoted.verdict.summary}"


def rise_in_failures(regression: Report) -> str:
    return f"The rise in failures: {regression.verdict.summary}"


def other_cause(quoted: Report) -> Finding:
    return Finding("quoted-text", f"The quoted text shows something else: {quoted.verdict.summary}")


def dead_link(link: DeadLink) -> Unread:
    return Unread(clip(link.url, 60), link.reason)


def unread_run(run_id: str, error: Unreadable) -> Unread:
    return Unread.because(f"Run {run_id}", error)


def further_runs(count: int, most: int) -> Unread:
    return Unread(f"{count} more runs", f"only the first {most} links are followed")
