"""`ci-triage flakes`: the causes that cost the most."""

import argparse

from bot.engine.question import Question
from bot.text.cleaning import clean
from handlers.cli.console import Subcommands, add_picture_option, print_from_index


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("flakes", help="rank the causes of failed runs by what they cost")
    parser.add_argument(
        "scope", metavar="SCOPE", nargs="*", help="a repository, a job or a component; with none, all runs"
    )
    parser.add_argument("--days", type=int, metavar="N", help="how far back to count (default: 7)")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_picture_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    days = [] if args.days is None else [f"{max(0, args.days)}d"]
    print_from_index(Question("flakes", clean(" ".join([*args.scope, *days]))), args.json, args.timeline)
