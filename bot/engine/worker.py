"""Runs the workflows. This is the only module that configures the engine."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from dbos import DBOS
from filelock import FileLock, Timeout

from bot.config.settings import Settings
from bot.engine import inbox, indexing, slack_buttons, slack_notice, slack_reply, tidy
from bot.engine.analyst import Analyzes
from bot.engine.feature import Routes, Workflows
from bot.engine.runtime import Runtime
from bot.model.errors import BadRequest
from bot.store.workers import Workers

log = logging.getLogger(__name__)

ENGINE_WORKFLOWS = Workflows(
    (slack_reply, slack_buttons, slack_notice, tidy, indexing), schedules=(tidy.due, indexing.due)
)

TICK_SECONDS = 5


class Worker:
    def __init__(
        self,
        settings: Settings,
        routes: Routes,
        clock: Callable[[], float] = time.time,
        analyst: Analyzes | None = None,
        poll_seconds: float | None = None,
    ) -> None:
        """Prepares a worker. Without an `analyst`, analyses run in this process.

        `poll_seconds` replaces the interval at which each queue is looked at.
        """
        self.runtime = Runtime(settings, routes, clock, analyst)
        workflows = [ENGINE_WORKFLOWS, *(feature.workflows() for feature in routes.features)]
        self._schedules = [schedule for declared in workflows for schedule in declared.schedules]
        self._limits = settings.policy.limits
        self._poll_seconds = poll_seconds
        file = self.runtime.database.file
        # A SQLite file has one worker, which resumes its own work. On PostgreSQL any worker resumes a dead one's.
        self._only_worker = FileLock(f"{file}.worker-lock", thread_local=False) if file else None
        self._workers = Workers(self.runtime.database)
        self._id = "local" if file else f"worker-{uuid.uuid4().hex[:12]}"
        self._stopping = self.runtime.stopping
        self._stopped = threading.Event()
        self._beating_since = self._last_beat = time.monotonic()
        self._submitted: set[str] = set()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        self._announce()
        Runtime.current = self.runtime
        DBOS(
            config={
                "name": inbox.APPLICATION,
                "system_database_url": self.runtime.database.url,
                "application_version": inbox.APPLICATION_VERSION,
                "executor_id": self._id,
                "log_level": "WARNING",
                "system_database_engine": self.runtime.database.transactions,
                "run_migrations": False,  # the inbox has run them
                "use_listen_notify": False,  # no workflow waits for a message, and listening takes a connection
                "notification_listener_polling_interval_sec": 0.02,  # it has nothing to read, but a stop waits for it
            }
        )
        self._register_queues()
        DBOS.launch()
        self._repeat(self.submit_due, TICK_SECONDS, self._stopping)
        if not self._only_worker:
            self._repeat(self._take_over, min(TICK_SECONDS, self._limits.takeover_seconds / 4), self._stopping)

    def stop(self, drain_seconds: float = 0) -> None:
        """Takes no more work and gives what is running time to finish. The rest resumes on the next worker."""
        self._stopping.set()
        DBOS.destroy(workflow_completion_timeout_sec=round(drain_seconds))
        self._stopped.set()
        for thread in self._threads:
            thread.join(TICK_SECONDS)
        if self._only_worker:
            self._only_worker.release()
        else:
            self._workers.leave(self._id)
        self.runtime.close()

    def submit_due(self) -> None:
        now = self.runtime.clock()
        due = {submission.id: submission for schedule in self._schedules for submission in schedule(now)}
        for request_id in due.keys() - self._submitted:
            self.runtime.inbox.submit(*due[request_id])
        self._submitted = set(due)

    def _register_queues(self) -> None:
        """Comes before the launch, after which DBOS looks for new queues only once a second."""

        def register(name: str, poll_seconds: float, **limits: Any) -> None:
            seconds = self._poll_seconds or poll_seconds
            self.runtime.inbox.client.register_queue(name, polling_interval_sec=seconds, **limits)

        slots = self._limits.analyses_per_worker
        share = max(1, slots * 3 // 4)
        register(inbox.QUICK, 0.1, worker_concurrency=8)
        register(inbox.REPLIES, 0.1, worker_concurrency=48)  # they mostly wait, for an analysis or for Slack
        register(inbox.ANALYSES, 0.5, worker_concurrency=slots)
        register(inbox.FAIR_ANALYSES, 0.1, worker_concurrency=slots, partition_worker_concurrency=share)
        register(inbox.JIRA, 0.2, worker_concurrency=4, partition_concurrency=1)
        register(inbox.DIGESTS, 0.2, worker_concurrency=4, partition_concurrency=1)
        register(inbox.CHORES, 0.2, worker_concurrency=8)
        register(inbox.BACKGROUND, 0.2, worker_concurrency=8, partition_concurrency=1)

    def _announce(self) -> None:
        if not self._only_worker:
            # Before the launch, or another worker could find our work with no heartbeat behind it.
            self._beat()
            beat_seconds = min(TICK_SECONDS, self._limits.takeover_seconds / 6)
            self._repeat(self._beat, beat_seconds, self._stopped)
            return
        try:
            self._only_worker.acquire(timeout=self._limits.drain_seconds + 1)
        except Timeout:
            raise BadRequest(
                f"Another worker is using {self.runtime.database.shown}; for several, set DATABASE_URL to PostgreSQL."
            ) from None

    def _beat(self) -> None:
        self._workers.beat(self._id)
        now = time.monotonic()
        if now - self._last_beat > self._limits.takeover_seconds / 2:
            self._beating_since = now
        self._last_beat = now

    def _take_over(self) -> None:
        # Owners first, heartbeats second: a worker that starts in between is then not taken for dead.
        pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        owners = {workflow.executor_id for workflow in pending if workflow.executor_id}
        silences, limit, now = self._workers.silences(), self._limits.takeover_seconds, time.monotonic()
        # After a database outage every heartbeat is old, so silence counts only while our own has been steady.
        steady = now - self._last_beat < limit / 2 and now - self._beating_since > limit
        if dead := {owner for owner in owners if owner not in silences or (steady and silences[owner] > limit)}:
            log.warning("Taking over the work of %s", ", ".join(sorted(dead)))
            DBOS.recover_workflows(sorted(dead))

    def _repeat(self, chore: Callable[[], None], seconds: float, until: threading.Event) -> None:
        def loop() -> None:
            while not until.is_set():
                try:
                    chore()
                except Exception:
                    log.exception("A background chore failed, and will be tried again")
                until.wait(seconds)

        self._threads.append(threading.Thread(target=loop, daemon=True))
        self._threads[-1].start()
