"""A job run, in two stages: a first verdict from its own logs, then what the cluster and other runs add."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from msgspec.structs import replace

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.features.cluster.answer import read_cluster, triage_intervals
from bot.features.run.analysis.advice import advise
from bot.features.run.fetch import read_run
from bot.features.run.fetch_context import read_context, with_context
from bot.features.run.with_cluster import with_cluster
from bot.formats.links import RunLink, parse_link
from bot.formats.rerun_commands import is_rerun
from bot.model.errors import Missing
from bot.model.report import Report
from bot.model.run import RetestOffer


def locate_run(link: RunLink, sources: Sources) -> RunFiles:
    if not link.job:
        link = _named_by_sippy(link.id, sources)
    return sources.gcs.locate(link)


def triage_run(files: RunFiles, sources: Sources) -> Iterator[Report]:
    reading = read_run(files, sources)
    with ThreadPoolExecutor(2) as pool:
        cluster = pool.submit(copy_context().run, read_cluster, files, reading.report, reading.failure_texts)
        context = pool.submit(copy_context().run, read_context, files, reading.report, sources)
        yield reading.report
        yield _offered(with_context(with_cluster(reading.report, cluster.result()), context.result()))


def run_report(link: RunLink, sources: Sources) -> Report:
    """A run's cause and whose it is, without the intervals, which are too large to read for many runs."""
    files = locate_run(link, sources)
    report = read_run(files, sources).report
    return with_context(report, read_context(files, report, sources))


def triage_run_intervals(link: RunLink, test: str, sources: Sources) -> Report:
    files = locate_run(link, sources)
    reading = read_run(files, sources)
    report = reading.report
    answer = triage_intervals(files, report, reading.failure_texts, test)
    if not answer.diagnosis:
        return answer
    retest = advise(answer.retest.advice, answer.next_step, report.run)
    if report.retest.advice in ("fix", "wait", "override"):  # a known cause outweighs an overlap
        retest = report.retest
    next_step = answer.next_step if retest.advice == answer.retest.advice == "none" else ""
    return _offered(replace(answer, retest=retest, next_step=next_step))


def _offered(report: Report) -> Report:
    run, command = report.run, report.retest.command
    if report.retest.advice != "retest" or not command or not is_rerun(command):
        return report
    # Without the commit and the id, a click could not be checked.
    if run and run.pull and run.type == "presubmit" and run.pull.sha and run.id:
        return replace(report, offer=RetestOffer(run.pull, command, (run.id,)))
    return report


def _named_by_sippy(run_id: str, sources: Sources) -> RunLink:
    unknown = Missing(f"Sippy does not know run {run_id} yet; give its Prow link instead.")
    try:
        link = parse_link(sources.sippy.run_url(run_id))
    except Missing as error:
        raise unknown from error
    if not isinstance(link, RunLink) or not link.job:
        raise unknown
    return link
