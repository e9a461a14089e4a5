"""`ci-triage status`: the causes that are hitting several PRs or jobs now."""

import argparse

from bot.engine.question import Question
from bot.formats.links import parse_repository
from bot.model.errors import BadRequest
from handlers.cli.console import Subcommands, print_from_index


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("status", help="list the causes that are hitting several PRs or jobs now")
    parser.add_argument("repo", metavar="REPO", nargs="?", default="", help="only this org/repo")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.repo and not parse_repository(args.repo):
        raise BadRequest("Give the repository as org/repo, or nothing for all that the index has.")
    print_from_index(Question("status", args.repo), args.json)
