"""`/healthz`, `/readyz` and `/metrics`, which every role serves."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from flask import Flask, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from bot.config.index import IndexPolicy
from bot.engine.inbox import QUEUES, Inbox
from handlers.index_metrics import IndexMetrics

# Named conditions for being ready.
Checks = Mapping[str, Callable[[], bool]]


class _QueueDepths(Collector):
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("ci_triage_queue_depth", "Work waiting or running, on all replicas", labels=["queue"])
        with suppress(SQLAlchemyError):  # the other metrics matter most when the database is down
            for queue in QUEUES:
                gauge.add_metric([queue], self._inbox.depth(queue))
        yield gauge


def add_health_routes(app: Flask, inbox: Inbox, checks: Checks, index: IndexPolicy) -> None:
    registry = CollectorRegistry()
    registry.register(_QueueDepths(inbox))
    registry.register(IndexMetrics(inbox.database, index))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # our child processes have no ports of their own
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)

    @app.get("/healthz")
    def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    def readyz() -> tuple[dict[str, object], int]:
        results = {"database": inbox.can_save(), **{name: check() for name, check in checks.items()}}
        ready = all(results.values())
        return {"status": "ok" if ready else "not ready", "checks": results}, 200 if ready else 503

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
