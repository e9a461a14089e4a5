"""`ci-triage analyze`: a link, a key, a payload's tag, a run folder, a file or standard input."""

import argparse
from pathlib import Path

from bot.model.errors import Missing
from bot.model.report import Report, fit_to_share
from handlers.cli.console import Subcommands, add_picture_option, open_sources, print_report, write_picture
from handlers.targets import reports_of


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("analyze", help="triage a job run, a PR, a bug, a payload, a file or pasted text")
    parser.add_argument(
        "target", metavar="TARGET", help="a link, a bug key, a tag, a run folder, a file, or - for stdin"
    )
    parser.add_argument("--offline", action="store_true", help="read only what was given")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--explain", action="store_true", help="also show the candidate lines and their scores")
    add_picture_option(parser)
    parser.add_argument("--baseline", type=Path, metavar="PATH", help="a passing run's log or folder, to compare with")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.baseline and not args.baseline.exists():
        raise Missing(f"There is no file or folder {args.baseline} to use as the baseline.")
    with open_sources(args.offline) as sources:
        sources.baseline = args.baseline
        for report in reports_of(args.target, sources):
            if sources.progress:
                _show_so_far(report, sources.progress)
    print_report(report, args.json, args.explain)
    if args.timeline:
        write_picture(report, args.timeline, "there are no intervals around a failure to draw")


def _show_so_far(report: Report, progress: object) -> None:
    from handlers.cli.progress import ProgressLines

    if isinstance(progress, ProgressLines):
        progress.so_far(fit_to_share(report).verdict.summary)
