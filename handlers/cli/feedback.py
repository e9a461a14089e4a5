"""`ci-triage feedback`: the verdicts marked wrong, and the retests posted from the button."""

import argparse
import os
from contextlib import closing
from datetime import UTC, datetime

from bot.config.settings import load_settings
from bot.model.errors import Missing
from bot.model.report import public_json
from bot.render.outline import Paragraph, Span, headline, line
from handlers.cli.console import Subcommands, print_json, print_paragraphs


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("feedback", help='list the verdicts that people marked "Wrong?"')
    parser.add_argument("--retests", action="store_true", help="list clicks of the Retest button instead")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bot.store.clicks import Clicks
    from bot.store.database import Database

    with closing(Database(load_settings(os.environ).database_url)) as database:
        if database.file and not database.file.exists():
            raise Missing(f"There is no database at {database.file}; set DATABASE_URL to the one that the bot uses.")
        database.prepare()
        feedback, retests = Clicks(database).feedback(), Clicks(database).retests()
    if args.json:
        verdicts = [{"at": f.at, "user": f.user, "report": public_json(f.report)} for f in feedback]
        for entry in retests if args.retests else verdicts:
            print_json(entry)
        return
    paragraphs: list[Paragraph]
    if args.retests:
        paragraphs = [
            [line(_stamp(c.at, c.user), f" {c.command} on {c.pull}: {c.url or 'not posted'}")] for c in retests
        ]
    else:
        paragraphs = [
            [line(_stamp(f.at, f.user), f" {f.report.subject.url or ''}"), *headline(f.report)] for f in feedback
        ]
    print_paragraphs(paragraphs or [[line("Nothing has been recorded.")]])


def _stamp(at: float, user: str) -> Span:
    return Span(f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC, {user}", "faint")
