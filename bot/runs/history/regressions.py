"""Which of a job's tests have regressed, from its runs in the bucket."""

from bot.clients.sources import Sources
from bot.formats.links import is_name
from bot.model.errors import BadRequest, Unread
from bot.runs.history.fetch import read_runs
from bot.runs.history.table import result_table
from bot.runs.history.unread import NOT_A_JOB, unread_runs
from bot.statistics.job_history import JobHistory, find_regressions


def job_history(
    job: str, sources: Sources, bucket: str = "", sample: int | None = None
) -> tuple[JobHistory, tuple[Unread, ...]]:
    """The job's typed regressions, and what could not be read. Raises Unreadable if no run could."""
    if not is_name(job):
        raise BadRequest(NOT_A_JOB)
    runs, faults = read_runs(job, bucket, sources.gcs, sources.memory)
    return find_regressions(result_table(job, runs), sample), unread_runs(faults)
