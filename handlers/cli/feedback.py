"""`ci-triage feedback`: the verdicts marked wrong with their corrections, and the retests posted from the button."""

import argparse
import os
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from bot.config.settings import load_settings
from bot.features.followup.records import Correction
from bot.model.errors import Missing
from bot.model.report import public_json
from bot.render.outline import Paragraph, Span, headline, line
from handlers.cli.console import Subcommands, print_json, print_paragraphs


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("feedback", help='list the verdicts that people marked "Wrong?"')
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--retests", action="store_true", help="list clicks of the Retest button instead")
    instead.add_argument("--export", type=Path, metavar="DIR", help="write the corrected verdicts there as cases")
    instead.add_argument("--replay", type=Path, metavar="PATH", help="check exported cases; exits 1 if one fails")
    parser.add_argument("--offline", action="store_true", help="replay the cases' excerpts, and read no run")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int | None:
    from bot.features.followup.store import Corrections
    from bot.store.clicks import Clicks
    from bot.store.database import Database
    from handlers.cli.replay import export, replay

    if args.replay:
        return replay(args.replay, args.offline)
    with closing(Database(load_settings(os.environ).database_url)) as database:
        if database.file and not database.file.exists():
            raise Missing(f"There is no database at {database.file}; set DATABASE_URL to the one that the bot uses.")
        database.prepare()
        if args.export:
            export(Corrections(database).cases(), args.export)
            return None
        corrections = Corrections(database).by_click()
        feedback, retests = Clicks(database).feedback(), Clicks(database).retests()
    corrected = [(f, _entries(corrections.get((f.answer_id, f.user)))) for f in feedback]
    if args.json:
        verdicts = [
            {"at": f.at, "user": f.user, "report": public_json(f.report), "correction": c} for f, c in corrected
        ]
        for entry in retests if args.retests else verdicts:
            print_json(entry)
        return None
    paragraphs: list[Paragraph]
    if args.retests:
        paragraphs = [
            [line(_stamp(c.at, c.user), f" {c.command} on {c.pull}: {c.url or 'not posted'}")] for c in retests
        ]
    else:
        paragraphs = [
            [line(_stamp(f.at, f.user), f" {f.report.subject.url or ''}"), *headline(f.report), *_lines(c)]
            for f, c in corrected
        ]
    print_paragraphs(paragraphs or [[line("Nothing has been recorded.")]])
    return None


def _entries(correction: Correction | None) -> dict[str, str] | None:
    return {"line": correction.line, "advice": correction.advice, "bug": correction.bug} if correction else None


def _lines(entries: dict[str, str] | None) -> Paragraph:
    return [line(Span(f"Corrected {name}: ", "bold"), value) for name, value in (entries or {}).items() if value]


def _stamp(at: float, user: str) -> Span:
    return Span(f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC, {user}", "faint")
