"""What a stored report lacks of its runs: how often each job has run on the PR, and what was tested."""

from functools import partial

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.engine.lookups import runs_behind
from bot.features.followup.records import Attempts
from bot.formats.links import RunLink
from bot.formats.prowjob import Finished, parse_record, short_name
from bot.formats.tested_code import TestedCode
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.report import Report
from bot.runs.diagnose import diagnose_run
from bot.runs.fetch.facts import FINISHED, RECORD_LIMIT
from bot.runs.fetch.files import FileFetcher
from bot.runs.fetch.tested import read_tested
from bot.runs.locate import locate_run

MOST_JOBS = 4
MOST_READ = 40


def read_attempts(report: Report, sources: Sources) -> list[Attempts]:
    """For each of the verdict's jobs that ran on a PR."""
    links = [link for link in runs_behind(report).values() if link.path.startswith("pr-logs/pull/")]
    links = [link for link in links if "/batch/" not in link.path][: 1 if report.run else MOST_JOBS]
    results = in_parallel(partial(_attempts, sources), links)
    return [
        Attempts(link.job, unread=Unread.because(link.job, one)) if isinstance(one, Unreadable) else one
        for link, one in zip(links, results, strict=True)
    ]


def read_tested_code(report: Report, sources: Sources) -> TestedCode | None:
    if not (link := next(iter(runs_behind(report).values()), None)):
        return None
    try:
        files = locate_run(link, sources)
        return read_tested(FileFetcher(files), diagnose_run(files, sources).run)
    except Unreadable:
        return None


def _attempts(sources: Sources, link: RunLink) -> Attempts:
    files = locate_run(link, sources)
    run, folder = diagnose_run(files, sources).run, files.path.rpartition("/")[0]
    ids = sorted((one for one in sources.gcs.folders(files.bucket, folder) if one.isdecimal()), key=int, reverse=True)

    def ending(run_id: str) -> Finished:
        try:
            return parse_record(
                sources.gcs.run(files.bucket, f"{folder}/{run_id}").read(FINISHED, RECORD_LIMIT), Finished
            )
        except Missing:
            return Finished()

    endings = [one for one in in_parallel(ending, ids[:MOST_READ], 16) if isinstance(one, Finished)]
    return Attempts(
        short_name(run),
        runs=len(ids),
        read=len(endings),
        on_commit=sum(one.revision == run.pull.sha != "" for one in endings) if run.pull else 0,
        failed=sum(one.state in ("failure", "error") for one in endings),
        passed=sum(one.state == "success" for one in endings),
    )
