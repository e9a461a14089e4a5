"""`ci-triage history`: how often a job fails and why, and which of its tests have regressed."""

import argparse
from typing import TYPE_CHECKING

from bot.clients.sources import Sources
from bot.formats.links import DeadLink, JobLink, RunLink, is_name, parse_target
from bot.formats.streams import MEGABYTE
from bot.model.errors import BadRequest, Missing, TriageError, Unreadable
from bot.model.report import Report, fit_to_share, public_json
from handlers.cli.console import Subcommands, open_sources, print_json, print_report
from handlers.cli.inputs import input_name, is_input, naming, read_text

if TYPE_CHECKING:
    from bot.statistics.job_history import JobHistory

TABLE_LIMIT = 200 * MEGABYTE


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("history", help="show a job's record, main causes and regressed tests")
    parser.add_argument(
        "sources", metavar="SOURCE", nargs="+", help="a job's name or link, a TestGrid table file, or - for stdin"
    )
    parser.add_argument("--sample-runs", type=_sample_size, metavar="N", help="look for a start in the newest N runs")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each source")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """A source that cannot be read does not lose the others, nor its own line of JSON."""
    errors = []
    for source in args.sources:
        try:
            with open_sources() as sources:
                history, report = _read(source, args.sample_runs, sources)
        except TriageError as error:
            errors.append(error)
            if args.json and len(args.sources) > 1:
                print_json({"error": str(error)})
            continue
        if args.json:
            print_json(_as_json(history, report))
            continue
        print_report(report, as_json=False)
        if len(args.sources) > 1:
            print()
    if errors:
        raise type(errors[0])(" ".join(dict.fromkeys(map(str, errors))))


def _sample_size(text: str) -> int:
    if not text.isdecimal() or not 2 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("must be a whole number from 2 to 1000")
    return int(text)


def _read(source: str, sample: int | None, sources: Sources) -> tuple["JobHistory", Report]:
    if is_input(source):
        return _of_table(source, sample, sources)
    from bot.features.history.answer import job_report
    from bot.runs.history.regressions import job_history

    target = parse_target(source)
    if isinstance(target, DeadLink):
        raise Unreadable(target.reason)
    if isinstance(target, JobLink | RunLink) and target.job:
        job, bucket = target.job, target.bucket
    elif is_name(source) and not source.endswith((".json", ".gz")):
        job, bucket = source, ""
    elif "://" in source:
        raise BadRequest("Give a job's full name, a Prow link to the job or to one of its runs, or a TestGrid file.")
    else:
        raise Missing(f"There is no file {source}.")
    history, unread = job_history(job, sources, bucket, sample)
    return history, job_report(history, unread, sources, bucket)


def _of_table(source: str, sample: int | None, sources: Sources) -> tuple["JobHistory", Report]:
    from msgspec.structs import replace

    from bot.features.history.answer import table_report
    from bot.formats.testgrid import parse_testgrid
    from bot.statistics.job_history import find_regressions

    text = read_text(source, TABLE_LIMIT)
    with naming(source):
        table = parse_testgrid(text)
    history = find_regressions(replace(table, job=table.job or input_name(source)), sample)
    return history, table_report(history, sources)


def _as_json(history: "JobHistory", report: Report) -> dict[str, object]:
    regressions = [
        {
            "test": test.test,
            "p_value": test.p_value,
            "first_bad_run": test.first_bad.id,
            "last_good_run": test.last_good and test.last_good.id,
            "group": rank,
            "since": test.since._asdict(),
            "before": test.before._asdict(),
        }
        for rank, group in enumerate(history.groups, 1)
        for test in group
    ]
    failed, shared = len(history.failed_runs), public_json(fit_to_share(report))
    return {
        "job": history.job,
        "runs": len(history.runs),
        "passed_runs": len(history.outcomes) - failed if history.outcomes else None,
        "failed_runs": failed if history.outcomes else None,
        "causes": [finding for finding in shared["findings"] if finding["rule"] == "history-cause"],
        "sample_runs": history.sample,
        "tests_judged": history.judged,
        "regressions": regressions,
        "recovered": [test.test for group in history.recovered for test in group],
        "always_failing": history.always_failing,
        "stalled_runs": history.stalled,
        "unread": report.unread,
    }
