"""Text together with the runs and Sippy pages that it links to: a bug, an alert, or a question around a link."""

from collections.abc import Iterator

from msgspec.structs import replace

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.features.payload.answer import triage_payload
from bot.features.payload.pasted import payload_in
from bot.features.regression.answer import is_regression, triage_regression
from bot.features.run.answer import triage_run
from bot.formats.links import RunLink, find_links
from bot.messages.joining import merged, outside_headline, with_linked_runs
from bot.messages.run.report import first_report
from bot.model.errors import Unread, Unreadable
from bot.model.report import Report
from bot.routing.messages import further_runs, other_cause, unread_run, unreadable_runs, within_run
from bot.routing.text import as_reply, find_in_text, wants_second_reader
from bot.runs.diagnose import diagnose_run
from bot.runs.locate import locate_run
from bot.runs.second_reader import reader_of_text

MOST_RUNS = 4


def triage_pasted(text: str, sources: Sources, fixed_at: float | None = None, own_key: str = "") -> Iterator[Report]:
    regression = triage_regression(text, sources, fixed_at, own_key) if is_regression(text) else None
    found = find_in_text(text, sources.policy, regression)
    # A link to one of a run's files names the run too.
    links = list({link.id: link for link in find_links(text) if isinstance(link, RunLink)}.values())
    located = in_parallel(lambda link: _read(link, sources), links[:MOST_RUNS])
    runs = [run for run in located if not isinstance(run, Unreadable)]
    unread = [
        unread_run(link.id, error) for link, error in zip(links, located, strict=False) if isinstance(error, Unreadable)
    ]
    if not runs and not regression and (payload := payload_in(text, is_question=not own_key and not found)):
        try:
            for stage in triage_payload(payload, sources):
                yield replace(stage, linked=(stage.diagnosis,) if stage.diagnosis else ())
            return
        except Unreadable as error:
            if not found and not own_key:
                raise
            unread.append(Unread.because(payload.tag or payload.stream, error))
    if len(links) > MOST_RUNS:
        unread.append(further_runs(len(links) - MOST_RUNS, MOST_RUNS))
    if links and not runs and not found:
        raise unreadable_runs(unread, next(error for error in located if isinstance(error, Unreadable)))
    others = [report for _, report in (runs if regression else runs[1:])]
    quoted = as_reply(found, text)
    quoted = replace(quoted, unread=(*quoted.unread, *unread, *(item for run in others for item in within_run(run))))
    if regression or not runs:
        yield with_linked_runs(quoted, others)
        if not regression and wants_second_reader(quoted) and (reader := reader_of_text(sources)):
            yield replace(as_reply(find_in_text(text, sources.policy, reader=reader), text), unread=quoted.unread)
        return
    for stage in triage_run(runs[0][0], sources):
        yield with_linked_runs(_beside(stage, quoted), others)


def _read(link: RunLink, sources: Sources) -> tuple[RunFiles, Report]:
    files = locate_run(link, sources)
    return files, first_report(diagnose_run(files, sources))


def _beside(run: Report, quoted: Report) -> Report:
    """One report from a text's and its linked runs'.

    What was pasted may come from another run than the one linked, so the two verdicts are kept apart.
    """
    if quoted.verdict.confidence == "unknown":
        findings = (*run.findings, *outside_headline(quoted.findings))
        return replace(run, findings=findings, unread=(*run.unread, *quoted.unread))
    if run.verdict.confidence == "unknown" or run.verdict.category in ("passed", "running"):
        return with_linked_runs(replace(quoted, unread=(*quoted.unread, *within_run(run))), [run])
    if quoted.verdict.category != run.verdict.category:
        quoted = replace(quoted, findings=(other_cause(quoted), *quoted.findings))
    return merged([run, quoted])
