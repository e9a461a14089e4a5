"""The hourly clean-up."""

from collections.abc import Iterator
from datetime import UTC, datetime

from bot.engine.inbox import BACKGROUND, Submission, Work
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.store.retention import forget_before

TIDY = Work("tidy", BACKGROUND)
BATCH = 500


def due(now: float) -> Iterator[Submission]:
    yield Submission(TIDY, f"tidy-{now // 3600:.0f}", now)


@workflow(TIDY, only_step="tidy")
def _tidy(_request_id: str, due_at: float) -> None:
    services = runtime()
    cutoff = due_at - services.settings.policy.limits.keep_days * 86_400
    services.memory.trim()
    forget_before(services.database, cutoff)
    client, before = services.inbox.client, datetime.fromtimestamp(cutoff, UTC).isoformat()
    while old := client.list_workflows(completed_before=before, limit=BATCH, load_input=False, load_output=False):
        client.delete_workflows([workflow.workflow_id for workflow in old])
