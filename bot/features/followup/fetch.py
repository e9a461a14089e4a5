"""What a stored report lacks: the text around its quote, and other sightings of its failure."""

from collections.abc import Iterator

from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.followup.analysis.lines import has_line, lines_around
from bot.features.followup.records import Surroundings, diagnosis_of
from bot.formats.links import RunLink, parse_link
from bot.index.records import IndexedRun
from bot.index.sightings import sightings_of
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import Evidence
from bot.model.report import Report
from bot.runs.diagnose import EXCERPT_SIZE, diagnose_run_deeply
from bot.runs.locate import locate_run
from bot.text.cleaning import decode
from bot.text.masking import mask

TAIL_BYTES = 1_000_000


def read_surroundings(report: Report, sources: Sources) -> Surroundings:
    if not (found := _quoted_run(report)):
        return Surroundings()
    quote, link = found
    try:
        around = (lines_around(quote.text, text) for text in _texts(link, sources))
        return Surroundings(quote, next(filter(None, around), ()))
    except Unreadable as error:
        return Surroundings(quote, unread=Unread.because(quote.source, error))


def read_excerpt(report: Report, sources: Sources) -> str:
    """The text around the cause in the run that the report quotes. Empty if there is none, or it cannot be read."""
    if not (found := _quoted_run(report)):
        return ""
    _, link = found
    try:
        return next(filter(None, _texts(link, sources)), "")[-2 * EXCERPT_SIZE :]
    except Unreadable:
        return ""


def run_prints(line: str, report: Report, sources: Sources) -> bool:
    """Whether the line is in what the bot reads of the report's own run."""
    if not ((found := _quoted_run(report)) and report.run and found[1].id == report.run.id):
        return False
    _, link = found
    try:
        return any(has_line(text, line) for text in _texts(link, sources))
    except Unreadable:
        return False


def read_sightings(report: Report, sources: Sources) -> list[IndexedRun] | None:
    """The other runs in which the bot has met the failure, oldest first. None if it is too vague to look for."""
    if not failure_key(failure := diagnosis_of(report).cause.failure):
        return None
    own = report.run.id if report.run else ""
    return [seen.run for seen in sightings_of(failure, sources)[::-1] if seen.run.id != own]


def _quoted_run(report: Report) -> tuple[Evidence, RunLink] | None:
    quotes = (*report.verdict.evidence, *(quote for finding in report.findings for quote in finding.evidence))
    linked = ((quote, parse_link(quote.url)) for quote in quotes if quote.url)
    return next(((quote, link) for quote, link in linked if isinstance(link, RunLink)), None)


def _texts(link: RunLink, sources: Sources) -> Iterator[str]:
    """The run's texts that a quote may come from, masked, and the cached ones first."""
    files = locate_run(link, sources)
    diagnosed = diagnose_run_deeply(files, sources)
    yield diagnosed.excerpt
    yield from diagnosed.failure_texts.values()
    if link.file and not link.file.endswith((".xml", ".json")):
        yield mask(decode(files.tail(link.file, TAIL_BYTES)))
