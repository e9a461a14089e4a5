"""Finds the last pass, and reads what a comparison needs of each run."""

from functools import partial

from msgspec.structs import replace

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.features.compare.records import Pick, RunProfile
from bot.formats.ci_operator import BUILD_LOG, OPERATOR_JUNIT, Step
from bot.formats.junit import parse_junit
from bot.formats.paths import label
from bot.formats.prowjob import Finished, is_pull_aggregate, parse_record
from bot.formats.step_results import step_results
from bot.model.errors import BadRequest, Missing
from bot.model.run import Run
from bot.runs import unread
from bot.runs.fetch.facts import FINISHED, LOG_TAIL, RECORD_LIMIT, read_step
from bot.runs.fetch.files import FileFetcher
from bot.runs.fetch.listing import JobListing
from bot.runs.fetch.tested import read_tested
from bot.runs.records import DiagnosedRun
from bot.text.masking import mask
from bot.text.wording import counted

MOST_OWN = 10
MOST_EARLIER = 96
MOST_LATER = 24
AT_ONCE = 12


def last_pass(files: RunFiles, run: Run, sources: Sources) -> tuple[RunFiles, Pick]:
    """The nearest pass before the run: on its own PR if there is one. Failing that, the nearest after it."""
    if not (files.bucket and run.id.isdecimal()):
        raise BadRequest("The last pass is found only for a run's link; give a second run to compare with.")
    listing = JobListing(files, run, sources.gcs)
    if run.pull and not is_pull_aggregate(run):
        own = [sources.gcs.run(files.bucket, f"{listing.folder}/{one}") for one in listing.of_this_pull()[1][:MOST_OWN]]
        for earlier, has_passed in zip(own, in_parallel(_has_passed, own), strict=True):
            if has_passed is True:
                return earlier, "own-pull"
    newer, older = listing.of_the_job()
    sides: list[tuple[Pick, list[str]]] = [("before", older[:MOST_EARLIER]), ("after", newer[::-1][:MOST_LATER])]
    for pick, ids in sides:
        for start in range(0, len(ids), AT_ONCE):
            if passes := [one.path for one in listing.ended(ids[start : start + AT_ONCE]) if one.passed]:
                return sources.gcs.run(files.bucket, passes[0]), pick
            if listing.errors:
                raise listing.errors[0]
    looked = sum(len(ids) for _, ids in sides)
    found = f"no pass among its {counted(looked, 'nearest run')}" if looked else "no other recent run"
    raise Missing(f"This job has {found}; give a second run to compare with.")


def read_profile(files: RunFiles, diagnosed: DiagnosedRun, failed: Run) -> RunProfile:
    """With the log and the tests of the step in which `failed` failed, or all tests if it passed."""
    fetcher = FileFetcher(files)
    found = fetcher.all(
        {
            BUILD_LOG: partial(fetcher.log, BUILD_LOG, LOG_TAIL),
            OPERATOR_JUNIT: partial(files.scan, OPERATOR_JUNIT, parse_junit),
            unread.LISTING: partial(files.find, f"artifacts/*/*/{BUILD_LOG}"),
        }
    )
    # Another job keeps the same step under another test's name.
    folders = [file.path.split("/") for file in found.get(unread.LISTING, ())]
    test = next((folder[1] for folder in folders if folder[2] == failed.failed_step), "")
    step, results = read_step(fetcher, Step(failed.failed_step, failed.failed_phase or "job", test))
    log = found.get(BUILD_LOG, "")
    step = step if step.output else replace(step, output=log, source=BUILD_LOG)
    return RunProfile(
        diagnosed,
        read_tested(fetcher, diagnosed.run),
        step_results(log, found.get(OPERATOR_JUNIT)),
        {_as_diagnosed(case.name): case for junit in results.values() for case in junit.cases},
        step.output,
        label(step.source),
        files.url(step.source),
        tuple(dict.fromkeys([*diagnosed.unread, *fetcher.unread])),
    )


def _as_diagnosed(name: str) -> str:
    """A diagnosis holds its tests' names masked. Few names have the marks of a credential, and masking is slow."""
    return mask(name) if "=" in name or "://" in name else name


def _has_passed(files: RunFiles) -> bool:
    return parse_record(files.read(FINISHED, RECORD_LIMIT), Finished).state == "success"
