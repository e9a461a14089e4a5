"""Gives every report its known issues, and learns them from reports about bugs."""

import logging
import time
from typing import TYPE_CHECKING

from bot.clients.sources import Sources
from bot.features.known.seen import as_seen_failure, own_bug
from bot.index.known.recall import recall_known
from bot.index.known.records import Occurrence
from bot.messages.known import known_addition
from bot.model.report import Addition, Report

if TYPE_CHECKING:
    from bot.store.database import Database

log = logging.getLogger(__name__)

# The reports whose advice is about one run's failure.
_OF_ONE_RUN = ("run", "text", "file")


def known_issues(report: Report, sources: Sources) -> Addition:
    """A bug's own report has already named any other bug with its failure."""
    if bug := own_bug(report):
        if sources.database:
            _learn(report, bug, sources.database)
        return Addition()
    met = Occurrence(report.diagnosis, report.run, report.linked, report.subject.kind in _OF_ONE_RUN)
    return known_addition(recall_known(met, sources), report)


def _learn(report: Report, bug: str, database: "Database") -> None:
    from sqlalchemy.exc import SQLAlchemyError

    from bot.index.known.store import KnownIssues

    standing, store = report.standing, KnownIssues(database)
    failure = standing.failure if standing and standing.is_recognizable else None
    try:
        if failure and not store.bug(bug).hidden:
            store.learn(as_seen_failure(failure, report), bug, time.time())
    except SQLAlchemyError as error:
        log.info("Could not learn from %s: %s", bug, type(error).__name__)
