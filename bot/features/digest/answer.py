"""Makes one digest: fetches today's regressions, compares them with the ledger, and adds the wording."""

from datetime import date, datetime, timedelta
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.config.digests import Scope
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.records import Digest
from bot.features.digest.analysis.summary import summarize, with_week
from bot.features.digest.fetch import fetch_jobs, fetch_view, refuse_if_idle, resolve_view
from bot.features.digest.fetch_bugs import moved_bugs
from bot.features.digest.fetch_extras import release_health, with_suspects
from bot.features.digest.messages.digest import worded
from bot.runs.history.regressions import job_history

WEEK = timedelta(days=7)


class DigestQuestion(Struct, frozen=True):
    """Without a ledger, the digest is a baseline. `muted` are keys of regressions."""

    scope: Scope
    today: datetime
    ledger: Ledger | None = None
    muted: frozenset[str] = frozenset()
    weekly: bool = False


def check_scope(scope: Scope, now: float, sources: Sources) -> Scope:
    """The scope as it is stored. Raises BadRequest for a view, a component or a job that is not known."""
    for job in scope.jobs:
        refuse_if_idle(job, now, sources.gcs)
    return resolve_view(scope, sources.sippy) if scope.view else scope


def make_digest(question: DigestQuestion, sources: Sources) -> tuple[Digest, Ledger]:
    """The digest and the ledger to store once it is posted."""
    scope, today, now = question.scope, question.today, question.today.timestamp()
    if scope.view:
        scope = resolve_view(scope, sources.sippy)
        snapshot, passing = fetch_view(scope, question.ledger, now, sources.sippy, sources.database)
    else:
        read_history = partial(job_history, sources=sources)
        snapshot, passing = fetch_jobs(scope.jobs, question.ledger, now, read_history, sources.policy.prows)
    digest, ledger = summarize(snapshot, question.ledger, passing, today, question.muted)
    if question.weekly and scope.view:
        digest = with_week(digest, snapshot, question.ledger, today)
    if question.weekly and scope.named_components:
        since = datetime.combine(date.fromisoformat(digest.since), today.timetz()) if digest.since else today - WEEK
        digest = replace(digest, moved_bugs=moved_bugs(scope.named_components, since.timestamp(), sources))
    digest, caveats = with_suspects(digest, sources) if scope.view else (digest, ())
    digest = replace(digest, health=release_health(scope, snapshot.release, now, sources))
    return worded(digest, scope, (*snapshot.caveats, *caveats), sources.policy.jira.create_url), ledger
