"""Fetches what a digest needs, in a bounded number of calls, and refuses to make one from missing or stale data."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Literal

from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.config.digests import Scope, squeezed, with_parents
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
from bot.model.errors import BadRequest, Unavailable, Unreadable
from bot.runs.history.regressions import job_history
from bot.statistics.job_history import JobHistory

STALE_SECONDS = 36 * 3600
STALE_JOB_SECONDS = 14 * 86_400
MOST_ERROR_LOOKUPS = 15
MOST_RECOVERY_CHECKS = 10
TESTS_CHECKED_A_CAUSE = 2


def resolve(scope: Scope, sources: Sources) -> Scope:
    """The scope with its view and components spelt as Sippy spells them. Raises BadRequest with the nearest names."""
    if not scope.view:
        return scope
    view = _view(scope.view, sources)
    names = _report(view, sources).components if scope.named_components else ()
    families = {parent for name in names for parent in with_parents(name)}
    chosen = {_one_of(name, families, "component") for name in scope.components}
    components = tuple(sorted(name for name in chosen if chosen.isdisjoint(with_parents(name)[:-1])))
    return Scope(view.name, (), scope.component and _one_of(scope.component, names, "component"), components)


def check_scope(scope: Scope, now: float, sources: Sources) -> Scope:
    """As `resolve`, and refuses a job that has not run lately, which is most often a misspelt one."""
    start = first_id_at(now - STALE_JOB_SECONDS)
    for job in scope.jobs:
        gcs, bucket = sources.gcs, sources.gcs.bucket_of(job)
        if not (gcs.folders(bucket, f"logs/{job}", start) or gcs.files(bucket, f"pr-logs/directory/{job}", "*", start)):
            raise BadRequest(problems.idle_job(job, STALE_JOB_SECONDS // 86_400))
    return resolve(scope, sources)


def fetch_snapshot(
    scope: Scope, ledger: Ledger | None, now: float, sources: Sources
) -> tuple[Snapshot, dict[str, int]]:
    """Today's regressions and, for each announced cause that has ended, how many of its tests were seen to pass."""
    if scope.view:
        snapshot = _view_snapshot(_view(scope.view, sources), scope, sources, now)
        snapshot = _with_known_issues(_with_failures(snapshot, ledger, sources), sources)
        return snapshot, _passing_in_sippy(ended_causes(snapshot, ledger or Ledger()), sources)
    histories, caveats = _histories(scope.jobs, sources, now)
    snapshot = jobs_snapshot(list(histories.values()), sources.policy.prows, now, caveats)
    return snapshot, {
        cause[0].cause: _passing_in_jobs(cause, histories) for cause in ended_causes(snapshot, ledger or Ledger())
    }


def _view(name: str, sources: Sources) -> View:
    views = {view.name: view for view in sources.sippy.views()}
    if not views:
        raise Unavailable(problems.NO_VIEWS)
    return views[_one_of(f"{name}-main" if f"{name}-main" in views else name, views, "view")]


def _one_of(wanted: str, names: Collection[str], kind: Literal["view", "component"]) -> str:
    plain, key = {squeezed(name): name for name in sorted(names)}, squeezed(wanted)
    if key in plain:
        return plain[key]
    near = [name for name in plain if key in name][:5] or get_close_matches(key, plain, n=3, cutoff=0.5)
    raise BadRequest(problems.unknown_name(kind, wanted, [plain[name] for name in near], names))


def _report(view: View, sources: Sources) -> ViewReport:
    report = sources.sippy.view_report(view.name)
    if not report.components or not report.generated:
        raise Unavailable(problems.empty_report(view.name))
    if not report.has_samples:
        raise Unavailable(problems.no_recent_runs(view.name))
    return report


def _view_snapshot(view: View, scope: Scope, sources: Sources, now: float) -> Snapshot:
    report = _report(view, sources)
    if report.generated and now - report.generated > STALE_SECONDS:
        raise Unavailable(problems.stale_report(view.name, report.generated))
    return view_snapshot(view, scope, report, sources.sippy.regressions(view.sample.release), sources.sippy.base_url)


def _with_failures(snapshot: Snapshot, ledger: Ledger | None, sources: Sources) -> Snapshot:
    """Looks up the error of each top group's leader. The same error then joins groups that share no run."""
    leaders = [group.members[0] for group in shown_groups(snapshot, ledger)[:MOST_ERROR_LOOKUPS]]
    results = in_parallel(lambda r: with_failure(r, sources.sippy.outputs(snapshot.release, r.test)), leaders, most=4)
    found = {result.key: result for result in results if isinstance(result, ListedRegression)}
    caveats = (*snapshot.caveats, Caveat("errors-unread")) if len(found) < len(leaders) else snapshot.caveats
    # An error that cannot be read today keeps its known issue and its group.
    earlier = ledger.failures if ledger else {}
    regressions = (found.get(r.key, r) for r in snapshot.regressions)
    kept = tuple(replace(r, failure=r.failure or earlier.get(r.key)) for r in regressions)
    return replace(snapshot, regressions=kept, caveats=caveats)


def _with_known_issues(snapshot: Snapshot, sources: Sources) -> Snapshot:
    try:
        issues = known_issues_of([r.failure for r in snapshot.regressions if r.failure], sources.database)
        # An entry lapses unless its failure is seen again.
        for r in snapshot.regressions:
            if sources.database and r.failure and (issue := issues.get(r.failure)) and r.last_failure > issue.seen_at:
                KnownIssues(sources.database).seen_again(issue, r.last_failure)
    except SQLAlchemyError:
        return replace(snapshot, caveats=(*snapshot.caveats, Caveat("known-unread")))
    regressions = (
        with_known_issue(r, issues[r.failure], snapshot.release) if r.failure and r.failure in issues else r
        for r in snapshot.regressions
    )
    return replace(snapshot, regressions=tuple(regressions))


def _passing_in_sippy(causes: Sequence[Sequence[Announcement]], sources: Sources) -> dict[str, int]:
    """A test also leaves Sippy's list when it stops running, so leaving is not proof of recovery."""

    def confirmed(cause: Sequence[Announcement]) -> int:
        worst = sorted(cause, key=lambda told: -told.rate)[:TESTS_CHECKED_A_CAUSE]
        return len(worst) * all(has_recovered(told, sources.sippy.details(told.probe).analyses[0]) for told in worst)

    results = in_parallel(confirmed, causes[:MOST_RECOVERY_CHECKS], most=4)
    return {
        cause[0].cause: result if isinstance(result, int) else 0 for cause, result in zip(causes, results, strict=False)
    }


def _histories(jobs: Sequence[str], sources: Sources, now: float) -> tuple[dict[str, JobHistory], list[Caveat]]:
    histories, caveats = {}, []
    for job in jobs:
        try:
            history, unread = job_history(job, sources)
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
    """A break that has aged out of the sample also leaves the list, so recent passes are required."""
    recovered = {(job, found.test) for job, history in histories.items() for g in history.recovered for found in g}
    return len(cause) * all((told.probe["job"], told.test) in recovered for told in cause)
