"""Diagnoses some of a job's failed runs."""

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.history.analysis.causes import DiagnosedRun, JobCauses, find_causes, runs_to_diagnose
from bot.features.history.analysis.detection import JobHistory
from bot.features.history.parsers.testgrid import RunColumn
from bot.features.run.fetch import read_run
from bot.model.errors import Unreadable

AT_ONCE = 4


def read_causes(history: JobHistory, sources: Sources) -> tuple[JobCauses, list[Unreadable]]:
    def diagnosed(run: RunColumn) -> DiagnosedRun:
        bucket, _, path = run.path.partition("/")
        return DiagnosedRun(run, read_run(sources.gcs.run(bucket, path), sources).found)

    results = in_parallel(diagnosed, runs_to_diagnose(history), AT_ONCE)
    read = [result for result in results if isinstance(result, DiagnosedRun) and result.found.has_failed]
    return find_causes(history, read), [result for result in results if isinstance(result, Unreadable)]
