"""Triages a payload in stages: its causes, then when each began and which PRs to suspect."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from msgspec.structs import replace

from bot.changes.fetch import read_changes
from bot.changes.matching import Change
from bot.clients.access import run_origin
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.formats.links import PayloadLink, RunLink
from bot.formats.releases import Payload
from bot.model.errors import Unread, Unreadable
from bot.payloads import unread as problems
from bot.payloads.analysis.blame import failure_text, needs_ranking, with_blame, with_revert
from bot.payloads.analysis.causes import find_causes
from bot.payloads.analysis.onset import find_onset, shows
from bot.payloads.fetch import StreamReader, read_all_attempts, read_informing, read_last_attempts
from bot.payloads.records import Blame, JobRun, PayloadCause, PayloadTriage, StreamHealth
from bot.runs.diagnose import diagnose_run, diagnose_run_deeply
from bot.runs.locate import locate_run
from bot.runs.records import DiagnosedRun
from bot.runs.second_reader import read_again

MOST_READ_AGAIN = 5


def payload_stages(link: PayloadLink, sources: Sources) -> Iterator[PayloadTriage]:
    """The triage in stages, each better than the last. The second reader comes last, and cannot change the blame."""
    for triage in _stages(link, sources):
        yield triage
    if sources.has_model and triage.causes:
        read = in_parallel(lambda cause: _read_again(cause, sources), triage.causes[:MOST_READ_AGAIN])
        causes = [own if isinstance(new, Unreadable) else new for own, new in zip(triage.causes, read, strict=False)]
        yield replace(triage, causes=(*causes, *triage.causes[MOST_READ_AGAIN:]))


def payload_triage(link: PayloadLink, sources: Sources) -> PayloadTriage:
    """The whole triage as records. Without a tag it is of the newest finished payload. Raises Unreadable."""
    *_, triage = _stages(link, sources)
    return triage


def stream_health(stream: str, sources: Sources) -> StreamHealth:
    """Whether the stream is blocked, and by what, with no onset or suspects. Raises Unreadable."""
    reader = StreamReader(stream, sources.releases)
    state = reader.state
    health = StreamHealth(state, reader.payload(state.finished) if state.finished else None)
    if not health.newest or not health.is_blocked:
        return health
    causes = find_causes(health.newest, failed_attempts(health.newest, sources))
    return replace(health, cause=causes[0] if causes else None)


def failed_attempts(payload: Payload, sources: Sources) -> list[JobRun]:
    """One diagnosed attempt of each of the payload's failed blocking jobs."""
    return read_all_attempts(payload, partial(_diagnose, sources, deeply=True))


def _diagnose(sources: Sources, link: RunLink, deeply: bool) -> DiagnosedRun:
    return (diagnose_run_deeply if deeply else diagnose_run)(locate_run(link, sources), sources)


def _stages(link: PayloadLink, sources: Sources) -> Iterator[PayloadTriage]:
    reader = StreamReader(link.stream, sources.releases)
    quickly, deeply = partial(_diagnose, sources, deeply=False), partial(_diagnose, sources, deeply=True)
    if not (tag := link.tag or reader.state.finished):
        raise problems.nothing_finished(link.stream)
    payload = reader.payload(tag)
    triage = PayloadTriage(payload, reader.state, find_causes(payload, read_last_attempts(payload, quickly)))
    yield triage
    if not triage.causes:
        return
    with ThreadPoolExecutor(1) as pool:
        informing = pool.submit(copy_context().run, read_informing, payload, deeply)
        causes: Sequence[PayloadCause] = find_causes(payload, read_all_attempts(payload, deeply))
        history = reader.history(tag, causes, deeply)
    causes = [_with_changes(replace(cause, onset=find_onset(cause, tag, history)), reader) for cause in causes]
    causes = [replace(c, informing=tuple(run.name for run in informing.result() if shows(c, run))) for c in causes]
    causes, unread = _with_suspects(causes, sources)
    causes = [_with_revert(cause, tag, reader) for cause in causes]
    causes.sort(key=lambda cause: (not cause.found, -len(cause.jobs), cause.blame != Blame.BLAMED))
    yield replace(triage, causes=tuple(causes), earlier=history, unread=(*reader.unread, *unread))


def _read_again(cause: PayloadCause, sources: Sources) -> PayloadCause:
    if not cause.found:
        return cause
    found = read_again(cause.found, [run_origin(cause.found.place.job, "", sources.policy)], sources)
    return replace(cause, runs=(replace(cause.runs[0], found=found), *cause.runs[1:]))


def _with_changes(cause: PayloadCause, reader: StreamReader) -> PayloadCause:
    if not cause.onset or not cause.onset.clear:
        return cause
    return replace(cause, changes=reader.changes(cause.onset.clear, cause.onset.earliest))


def _with_suspects(causes: Sequence[PayloadCause], sources: Sources) -> tuple[list[PayloadCause], list[Unread]]:
    ranked = [cause for cause in causes if needs_ranking(cause)]
    pulls = {pull.name: pull for cause in ranked if cause.changes for pull in cause.changes.pulls}
    candidates = [Change(name, pull.title, pull.images) for name, pull in pulls.items()]
    changes, unread = read_changes(candidates, [failure_text(cause) for cause in ranked], sources)
    return [with_blame(cause, {change.pull: change for change in changes}) for cause in causes], unread


def _with_revert(cause: PayloadCause, tag: str, reader: StreamReader) -> PayloadCause:
    if cause.blame != Blame.BLAMED or not cause.onset:
        return cause
    logs = reader.changelogs(cause.onset.clear)
    return with_revert(cause, {name: log.pulls for name, log in logs.items() if log}, tag)
