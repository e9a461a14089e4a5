"""Fetches one regression's onset, the PRs that entered then, its runs' errors and the bugs that may cover it."""

from collections.abc import Sequence
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.cluster.analysis.assessment import ClusterAssessment
from bot.cluster.assess import assess_run
from bot.cluster.records import RunEnding
from bot.failures.build import failure_in
from bot.features.regression.analysis.diagnosis import Investigation
from bot.features.regression.analysis.duplicates import Duplicate, find_duplicates, with_other_bugs, worth_comparing
from bot.features.regression.analysis.failed_runs import MOST_READ, RunFailure, common_failure, runs_to_read
from bot.features.regression.analysis.onset import Onset, find_onset
from bot.features.regression.analysis.suspects import RegressionSuspects, SuspectsGap, failure_text_of
from bot.features.regression.fetch_results import FetchedRegression
from bot.features.regression.fetch_suspects import find_suspects
from bot.features.regression.fetch_targets import SippySession
from bot.features.regression.messages import problems
from bot.features.regression.messages.failed_runs import ClusterNote
from bot.formats.links import RunLink, parse_link
from bot.formats.readiness import FailedRun, RunResult
from bot.formats.sippy_links import AnalysisPage, DetailsPage
from bot.messages import cluster as cluster_words
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.failure import Failure
from bot.runs.diagnose import diagnose_run
from bot.runs.locate import locate_run
from bot.statistics.progress import WEEK
from bot.statistics.shared_runs import DAY, episodes
from bot.store.memory import recall

LOOK_BACK = 3 * WEEK
RUNS_WITH_INTERVALS = 2
CACHE_SECONDS = 30 * DAY
TEXT_KEPT = 8000


def investigate(
    fetched: FetchedRegression, session: SippySession, own_key: str
) -> tuple[Investigation, list[ClusterNote]]:
    page, assessment, recent = fetched.target.page, fetched.results.assessment, fetched.results.recent
    if isinstance(page, AnalysisPage):
        return Investigation(
            failures=_recent_outputs(page, session) if assessment.now.failed else (), own_key=own_key
        ), []
    onset = _onset(fetched, page, session) if assessment.is_real else None
    failed = _since(onset, fetched)
    if not failed or (recent and recent.state == "fixed"):
        return Investigation(onset=onset, own_key=own_key), []
    failures, notes = _failures(runs_to_read(failed), assessment.test, session)
    found = Investigation(
        onset=onset,
        suspects=_suspects(fetched, onset, failures, session) if onset else None,
        failures=tuple(failures),
        duplicates=tuple(_duplicates(fetched, failed, common_failure(failures), session, own_key)),
        own_key=own_key,
    )
    return found, notes


def investigate_suspects(fetched: FetchedRegression, session: SippySession) -> RegressionSuspects:
    """The suspects alone, without the runs' intervals or other bugs."""
    page, assessment = fetched.target.page, fetched.results.assessment
    if isinstance(page, AnalysisPage) or not assessment.is_real or not (onset := _onset(fetched, page, session)):
        return RegressionSuspects(SuspectsGap.NO_ONSET)
    failures, _ = _failures(runs_to_read(_since(onset, fetched)), assessment.test, session, with_intervals=0)
    return _suspects(fetched, onset, failures, session)


def _onset(fetched: FetchedRegression, page: DetailsPage, session: SippySession) -> Onset | None:
    """A sample is one week, and Sippy needs three failures to notice, so the start often lies before it."""
    assessment = fetched.results.assessment
    if assessment.compares_variants:
        return None
    onset, start = find_onset(assessment, fetched.window), assessment.sample.start
    if not onset or onset.is_bounded or not start:
        return onset
    query = page.between(start - LOOK_BACK, start + DAY)
    earlier = session.ask(problems.EARLIER_RUNS, lambda sippy: sippy.details(query, CACHE_SECONDS))
    runs = {run.id: run for run in (*(earlier.analyses[0].runs if earlier else ()), *fetched.window)}
    return find_onset(assessment, sorted(runs.values(), key=lambda run: run.started))


def _suspects(
    fetched: FetchedRegression, onset: Onset, failures: Sequence[RunFailure], session: SippySession
) -> RegressionSuspects:
    assessment = fetched.results.assessment
    jobs = sorted({link.job for run in _since(onset, fetched) if isinstance(link := parse_link(run.url), RunLink)})
    failure = failure_text_of(assessment.test, fetched.results.component, failures, jobs)
    return find_suspects(onset, assessment.sample.release, failure, session)


def _since(onset: Onset | None, fetched: FetchedRegression) -> list[RunResult]:
    return [run for run in fetched.failed if not onset or run.started >= onset.first_bad.started]


def _recent_outputs(page: AnalysisPage, session: SippySession) -> tuple[RunFailure, ...]:
    outputs = session.ask(problems.OUTPUTS, lambda sippy: sippy.outputs(page.release, page.test)) or {}
    runs = (RunFailure(failure_in(text, [page.test]), url=url) for url, text in outputs.items())
    return tuple(run for run in runs if run.failure.error)[:MOST_READ]


def _excerpt(run_id: str, test: str, session: SippySession) -> Failure:
    """Sippy keeps the end of each failure's output after the run's own files have gone."""
    outputs = session.ask(problems.RUN_SUMMARY, lambda sippy: sippy.failure_outputs(run_id), optional=True)
    return failure_in((outputs or {}).get(test, ""), [test])


def _failures(
    runs: Sequence[RunResult], test: str, session: SippySession, with_intervals: int = RUNS_WITH_INTERVALS
) -> tuple[list[RunFailure], list[ClusterNote]]:
    def read(run: RunResult) -> tuple[RunFailure, ClusterNote | None]:
        return _read(run, test, session.sources, run in runs[:with_intervals])

    failures, notes, errors = [], [], []
    for run, result in zip(runs, in_parallel(read, runs, MOST_READ), strict=True):
        if not isinstance(result, Unreadable):
            failures.append(result[0])
            notes.append(result[1])
        elif (excerpt := _excerpt(run.id, test, session)).error:
            failures.append(RunFailure(excerpt, run.id, run.url, run.started))
        else:
            errors.append(result)
    if errors:  # they nearly always share a reason, such as having expired
        session.unread.append(Unread.because(problems.FAILED_RUNS.format(count=len(errors)), errors[0]))
    return failures, list(filter(None, notes))


def _read(run: RunResult, test: str, sources: Sources, with_intervals: bool) -> tuple[RunFailure, ClusterNote | None]:
    """The daily check meets the same runs for weeks, so a result is cached."""
    key = f"regression-run:{run.id}:{with_intervals}:{sha256(test.encode()).hexdigest()}"
    if kept := recall(sources.memory, key, tuple[RunFailure, ClusterAssessment]):
        return kept[0], _cluster_note(kept[1], run.started)
    if not isinstance(link := parse_link(run.url), RunLink):
        raise Missing(problems.NO_RUN_LINK)
    files = locate_run(link, sources)
    diagnosed = diagnose_run(files, sources)
    outcome, text = diagnosed.outcome, diagnosed.failure_texts.get(test, "")
    if not outcome.failed_tests:  # an install or a step failed, and the test only records that it did
        text = "".join(evidence.text for evidence in diagnosed.found.diagnosis.evidence[:1])
    if not (failure := failure_in(text, [test])).error:
        raise Unreadable(problems.NOT_IN_RUN)
    # A run's category is the test's only where no other test could have decided it.
    category = outcome.category if len(outcome.failed_tests) <= 1 else "test"
    result = RunFailure(failure, run.id, run.url, run.started, category, text[:TEXT_KEPT])
    found = _cluster_around(files, outcome, test, text) if with_intervals else ClusterAssessment()
    if not found.unread and not diagnosed.unread:
        sources.memory.cache(key, msgspec.json.encode((result, found)), CACHE_SECONDS)
    return result, _cluster_note(found, run.started)


def _cluster_around(files: RunFiles, outcome: RunEnding, test: str, text: str) -> ClusterAssessment:
    """Only the conclusion that bears on this test, and its picture."""
    texts = {test: text} if outcome.failed_tests else {}
    found = assess_run(files, replace(outcome, failed_tests=tuple(texts), failure_texts=texts)).found
    conclusions = [c for c in found.conclusions if c.bears_on_a_run and (test in c.tests or not texts)][:1]
    return ClusterAssessment(
        conclusions=tuple(conclusions), chart=found.chart if conclusions else None, unread=found.unread
    )


def _cluster_note(found: ClusterAssessment, started: float) -> ClusterNote | None:
    if not found.conclusions:
        return None
    lead = found.lead
    return ClusterNote(
        started,
        cluster_words.aside(lead),
        cluster_words.suggestions(lead),
        lead.diagnosis.owner.component,
        cluster_words.timeline(found),
    )


def _duplicates(
    fetched: FetchedRegression, failed: Sequence[RunResult], common: Failure | None, session: SippySession, own_key: str
) -> list[Duplicate]:
    results, record = fetched.results, fetched.target.record
    runs = episodes(FailedRun(run.id, run.started, failed_tests=run.failed_tests) for run in failed)[-1]
    release = results.assessment.sample.release
    others = with_other_bugs(session.regressions(release), own_key) if release else []
    others = [other for other in others if not record or other.id != record.id]
    theirs = {
        other.id: _excerpt(other.failed_runs[-1].id, other.test_name, session)
        for other in (worth_comparing(others, results.assessment.test, results.component, runs) if common else ())
    }
    # Their errors come from excerpts, which may begin after the line that ours was read from.
    ours = [common, _excerpt(runs[-1].id, results.assessment.test, session)] if common and theirs else []
    return find_duplicates(record, runs, ours, others, theirs, own_key)
