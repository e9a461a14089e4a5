"""`ci-triage digest`: prints today's digest and posts nothing."""

import argparse
from datetime import UTC, datetime

from bot.engine.question import HEALTH, Question
from bot.formats.links import parse_repository
from bot.model.errors import BadRequest
from handlers.cli.console import Subcommands, open_sources, print_from_index, print_json, print_paragraphs


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("digest", help="print today's regression digest")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--view", default="", help="a Component Readiness view, or a release such as 5.0")
    source.add_argument("--job", action="append", default=[], help="a job to judge from its own runs; repeatable")
    source.add_argument("--repo", default="", help="an indexed org/repo, for its health in the last day")
    parser.add_argument(
        "--component", action="append", default=[], metavar="A,B", help="only these components, and their children"
    )
    parser.add_argument("--all", action="store_true", help="print every cause, not only the top five")
    parser.add_argument("--json", action="store_true", help="print the digest as JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from bot.config.digests import Scope, split_names
    from bot.features.digest.answer import DigestQuestion, make_digest
    from bot.features.digest.messages.root import digest_root
    from bot.features.digest.messages.thread import digest_entry, not_printed, watched_list

    if (args.job or args.repo) and args.component:
        raise BadRequest("--component goes with --view.")
    if args.repo:
        if not (repo := parse_repository(args.repo)):
            raise BadRequest("Give the repository as org/repo.")
        print_from_index(Question(HEALTH, f"{repo} 1d"), args.json)
        return
    with open_sources() as sources:
        scope = Scope(args.view, tuple(args.job), components=split_names(",".join(args.component)))
        digest, _ = make_digest(DigestQuestion(scope, datetime.now(UTC)), sources)
    if args.json:
        print_json(digest)
        return
    entries = digest.entries + digest.other_entries if args.all else digest.entries
    rest = [] if args.all else not_printed(len(digest.other_entries))
    paragraphs = [digest_root(digest), *map(digest_entry, entries), rest, watched_list(digest.watched)]
    print_paragraphs([paragraph for paragraph in paragraphs if paragraph])
