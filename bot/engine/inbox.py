"""Hands work to the workers. Once `submit` returns, the work survives any restart."""

import hashlib
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from dbos import DBOS, DBOSClient, EnqueueOptions, error
from sqlalchemy.exc import SQLAlchemyError

from bot.formats.links import parse_link
from bot.store.database import SKEW_SECONDS, Database
from bot.text.masking import MASK, mask

APPLICATION = "ci-triage"
# Constant, because DBOS's default, a hash of the code, would strand the work in flight at every upgrade.
APPLICATION_VERSION = "1"

QUICK = "quick"
REPLIES = "replies"
ANALYSES = "analyses"
# Partitioned by who asked. DBOS skips work without a partition there, so the first release's stays in ANALYSES.
FAIR_ANALYSES = "fair_analyses"
JIRA = "jira"
DIGESTS = "digests"
CHORES = "chores"
# For work that nobody is waiting for. However much there is, it takes no place from a person's request.
# A partition runs one piece at a time, across all replicas. Work without one shares a partition with its kind.
BACKGROUND = "background"
QUEUES = (QUICK, REPLIES, ANALYSES, JIRA, DIGESTS, CHORES, BACKGROUND)

DEPTH_SECONDS = 1
_LINK_WITH_LOGIN = re.compile(rf"(https?://)(?:[^\s/:@]{{0,100}}:)?{re.escape(MASK)}@(\S{{1,2000}})")


class Work(NamedTuple):
    """A workflow's name and its queue. To change a workflow's steps, add a name and keep the old one for a release."""

    name: str
    queue: str


class Submission(NamedTuple):
    """The arguments of `Inbox.submit`. A queue may limit how many of one `partition` run at once."""

    work: Work
    id: str
    order: object
    partition: str | None = None


def short_hash(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


def _masked(plain: Any) -> Any:
    """An order with its credentials masked, but for the `response_url`, without which no answer can be sent."""
    if isinstance(plain, dict):
        return {key: item if key == "response_url" else _masked(item) for key, item in plain.items()}
    if isinstance(plain, list | tuple):
        return type(plain)(map(_masked, plain))
    return _LINK_WITH_LOGIN.sub(_without_login, mask(plain)) if isinstance(plain, str) else plain


def _without_login(link: re.Match[str]) -> str:
    """The link without its masked login, which would spoil one that the bot can follow."""
    return link[1] + link[2] if parse_link(link[1] + link[2]) else link[0]


def wake(queue: str) -> None:
    """Has this process's worker look at the queue now, and not at its next poll."""
    with suppress(error.DBOSException):  # no worker is running here
        DBOS.wake_queue(queue)


class Inbox:
    def __init__(self, database: Database, patient: bool = False) -> None:
        DBOS.migrate(database.url)
        self.database = database
        self.client = DBOSClient(
            system_database_engine=database.transactions, application_name=APPLICATION, retry_connection_errors=patient
        )
        self._database = database
        self._depths: dict[str, tuple[float, int]] = {}

    def submit(self, work: Work, request_id: str, order: object, partition: str | None = None) -> None:
        """Saves work for a worker to do.

        Work whose id has been submitted before is not done again. `order` is stored as plain data, masked.
        An order with a Slack `origin` is recorded as its user's, for the limits on each person.
        """
        options: EnqueueOptions = {
            "workflow_name": work.name,
            "queue_name": work.queue,
            "workflow_id": request_id,
            "app_version": APPLICATION_VERSION,
        }
        if partition or work.queue == BACKGROUND:
            options["queue_partition_key"] = partition or work.name
        if user := getattr(getattr(order, "origin", None), "user", None):
            options["authenticated_user"] = user
        self.client.enqueue(options, _masked(msgspec.to_builtins(order)))
        wake(work.queue)

    def requests_from(self, user: str, since: float, besides: Work) -> int:
        """How many requests a user has had saved, by any replica.

        Later work for a request has an id that starts with the request's, and does not count.
        """
        # What was saved while the clock was ahead must not count until the clock catches up.
        start, end = (datetime.fromtimestamp(at, UTC).isoformat() for at in (since, time.time() + SKEW_SECONDS))
        found = self.client.list_workflows(
            user=user, start_time=start, end_time=end, load_input=False, load_output=False
        )
        ids = {workflow.workflow_id for workflow in found if workflow.name != besides.name}
        return sum(not any(name.startswith(f"{other}-") for other in ids) for name in ids)

    def orders(self, request_ids: list[str]) -> dict[str, Any]:
        """What was submitted under each id that is still on record."""
        found = self.client.list_workflows(workflow_ids=request_ids, load_output=False)
        return {workflow.workflow_id: workflow.input["args"][0] for workflow in found if workflow.input}

    def depth(self, queue: str) -> int:
        """Work that is waiting or running, as of at most a second ago."""
        counted_at, depth = self._depths.get(queue, (0, 0))
        if time.time() - counted_at > DEPTH_SECONDS:
            self._depths[queue] = time.time(), depth  # so that other threads do not count as well
            names = [queue, FAIR_ANALYSES] if queue == ANALYSES else [queue]
            depth = len(self.client.list_queued_workflows(queue_name=names, load_input=False, load_output=False))
            self._depths[queue] = time.time(), depth
        return depth

    def can_save(self) -> bool:
        if not self._database.is_writable():
            return False
        try:
            self.client.list_queues()
        except SQLAlchemyError:
            return False
        return True

    def close(self) -> None:
        self.client.destroy()
