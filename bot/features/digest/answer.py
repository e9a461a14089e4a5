"""Makes one digest: fetches today's regressions, compares them with the ledger, and adds the wording."""

from datetime import datetime

from bot.clients.sources import Sources
from bot.config.digests import Scope
from bot.features.digest.analysis.ledger import Ledger
from bot.features.digest.analysis.summary import Digest, summarize
from bot.features.digest.fetch import fetch_snapshot, resolve
from bot.features.digest.messages.digest import worded


def make_digest(scope: Scope, ledger: Ledger | None, today: datetime, sources: Sources) -> tuple[Digest, Ledger]:
    """The digest and the ledger to store once it is posted. Without a ledger, the digest is a baseline."""
    scope = resolve(scope, sources)
    snapshot, passing = fetch_snapshot(scope, ledger, today.timestamp(), sources)
    digest, ledger = summarize(snapshot, ledger, passing, today, scope.component)
    return worded(digest, scope, snapshot.caveats, sources.policy.jira.create_url), ledger
