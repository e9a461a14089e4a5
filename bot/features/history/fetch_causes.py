"""Diagnoses some of a job's failed runs."""

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.history.analysis.causes import FailedColumn, JobCauses, find_causes, runs_to_diagnose
from bot.formats.testgrid import RunColumn
from bot.model.errors import Unreadable
from bot.runs.diagnose import diagnose_run
from bot.statistics.job_history import JobHistory

AT_ONCE = 4


def read_causes(history: JobHistory, sources: Sources) -> tuple[JobCauses, list[Unreadable]]:
    def diagnosed(run: RunColumn) -> FailedColumn:
        bucket, _, path = run.path.partition("/")
        return FailedColumn(run, diagnose_run(sources.gcs.run(bucket, path), sources).found)

    results = in_parallel(diagnosed, runs_to_diagnose(history), AT_ONCE)
    read = [result for result in results if isinstance(result, FailedColumn) and result.found.has_failed]
    return find_causes(history, read), [result for result in results if isinstance(result, Unreadable)]
