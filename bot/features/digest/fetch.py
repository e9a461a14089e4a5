"""Fetches what a digest needs, in a bounded number of calls, and refuses to make one from missing or stale data."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from urllib.parse import urlencode

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.config.digests import Scope
from bot.features.digest.analysis.ledger import Ledger, Told, gone, has_recovered
from bot.features.digest.analysis.regressions import Board, Tracked, jobs_board, view_board, with_error
from bot.features.digest.analysis.summary import Digest, Entry, shown_groups, summarize
from bot.features.history.analysis.detection import JobHistory
from bot.features.history.answer import job_history
from bot.formats.readiness import View, ViewReport
from bot.model.errors import BadRequest, Unavailable, Unreadable
from bot.text.masking import mask_all
from bot.text.wording import clip, listed, sentence

STALE_SECONDS = 36 * 3600
STALE_JOB_SECONDS = 14 * 86_400
MOST_ERROR_LOOKUPS = 15
MOST_RECOVERY_CHECKS = 10
TESTS_CHECKED_A_CAUSE = 2


def resolve(scope: Scope, sources: Sources) -> Scope:
    """The scope with its view and component spelt as Sippy spells them. Raises BadRequest with the nearest names."""
    if not scope.view:
        return scope
    view = _view(scope.view, sources)
    component = scope.component and _one_of(scope.component, _report(view, sources).components, "component")
    return Scope(view.name, component=component)


def make_digest(scope: Scope, ledger: Ledger | None, today: datetime, sources: Sources) -> tuple[Digest, Ledger]:
    """Without a ledger, the digest is a baseline."""
    now, scope = today.timestamp(), resolve(scope, sources)
    if scope.view:
        board = _view_board(_view(scope.view, sources), sources, now)
        board = replace(board, regressions=tuple(r for r in board.regressions if scope.component in ("", r.component)))
        board = _with_errors(board, ledger, sources)
        passing = _passing_in_sippy(gone(board, ledger or Ledger()), sources)
    else:
        histories, notes = _histories(scope.jobs, sources, now)
        board = jobs_board(list(histories.values()), sources.policy.prow.deck_url, now, notes)
        passing = {cause[0].cause: _passing_in_jobs(cause, histories) for cause in gone(board, ledger or Ledger())}
    digest, ledger = summarize(scope.title, board, ledger, passing, today, scope.component)
    digest = msgspec.convert(mask_all(msgspec.to_builtins(digest)), Digest)
    entries = tuple(replace(entry, file_bug_url=_file_bug_url(entry, sources)) for entry in digest.entries)
    return replace(digest, entries=entries), ledger


def _view(name: str, sources: Sources) -> View:
    views = {view.name: view for view in sources.sippy.views()}
    if not views:
        raise Unavailable("Sippy lists no views at present.")
    return views[_one_of(f"{name}-main" if f"{name}-main" in views else name, views, "view")]


def _one_of(wanted: str, names: Collection[str], kind: str) -> str:
    plain = {re.sub(r"\s", "", name.lower()): name for name in names}
    key = re.sub(r"\s", "", wanted.lower())
    if key in plain:
        return plain[key]
    near = [name for name in plain if key in name][:5] or get_close_matches(key, plain, n=3, cutoff=0.5)
    hint = f"Did you mean {' or '.join(plain[n] for n in near)}?" if near else f"It has {listed(sorted(names), 6)}."
    raise BadRequest(f'Sippy has no {kind} "{clip(wanted, 80)}". {hint}')


def _report(view: View, sources: Sources) -> ViewReport:
    report = sources.sippy.view_report(view.name)
    if not report.components or not report.generated:
        raise Unavailable(f"Sippy's report for {view.name} is empty.")
    if not report.has_samples:
        raise Unavailable(f"Sippy has no recent runs for {view.name}.")
    return report


def _view_board(view: View, sources: Sources, now: float) -> Board:
    report = _report(view, sources)
    if report.generated and now - report.generated > STALE_SECONDS:
        made = datetime.fromtimestamp(report.generated, UTC)
        raise Unavailable(f"Sippy's data for {view.name} is stale: it was made on {made:%F} at {made:%H:%M} UTC.")
    return view_board(view, report, sources.sippy.regressions(view.sample.release), sources.sippy.base_url)


def _with_errors(board: Board, ledger: Ledger | None, sources: Sources) -> Board:
    """Looks up the error of each top group's leader. The same error then joins groups that share no run."""
    leaders = [group.members[0] for group in shown_groups(board, ledger)[:MOST_ERROR_LOOKUPS]]
    results = in_parallel(lambda r: with_error(r, sources.sippy.outputs(board.release, r.test)), leaders, most=4)
    found = {result.key: result for result in results if isinstance(result, Tracked)}
    notes = ("Some error messages could not be read from Sippy.",) if len(found) < len(leaders) else ()
    return replace(board, regressions=tuple(found.get(r.key, r) for r in board.regressions), notes=board.notes + notes)


def _passing_in_sippy(causes: Sequence[Sequence[Told]], sources: Sources) -> dict[str, int]:
    """A test also leaves Sippy's list when it stops running, so leaving is not proof of recovery."""

    def confirmed(cause: Sequence[Told]) -> int:
        worst = sorted(cause, key=lambda told: -told.rate)[:TESTS_CHECKED_A_CAUSE]
        return len(worst) * all(has_recovered(told, sources.sippy.details(told.probe).analyses[0]) for told in worst)

    results = in_parallel(confirmed, causes[:MOST_RECOVERY_CHECKS], most=4)
    return {
        cause[0].cause: result if isinstance(result, int) else 0 for cause, result in zip(causes, results, strict=False)
    }


def _histories(jobs: Sequence[str], sources: Sources, now: float) -> tuple[dict[str, JobHistory], list[str]]:
    histories, notes = {}, []
    for job in jobs:
        try:
            history, unread = job_history(job, sources)
        except Unavailable:
            raise
        except Unreadable as error:
            notes.append(f"{job} could not be read. {error}")
            continue
        if outages := [item.reason for item in unread if item.outage]:
            raise Unavailable(outages[0])
        notes += [f"{job}: {item.source} went unread, as {sentence(item.reason)}" for item in unread[:1]]
        if not history.judged or now - max(run.started for run in history.runs) > STALE_JOB_SECONDS:
            notes.append(f"{job} has too few recent runs to judge.")
        else:
            histories[job] = history
    if not histories:
        raise Unreadable(" ".join(notes))
    return histories, notes


def _passing_in_jobs(cause: Sequence[Told], histories: dict[str, JobHistory]) -> int:
    """A break that has aged out of the sample also leaves the list, so recent passes are required."""
    recovered = {(job, found.test) for job, history in histories.items() for g in history.recovered for found in g}
    return len(cause) * all((told.probe["job"], told.test) in recovered for told in cause)


def _file_bug_url(entry: Entry, sources: Sources) -> str | None:
    if entry.bugs:
        return None
    test = clip(entry.tests[0], 300)
    fields = {
        "summary": f"Regression: {clip(test, 200)}",
        "description": f"This test has regressed:\n{{noformat}}{test.replace('{', '{ ')}{{noformat}}\n{entry.url}",
        "labels": "component-regression",
    }
    return f"{sources.policy.jira.create_url}&{urlencode(fields)}"
