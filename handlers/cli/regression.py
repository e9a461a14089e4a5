"""`ci-triage regression`: is it real, since when, and is it still failing."""

import argparse

from bot.formats.links import BugLink, parse_target
from bot.formats.streams import MEGABYTE
from bot.model.errors import BadRequest
from bot.model.report import Report
from bot.text.cleaning import clean
from handlers.cli.console import Subcommands, open_sources, print_report
from handlers.cli.inputs import is_input, read_text

TEXT_LIMIT = 5 * MEGABYTE


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser(
        "regression", help="say whether a test has regressed, since when, and if it is fixed"
    )
    parser.add_argument(
        "target", metavar="TARGET", nargs="*", help="a Sippy link, a test name, a bug key, a file, or - for stdin"
    )
    parser.add_argument("--sample", metavar="S/F/K", help="recent successes/failures/flakes, like 27/3/0")
    parser.add_argument("--base", metavar="S/F/K", help="earlier successes/failures/flakes, like 83/0/0")
    parser.add_argument("--fixed-at", metavar="TIME", help="when the fix landed, like 2026-08-20 or 2026-08-20T14:00Z")
    parser.add_argument("--offline", action="store_true", help="do not ask Sippy")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    settings = parser.add_argument_group("Sippy's settings, for --sample")
    for option, default, meaning in (
        ("--confidence", 95, "percent"),
        ("--pity", 5, "the drop, in points, that is ignored"),
        ("--min-fail", 3, "the fewest failures that count"),
        ("--pass-rate-new-tests", 0, "percent required of a test with no base"),
        ("--pass-rate-all-tests", 0, "percent required of every test"),
    ):
        settings.add_argument(
            option, type=_up_to_100, default=default, metavar="N", help=f"{meaning} (default {default})"
        )
    settings.add_argument("--flake-as-failure", action="store_true", help="count flakes as failures")
    settings.add_argument("--ignore-missing", action="store_true", help="take an empty sample as no regression")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if bool(args.target) == (args.sample is not None) or (args.target and args.base):
        raise BadRequest("Give either a Sippy link or a test name, or counts as in --sample 27/3/0 --base 83/0/0.")
    print_report(_of_target(args) if args.target else _of_counts(args), args.json)


def _up_to_100(text: str) -> int:
    if not text.isdecimal() or int(text) > 100:
        raise argparse.ArgumentTypeError("must be a whole number from 0 to 100")
    return int(text)


def _of_counts(args: argparse.Namespace) -> Report:
    from bot.features.regression.analysis.counts import CountAssessment
    from bot.features.regression.analysis.diagnosis import RegressionResults
    from bot.features.regression.parsers.numbers import read_counts
    from bot.features.regression.pasted import counts_report
    from bot.formats.readiness import Rules

    rules = Rules(
        args.confidence,
        args.pity,
        args.min_fail,
        args.pass_rate_new_tests,
        args.pass_rate_all_tests,
        args.ignore_missing,
        args.flake_as_failure,
    )
    base = None if args.base is None else read_counts(clean(args.base))
    assessment = CountAssessment("", read_counts(clean(args.sample)), base, rules)
    return counts_report(RegressionResults(assessment=assessment))


def _of_target(args: argparse.Namespace) -> Report:
    from bot.features.regression.answer import triage_regression
    from bot.formats.sippy_links import read_time

    fixed_at = read_time(args.fixed_at) if args.fixed_at else None
    if args.fixed_at and not fixed_at:
        raise BadRequest("--fixed-at must be a date or a time, like 2026-08-20 or 2026-08-20T14:00Z.")
    target = " ".join(args.target)
    text = clean(read_text(target, TEXT_LIMIT) if is_input(target) else target)
    with open_sources(args.offline) as sources:
        if isinstance(bug := parse_target(text), BugLink):
            from bot.features.bug.answer import triage_bug
            from bot.routing.answerers import ask

            return [*triage_bug(bug.key, sources, ask)][-1]
        return triage_regression(text, sources, fixed_at)
