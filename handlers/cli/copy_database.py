"""`ci-triage copy-database`: moves a team from SQLite to PostgreSQL."""

import argparse
import os
from contextlib import closing
from pathlib import Path

from bot.config.settings import load_settings
from bot.text.wording import counted
from handlers.cli.console import Subcommands


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("copy-database", help="copy a SQLite database to the PostgreSQL at DATABASE_URL")
    parser.add_argument("file", metavar="FILE", help="the SQLite file")
    parser.add_argument("--force", action="store_true", help="copy although it is in use or has unfinished work")
    parser.add_argument("--merge", action="store_true", help="add to a target that has other data, which is kept")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bot.engine.verdicts import keep_questions
    from bot.store.copy import copy_database
    from bot.store.database import Database

    file = Path(args.file.removeprefix("sqlite:///"))
    with closing(Database(load_settings(os.environ).database_url)) as target:
        tables = copy_database(file, target, keep_questions, args.force, args.merge)
    for table in tables:
        if table.rows:
            there = f", {table.rows - table.added} there already" if table.added < table.rows else ""
            print(f"{table.name}: {table.added} copied{there}")
    print(f"Copied {counted(sum(table.added for table in tables), 'row')} to {target.shown}.")
