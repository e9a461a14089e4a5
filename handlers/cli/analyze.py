"""`ci-triage analyze`: a link, a key, a payload's tag, a run folder, a file or standard input."""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.clients.artifacts import TAIL_SCAN_LIMIT
from bot.clients.sources import Sources
from bot.engine.question import ANYTHING, Question
from bot.formats.links import UNKNOWN_LINK
from bot.formats.streams import CHUNK
from bot.model.errors import BadRequest, Missing, Unreadable
from bot.model.report import Report, fit_to_share
from bot.routing.local import triage_path
from bot.text.cleaning import clean
from handlers.cli.console import Subcommands, open_sources, print_report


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


def reports_of(target: str, sources: Sources) -> Iterator[Report]:
    if target == "-":
        with tempfile.TemporaryDirectory() as folder:
            yield from triage_path(_spooled_stdin(Path(folder, "pasted text")), sources)
    elif _exists(target):
        yield from triage_path(Path(target), sources)
    else:
        yield from _reports_of_reference(target, sources)


def _reports_of_reference(target: str, sources: Sources) -> Iterable[Report]:
    from bot.routing.answerers import answer
    from bot.routing.targets import find_target, is_a_list

    prows = sources.policy.prows
    if find_target(clean(target), prows) or is_a_list(clean(target), prows):
        return answer(Question(ANYTHING, clean(target)), sources)
    if "://" in target:
        raise Unreadable(UNKNOWN_LINK)
    raise Missing(f"There is no file or folder {target}. To analyze text, give - and pipe it in.")


def _exists(target: str) -> bool:
    try:
        return bool(target) and Path(target).exists()
    except (OSError, ValueError):  # a long link is too long for a file name
        return False


def _spooled_stdin(path: Path) -> Path:
    """A large interval file is read twice, which a pipe does not allow. Copying stops just past the limit."""
    with path.open("wb") as spool:
        while spool.tell() <= TAIL_SCAN_LIMIT and (chunk := sys.stdin.buffer.read(CHUNK)):
            spool.write(chunk)
    return path


def _write_timeline(report: Report, path: Path) -> None:
    if not (timeline := fit_to_share(report).timeline):
        print("ci-triage: No picture was written: there are no intervals around a failure to draw.", file=sys.stderr)
        return
    from bot.render.timeline import timeline_png

    try:
        path.write_bytes(timeline_png(timeline))
    except OSError as error:
        raise BadRequest(f"Cannot write {path}: {error.strerror}.") from error
