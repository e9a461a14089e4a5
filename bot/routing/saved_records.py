"""JSON that Prow, TestGrid or Sippy wrote, in a file or pasted. It quotes logs, and must not be read as one."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import FolderRun
from bot.clients.sources import Sources
from bot.model.report import Report
from bot.routing import messages
from bot.routing.file_kinds import broken_json, kind_of, unfenced

PROWJOB = "prowjob.json"


def read_record(text: str, name: str, sources: Sources) -> Report | None:
    """The report on a saved record. None for any other text. Raises Unreadable for a record that is broken."""
    match kind_of(text := unfenced(text)):
        case "prowjob":
            return _of_prowjob(text, sources)
        case "testgrid":
            return _of_table(text, name, sources)
        case "sippy-test":
            return _of_test_details(text)
        case "sippy-other":
            raise messages.saved_from_sippy()
    if (broken := broken_json(text)) and broken.kind != "text":
        raise messages.broken_record(broken)
    return None


def noting_damage(text: str, reports: Iterable[Report]) -> Iterator[Report]:
    """The reports on a text, which say so if it is broken JSON and no reader has already."""
    broken = broken_json(unfenced(text))
    for report in reports:
        yield replace(report, unread=(messages.broken_text(broken),)) if broken and not report.unread else report


def _of_prowjob(text: str, sources: Sources) -> Report:
    from bot.features.run.answer import triage_run

    with tempfile.TemporaryDirectory(prefix="ci-triage-") as scratch:
        Path(scratch, PROWJOB).write_text(text, "utf-8")
        *_, report = triage_run(FolderRun(Path(scratch)), sources)
    return messages.of_prowjob_alone(report)


def _of_table(text: str, name: str, sources: Sources) -> Report:
    from bot.features.history.answer import table_report
    from bot.formats.testgrid import parse_testgrid
    from bot.statistics.job_history import find_regressions

    table = parse_testgrid(text)
    return table_report(find_regressions(replace(table, job=table.job or name), None), sources)


def _of_test_details(text: str) -> Report:
    """The report on a test's details as Sippy gave them. Judged on its counts, by Sippy's default rules."""
    from bot.features.regression.analysis.counts import CountAssessment
    from bot.features.regression.analysis.diagnosis import RegressionResults
    from bot.features.regression.pasted import counts_report
    from bot.formats.readiness import Details, Rules

    try:
        details = msgspec.json.decode(text, type=Details)
    except msgspec.DecodeError as error:
        raise messages.saved_from_sippy() from error
    counts = CountAssessment(details.test_name, details.analyses[0].sample, details.analyses[0].base, Rules())
    return counts_report(RegressionResults(assessment=counts, component=details.jira_component or details.component))
