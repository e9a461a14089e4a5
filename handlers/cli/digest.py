"""`ci-triage digest`: prints today's digest and posts nothing."""

import argparse
from datetime import UTC, datetime

from bot.model.errors import BadRequest
from handlers.cli.console import Subcommands, open_sources, print_json, print_paragraphs


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("digest", help="print today's regression digest")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--view", default="", help="a Component Readiness view, or a release such as 5.0")
    source.add_argument("--job", action="append", default=[], help="a job to judge from its own runs; repeatable")
    parser.add_argument("--component", default="", metavar="NAME", help="only this component of the view")
    parser.add_argument("--json", action="store_true", help="print the digest as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bot.config.digests import Scope
    from bot.features.digest.answer import make_digest
    from bot.features.digest.messages.digest import digest_entry, digest_root

    if args.job and args.component:
        raise BadRequest("--component goes with --view.")
    with open_sources() as sources:
        scope = Scope(args.view, tuple(args.job), args.component)
        digest, _ = make_digest(scope, None, datetime.now(UTC), sources)
    if args.json:
        print_json(digest)
    else:
        print_paragraphs([digest_root(digest), *(digest_entry(entry) for entry in digest.entries)])
