"""Text together with the runs and Sippy pages that it links to: a bug, an alert, or a question around a link."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.paste.text import NOTHING_FOUND, analyze_text, merged
from bot.features.regression.answer import is_regression, triage_regression
from bot.features.run.answer import locate_run, triage_run
from bot.features.run.fetch import read_run
from bot.formats.links import RunLink, find_links
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Link
from bot.model.report import Finding, Report

MOST_RUNS = 4


def triage_pasted(text: str, sources: Sources, fixed_at: float | None = None, own_key: str = "") -> Iterator[Report]:
    regression = triage_regression(text, sources, fixed_at, own_key) if is_regression(text) else None
    quoted = analyze_text(text, sources.policy, regression)
    # A link to one of a run's files names the run too.
    links = list({link.id: link for link in find_links(text) if isinstance(link, RunLink)}.values())
    located = in_parallel(lambda link: locate_run(link, sources), links[:MOST_RUNS])
    runs = [files for files in located if not isinstance(files, Unreadable)]
    unread = [
        Unread.because(f"Run {link.id}", error)
        for link, error in zip(links, located, strict=False)
        if isinstance(error, Unreadable)
    ]
    if len(links) > MOST_RUNS:
        unread.append(Unread(f"{len(links) - MOST_RUNS} more runs", f"only the first {MOST_RUNS} links are followed"))
    if not runs and unread and quoted.verdict == NOTHING_FOUND.verdict:
        raise Unreadable(unread[0].reason)
    quoted = replace(quoted, unread=(*quoted.unread, *unread))
    if not runs:
        yield quoted
        return
    readings = in_parallel(lambda files: read_run(files, sources).report, runs if regression else runs[1:])
    others = [report for report in readings if isinstance(report, Report)]
    if regression:
        yield _with_runs(quoted, others)
        return
    for stage in triage_run(runs[0], sources):
        yield _with_runs(_beside(stage, quoted), others)


def _beside(run: Report, quoted: Report) -> Report:
    """What was pasted may come from another run than the one linked, so the two verdicts are kept apart."""
    if quoted.verdict.confidence == "unknown":
        return replace(run, findings=(*run.findings, *quoted.findings), unread=(*run.unread, *quoted.unread))
    if run.verdict.confidence == "unknown" or run.verdict.category in ("passed", "running"):
        return _with_runs(quoted, [run])
    if quoted.verdict.category != run.verdict.category:
        aside = Finding("quoted-text", f"The quoted text shows something else: {quoted.verdict.summary}")
        quoted = replace(quoted, findings=(aside, *quoted.findings))
    return merged([run, quoted])


def _with_runs(report: Report, runs: Sequence[Report]) -> Report:
    findings = [
        Finding(
            "linked-run",
            f"{run.subject.title}: {run.verdict.summary}",
            run.verdict.evidence[:1],
            {"category": run.verdict.category},
            links=(Link("run", run.subject.url),) if run.subject.url else (),
        )
        for run in runs
    ]
    linked = (*report.linked, *(run.diagnosis for run in runs if run.diagnosis))
    return replace(report, findings=(*report.findings, *findings), linked=linked)
