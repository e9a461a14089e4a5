"""Reads what a run tested: its base commit, PR and payload."""

from collections.abc import Iterator

from bot.formats.ci_operator import BUILD_LOG
from bot.formats.prowjob import Started, parse_record
from bot.formats.streams import peek
from bot.formats.tested_code import JobRefs, TestedCode, tested_code
from bot.model.run import Run
from bot.runs.fetch.facts import RECORD_LIMIT
from bot.runs.fetch.files import FileFetcher
from bot.text.cleaning import decode

LOG_START = 256_000

_PROWJOB, _STARTED = "prowjob.json", "started.json"


def read_tested(fetcher: FileFetcher, run: Run) -> TestedCode:
    files = fetcher.files
    found = fetcher.all(
        {
            _PROWJOB: lambda: parse_record(files.read(_PROWJOB, RECORD_LIMIT), JobRefs),
            _STARTED: lambda: parse_record(files.read(_STARTED, RECORD_LIMIT), Started).repos or {},
            BUILD_LOG: lambda: files.scan(BUILD_LOG, start_of_log),
        }
    )
    job, started = found.get(_PROWJOB, JobRefs()), found.get(_STARTED, {})
    return tested_code(job, started, found.get(BUILD_LOG, ""), run.pull, run.payload)


def start_of_log(chunks: Iterator[bytes]) -> str:
    return decode(peek(chunks, LOG_START)[0])
