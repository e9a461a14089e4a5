"""What the subcommands share: settings, download progress and printing a report."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeAlias

import msgspec

from bot.clients.sources import Sources
from bot.config.settings import load_settings
from bot.engine.question import Question
from bot.model.errors import BadRequest
from bot.model.explanation import Explanation
from bot.model.privacy import LOCAL, OPERATOR
from bot.model.report import Report, fit_to_share, public_json
from bot.render.outline import Paragraph, candidates, detail, headline

Subcommands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

PIPED_WIDTH = 2000


@contextmanager
def open_sources(offline: bool = False) -> Iterator[Sources]:
    """Sources that show their downloads on standard error, if that is a terminal."""
    sources = Sources(load_settings(os.environ), offline=offline, audience=OPERATOR, given=LOCAL)
    if offline or not sys.stderr.isatty():
        yield sources
        return
    from handlers.cli.progress import download_progress

    with download_progress() as sources.progress:
        yield sources


def add_picture_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeline", type=Path, metavar="PNG", help="write the picture to this file")


def write_picture(report: Report, path: Path, why_none: str) -> None:
    if not (timeline := fit_to_share(report).timeline):
        print(f"ci-triage: No picture was written: {why_none}.", file=sys.stderr)
        return
    from bot.render.timeline import timeline_png

    try:
        path.write_bytes(timeline_png(timeline))
    except OSError as error:
        raise BadRequest(f"Cannot write {path}: {error.strerror}.") from error


def print_from_index(question: Question, as_json: bool, picture: Path | None = None) -> None:
    """Answers from the database that DATABASE_URL names, which is upgraded first."""
    from bot.index.upkeep import adopt_sightings
    from bot.routing.answerers import answer
    from bot.store.database import Database

    with open_sources() as sources:
        with closing(Database(sources.settings.database_url)) as database:
            if not database.file or database.file.exists():
                database.prepare()
                adopt_sightings(database)
        *_, report = answer(question, sources)
    print_report(report, as_json)
    if picture:
        write_picture(report, picture, "there are too few runs to draw")


def print_json(value: object) -> None:
    # json, not msgspec: it escapes every character that a terminal could act on.
    print(json.dumps(msgspec.to_builtins(value)))


def print_report(report: Report, as_json: bool, explain: bool = False) -> None:
    explanation, report = report.explanation or Explanation(), fit_to_share(report)
    if as_json:
        print_json(public_json(report) | (msgspec.to_builtins(explanation) if explain else {}))
    else:
        print_paragraphs([headline(report), *detail(report), *([candidates(explanation)] if explain else [])])


def print_paragraphs(paragraphs: Sequence[Paragraph]) -> None:
    from rich.console import Console

    from bot.render.terminal import terminal_text

    console = Console()
    # Piped output is not wrapped, so that a line can be searched for.
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    with console.capture() as capture:
        console.print(terminal_text(paragraphs))
    print("\n".join(text.rstrip() for text in capture.get().splitlines()))
