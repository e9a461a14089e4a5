"""`ci-triage bugs`: a component's open CI bugs. It uses what the bot has stored, if its database exists."""

import argparse
from contextlib import ExitStack, closing

from bot.text.cleaning import clean
from handlers.cli.console import Subcommands, open_sources, print_report


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("bugs", help="sort a component's open CI bugs by what they need")
    parser.add_argument("component", metavar="COMPONENT", nargs="+", help="a Jira component, with its subcomponents")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bot.engine.question import BUG_QUEUE, Question
    from bot.routing.answerers import answer
    from bot.store.database import Database

    with open_sources() as sources, ExitStack() as stack:
        database = stack.enter_context(closing(Database(sources.settings.database_url)))
        if not database.file or database.file.exists():
            database.prepare()
            sources.database = database
        *_, report = answer(Question(BUG_QUEUE, clean(" ".join(args.component))), sources)
    print_report(report, args.json)
