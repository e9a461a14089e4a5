"""Hands work to the workers. Once `submit` returns, the work survives any restart."""

import hashlib
import time
from typing import NamedTuple

import msgspec
from dbos import DBOS, DBOSClient, EnqueueOptions
from sqlalchemy.exc import SQLAlchemyError

from bot.store.database import Database

APPLICATION = "ci-triage"
# Constant, because DBOS's default, a hash of the code, would strand the work in flight at every upgrade.
APPLICATION_VERSION = "1"

QUICK = "quick"
REPLIES = "replies"
ANALYSES = "analyses"
JIRA = "jira"
DIGESTS = "digests"
CHORES = "chores"
QUEUES = (QUICK, REPLIES, ANALYSES, JIRA, DIGESTS, CHORES)

DEPTH_SECONDS = 1


class Work(NamedTuple):
    """A workflow's name and its queue. To change a workflow's steps, add a name and keep the old one for a release."""

    name: str
    queue: str


class Submission(NamedTuple):
    """The arguments of `Inbox.submit`. Those with the same `partition` run one at a time."""

    work: Work
    id: str
    order: object
    partition: str | None = None


def short_hash(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


class Inbox:
    def __init__(self, database: Database, patient: bool = False) -> None:
        DBOS.migrate(database.url)
        self.database = database
        self.client = DBOSClient(
            system_database_url=database.url, application_name=APPLICATION, retry_connection_errors=patient
        )
        self._depths: dict[str, tuple[float, int]] = {}

    def submit(self, work: Work, request_id: str, order: object, partition: str | None = None) -> None:
        """Work whose id has been submitted before is not done again. `order` is stored as plain data."""
        options: EnqueueOptions = {
            "workflow_name": work.name,
            "queue_name": work.queue,
            "workflow_id": request_id,
            "app_version": APPLICATION_VERSION,
        }
        if partition:
            options["queue_partition_key"] = partition
        self.client.enqueue(options, msgspec.to_builtins(order))

    def depth(self, queue: str) -> int:
        """Work that is waiting or running, as of at most a second ago."""
        counted_at, depth = self._depths.get(queue, (0, 0))
        if time.time() - counted_at > DEPTH_SECONDS:
            self._depths[queue] = time.time(), depth  # so that other threads do not count as well
            depth = len(self.client.list_queued_workflows(queue_name=queue, load_input=False, load_output=False))
            self._depths[queue] = time.time(), depth
        return depth

    def reachable(self) -> bool:
        try:
            self.client.list_queues()
        except SQLAlchemyError:
            return False
        return True

    def close(self) -> None:
        self.client.destroy()
