"""Fetches the PRs that entered the product when a regression began, and matches them to its failure."""

from contextlib import suppress
from functools import partial
from itertools import pairwise

from bot.changes.fetch import read_changes
from bot.changes.matching import FailureText, match_changes, to_blame
from bot.clients.artifacts import RunFiles
from bot.clients.sippy import Sippy
from bot.config.prow import BUILT_IN
from bot.features.regression.analysis.onset import Onset, PayloadChanges
from bot.features.regression.analysis.suspects import MOST_SUSPECTS, RegressionSuspects, SuspectsGap, candidates_among
from bot.features.regression.fetch_targets import SippySession
from bot.features.regression.messages import problems
from bot.formats.links import RunLink, parse_link
from bot.formats.prowjob import ProwJob, describe_job, parse_record
from bot.formats.readiness import PayloadPull, RunResult
from bot.formats.tested_code import payload_in_log
from bot.model.errors import Missing, Unread, Unreadable
from bot.runs.fetch.tested import start_of_log
from bot.runs.locate import locate_run
from bot.statistics.shared_runs import DAY

MOST_GOOD_RUNS_TRIED = 4
MOST_PAYLOADS = 6
CACHE_SECONDS = 30 * DAY
# A payload's name is its stream and then the time it was built, as in 4.22.0-0.nightly-2026-03-02-101500.
_BUILT_AT = len("-2026-03-02-101500")


def find_suspects(onset: Onset, release: str, failure: FailureText, session: SippySession) -> RegressionSuspects:
    changes = _changes(onset, release, session)
    if isinstance(changes, SuspectsGap):
        return RegressionSuspects(changes)
    candidates, unread = read_changes(candidates_among(changes.pulls), [failure], session.sources)
    session.unread += unread
    matches = match_changes(failure, candidates)
    pages = f"{session.sources.settings.sippy_url}/sippy-ng/release/{release}/tags"
    return RegressionSuspects(
        changes=changes,
        candidates=tuple(change.pull for change in candidates),
        matches=tuple(matches[:MOST_SUSPECTS]),
        blamed=to_blame(matches),
        unread=sum(not change.is_read for change in candidates),
        pages={tag: f"{pages}/{tag}" for tag in changes.payloads[changes.skipped :]},
    )


def _changes(onset: Onset, release: str, session: SippySession) -> PayloadChanges | SuspectsGap:
    """The good run must have tested an earlier payload of the same stream: a pass on the bad payload was luck."""

    def is_other_job(run: RunResult) -> bool:
        return run.url.rpartition("/")[0] != onset.first_bad.url.rpartition("/")[0]

    if not onset.good:
        return SuspectsGap.NO_GOOD_RUN
    if len(bad := _payload_of(onset.first_bad, session)) <= _BUILT_AT:
        return SuspectsGap.NO_BAD_PAYLOAD
    stream = bad[:-_BUILT_AT]
    # Another job may not be affected at all, so its passes say less.
    for run in sorted(onset.good, key=is_other_job)[:MOST_GOOD_RUNS_TRIED]:
        if (good := _payload_of(run, session))[:-_BUILT_AT] == stream and good < bad:
            break
    else:
        return SuspectsGap.NO_GOOD_PAYLOAD
    tags = session.ask(problems.PAYLOADS, lambda sippy: sippy.payloads(release, stream))
    if tags is None:
        return SuspectsGap.PULLS_UNREAD
    payloads = sorted({bad, *(tag for tag in tags if tag[:-_BUILT_AT] == stream and good < tag < bad)})
    pulls: list[PayloadPull] = []
    # Sippy's diff leaves out the payloads in between, so each step is asked for.
    for before, after in list(pairwise([good, *payloads]))[-MOST_PAYLOADS:]:
        step = session.ask(
            problems.PULLS.format(payload=after), partial(Sippy.payload_diff, before=before, after=after)
        )
        if step is None:
            return SuspectsGap.PULLS_UNREAD
        pulls += step
    if not pulls and bad not in tags:
        return SuspectsGap.PAYLOAD_NOT_LISTED
    return PayloadChanges(run, good, tuple(payloads), tuple(pulls), max(0, len(payloads) - MOST_PAYLOADS))


def _payload_of(run: RunResult, session: SippySession) -> str:
    """Empty if neither Sippy nor the run's own files name it."""
    if tag := session.ask(problems.PAYLOADS, lambda sippy: sippy.payload(run.id), optional=True):
        return tag
    key, memory = f"run-payload:{run.id}", session.sources.memory
    if (kept := memory.cached(key)) is not None:
        return kept.decode()
    if not isinstance(link := parse_link(run.url), RunLink):
        return ""
    try:
        tag = _payload_in(locate_run(link, session.sources))
    except Missing:
        return ""
    except Unreadable as error:
        session.unread.append(Unread.because(problems.RUN_PAYLOAD.format(run=run.id), error))
        return ""
    memory.cache(key, tag.encode(), CACHE_SECONDS)
    return tag


def _payload_in(files: RunFiles) -> str:
    """Only runs that the release controller started have the annotation."""
    with suppress(Missing):
        prowjob = parse_record(files.read("prowjob.json"), ProwJob)
        if tag := describe_job(files.path, BUILT_IN, prowjob, None, None).run.payload:
            return tag
    return payload_in_log(files.scan("build-log.txt", start_of_log))
