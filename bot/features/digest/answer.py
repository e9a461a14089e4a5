"""Makes one digest: fetches today's regressions, compares them with the ledger, and adds the wording."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.config.digests import Scope
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.records import Digest
from bot.features.digest.analysis.summary import summarize, with_week
from bot.features.digest.fetch import fetch_snapshot, resolve
from bot.features.digest.fetch_extras import release_health, with_suspects
from bot.features.digest.messages.digest import worded


class DigestQuestion(Struct, frozen=True):
    """Without a ledger, the digest is a baseline. `muted` are keys of regressions."""

    scope: Scope
    today: datetime
    ledger: Ledger | None = None
    muted: frozenset[str] = frozenset()
    weekly: bool = False


def make_digest(question: DigestQuestion, sources: Sources) -> tuple[Digest, Ledger]:
    """The digest and the ledger to store once it is posted."""
    scope, today = resolve(question.scope, sources), question.today
    snapshot, passing = fetch_snapshot(scope, question.ledger, today.timestamp(), sources)
    digest, ledger = summarize(snapshot, question.ledger, passing, today, question.muted)
    if question.weekly and scope.view:
        digest = with_week(digest, snapshot, question.ledger, today)
    digest, caveats = with_suspects(digest, sources) if scope.view else (digest, ())
    digest = replace(digest, health=release_health(scope, snapshot.release, today.timestamp(), sources))
    return worded(digest, scope, (*snapshot.caveats, *caveats), sources.policy.jira.create_url), ledger
