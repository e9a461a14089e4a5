"""`ci-triage search`: where else an error is."""

import argparse

from bot.engine.question import Question
from bot.formats.links import is_name, parse_repository
from bot.model.errors import BadRequest
from bot.text.cleaning import clean
from handlers.cli.console import Subcommands, add_picture_option, print_from_index


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("search", help="count the failed runs that have an error")
    parser.add_argument("words", metavar="WORDS", nargs="+", help="an error's words, a run's link or a ci-search link")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--repo", default="", help="only this org/repo; * stands for any characters")
    only.add_argument("--job", default="", help="only this job; * stands for any characters")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_picture_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    words, name = clean(" ".join(args.words)), parse_repository(args.repo) or args.repo or args.job
    if name and not all(map(is_name, name.replace("*", "x").replace("+", " ").split("/", 1))):
        raise BadRequest("After --repo give an org/repo, and after --job a job's name.")
    text = f"{'repo' if args.repo else 'job'}={name} {words}" if name else words
    print_from_index(Question("search", text), args.json, args.timeline)
