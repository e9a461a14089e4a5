"""Answers about a job run, in stages."""

from collections.abc import Iterator

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.context.triage import triage_stages
from bot.messages.run.report import run_report
from bot.model.report import Report


def triage_run(files: RunFiles, sources: Sources) -> Iterator[Report]:
    return map(run_report, triage_stages(files, sources))
