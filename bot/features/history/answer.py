"""Answers which tests of a job have regressed, from its runs in the bucket or from a table of results."""

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.features.history import messages
from bot.features.history.analysis.detection import JobHistory, find_regressions
from bot.features.history.analysis.diagnosis import diagnose
from bot.features.history.analysis.table import result_table
from bot.features.history.fetch import read_runs
from bot.formats.links import is_name
from bot.model.errors import BadRequest, Unread
from bot.model.report import Report, Subject


def triage_history(job: str, sources: Sources, bucket: str = "") -> Report:
    history, unread = job_history(job, sources, bucket)
    return job_report(history, unread, sources, bucket)


def job_history(
    job: str, sources: Sources, bucket: str = "", sample: int | None = None
) -> tuple[JobHistory, tuple[Unread, ...]]:
    """The job's typed regressions, and what could not be read. Raises Unreadable if no run could."""
    if not is_name(job):
        raise BadRequest(messages.NOT_A_JOB)
    runs, faults = read_runs(job, sources, bucket)
    return find_regressions(result_table(job, runs), sample), messages.unread_runs(faults)


def table_report(history: JobHistory, sources: Sources) -> Report:
    return messages.history_report(history, diagnose(history), sources.policy.prow.deck_url)


def job_report(history: JobHistory, unread: tuple[Unread, ...], sources: Sources, bucket: str = "") -> Report:
    """The report of a history that was read from the bucket, linked to the job's page in Prow."""
    folder = "pr-logs/directory" if any("/pr-logs/" in run.path for run in history.runs) else "logs"
    page = f"{sources.policy.prow.deck_url}/job-history/gs/{sources.gcs.readable(bucket)}/{folder}/{history.job}"
    return replace(table_report(history, sources), subject=Subject("history", history.job, page), unread=unread)
