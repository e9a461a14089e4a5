"""`ci-triage analyze`: a link, a key, a payload's tag, a run folder, a file or standard input."""

import argparse
import sys
from pathlib import Path

from bot.model.errors import BadRequest, Missing
from bot.model.report import Report, fit_to_share
from handlers.cli.console import Subcommands, open_sources, print_report
from handlers.targets import reports_of


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("analyze", help="triage a job run, a PR, a bug, a payload, a file or pasted text")
    parser.add_argument(
        "target", metavar="TARGET", help="a link, a bug key, a tag, a run folder, a file, or - for stdin"
    )
    parser.add_argument("--offline", action="store_true", help="read only what was given")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--explain", action="store_true", help="also show the candidate lines and their scores")
    parser.add_argument("--timeline", type=Path, metavar="PNG", help="write the timeline picture to this file")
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
        _write_timeline(report, args.timeline)


def _show_so_far(report: Report, progress: object) -> None:
    from handlers.cli.progress import ProgressLines

    if isinstance(progress, ProgressLines):
        progress.so_far(fit_to_share(report).verdict.summary)


def _write_timeline(report: Report, path: Path) -> None:
    if not (timeline := fit_to_share(report).timeline):
        print("ci-triage: No picture was written: there are no intervals around a failure to draw.", file=sys.stderr)
        return
    from bot.render.timeline import timeline_png

    try:
        path.write_bytes(timeline_png(timeline))
    except OSError as error:
        raise BadRequest(f"Cannot write {path}: {error.strerror}.") from error
