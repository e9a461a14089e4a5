"""A job run, in two stages: a first verdict from its own logs, then what the trail, the cluster and other runs add.

A second reader that is slower than those makes a third.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from msgspec.structs import replace

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.failures.changes import FailureText
from bot.features.cluster.answer import ClusterReading, read_cluster, triage_intervals
from bot.features.cluster.messages import assessment_report
from bot.features.run.analysis.advice import RunReason, command_for, fitted
from bot.features.run.analysis.cluster_effect import with_conclusions
from bot.features.run.analysis.comparison import compare
from bot.features.run.analysis.context import RunContext
from bot.features.run.analysis.owner import with_owner
from bot.features.run.analysis.ownership import final_advice, newest_commit
from bot.features.run.analysis.records import RunDiagnosis
from bot.features.run.fetch import RunReader, RunReading, read_run
from bot.features.run.fetch_context import read_context
from bot.features.run.fetch_pick import origins_of_run, read_again
from bot.features.run.fetch_sightings import with_sightings
from bot.features.run.messages import unread
from bot.features.run.messages.advice import next_step
from bot.features.run.messages.report import diagnosis_report, with_cluster_findings, with_context_findings
from bot.formats.links import RunLink, parse_link
from bot.formats.rerun_commands import is_rerun
from bot.model.diagnosis import Advice
from bot.model.errors import Missing
from bot.model.report import Report, Retest
from bot.model.run import RetestOffer


def locate_run(link: RunLink, sources: Sources) -> RunFiles:
    if not link.job:
        link = _named_by_sippy(link.id, sources)
    return sources.gcs.locate(link)


def triage_run(files: RunFiles, sources: Sources) -> Iterator[Report]:
    reader = RunReader(files, sources)
    first = reader.first
    report = first.report
    with ThreadPoolExecutor(3) as pool:
        deep = pool.submit(copy_context().run, reader.deepened)
        cluster = pool.submit(copy_context().run, read_cluster, files, report, first.failure_texts)
        context = pool.submit(copy_context().run, read_context, files, first, sources)
        yield report
        reading = deep.result()
        origins = origins_of_run(reading.run, bool(files.bucket), sources)
        again = pool.submit(copy_context().run, read_again, reading.found, origins, sources)
        finish = partial(_final_report, reading, cluster.result(), with_sightings(context.result(), reading, sources))
        if sources.has_model and not again.done():
            yield finish(reading.found)
        yield finish(again.result())


def run_report(link: RunLink, sources: Sources) -> Report:
    """A run's cause and whose it is, without the intervals, which are too large to read for many runs."""
    files = locate_run(link, sources)
    reader = RunReader(files, sources)
    context, reading = read_context(files, reader.first, sources), reader.deepened()
    found = read_again(reading.found, (), sources, may_ask=False)
    return _final_report(reading, ClusterReading(), with_sightings(context, reading, sources), found)


def triage_run_intervals(link: RunLink, test: str, sources: Sources) -> Report:
    files = locate_run(link, sources)
    reading = read_run(files, sources)
    report, run = reading.report, reading.run
    answer = triage_intervals(files, report, reading.failure_texts, test)
    if not answer.diagnosis:
        return answer
    if report.retest.advice in ("fix", "wait", "override"):  # a known cause outweighs an overlap
        return replace(answer, retest=report.retest, next_step="")
    found = reading.found.advised(Advice(answer.diagnosis.advice.action, RunReason.CLUSTER_EVENT))
    advice = fitted(found.diagnosis.advice, run)
    retest = Retest(advice.action, command_for(advice, run), next_step(found, run, cluster_step=answer.next_step))
    return _offered(replace(answer, retest=retest, next_step=""))


def _final_report(reading: RunReading, cluster: ClusterReading, context: RunContext, found: RunDiagnosis) -> Report:
    """`found` is the reading's diagnosis as the second reader left it."""
    if cluster.stands_alone and cluster.found.conclusions:
        return assessment_report(cluster.found, reading.report.subject)
    run = reading.run
    found, effect = with_conclusions(found, cluster.found.conclusions)
    compared = compare(run, context, FailureText([found.failure], reading.excerpt, [run.job]))
    advice = final_advice(found, run, context, compared)
    if advice.action == "fix" and found.diagnosis.second_reading:  # a model's answer alone never blames the change
        advice = final_advice(with_conclusions(reading.found, cluster.found.conclusions)[0], run, context, compared)
        found = replace(found, match=reading.found.match, error_kind=reading.found.error_kind)
    found = with_owner(found.advised(advice), context.tests)
    report = diagnosis_report(found, run, effect, newest_commit(run, context))
    report = with_context_findings(with_cluster_findings(report, cluster.found, effect), run, context, compared)
    return _offered(reading.reported(report))


def _offered(report: Report) -> Report:
    run, command = report.run, report.retest.command
    if report.retest.advice != "retest" or not command or not is_rerun(command):
        return report
    # Without the commit and the id, a click could not be checked.
    if run and run.pull and run.type == "presubmit" and run.pull.sha and run.id:
        return replace(report, offer=RetestOffer(run.pull, command, (run.id,)))
    return report


def _named_by_sippy(run_id: str, sources: Sources) -> RunLink:
    try:
        link = parse_link(sources.sippy.run_url(run_id))
    except Missing as error:
        raise unread.unknown_to_sippy(run_id) from error
    if not isinstance(link, RunLink) or not link.job:
        raise unread.unknown_to_sippy(run_id)
    return link
