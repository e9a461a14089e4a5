"""A job run, in two stages: a first verdict from its own logs, then what the cluster and other runs add."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.features.cluster.answer import read_cluster, with_cluster
from bot.features.run.fetch import read_run
from bot.features.run.fetch_context import read_context, with_context
from bot.formats.links import RunLink, parse_link
from bot.model.errors import Missing
from bot.model.report import Report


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
        yield with_context(with_cluster(reading.report, cluster.result()), context.result())


def _named_by_sippy(run_id: str, sources: Sources) -> RunLink:
    unknown = Missing(f"Sippy does not know run {run_id} yet; give its Prow link instead.")
    try:
        link = parse_link(sources.sippy.run_url(run_id))
    except Missing as error:
        raise unknown from error
    if not isinstance(link, RunLink) or not link.job:
        raise unknown
    return link
