"""Takes a snapshot of a PR, a job or a stream. It reads logs, so it runs where the analyses do."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.repositories import Repositories
from bot.clients.sources import Sources
from bot.failures.key import KEY_VERSION
from bot.features.pull.analysis.jobs import MOST_RUNS, FailedJob, failed_jobs
from bot.features.pull.analysis.state import PullState
from bot.features.pull.fetch import read_jobs
from bot.features.watch import messages
from bot.features.watch.analysis import DAY, marked
from bot.features.watch.outages import outages_snapshot
from bot.features.watch.records import Watched, WatchedEnding, WatchSnapshot
from bot.formats import releases
from bot.formats.links import PullLink, created_at, first_id_at
from bot.formats.prowjob import Finished, parse_record
from bot.messages.payload import cause_sentence
from bot.messages.run.cause import cause_in_brief
from bot.model.errors import BadRequest, Missing, Unavailable, Unread, Unreadable
from bot.payloads.analysis.causes import find_causes
from bot.payloads.triage import failed_attempts
from bot.runs.advice import RunReason
from bot.runs.diagnose import diagnose_run_deeply
from bot.runs.fetch.facts import FINISHED, RECORD_LIMIT
from bot.store.memory import recall
from bot.text.masking import mask

T = TypeVar("T")

NEWEST = 20
RECENT_SECONDS = 30 * DAY
# How long the advice on a PR's failed run is kept. Making it again reads the job's other runs.
ADVICE_SECONDS = 900
# GitHub calls that polling leaves for people's questions, with a token and without.
RESERVE, ANONYMOUS_RESERVE = 1000, 20
AT_ONCE = 4


def take_snapshot(watched: Watched, handled: frozenset[str] | None, sources: Sources) -> WatchSnapshot:
    """Reads how the watched thing stands now.

    It leaves out the `handled` endings, and any that cannot be read just now. A watch's first snapshot has None.
    """
    return {"pull": _pull, "job": _job, "stream": _stream, "repo": outages_snapshot}[watched.kind](
        watched, handled, sources
    )


def _pull(watched: Watched, handled: frozenset[str] | None, sources: Sources) -> WatchSnapshot:
    sources = sources.for_one_report()
    github, left = sources.github, sources.github.requests_left
    if handled is not None and left is not None and left < (ANONYMOUS_RESERVE if github.is_anonymous else RESERVE):
        raise Unavailable(messages.SAVING_CALLS)
    name, _, number = watched.name.partition("#")
    org, _, repo = name.partition("/")
    pull = Repositories.of(sources).pull(PullLink(org, repo, int(number)))
    if pull.state != "open":
        return WatchSnapshot(closed="merged" if pull.merged else "closed")
    org, _, repo = pull.base.repo.full_name.partition("/")
    policy, statuses = sources.policy.github, tuple(github.statuses(org, repo, pull.head_sha))
    link, rules = PullLink(org, repo, int(number)), policy.rules_for(org, repo, pull.base.ref)
    state = PullState(link, pull, rules, policy.bots, statuses)
    jobs = [job for job in failed_jobs(state) if (job.is_prow or job.required) and _id(job) not in (handled or ())]
    # Someone is waiting for a first snapshot. It must still list every failure, or the rest would be taken for news.
    most = MOST_RUNS if handled is None else len(jobs)
    endings = _read_each(partial(_failed_job, sources=sources), jobs[:most], handled)
    endings += map(_unread_job, jobs[most:])
    return WatchSnapshot(tuple(endings), sha=pull.head_sha, running=len(state.pending))


def _id(job: FailedJob) -> str:
    return job.run_id or f"{job.status.context} {job.status.updated_at}"


def _failed_job(job: FailedJob, sources: Sources) -> WatchedEnding:
    key = f"watch:{KEY_VERSION}:{job.status.target_url}:{_id(job)}:{job.required}"
    if kept := recall(sources.memory, key, WatchedEnding):
        return kept
    [job], reports = read_jobs([job], sources)
    if job.unread and job.unread.outage:
        raise Unavailable(job.unread.error)
    report = next(iter(reports.values()), None)
    if not (report and job.diagnosis and job.blocks):
        return _unread_job(job)
    cause = marked(job.diagnosis, [job.short_context], mask(report.cause or report.verdict.summary))
    outage_ended = job.diagnosis.advice.reason == RunReason.OUTAGE_ENDED
    # Without Sippy or the other runs, advice falls back to a retest although nothing has changed.
    is_guess = job.action == "retest" and not outage_ended and any(item.outage for item in report.unread)
    ending = replace(
        _unread_job(job),
        causes=(cause,),
        advice=None if is_guess else job.action,
        outage_ended=outage_ended,
        is_readable=True,
    )
    sources.memory.cache(key, msgspec.json.encode(ending), ADVICE_SECONDS)
    return ending


def _unread_job(job: FailedJob) -> WatchedEnding:
    cause = marked(None, [job.short_context], mask(messages.without_log(job.description)))
    url = job.status.target_url or ""
    ending = WatchedEnding(_id(job), "failed" if job.blocks else "void", job.short_context, url, (cause,))
    return replace(ending, advice=job.action, command=job.command, is_readable=False)


def _job(watched: Watched, handled: frozenset[str] | None, sources: Sources) -> WatchSnapshot:
    gcs, job = sources.gcs, watched.name
    bucket, start = gcs.bucket_of(job, watched.bucket), first_id_at(time.time() - RECENT_SECONDS)
    ids = sorted(filter(str.isdecimal, gcs.folders(bucket, f"logs/{job}", start)), key=int)[-NEWEST:]
    if not ids and handled is None:
        runs_on_pulls = gcs.files(bucket, f"pr-logs/directory/{job}", "*.txt", start)
        raise BadRequest(messages.runs_on_pulls(job) if runs_on_pulls else messages.no_recent_run(job))

    def read_result(run_id: str) -> WatchedEnding | None:
        files = gcs.run(bucket, f"logs/{job}/{run_id}")
        try:
            state = parse_record(files.read(FINISHED, RECORD_LIMIT), Finished).state
        except Unavailable:
            raise
        except Unreadable:
            return WatchedEnding(run_id, "void") if time.time() - (created_at(run_id) or 0) > DAY else None
        if state not in ("success", "failure", "error"):
            return WatchedEnding(run_id, "void")
        return WatchedEnding(run_id, "passed" if state == "success" else "failed", job, files.url() or "")

    def explain(ending: WatchedEnding) -> WatchedEnding:
        diagnosed = diagnose_run_deeply(gcs.run(bucket, f"logs/{job}/{ending.id}"), sources)
        cause = marked(diagnosed.found.diagnosis, [job], mask(cause_in_brief(diagnosed.found)))
        _raise_any_outage(diagnosed.unread if cause.is_vague else ())
        return replace(ending, causes=(cause,))

    endings = _read_each(read_result, [run_id for run_id in ids if run_id not in (handled or ())], handled)
    return WatchSnapshot(_explained(endings, explain, handled), oldest=ids[0] if ids else "")


def _stream(watched: Watched, handled: frozenset[str] | None, sources: Sources) -> WatchSnapshot:
    stream = watched.name
    tags = sources.releases.tags(stream)[:NEWEST][::-1]
    page = f"{sources.releases.url(stream)}/releasestream/{stream}/release"
    endings = [
        WatchedEnding(tag.name, "passed" if tag.phase == "Accepted" else "failed", tag.name, f"{page}/{tag.name}")
        for tag in tags
        if tag.phase in releases.FINISHED and tag.name not in (handled or ())
    ]

    def explain(ending: WatchedEnding) -> WatchedEnding:
        try:
            payload = sources.releases.payload(stream, ending.id)
        except Missing:
            return replace(ending, state="void")
        runs = failed_attempts(payload, sources)
        _raise_any_outage([item for run in runs if not run.found for item in run.unread])
        causes = (
            marked(cause.found.diagnosis if cause.found else None, cause.jobs, mask(cause_sentence(cause)))
            for cause in find_causes(payload, runs)
        )
        return replace(ending, causes=tuple(causes))

    return WatchSnapshot(_explained(endings, explain, handled), oldest=tags[0].name if tags else "")


def _explained(
    endings: Sequence[WatchedEnding], explain: Callable[[WatchedEnding], WatchedEnding], handled: frozenset[str] | None
) -> tuple[WatchedEnding, ...]:
    """The endings, with the causes of those that failed.

    A first snapshot explains only the newest result. A later one stops at an outage, so that news keeps its order.
    """
    newest = [ending for ending in endings if ending.state != "void"][-1:]
    done: list[WatchedEnding] = []
    for ending in endings:
        is_wanted = ending.state == "failed" and (handled is not None or ending in newest)
        try:
            done.append(explain(ending) if is_wanted else ending)
        except Unreadable:
            if handled is None or not done:
                raise
            break
    return tuple(done)


def _raise_any_outage(unread: Sequence[Unread]) -> None:
    """Fails the poll, since a cause that an outage hides would be reported as unknown and never read again."""
    if outage := next((item for item in unread if item.outage), None):
        raise Unavailable(outage.reason)


def _read_each(
    read: Callable[[T], WatchedEnding | None], items: Sequence[T], handled: frozenset[str] | None
) -> list[WatchedEnding]:
    """The endings that could be read. Raises if there are none, or if a first snapshot would miss any."""
    results = in_parallel(read, items, AT_ONCE)
    endings = [result for result in results if isinstance(result, WatchedEnding)]
    errors = [result for result in results if isinstance(result, Unreadable)]
    if errors and (handled is None or not endings):
        raise errors[0]
    return endings
