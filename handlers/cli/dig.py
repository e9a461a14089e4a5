"""`ci-triage grep`, `files`, `compare` and `brief`: look further into a run, and hand the findings on."""

import argparse
from contextlib import ExitStack

from msgspec.structs import replace

from bot.features.grep.records import SHOWN_LINES
from bot.formats.paths import shown_path
from bot.model.evidence import Link
from handlers.cli.console import Subcommands, open_sources, print_report
from handlers.targets import given_target, open_run

_RUN = "a run's link, folder or archive"


def add_to(subcommands: Subcommands) -> None:
    grep = subcommands.add_parser("grep", help="show the lines of a run's logs that have some words")
    grep.add_argument("target", metavar="RUN", help=_RUN)
    grep.add_argument("words", metavar="WORDS", nargs="+", help="a phrase, in any case, or a /regular expression/")
    grep.add_argument("--in", dest="within", default="", metavar="PART", help="search every file with this in its path")
    grep.add_argument("--lines", type=int, default=SHOWN_LINES, metavar="N", help="how many to show (default 20)")
    files = subcommands.add_parser("files", help="find a run's must-gather, installer's log, intervals or other file")
    files.add_argument("target", metavar="RUN", help=_RUN)
    files.add_argument("name", metavar="NAME", nargs="*", help="a well-known file, or part of a path")
    compare = subcommands.add_parser("compare", help="show what differs between two runs, or from the last pass")
    compare.add_argument("target", metavar="RUN", help=_RUN)
    compare.add_argument("other", metavar="OTHER", nargs="?", help="another run (default: the job's last pass)")
    brief = subcommands.add_parser("brief", help="print everything found as one Markdown document")
    brief.add_argument("target", metavar="TARGET", help="anything that analyze takes")
    for parser, run in ((grep, _grep), (files, _files), (compare, _compare), (brief, _brief)):
        parser.add_argument("--offline", action="store_true", help="read only what was given")
        if parser is not brief:
            parser.add_argument("--json", action="store_true", help="print the report as JSON")
        parser.set_defaults(run=run)


def _grep(args: argparse.Namespace) -> None:
    from bot.features.grep.answer import grep_run
    from bot.features.grep.parsers import parse_grep

    request = parse_grep(shown_path(" ".join(args.words)), shown_path(args.within), args.lines)
    with open_sources(args.offline) as sources, open_run(args.target, sources) as files:
        report = grep_run(files, request, sources)
    print_report(report, args.json)


def _files(args: argparse.Namespace) -> None:
    from bot.features.grep.answer import where_is

    with open_sources(args.offline) as sources, open_run(args.target, sources) as files:
        report = where_is(files, " ".join(args.name), sources)
    # A terminal's links cannot be piped into a download, so the addresses are spelled out.
    links = tuple(Link(f"{link.label} {link.url}".strip(), "") for link in report.headline_links)
    print_report(replace(report, headline_links=links), args.json)


def _compare(args: argparse.Namespace) -> None:
    from bot.features.compare.answer import compare_runs

    with open_sources(args.offline) as sources, ExitStack() as stack:
        files = stack.enter_context(open_run(args.target, sources))
        other = stack.enter_context(open_run(args.other, sources)) if args.other else None
        report = compare_runs(files, other, sources)
    print_report(report, args.json)


def _brief(args: argparse.Namespace) -> None:
    from bot.features.brief.answer import write_brief

    with open_sources(args.offline) as sources, given_target(args.target, sources) as (reports, given):
        *_, report = reports
        text = write_brief(report, given, sources)
    print(text, end="")
