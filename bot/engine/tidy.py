"""The hourly clean-up."""

from collections.abc import Iterator
from datetime import UTC, datetime

from bot.engine.inbox import BACKGROUND, Submission, Work
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.failures.key import KEY_VERSION
from bot.index.upkeep import keep_up
from bot.store.retention import forget_before

TIDY = Work("tidy", BACKGROUND)
BATCH = 500


def due(now: float) -> Iterator[Submission]:
    """A release with other keys does not wait for the next hour."""
    yield Submission(TIDY, f"tidy-{now // 3600:.0f}-keys-{KEY_VERSION}", now)


@workflow(TIDY, only_step="tidy")
def _tidy(_request_id: str, due_at: float) -> None:
    services = runtime()
    cutoff = due_at - services.settings.policy.limits.keep_days * 86_400
    services.memory.trim()
    forget_before(services.database, cutoff)
    keep_up(services.database, services.settings.policy.index.keep_days, due_at)
    client, before = services.inbox.client, datetime.fromtimestamp(cutoff, UTC).isoformat()
    while old := client.list_workflows(completed_before=before, limit=BATCH, load_input=False, load_output=False):
        client.delete_workflows([workflow.workflow_id for workflow in old])
