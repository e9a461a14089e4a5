"""Corrected verdicts as files, and whether today's rules get them right."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import msgspec

from bot.clients.access import speaking_to
from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.features.followup.analysis.lines import is_same_line
from bot.features.followup.records import ReplayCase
from bot.model.errors import BadRequest, Missing, TriageError
from bot.model.privacy import TextOrigin
from bot.model.report import Report, fit_to_share
from bot.render.outline import OutlineLine, Span, line
from bot.routing.answerers import answer
from bot.routing.text import analyze_text
from bot.runs.second_reader import reader_of_text
from bot.text.wording import counted
from handlers.cli.console import open_sources, print_paragraphs


def export(cases: Sequence[ReplayCase], folder: Path) -> None:
    """A file is named after its content, so exporting again changes nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for case in cases:
            content = msgspec.json.format(msgspec.json.encode(case)) + b"\n"
            (folder / f"{sha256(content).hexdigest()[:12]}.json").write_bytes(content)
    except OSError as error:
        raise BadRequest(f"Cannot write to {folder}: {error.strerror}.") from error
    print_paragraphs([[line(f"Wrote {counted(len(cases), 'case')} to {folder}.")]])


def replay(path: Path, offline: bool) -> int:
    """The exit status, which is 1 if any case fails. With a second reader, each is replayed without it too."""
    if not (files := sorted(path.glob("*.json")) if path.is_dir() else [path] * path.exists()):
        raise Missing(f"There are no cases at {path}; write some with ci-triage feedback --export.")
    cases = {file.name: _read(file) for file in files}
    with open_sources(offline) as sources:
        results = alone = {name: _replayed(case, sources.without_model()) for name, case in cases.items()}
        if sources.has_model:
            results = {name: _replayed(case, sources) for name, case in cases.items()}
    lines = [_result_line(name, *result, was_right=not alone[name][0]) for name, result in results.items()]
    right = [sum(not faults for faults, _ in each.values()) for each in (results, alone)]
    totals = line(f"Right: {right[0]} of {len(cases)} with {sources.settings.model_name}, and {right[1]} without it.")
    print_paragraphs([lines, [totals]] if sources.has_model else [lines])
    return int(any(faults for faults, _ in results.values()))


def _read(file: Path) -> ReplayCase:
    try:
        case = msgspec.json.decode(file.read_bytes(), type=ReplayCase)
    except (OSError, msgspec.DecodeError) as error:
        raise BadRequest(f"{file} is not a case: {error}.") from error
    if not (case.expected_line or case.expected_advice):
        raise BadRequest(f"{file} checks nothing; give it an expected_line or an expected_advice.")
    return case


def _replayed(case: ReplayCase, sources: Sources) -> tuple[list[str], bool]:
    """What is still wrong, and whether only the excerpt could be read."""
    # A case does not say where its text came from, so the model gets it only if it may have a conversation's.
    sources = speaking_to(sources.audience, sources, given=TextOrigin("conversation"))
    try:
        *_, report = answer(Question(case.kind, case.text), sources)
    except TriageError as error:
        if not case.excerpt:
            return [str(error)], False
        return _faults(case, analyze_text(case.excerpt, sources.policy, reader=reader_of_text(sources))), True
    return _faults(case, report), False


def _faults(case: ReplayCase, report: Report) -> list[str]:
    report, faults = fit_to_share(report), []
    quoted = next((quote.text for quote in report.verdict.evidence), "")
    if case.expected_line and not is_same_line(quoted, case.expected_line):
        faults.append(f'It quotes "{quoted}", not "{case.expected_line}".')
    if case.expected_advice not in ("", report.retest.advice):
        faults.append(f"It advises {report.retest.advice}, not {case.expected_advice}.")
    return faults


def _result_line(name: str, faults: Sequence[str], from_excerpt: bool, was_right: bool) -> OutlineLine:
    mark = Span("FAILED", "bold") if faults else Span("ok    ", "faint")
    changed = [f"({'right' if was_right else 'wrong'} without the model)"] * (was_right == bool(faults))
    return line(mark, " ".join(["", name, *["(from its excerpt)"] * from_excerpt, *changed, *faults]))
