"""`ci-triage feedback`: the verdicts marked wrong, the retests posted from the button, and how advice turned out."""

import argparse
import os
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from bot.config.settings import load_settings
from bot.features.followup.records import Correction
from bot.model.errors import Missing
from bot.model.report import public_json
from bot.render.outline import Paragraph, Span, bullet, headline, line
from bot.text.wording import counted
from handlers.cli.console import Subcommands, print_json, print_paragraphs

if TYPE_CHECKING:
    from bot.index.outcomes import AdviceScore

NO_ADVICE = "The index has seen no rerun of a commit that the bot gave advice on."


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("feedback", help='list the verdicts that people marked "Wrong?"')
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--retests", action="store_true", help="list clicks of the Retest button instead")
    instead.add_argument("--advice", action="store_true", help="show only how the bot's advice turned out")
    instead.add_argument("--export", type=Path, metavar="DIR", help="write the corrected verdicts there as cases")
    instead.add_argument("--replay", type=Path, metavar="PATH", help="check exported cases; exits 1 if one fails")
    parser.add_argument("--offline", action="store_true", help="replay the cases' excerpts, and read no run")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int | None:
    from bot.features.followup.store import Corrections
    from bot.index.outcomes import advice_score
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
        score = advice_score(database)
        feedback, retests = Clicks(database).feedback(), Clicks(database).retests()
    corrected = [(f, _entries(corrections.get((f.answer_id, f.user)))) for f in feedback]
    if args.advice:
        print_json(score) if args.json else print_paragraphs([_scored(score) or [line(NO_ADVICE)]])
        return None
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
        paragraphs += filter(None, [_scored(score)])
    print_paragraphs(paragraphs or [[line("Nothing has been recorded.")]])
    return None


def _scored(score: "AdviceScore") -> Paragraph:
    retest, fixes = score.retest, score.fix_passed + score.fix_failed
    if not (retest.total or fixes):
        return []
    return [
        line(Span("How the bot's advice turned out, where the index saw the same commit run again", "bold")),
        bullet(
            f"After {counted(retest.total, 'retest')} that it advised, {retest.passed} passed, "
            f"{retest.alike} failed alike and {retest.otherwise} failed otherwise."
        ),
        bullet(f"Of {counted(fixes, 'commit')} that it said to fix, {score.fix_passed} later passed unchanged."),
    ]


def _entries(correction: Correction | None) -> dict[str, str] | None:
    return {"line": correction.line, "advice": correction.advice, "bug": correction.bug} if correction else None


def _lines(entries: dict[str, str] | None) -> Paragraph:
    return [line(Span(f"Corrected {name}: ", "bold"), value) for name, value in (entries or {}).items() if value]


def _stamp(at: float, user: str) -> Span:
    return Span(f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC, {user}", "faint")
