"""Finds finished runs, in Deck's list or in the bucket. It uses no database, so any process can do it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from bot.clients.access import may_show, openness, run_origin, speaking_to
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.config.prow import Prow, Prows
from bot.formats.links import RunLink, first_id_at, is_name, parse_link
from bot.formats.prowjob import Finished, ProwJob, describe_job, parse_record, repositories_of
from bot.index.feed.store import BucketJob
from bot.index.records import IndexedRun, IndexScope, RunState, indexed_run
from bot.model.errors import Denied, Missing, Unavailable, Unreadable
from bot.model.privacy import WORLD, TextOrigin
from bot.runs.analysis.verdict import PROWJOB
from bot.runs.fetch.facts import FINISHED, RECORD_LIMIT
from bot.runs.fetch.listing import POINTERS, pointed_at

if TYPE_CHECKING:
    from bot.clients.gcs import Gcs

LOGS, PULLS = "logs", "pr-logs/pull"
# A repository's jobs are those that ran on its newest PRs.
NEWEST_PULLS = 10
AT_ONCE = 8
OPENNESS_SECONDS = 6 * 3600

_STATES: dict[str, RunState] = {"success": "passed", "failure": "failed", "error": "failed", "aborted": "void"}


class ListedRun(NamedTuple):
    """`repos` are all that the run cloned, any of which may be private."""

    run: IndexedRun
    place: BucketJob
    repos: tuple[str, ...]


class DeckList(NamedTuple):
    """`oldest` is when the oldest of all the runs that Deck still lists began.

    Of the runs that were known already, it has only the repositories and jobs, since there may be tens of thousands.
    """

    runs: list[ListedRun]
    known_jobs: set[tuple[str, BucketJob]]
    oldest: float | None


class JobPage(NamedTuple):
    """`before` is the id below which runs are still to be listed, or empty if none is."""

    runs: list[ListedRun]
    before: str


def prow_of(scope: IndexScope, prows: Prows) -> Prow:
    return prows.of_repo(scope.name) if scope.kind == "repo" else prows.pick(job=scope.name)


def list_in_deck(prow: Prow, scopes: Sequence[IndexScope], known: set[int], sources: Sources) -> DeckList:
    """The scopes' finished runs whose `number` is not `known`."""
    from bot.clients.deck import list_runs

    oldest: float | None = None
    known_jobs: set[tuple[str, BucketJob]] = set()

    def keep(job: ProwJob) -> ListedRun | None:
        nonlocal oldest
        if started := job.status.startTime:
            oldest = min(oldest or started.timestamp(), started.timestamp())
        repo = next(iter(repositories_of(job)), "")
        if job.status.state not in _STATES or not any(scope.has(repo, job.spec.job) for scope in scopes):
            return None
        link = parse_link(job.status.url)
        if not isinstance(link, RunLink) or not link.path:
            return None
        with suppress(Denied):  # a private bucket, or one that is not this bot's to read
            listed = _listed(sources.gcs, sources.gcs.readable(link.bucket), link.path, job)
            if not listed or listed.run.number not in known:
                return listed
            known_jobs.add((listed.run.repo, listed.place))
        return None

    runs = list_runs(prow, sources.retry, keep, *_deck_filter(scopes))
    return DeckList(runs, known_jobs, oldest)


def _deck_filter(scopes: Sequence[IndexScope]) -> tuple[str, str]:
    """The organisation and the repository that all the scopes are in, as far as there is one."""
    names = [scope.name.partition("/")[::2] if scope.kind == "repo" else ("*", "*") for scope in scopes]
    orgs, repos = zip(*names, strict=True)
    # Scopes are in lower case, and Deck matches exactly.
    org = orgs[0] if len(set(orgs)) == 1 and "*" not in orgs[0] else ""
    return org, repos[0] if org and len(set(repos)) == 1 and "*" not in repos[0] else ""


def find_jobs(scope: IndexScope, sources: Sources) -> list[BucketJob]:
    """The scope's jobs, from the bucket alone. Of a repository's, it finds only the presubmits."""
    gcs, prow = sources.gcs, prow_of(scope, sources.policy.prows)
    if scope.kind == "job":
        bucket = gcs.bucket_of(scope.name) if scope.is_exact else prow.default_bucket
        start = scope.name.partition("*")[0]
        end = start + ("0" if scope.is_exact else "~")  # "0" follows "/"
        listed = ((folder, gcs.folders(bucket, folder, start, end)) for folder in (LOGS, POINTERS))
        return [BucketJob(job, bucket, folder) for folder, jobs in listed for job in jobs if scope.has(job=job)]
    bucket = prow.default_bucket
    found = in_parallel(lambda pull: gcs.folders(bucket, pull), _newest_pulls(scope, prow, gcs), AT_ONCE)
    if error := next((one for one in found if isinstance(one, Unreadable)), None):
        raise error
    names = {job for jobs in found if isinstance(jobs, list) for job in jobs if is_name(job)}
    return [BucketJob(job, bucket, POINTERS) for job in sorted(names)]


def _newest_pulls(scope: IndexScope, prow: Prow, gcs: "Gcs") -> Iterator[str]:
    bucket = prow.default_bucket
    # Digits sort before letters, and the default repository's PRs stand among the other repositories' folders.
    for folder in ("", *(name for name in gcs.folders(bucket, PULLS, "A") if not name.isdecimal())):
        if scope.has(repo=prow.repo_in_path(folder)):
            above = f"{PULLS}/{folder}".rstrip("/")
            numbers = sorted(filter(str.isdecimal, gcs.folders(bucket, above, end=":")), key=int)
            yield from (f"{above}/{number}" for number in numbers[-NEWEST_PULLS:])


def list_in_bucket(
    place: BucketJob, since: float, before: str, known: frozenset[str], most: int, sources: Sources
) -> JobPage:
    """The newest `most` of the job's runs since a time that are below the id `before` and are not `known`."""
    gcs, start, above = sources.gcs, first_id_at(since), f"{place.folder}/{place.job}"
    if place.folder == POINTERS:
        files = gcs.files(place.bucket, above, start=start, end=before)
        names = [file.path.rpartition("/")[2].removesuffix(".txt") for file in files]
    else:
        names = gcs.folders(place.bucket, above, start, before)
    ids = [name for name in names if name.isascii() and name.isdecimal() and name not in known]
    ids = sorted((i for i in ids if int(start) <= int(i) and (not before or int(i) < int(before))), key=int)[::-1]

    def read(run_id: str) -> ListedRun | None:
        path = pointed_at(gcs, place.bucket, place.job, run_id) if place.folder == POINTERS else f"{above}/{run_id}"
        return _listed_from_files(gcs, place.bucket, path) if path else None

    results = in_parallel(read, ids[:most], AT_ONCE)
    if outage := next((one for one in results if isinstance(one, Unavailable)), None):
        raise outage
    return JobPage([one for one in results if isinstance(one, ListedRun)], ids[most - 1] if ids[most:] else "")


def only_public(listed: Sequence[ListedRun], sources: Sources) -> list[IndexedRun]:
    """The runs that cloned no private repository. Raises Unavailable while GitHub cannot say."""

    def is_public(name: str) -> bool:
        if (kept := sources.memory.cached(key := f"is-public:{name}")) is None:
            try:
                kept = b"1" if openness(TextOrigin("repository", name), sources) == "open" else b""
            except Denied as error:
                raise Unavailable(str(error)) from error
            sources.memory.cache(key, kept, OPENNESS_SECONDS)
        return bool(kept)

    world = speaking_to(WORLD, sources)
    public = {name for name in sorted({name for one in listed for name in one.repos}) if is_public(name)}
    return [
        one.run
        for one in listed
        if public.issuperset(one.repos)
        and (one.repos or may_show([run_origin(one.run.job, "", sources.policy)], world))
    ]


def _listed_from_files(gcs: "Gcs", bucket: str, path: str) -> ListedRun | None:
    """Prow's own record has it all. Where that is missing or was not updated at the end, the pod's has the result."""
    files, job = gcs.run(bucket, path), None
    with suppress(Missing):
        job = parse_record(files.read(PROWJOB, RECORD_LIMIT), ProwJob)
    is_over = job and job.status.state in _STATES
    finished = None if is_over else parse_record(files.read(FINISHED, RECORD_LIMIT), Finished)
    return _listed(gcs, bucket, path, job, finished)


def _listed(
    gcs: "Gcs", bucket: str, path: str, record: ProwJob | None, finished: Finished | None = None
) -> ListedRun | None:
    described = describe_job(f"{bucket}/{path}", gcs.prows, record, None, finished)
    run, (*_, job, run_id) = described.run, ["", *path.split("/")]
    if described.state not in _STATES or not (run.started and is_name(job) and run_id.isdecimal()):
        return None
    indexed = indexed_run(run, gcs.run(bucket, path).url(), _STATES[described.state])
    repos = (repositories_of(record) if record else ()) or tuple(filter(None, [indexed.repo]))
    return ListedRun(replace(indexed, repo=next(iter(repos), "").lower()), bucket_job(bucket, path), repos)


def bucket_job(bucket: str, path: str) -> BucketJob:
    """Where the job of the run at this path is listed."""
    return BucketJob(path.split("/")[-2], bucket, POINTERS if path.startswith("pr-logs/") else LOGS)
