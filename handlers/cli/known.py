"""`ci-triage known`: the team's known issues, in the database that DATABASE_URL names."""

import argparse
import getpass
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from bot.config.settings import load_settings
from bot.model.errors import Missing
from bot.model.report import fit_to_share
from bot.text.cleaning import clean
from handlers.cli.analyze import reports_of
from handlers.cli.console import Subcommands, open_sources, print_json, print_paragraphs

if TYPE_CHECKING:
    from bot.features.known.store import KnownIssues


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("known", help="tie failures to their bugs")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="tie a run's failure to a bug")
    add.add_argument("target", metavar="TARGET", help="a run's link or folder, a file, or - for stdin")
    add.add_argument("bug", metavar="BUG", help="a bug's key or link")
    add.set_defaults(run=_add)
    listing = actions.add_parser("list", help="list the known issues")
    listing.add_argument("--json", action="store_true", help="print one JSON object a line")
    listing.set_defaults(run=_list)
    remove = actions.add_parser("remove", help="remove a bug's known issues, or one by its id")
    remove.add_argument("name", metavar="BUG|ID")
    remove.set_defaults(run=_remove)


def _add(args: argparse.Namespace) -> None:
    from bot.features.known.entries import add_entry
    from bot.features.known.parsers import bug_key
    from bot.features.known.seen import failure_in_report, given_by

    bug = bug_key(clean(args.bug))
    with open_sources() as sources:
        *_, report = reports_of(args.target, sources)
    seen = given_by(failure_in_report(fit_to_share(report)), sources.audience)
    with _store(create=True) as store:
        print_paragraphs([add_entry(seen, bug, _user(), store, sources, time.time())])


def _list(args: argparse.Namespace) -> None:
    from bot.features.known.entries import list_entries
    from bot.features.known.messages.entries import listing

    with _store() as store, open_sources() as sources:
        issues = list_entries(store, sources, time.time())
    if not args.json:
        print_paragraphs(listing(issues, names={}))
        return
    for issue in issues:
        bug = {"id": issue.id, "bug": issue.bug.key, "status": issue.bug.status or None}
        failure = {"title": issue.seen.title, "error": issue.seen.failure.error}
        added = {"source": issue.source, "added_by": issue.added_by or None, "added_at": issue.added_at}
        print_json(bug | failure | added | {"seen_at": issue.seen_at})


def _remove(args: argparse.Namespace) -> None:
    from bot.features.known.entries import entries_named
    from bot.features.known.messages.entries import removed
    from bot.features.known.parsers import parse_removal

    request = parse_removal(clean(args.name))
    with _store() as store:
        issues = entries_named(request, store)
        for issue in issues:
            store.remove(issue, _user(), time.time())
    print_paragraphs([removed(request, len(issues))])


@contextmanager
def _store(create: bool = False) -> Iterator["KnownIssues"]:
    from bot.features.known.store import KnownIssues
    from bot.store.database import Database

    with closing(Database(load_settings(os.environ).database_url)) as database:
        if database.file and not (create or database.file.exists()):
            raise Missing(f"There is no database at {database.file}; set DATABASE_URL to the one that the bot uses.")
        database.prepare()
        yield KnownIssues(database)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"
