"""Triages a run in stages: a first verdict from its own logs, then what the trail, the cluster and other runs add.

A second reader that is slower than those makes a third.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.cluster.assess import assess_run
from bot.cluster.records import RunCluster
from bot.context.analysis.judgement import RunTriage, final_triage
from bot.context.fetch import read_context
from bot.context.from_index import indexed_job, with_index
from bot.formats.links import RunLink
from bot.index.outcomes import note_advice
from bot.index.records import indexed_run
from bot.runs.diagnose import RunDiagnoser
from bot.runs.locate import locate_run
from bot.runs.second_reader import origins_of_run, read_again


def triage_stages(files: RunFiles, sources: Sources) -> Iterator[RunTriage]:
    """Each stage improves on the one before, and the last is the whole triage."""
    job = indexed_job(files, sources)
    diagnoser = RunDiagnoser(files, sources, last_pass=job.last_pass if job else None)
    first = diagnoser.first
    with ThreadPoolExecutor(3) as pool:
        deep = pool.submit(copy_context().run, diagnoser.deepened)
        cluster = pool.submit(copy_context().run, assess_run, files, first.outcome)
        context = pool.submit(copy_context().run, read_context, files, first, job, sources)
        yield RunTriage(first, first.found)
        diagnosed = deep.result()
        origins = origins_of_run(diagnosed.run, bool(files.bucket), sources)
        again = pool.submit(copy_context().run, read_again, diagnosed.found, origins, sources)
        finish = partial(
            final_triage, diagnosed, cluster.result(), with_index(context.result(), diagnosed, job, sources)
        )
        if sources.has_model and not again.done():
            yield finish(diagnosed.found)
        yield finish(again.result())


def brief_triage(link: RunLink, sources: Sources) -> RunTriage:
    """A run's cause and whose it is, without the intervals, which are too large to read for many runs."""
    files = locate_run(link, sources)
    job = indexed_job(files, sources)
    diagnoser = RunDiagnoser(files, sources, last_pass=job.last_pass if job else None)
    context, diagnosed = read_context(files, diagnoser.first, job, sources), diagnoser.deepened()
    found = read_again(diagnosed.found, (), sources, may_ask=False)
    triage = final_triage(diagnosed, RunCluster(), with_index(context, diagnosed, job, sources), found)
    if sources.database:
        note_advice(
            sources.database, indexed_run(diagnosed.run, files.url() or ""), triage.found.diagnosis.advice.action
        )
    return triage
