"""A whole PR, in two stages: what GitHub alone shows, then the causes of its failed jobs and the state of its bugs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from msgspec.structs import replace

from bot.clients.repositories import Repositories
from bot.clients.sources import Sources
from bot.features.pull.analysis.assessment import assess_finished, assess_merge, assess_reruns
from bot.features.pull.analysis.jobs import failed_jobs
from bot.features.pull.fetch import read_bugs, read_jobs, read_state
from bot.features.pull.messages.reports import first_report, merge_report, progress_report, rerun_report
from bot.formats.links import PullLink
from bot.model.report import Report


def triage_pull(link: PullLink, sources: Sources) -> Iterator[Report]:
    sources = sources.for_one_report()
    state = read_state(link, Repositories.of(sources))
    if state.pull.state != "open":
        yield progress_report(assess_finished(state))
        return
    jobs = failed_jobs(state)
    if any(job.run_id for job in jobs):
        yield first_report(assess_merge(state, jobs, {}))
    with ThreadPoolExecutor(1) as pool:
        # Asking for the client raises if Jira is not connected, and that only leaves each bug unread.
        from_jira = pool.submit(copy_context().run, read_bugs, state, lambda key: sources.jira.issue(key))
        jobs, runs = read_jobs(jobs, sources)
    bugs, unread = from_jira.result()
    report = merge_report(assess_merge(state, jobs, bugs), runs)
    yield replace(report, unread=(*unread, *report.unread))


def triage_retest(link: PullLink, sources: Sources) -> Iterator[Report]:
    sources = sources.for_one_report()
    state = read_state(link, Repositories.of(sources))
    if state.pull.state != "open":
        yield progress_report(assess_finished(state))
        return
    jobs, runs = read_jobs(failed_jobs(state), sources)
    yield rerun_report(assess_reruns(state, jobs), runs)
