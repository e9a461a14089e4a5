"""Answers about what is inside one run's files."""

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.features.grep.fetch import OnProgress, find_quote, grep_files
from bot.features.grep.messages import files_report, grep_report, quote_report
from bot.features.grep.parsers import quoted_lines
from bot.features.grep.records import GrepRequest
from bot.model.report import Report
from bot.runs.analysis.landmarks import files_named, landmark_named, landmarks_of
from bot.runs.diagnose import diagnose_run


def grep_run(files: RunFiles, request: GrepRequest, sources: Sources, progress: OnProgress | None = None) -> Report:
    diagnosed = diagnose_run(files, sources)
    return grep_report(diagnosed, request, grep_files(files, diagnosed.found.failure, request, progress))


def check_quote(files: RunFiles, quote: str, sources: Sources, progress: OnProgress | None = None) -> Report:
    lines, diagnosed = quoted_lines(quote), diagnose_run(files, sources)
    return quote_report(diagnosed, find_quote(files, diagnosed.found.failure, lines, progress))


def where_is(files: RunFiles, asked: str, sources: Sources) -> Report:
    """`asked` names a well-known file in words, or is part of a path. Without it, all the well-known ones are given."""
    diagnosed, kind = diagnose_run(files, sources), landmark_named(asked)
    listed, step = files.find("**"), diagnosed.run.failed_step
    found = files_named(listed, files.url, asked) if asked and not kind else landmarks_of(listed, files.url, step, kind)
    return files_report(diagnosed, asked, kind, found)
