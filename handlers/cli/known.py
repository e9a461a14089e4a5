"""`ci-triage known`: the team's known issues, in the database that DATABASE_URL names."""

import argparse
import getpass
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from bot.config.settings import load_settings
from bot.model.errors import Missing
from bot.model.report import fit_to_share
from bot.text.cleaning import clean
from handlers.cli.console import Subcommands, open_sources, print_json, print_paragraphs
from handlers.targets import reports_of

if TYPE_CHECKING:
    from bot.index.known.records import Editor
    from bot.index.known.store import KnownIssues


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
    history = actions.add_parser("history", help="list who changed the known issues, or those of one bug")
    history.add_argument("name", metavar="BUG|ID", nargs="?", default="")
    history.add_argument("--json", action="store_true", help="print one JSON object a line")
    history.set_defaults(run=_history)
    undo = actions.add_parser("undo", help="take back a change: by its id, a bug's last one, or your own last")
    undo.add_argument("name", metavar="BUG|ID", nargs="?", default="")
    undo.set_defaults(run=_undo)


def _add(args: argparse.Namespace) -> None:
    from bot.features.known.entries import add_entry
    from bot.features.known.parsers import bug_key
    from bot.features.known.seen import failure_in_report, given_by

    bug = bug_key(clean(args.bug))
    with open_sources() as sources:
        *_, report = reports_of(args.target, sources)
    seen = given_by(failure_in_report(fit_to_share(report)), sources.audience)
    with _store(create=True) as store:
        print_paragraphs([add_entry(seen, bug, _editor(), store, sources)])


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
    from bot.features.known.entries import remove_entries
    from bot.features.known.parsers import parse_named

    request = parse_named("remove", clean(args.name))
    with _store() as store:
        print_paragraphs([remove_entries(request, _editor(), store)])


def _history(args: argparse.Namespace) -> None:
    from bot.features.known.entries import list_changes
    from bot.features.known.messages.changes import history
    from bot.features.known.parsers import parse_named

    request = parse_named("history", clean(args.name))
    with _store() as store, open_sources() as sources:
        changes = list_changes(request, store, sources, None)
    if not args.json:
        print_paragraphs(history(changes, names={}))
        return
    for change in changes:
        removed, added = (
            [{"id": one.id, "bug": None if one.bug.hidden else one.bug.key, "title": one.seen.title} for one in side]
            for side in (change.gone, change.made)
        )
        who = {"id": change.id, "action": change.action, "user": change.user, "channel": change.channel or None}
        print_json(who | {"at": change.at, "removed": removed, "added": added})


def _undo(args: argparse.Namespace) -> None:
    from bot.features.known.entries import undo
    from bot.features.known.parsers import parse_named

    request = parse_named("undo", clean(args.name))
    with _store() as store, open_sources() as sources:
        print_paragraphs([undo(request, _editor(), store, sources)])


@contextmanager
def _store(create: bool = False) -> Iterator["KnownIssues"]:
    from bot.index.known.store import KnownIssues
    from bot.store.database import Database

    with closing(Database(load_settings(os.environ).database_url)) as database:
        if database.file and not (create or database.file.exists()):
            raise Missing(f"There is no database at {database.file}; set DATABASE_URL to the one that the bot uses.")
        database.prepare()
        yield KnownIssues(database)


def _editor() -> "Editor":
    from bot.index.known.records import Editor

    return Editor(str(uuid.uuid4()), _user(), "", time.time())


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"
