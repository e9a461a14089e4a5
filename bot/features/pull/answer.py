"""A whole PR, in two stages: what GitHub alone shows, then the causes of its failed jobs and the state of its bugs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.features.pull.analysis.blockers import being_read, finished, what_to_rerun, why_not_merging
from bot.features.pull.analysis.jobs import failed_jobs
from bot.features.pull.fetch import for_one_report, read_bugs, read_facts, read_jobs
from bot.formats.links import PullLink
from bot.model.report import Report


def triage_pull(link: PullLink, sources: Sources) -> Iterator[Report]:
    sources = for_one_report(sources)
    facts = read_facts(link, sources)
    if facts.pull.state != "open":
        yield finished(facts)
        return
    jobs = failed_jobs(facts)
    if any(job.run_id for job in jobs):
        yield being_read(why_not_merging(facts, jobs, {}), jobs)
    with ThreadPoolExecutor(1) as pool:
        from_jira = pool.submit(copy_context().run, read_bugs, facts, sources)
        jobs = read_jobs(jobs, sources)
    bugs, unread = from_jira.result()
    report = why_not_merging(facts, jobs, bugs)
    yield replace(report, unread=(*unread, *report.unread))


def triage_retest(link: PullLink, sources: Sources) -> Iterator[Report]:
    sources = for_one_report(sources)
    facts = read_facts(link, sources)
    if facts.pull.state != "open":
        yield finished(facts)
        return
    yield what_to_rerun(facts, read_jobs(failed_jobs(facts), sources))
