"""A job's record, its main causes and its regressed tests, from its runs in the bucket or a table of results."""

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.features.history.analysis.causes import JobCauses
from bot.features.history.analysis.diagnosis import diagnose
from bot.features.history.fetch_causes import read_causes
from bot.features.history.messages.report import history_report
from bot.model.errors import Unread
from bot.model.report import Report, Subject
from bot.runs.history.regressions import job_history
from bot.runs.history.unread import unread_runs
from bot.statistics.job_history import JobHistory


def triage_history(job: str, sources: Sources, bucket: str = "") -> Report:
    history, unread = job_history(job, sources, bucket)
    return job_report(history, unread, sources, bucket)


def table_report(history: JobHistory, sources: Sources) -> Report:
    """A table has no error texts, so its report names no causes."""
    return _report(history, JobCauses(), sources)


def job_report(history: JobHistory, unread: tuple[Unread, ...], sources: Sources, bucket: str = "") -> Report:
    """The report of a history that was read from the bucket. It reads some of the failed runs for their causes."""
    causes, errors = read_causes(history, sources)
    folder = "pr-logs/directory" if any("/pr-logs/" in run.path for run in history.runs) else "logs"
    bucket = _stored_at(history).partition("/")[0] or sources.gcs.readable(bucket)
    page = f"{sources.policy.prows.pick(bucket).deck_url}/job-history/gs/{bucket}/{folder}/{history.job}"
    unread = (*unread, *unread_runs(errors))
    return replace(_report(history, causes, sources), subject=Subject("history", history.job, page), unread=unread)


def _report(history: JobHistory, causes: JobCauses, sources: Sources) -> Report:
    prow = sources.policy.prows.of_run(_stored_at(history))
    return history_report(history, causes, diagnose(history, causes), prow.deck_url)


def _stored_at(history: JobHistory) -> str:
    """`<bucket>/<path>` of one of the runs, or nothing if no run says."""
    return next((run.path for run in history.runs if run.path), "")
