"""What the cluster was doing around a run's failed tests, or in one interval file."""

from posixpath import basename

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.cluster.assess import assess_interval_file, assess_intervals
from bot.features.intervals.messages import intervals_report
from bot.formats.links import RunLink
from bot.messages.cluster import assessment_report
from bot.model.report import Report, Subject
from bot.runs.diagnose import diagnose_run
from bot.runs.locate import locate_run


def triage_run_intervals(link: RunLink, test: str, sources: Sources) -> Report:
    files = locate_run(link, sources)
    diagnosed = diagnose_run(files, sources)
    return intervals_report(assess_intervals(files, diagnosed.outcome, test), diagnosed)


def triage_interval_file(files: RunFiles, path: str) -> Report:
    return assessment_report(assess_interval_file(files, path), Subject("file", basename(path), files.url(path)))
