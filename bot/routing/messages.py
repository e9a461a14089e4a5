"""Words what joins the findings in a text to each other and to its linked runs."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.formats.links import DeadLink
from bot.messages.run.report import JUNIT_SOURCE, PASTED_TEXT
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.errors import Unavailable, Unread, Unreadable
from bot.model.evidence import Evidence
from bot.model.report import Finding, Report, Verdict
from bot.routing.file_kinds import BrokenJson
from bot.text.wording import clip, counted, listed

NOTHING_FOUND = Report(
    Verdict("unknown", "Nothing in this text looks like a CI failure, a regression or a cluster event."),
    next_step="Give the run's Prow link, or paste the lines around the error.",
    diagnosis=Diagnosis("unknown", Cause("nothing-found")),
)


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


def within_run(run: Report) -> list[Unread]:
    """What could not be read of a linked run.

    A linked run gets one entry. If that has no verdict, what could not be read of the run is the reason.
    """
    missed = run.unread if run.verdict.category == "unknown" else ()
    return [replace(item, source=f"{run.subject.title}: {item.source}") for item in missed]


def unreadable_runs(unread: Sequence[Unread], first: Unreadable) -> Unreadable:
    if len(unread) == 1:
        return first
    each = " ".join(f"{item.source}: {item.reason.rstrip('.')}." for item in unread)
    return (Unavailable if any(item.outage for item in unread) else Unreadable)(each)


class UnreadableFile(Unreadable):
    def __init__(self, name: str, error: Unreadable) -> None:
        self.reason = str(error).rstrip(".")
        super().__init__(f"Cannot read {name}: {self.reason}.")


def unread_attachment(name: str, error: Unreadable) -> Unread:
    return (
        Unread(clip(name, 80), error.reason)
        if isinstance(error, UnreadableFile)
        else Unread.because(clip(name, 80), error)
    )


def unread_picture(name: str) -> Unread:
    return Unread(clip(name, 80), "the bot reads text and archives, not pictures or recordings")


def unread_links(error: Unreadable) -> Unread:
    return Unread.because("What the text refers to", error)


def further_files(count: int, most: int) -> Unread:
    return Unread(counted(count, "more attachment"), f"only {most} are read")


def from_attachment(report: Report, name: str, saved_as: str) -> Report:
    """The report, with the file called by its own name."""
    name = clip(name, 80)

    def named(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
        unnamed = (PASTED_TEXT, JUNIT_SOURCE, saved_as)
        return tuple(replace(line, source=name) if line.source in unnamed else line for line in evidence)

    if report == NOTHING_FOUND:
        return replace(report, verdict=replace(report.verdict, summary=f"Nothing in {name} looks like a CI failure."))
    verdict = replace(report.verdict, evidence=named(report.verdict.evidence))
    findings = tuple(replace(finding, evidence=named(finding.evidence)) for finding in report.findings)
    subject = replace(report.subject, title=name) if report.subject.title == saved_as else report.subject
    context = (*report.context, f"From the attached {name}.")
    return replace(report, verdict=verdict, findings=findings, subject=subject, context=context)


def in_attachment(name: str, report: Report) -> Finding:
    is_empty = report.diagnosis == NOTHING_FOUND.diagnosis
    summary = report.verdict.summary if is_empty else f"In {clip(name, 80)}: {report.verdict.summary}"
    return Finding("attachment", summary, report.verdict.evidence[:1], {"category": report.verdict.category})


def left_out(names: Sequence[str]) -> Unread:
    shown = listed([clip(name, 60) for name in names], 3)
    return Unread(f"{counted(len(names), 'item')} in the archive", f"links and unusable paths are skipped: {shown}")


def empty_archive() -> Unreadable:
    return Unreadable("the archive holds no plain files")


def archive_in_archive() -> Unreadable:
    return Unreadable("it holds only another archive; give that one")


def several_runs(count: int) -> Unreadable:
    return Unreadable(f"the archive holds {count} runs; unpack it and give one run's folder")


def not_text() -> Unreadable:
    return Unreadable("it is not text, nor a zip or tar archive")


def saved_from_sippy() -> Unreadable:
    return Unreadable(
        "it is a saved Sippy report, and of those only one test's details can be judged from a file. "
        "Give the page's link or a test's name to `ci-triage regression`, or run `ci-triage digest --view VIEW`"
    )


def broken_record(broken: BrokenJson) -> Unreadable:
    what = {"prowjob": "a prowjob.json", "testgrid": "a TestGrid table"}.get(broken.kind, "a Sippy report")
    return Unreadable(f"it looks like {what}, but its JSON is broken {_where(broken)}. Mend it, or download it again")


def broken_text(broken: BrokenJson) -> Unread:
    return Unread("The JSON", f"it is broken {_where(broken)}, so it was read as plain text")


def _where(broken: BrokenJson) -> str:
    return f"at line {broken.line}, column {broken.column} ({broken.problem or 'it is cut short'})"


def of_prowjob_alone(report: Report) -> Report:
    if report.verdict.category != "unknown":
        return report
    summary = "The run failed, and prowjob.json does not say why."
    return replace(
        report,
        verdict=replace(report.verdict, summary=summary),
        cause="",
        place="",
        next_step="Give the run's Prow link, or its folder with build-log.txt.",
    )
