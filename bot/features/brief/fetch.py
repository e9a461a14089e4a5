"""Reads the whole failure text of the runs that a report rests on, and what each tested."""

from collections.abc import Sequence
from functools import partial

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.engine.lookups import runs_behind
from bot.features.brief.analysis import rerun_commands, source_places
from bot.features.brief.records import FailureDetail, FailureOutput
from bot.formats.console_tests import failed_in_console
from bot.formats.junit import parse_junit
from bot.formats.links import RunLink
from bot.formats.tested_code import TestedCode
from bot.model.errors import Unread, Unreadable
from bot.model.report import Report
from bot.runs import unread
from bot.runs.analysis.landmarks import landmarks_of
from bot.runs.diagnose import diagnose_run_deeply
from bot.runs.fetch.facts import read_facts
from bot.runs.fetch.files import FileFetcher
from bot.runs.fetch.tested import read_tested
from bot.runs.locate import locate_run
from bot.runs.records import DiagnosedRun
from bot.text.masking import mask

MOST_RUNS = 3
MOST_TESTS = 3
LAST_LINES = 80
# A crash is shown from its first line, however far from the end that is, up to this many lines.
LONGEST_CRASH = 400

_CRASHES = ("panic: ", "fatal error: ", "Traceback (most recent call last)", "Exception in thread ")


def read_details(report: Report, sources: Sources, given: RunFiles | str = "") -> list[FailureDetail]:
    """`given` is the folder or the text that the report was made from, if it was not a link."""
    if isinstance(given, RunFiles):
        return [_of_run(given, sources)]
    # An aggregated job's report rests on its own run and on a child's.
    most = 2 if report.subject.kind == "run" else MOST_RUNS
    links = [] if sources.offline else list(runs_behind(report).values())[:most]
    results = in_parallel(partial(_of_link, sources), links)
    details = [
        FailureDetail(unread=(Unread.because(f"run {link.id}", one),)) if isinstance(one, Unreadable) else one
        for link, one in zip(links, results, strict=True)
    ]
    return [_of_text(given, report), *details] if given and report.subject.kind in ("text", "file") else details


def _of_link(sources: Sources, link: RunLink) -> FailureDetail:
    return _of_run(locate_run(link, sources), sources)


def _of_run(files: RunFiles, sources: Sources) -> FailureDetail:
    diagnosed, fetcher = diagnose_run_deeply(files, sources), FileFetcher(files)
    found, tested = diagnosed.found, read_tested(fetcher, diagnosed.run)
    listed = fetcher.all({unread.LISTING: partial(files.find, "**")}).get(unread.LISTING, ())
    failed = read_facts(fetcher, sources.policy.prows).failed if found.has_failed else None
    outputs = _outputs(diagnosed) if found.has_failed else []
    package = next((t.case.classname for t in failed.tests if t.name in found.tests.names[:1]), "") if failed else ""
    tests = () if found.tests.of_child_runs else found.tests.names
    return FailureDetail(
        tuple(outputs),
        source_places(found.failure.error, outputs[0].text if tests and outputs else _crash(outputs), tested),
        found.explanation.excerpt,
        rerun_commands(tests, failed.step.output, package) if failed else (),
        diagnosed,
        tested,
        tuple(landmarks_of(listed, files.url, diagnosed.run.failed_step)),
        tuple(fetcher.unread),
    )


def _outputs(diagnosed: DiagnosedRun) -> list[FailureOutput]:
    """One test for each different error, or else the end of the step's output."""
    tests, texts = diagnosed.found.tests, diagnosed.failure_texts
    names = [shared.test for shared in tests.errors] or tests.names[:1]
    outputs = [FailureOutput(name, texts[name]) for name in names if texts.get(name, "").strip()][:MOST_TESTS]
    return outputs[: 1 if tests.of_child_runs else None] or _ending(diagnosed.excerpt)


def _of_text(text: str, report: Report) -> FailureDetail:
    try:
        cases = parse_junit([text.encode()]).having("failed") if "<testcase" in text else failed_in_console(text)
    except Unreadable:
        cases = []
    blamed = [case for case in cases if case.name in report.failed_tests][:MOST_TESTS]
    # A console's own lines have the whole stack, of which a parsed test keeps only the message.
    whole = [FailureOutput(mask(c.name), mask(c.failure or c.output)) for c in blamed] if "<testcase" in text else []
    outputs = whole or _ending(mask(text[-1_000_000:]))
    error = report.diagnosis.cause.failure.error if report.diagnosis else ""
    return FailureDetail(
        tuple(outputs),
        source_places(error, outputs[0].text if blamed and outputs else _crash(outputs), TestedCode()),
        report.explanation.excerpt if report.explanation else (),
        rerun_commands(report.failed_tests, text, blamed[0].classname if blamed else ""),
    )


def _ending(output: str) -> list[FailureOutput]:
    lines = output.rstrip().split("\n")
    crashes = [at for at, line in enumerate(lines) if line.lstrip().startswith(_CRASHES)]
    start = max(0, len(lines) - LAST_LINES)
    if crashes and crashes[-1] < start:
        crash = lines[crashes[-1] : min(start, crashes[-1] + LONGEST_CRASH)]
        return [FailureOutput("", "\n".join([*crash, *["..."] * (len(crash) == LONGEST_CRASH), *lines[start:]]))]
    return [FailureOutput("", "\n".join(lines[start:]))] if output.strip() else []


def _crash(outputs: Sequence[FailureOutput]) -> str:
    """Of a step's output, only a stack names lines that have to do with the failure."""
    text = outputs[0].text if outputs else ""
    return text[at:] if (at := max(map(text.rfind, _CRASHES))) >= 0 else ""
