"""Fetches what a digest needs, in a bounded number of calls, and refuses to make one from missing or stale data."""

from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from bot.clients.artifacts import in_parallel
from bot.config.digests import Scope, squeezed, with_parents
from bot.config.prow import Prows
from bot.features.digest.analysis.ledger import Announcement, Ledger, ended_causes, has_recovered
from bot.features.digest.analysis.regressions import (
    Caveat,
    ListedRegression,
    Snapshot,
    jobs_snapshot,
    view_snapshot,
    with_failure,
    with_known_issue,
)
from bot.features.digest.analysis.summary import shown_groups
from bot.features.digest.messages import problems
from bot.formats.links import first_id_at
from bot.formats.readiness import View, ViewReport
from bot.index.known.recall import known_issues_of
from bot.index.known.store import KnownIssues
from bot.model.errors import BadRequest, Unavailable, Unread, Unreadable
from bot.statistics.job_history import JobHistory

if TYPE_CHECKING:
    from bot.clients.gcs import Gcs
    from bot.clients.sippy import Sippy
    from bot.store.database import Database

STALE_SECONDS = 36 * 3600
STALE_JOB_SECONDS = 14 * 86_400
MOST_ERROR_LOOKUPS = 15
MOST_RECOVERY_CHECKS = 10
TESTS_CHECKED_A_CAUSE = 2

ReadHistory = Callable[[str], tuple[JobHistory, tuple[Unread, ...]]]


def resolve_view(scope: Scope, sippy: "Sippy") -> Scope:
    """The scope with its view and components spelt as Sippy spells them. Raises BadRequest with the nearest names."""
    view = _view(scope.view, sippy)
    names = _report(view, sippy).components if scope.named_components else ()
    families = {parent for name in names for parent in with_parents(name)}
    chosen = {_one_of(name, families, "component") for name in scope.components}
    components = tuple(sorted(name for name in chosen if chosen.isdisjoint(with_parents(name)[:-1])))
    return Scope(view.name, (), scope.component and _one_of(scope.component, names, "component"), components)


def refuse_if_idle(job: str, now: float, gcs: "Gcs") -> None:
    """Raises BadRequest for a job that has not run lately, which is most often a misspelt one."""
    bucket, start = gcs.bucket_of(job), first_id_at(now - STALE_JOB_SECONDS)
    if not (gcs.folders(bucket, f"logs/{job}", start) or gcs.files(bucket, f"pr-logs/directory/{job}", "*", start)):
        raise BadRequest(problems.idle_job(job, STALE_JOB_SECONDS // 86_400))


def fetch_view(
    scope: Scope, ledger: Ledger | None, now: float, sippy: "Sippy", database: "Database | None"
) -> tuple[Snapshot, dict[str, int]]:
    """A view's regressions and, for each announced cause that has ended, how many of its tests were seen to pass."""
    snapshot = _view_snapshot(_view(scope.view, sippy), scope, sippy, now)
    snapshot = _with_known_issues(_with_failures(snapshot, ledger, sippy), database)
    return snapshot, _passing_in_sippy(ended_causes(snapshot, ledger or Ledger()), sippy)


def fetch_jobs(
    jobs: Sequence[str], ledger: Ledger | None, now: float, read_history: ReadHistory, prows: Prows
) -> tuple[Snapshot, dict[str, int]]:
    """As `fetch_view`, from the jobs' own runs."""
    histories, caveats = _histories(jobs, read_history, now)
    snapshot = jobs_snapshot(list(histories.values()), prows, now, caveats)
    return snapshot, {
        cause[0].cause: _passing_in_jobs(cause, histories) for cause in ended_causes(snapshot, ledger or Ledger())
    }


def _view(name: str, sippy: "Sippy") -> View:
    views = {view.name: view for view in sippy.views()}
    if not views:
        raise Unavailable(problems.NO_VIEWS)
    return views[_one_of(f"{name}-main" if f"{name}-main" in views else name, views, "view")]


def _one_of(wanted: str, names: Collection[str], kind: Literal["view", "component"]) -> str:
    plain, key = {squeezed(name): name for name in sorted(names)}, squeezed(wanted)
    if key in plain:
        return plain[key]
    near = [name for name in plain if key in name][:5] or get_close_matches(key, plain, n=3, cutoff=0.5)
    raise BadRequest(problems.unknown_name(kind, wanted, [plain[name] for name in near], names))


def _report(view: View, sippy: "Sippy") -> ViewReport:
    report = sippy.view_report(view.name)
    if not report.components or not report.generated:
        raise Unavailable(problems.empty_report(view.name))
    if not report.has_samples:
        raise Unavailable(problems.no_recent_runs(view.name))
    return report


def _view_snapshot(view: View, scope: Scope, sippy: "Sippy", now: float) -> Snapshot:
    report = _report(view, sippy)
    if report.generated and now - report.generated > STALE_SECONDS:
        raise Unavailable(problems.stale_report(view.name, report.generated))
    return view_snapshot(view, scope, report, sippy.regressions(view.sample.release), sippy.base_url)


def _with_failures(snapshot: Snapshot, ledger: Ledger | None, sippy: "Sippy") -> Snapshot:
    """Looks up the error of each top group's leader. The same error then joins groups that share no run."""
    leaders = [group.members[0] for group in shown_groups(snapshot, ledger)[:MOST_ERROR_LOOKUPS]]
    results = in_parallel(lambda r: with_failure(r, sippy.outputs(snapshot.release, r.test)), leaders, most=4)
    found = {result.key: result for result in results if isinstance(result, ListedRegression)}
    caveats = (*snapshot.caveats, Caveat("errors-unread")) if len(found) < len(leaders) else snapshot.caveats
    # An error that cannot be read today keeps its known issue and its group.
    earlier = ledger.failures if ledger else {}
    regressions = (found.get(r.key, r) for r in snapshot.regressions)
    kept = tuple(replace(r, failure=r.failure or earlier.get(r.key)) for r in regressions)
    return replace(snapshot, regressions=kept, caveats=caveats)


def _with_known_issues(snapshot: Snapshot, database: "Database | None") -> Snapshot:
    try:
        issues = known_issues_of([r.failure for r in snapshot.regressions if r.failure], database)
        # An entry lapses unless its failure is seen again.
        for r in snapshot.regressions:
            if database and r.failure and (issue := issues.get(r.failure)) and r.last_failure > issue.seen_at:
                KnownIssues(database).seen_again(issue, r.last_failure)
    except SQLAlchemyError:
        return replace(snapshot, caveats=(*snapshot.caveats, Caveat("known-unread")))
    regressions = (
        with_known_issue(r, issues[r.failure], snapshot.release) if r.failure and r.failure in issues else r
        for r in snapshot.regressions
    )
    return replace(snapshot, regressions=tuple(regressions))


def _passing_in_sippy(causes: Sequence[Sequence[Announcement]], sippy: "Sippy") -> dict[str, int]:
    """How many of each cause's tests pass again. Leaving Sippy's list is no proof: a test may have stopped running."""

    def confirmed(cause: Sequence[Announcement]) -> int:
        worst = sorted(cause, key=lambda announced: -announced.rate)[:TESTS_CHECKED_A_CAUSE]
        return len(worst) * all(
            has_recovered(announced, sippy.details(announced.probe).analyses[0]) for announced in worst
        )

    results = in_parallel(confirmed, causes[:MOST_RECOVERY_CHECKS], most=4)
    return {
        cause[0].cause: result if isinstance(result, int) else 0 for cause, result in zip(causes, results, strict=False)
    }


def _histories(
    jobs: Sequence[str], read_history: ReadHistory, now: float
) -> tuple[dict[str, JobHistory], list[Caveat]]:
    histories, caveats = {}, []
    for job in jobs:
        try:
            history, unread = read_history(job)
        except Unavailable:
            raise
        except Unreadable as error:
            caveats.append(Caveat("job-unreadable", job, str(error)))
            continue
        if outages := [item.reason for item in unread if item.outage]:
            raise Unavailable(outages[0])
        caveats += [Caveat("runs-unread", job, item.reason, item.source) for item in unread[:1]]
        if not history.judged or now - max(run.started for run in history.runs) > STALE_JOB_SECONDS:
            caveats.append(Caveat("too-few-runs", job))
        else:
            histories[job] = history
    if not histories:
        raise Unreadable(" ".join(map(problems.note, caveats)))
    return histories, caveats


def _passing_in_jobs(cause: Sequence[Announcement], histories: dict[str, JobHistory]) -> int:
    """How many of the cause's tests passed lately. A break also leaves the list by ageing out of the sample."""
    recovered = {(job, found.test) for job, history in histories.items() for g in history.recovered for found in g}
    return len(cause) * all((announced.probe["job"], announced.test) in recovered for announced in cause)
