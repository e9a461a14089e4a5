"""The look-up that every report gets. With no database and no signature that names a bug, it loads nothing."""

import logging
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.model.report import Report

log = logging.getLogger(__name__)


def with_known_issues(report: Report, sources: Sources) -> Report:
    """The running bot also learns from the report. The command line only reads, and only a database that exists."""
    if not (report.diagnosis or report.linked):
        return report
    if sources.database or _may_open_database(sources):
        return _from_database(report, sources)
    if any(signature.bug for signature in sources.policy.signatures):
        from bot.features.known.answer import with_recalled_issues

        return with_recalled_issues(report, sources, None)
    return report


def _may_open_database(sources: Sources) -> bool:
    address = sources.settings.database_url
    if address.startswith("sqlite:///"):
        return Path(address.removeprefix("sqlite:///").partition("?")[0]).is_file()
    return not sources.offline


def _from_database(report: Report, sources: Sources) -> Report:
    from sqlalchemy import inspect
    from sqlalchemy.exc import SQLAlchemyError

    from bot.features.known.answer import learn_from, with_recalled_issues
    from bot.features.known.messages.recall import UNREAD
    from bot.features.known.store import KnownIssues
    from bot.store.database import Database

    try:
        if sources.database:
            learn_from(report, KnownIssues(sources.database))
            return with_recalled_issues(report, sources, KnownIssues(sources.database))
        with closing(Database(sources.settings.database_url)) as database:
            is_ready = inspect(database.engine).has_table("triage_known")
            return with_recalled_issues(report, sources, KnownIssues(database) if is_ready else None)
    except SQLAlchemyError as error:
        log.info("Could not read the known issues: %s", type(error).__name__)
        return with_recalled_issues(replace(report, unread=(*report.unread, UNREAD)), sources, None)
