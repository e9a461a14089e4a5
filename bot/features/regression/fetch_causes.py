"""Looks into one regression: when it began, what entered the payload, what its runs show, which bugs are like it."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sippy import Sippy
from bot.clients.sources import Sources
from bot.features.cluster import messages as cluster_words
from bot.features.cluster.answer import read_cluster
from bot.features.regression.analysis.duplicates import Duplicate, find_duplicates, with_other_bugs, worth_comparing
from bot.features.regression.analysis.failed_runs import MOST_READ, Failure, common_error, failure_in, runs_to_read
from bot.features.regression.analysis.onset import Changes, Onset, find_onset
from bot.features.regression.analysis.progress import WEEK
from bot.features.regression.analysis.reply import Inquiry
from bot.features.regression.analysis.signals import DAY, episodes
from bot.features.regression.fetch_results import Examined
from bot.features.regression.fetch_targets import Asker
from bot.features.run.analysis.failed_tests import error_of
from bot.features.run.answer import locate_run
from bot.features.run.fetch import read_run
from bot.formats.links import RunLink, parse_link
from bot.formats.readiness import FailedRun, PayloadPull, RunResult
from bot.formats.sippy_links import AnalysisPage, DetailsPage
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.report import Report
from bot.store.memory import recall

LOOK_BACK = 3 * WEEK
MOST_GOOD_RUNS_TRIED = 4
MOST_PAYLOADS = 6
RUNS_WITH_INTERVALS = 2
CACHE_SECONDS = 30 * DAY
# A payload's name is its stream and then the time it was built, as in 4.22.0-0.nightly-2026-03-02-101500.
_BUILT_AT = len("-2026-03-02-101500")


def inquire(examined: Examined, asker: Asker, own_key: str) -> Inquiry:
    page, assessment = examined.target.page, examined.standing.assessment
    if isinstance(page, AnalysisPage):
        return Inquiry(failures=_recent_outputs(page, asker) if assessment.now.failed else ())
    onset = _onset(examined, page, asker) if assessment.is_real else None
    failed = [run for run in examined.failed if not onset or run.started >= onset.first_bad.started]
    if not failed or (examined.standing.progress and examined.standing.progress.state == "fixed"):
        return Inquiry(onset=onset)
    failures = _failures(runs_to_read(failed), assessment.test, asker)
    return Inquiry(
        onset=onset,
        changes=_changes(onset, assessment.sample.release, asker) if onset else None,
        failures=tuple(failures),
        duplicates=tuple(_duplicates(examined, failed, common_error(failures), asker, own_key)),
    )


def _onset(examined: Examined, page: DetailsPage, asker: Asker) -> Onset | None:
    """A sample is one week, and Sippy needs three failures to notice, so the start often lies before it."""
    assessment = examined.standing.assessment
    onset, start = find_onset(assessment, examined.window), assessment.sample.start
    if not onset or onset.is_bounded or not start:
        return onset
    query = page.between(start - LOOK_BACK, start + DAY)
    earlier = asker.ask("Sippy's earlier runs", lambda sippy: sippy.details(query, CACHE_SECONDS))
    runs = {run.id: run for run in (*(earlier.analyses[0].runs if earlier else ()), *examined.window)}
    return find_onset(assessment, sorted(runs.values(), key=lambda run: run.started))


def _changes(onset: Onset, release: str, asker: Asker) -> Changes | None:
    """The good run must have tested an earlier payload of the same stream: a pass on the bad payload was luck."""

    def payload_of(run: RunResult) -> str:
        return asker.ask("Sippy's payloads", lambda sippy: sippy.payload(run.id), optional=True) or ""

    def is_other_job(run: RunResult) -> bool:
        return run.url.rpartition("/")[0] != onset.first_bad.url.rpartition("/")[0]

    if not onset.good or len(bad := payload_of(onset.first_bad)) <= _BUILT_AT:
        return None
    stream = bad[:-_BUILT_AT]
    # Another job may not be affected at all, so its passes say less.
    for run in sorted(onset.good, key=is_other_job)[:MOST_GOOD_RUNS_TRIED]:
        if (good := payload_of(run))[:-_BUILT_AT] == stream and good < bad:
            break
    else:
        return None
    tags = asker.ask("Sippy's payloads", lambda sippy: sippy.payloads(release, stream))
    if tags is None:
        return None
    payloads = sorted({bad, *(tag for tag in tags if tag[:-_BUILT_AT] == stream and good < tag < bad)})
    pulls: list[PayloadPull] = []
    # Sippy's diff leaves out the payloads in between, so each step is asked for.
    for before, after in list(pairwise([good, *payloads]))[-MOST_PAYLOADS:]:
        step = asker.ask(f"The PRs in {after}", partial(Sippy.payload_diff, before=before, after=after))
        if step is None:
            return None
        pulls += step
    return Changes(run, good, tuple(payloads), tuple(pulls), max(0, len(payloads) - MOST_PAYLOADS))


def _recent_outputs(page: AnalysisPage, asker: Asker) -> tuple[Failure, ...]:
    outputs = asker.ask("Sippy's test outputs", lambda sippy: sippy.outputs(page.release, page.test)) or {}
    return tuple(filter(None, (failure_in(text, RunResult(url=url)) for url, text in outputs.items())))[:MOST_READ]


def _excerpt(run_id: str, test: str, asker: Asker) -> str:
    """Sippy keeps the end of each failure's output after the run's own files have gone."""
    outputs = asker.ask("Sippy's summary of a run", lambda sippy: sippy.failure_outputs(run_id), optional=True)
    return (outputs or {}).get(test, "")


def _failures(runs: Sequence[RunResult], test: str, asker: Asker) -> list[Failure]:
    def read(run: RunResult) -> Failure:
        return _remembered(run, test, asker.sources, run in runs[:RUNS_WITH_INTERVALS])

    failures, faults = [], []
    for run, result in zip(runs, in_parallel(read, runs, MOST_READ), strict=True):
        if failure := result if isinstance(result, Failure) else failure_in(_excerpt(run.id, test, asker), run):
            failures.append(failure)
        else:
            faults += [result] if isinstance(result, Unreadable) else []
    if faults:  # they nearly always share a reason, such as having expired
        asker.unread.append(Unread.because(f"{len(faults)} of its failed runs", faults[0]))
    return failures


def _remembered(run: RunResult, test: str, sources: Sources, with_intervals: bool) -> Failure:
    """The daily check meets the same runs for weeks."""
    key = f"regression-run:{run.id}:{with_intervals}:{sha256(test.encode()).hexdigest()}"
    if kept := recall(sources.memory, key, Failure):
        return kept
    if not isinstance(link := parse_link(run.url), RunLink):
        raise Missing("Sippy has no link to it")
    failure, is_whole = _read(locate_run(link, sources), run, test, sources, with_intervals)
    if is_whole:
        sources.memory.cache(key, msgspec.json.encode(failure), CACHE_SECONDS)
    return failure


def _read(files: RunFiles, run: RunResult, test: str, sources: Sources, with_intervals: bool) -> tuple[Failure, bool]:
    reading = read_run(files, sources)
    report, text = reading.report, reading.failure_texts.get(test, "")
    if not report.failed_tests:  # an install or a step failed, and the test only records that it did
        text = "".join(evidence.text for evidence in report.verdict.evidence[:1])
    if not (failure := failure_in(text, run)):
        raise Unreadable("its files do not hold this test's failure")
    # A run's category is the test's only where no other test could have decided it.
    failure = replace(failure, category=report.verdict.category if len(report.failed_tests) <= 1 else "test")
    if not with_intervals:
        return failure, not report.unread
    alone = Report(report.verdict, failed_tests=(test,) if report.failed_tests else (), run=report.run)
    found = read_cluster(files, alone, {test: text} if report.failed_tests else {}).found
    told = [c for c in found.conclusions if c.bears_on_a_run and (test in c.tests or not report.failed_tests)]
    if told:
        failure = replace(
            failure,
            cluster=cluster_words.aside(told[0]),
            suggestions=cluster_words.suggestions(told[0]),
            timeline=cluster_words.timeline(found),
        )
    return failure, not report.unread and not found.unread


def _duplicates(
    examined: Examined, failed: Sequence[RunResult], error: str, asker: Asker, own_key: str
) -> list[Duplicate]:
    standing, record = examined.standing, examined.target.record
    runs = episodes(FailedRun(run.id, run.started, failed_tests=run.failed_tests) for run in failed)[-1]
    release = standing.assessment.sample.release
    others = with_other_bugs(asker.regressions(release), own_key) if release else []
    others = [other for other in others if not record or other.id != record.id]
    errors = {
        other.id: error_of(_excerpt(other.failed_runs[-1].id, other.test_name, asker))
        for other in (worth_comparing(others, standing.assessment.test, standing.component, runs) if error else ())
    }
    # Their errors come from excerpts, which may begin after the line that ours was read from.
    ours = [error, error_of(_excerpt(runs[-1].id, standing.assessment.test, asker))] if errors else []
    return find_duplicates(record, runs, ours, others, errors, own_key)
