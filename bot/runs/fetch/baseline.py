"""What the failed step printed in a run that passed: the job's latest pass, or one given on the command line."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from bot.clients.artifacts import FolderRun, RunFiles
from bot.failures.output import NO_BASELINE, Baseline, baseline_of
from bot.formats.ci_operator import BUILD_LOG, Step
from bot.formats.links import RunLink, parse_link
from bot.model.errors import Missing, Unreadable
from bot.model.run import Run
from bot.runs import unread
from bot.runs.fetch.facts import LOG_TAIL, logs_of
from bot.runs.fetch.files import log_tail
from bot.runs.fetch.listing import JobListing
from bot.store.memory import Memory, recall

if TYPE_CHECKING:
    from bot.clients.gcs import Gcs

CACHE_SECONDS = 6 * 3600


def latest_baseline(
    files: RunFiles, run: Run, step: Step, gcs: "Gcs", memory: Memory, last_pass: str | None = None
) -> Baseline:
    """What the step printed in the job's latest pass. Empty if the job has no recent pass.

    `last_pass` is that run's link, or empty if there is none. With None, the bucket is searched for it.
    """
    key = f"baseline:{files.bucket}/{run.job}/{step.pod}"
    if (kept := recall(memory, key, Baseline)) is not None:
        return kept
    link = parse_link(last_pass or "")
    known = link.path if isinstance(link, RunLink) else ""
    if not (path := JobListing(files, run, gcs).latest_pass() if last_pass is None else known):
        return NO_BASELINE
    baseline = baseline_of(_step_log(gcs.run(files.bucket, path), logs_of(step) if step.name else [BUILD_LOG]))
    memory.cache(key, msgspec.json.encode(baseline), CACHE_SECONDS)
    return baseline


def given_log(path: Path, step: Step | None = None) -> str:
    """The text of `--baseline`: the file, or from a run's folder the step's log or else the build log."""
    try:
        if path.is_dir():
            return _step_log(FolderRun(path), logs_of(step) if step else []) or log_tail(
                FolderRun(path), BUILD_LOG, LOG_TAIL
            )
        return log_tail(FolderRun(path.parent), path.name, 2 * LOG_TAIL)
    except Unreadable as error:
        raise unread.no_baseline(f"{path.name}/{BUILD_LOG}" if path.is_dir() else path.name, error) from error


def _step_log(files: RunFiles, paths: list[str]) -> str:
    for path in paths:
        try:
            return log_tail(files, path, LOG_TAIL)
        except Missing:
            continue
    return ""
