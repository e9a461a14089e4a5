"""A text together with its attachments. They are downloaded by the analysis, so only the masked report is stored."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.formats.attachments import Attachment
from bot.formats.streams import MEGABYTE
from bot.messages.joining import lead_of, merged
from bot.model.errors import Unread, Unreadable
from bot.model.report import Report
from bot.routing import messages
from bot.routing.files import triage_file
from bot.routing.linked import triage_pasted
from bot.routing.text import find_in_text, wants_second_reader
from bot.runs.second_reader import reader_of_text

MOST_FILES = 3
FILE_LIMIT = 20 * MEGABYTE
UNPACKED_LIMIT = 100 * MEGABYTE


def triage_attached(question: Question, sources: Sources, own_key: str = "") -> Iterator[Report]:
    written = triage_pasted(question.text, sources, question.fixed_at, own_key)
    if not question.attachments:
        yield from written
        return
    files, unread = _read_all(question.attachments, sources.without_model())
    report = messages.NOTHING_FOUND
    try:
        for report in written:
            yield _joined(report, files, unread)
    except Unreadable as error:
        if not files:
            raise
        report, unread = messages.NOTHING_FOUND, [*unread, messages.unread_links(error)]
        yield _joined(report, files, unread)
    lead = _lead(report, files)
    # The file is downloaded again for the second reader, since none is kept while the first verdict is posted.
    for at, (attachment, own) in enumerate(files):
        if own is lead and sources.has_model and wants_second_reader(own):
            with suppress(Unreadable):
                yield _joined(report, [*files[:at], (attachment, _read(attachment, sources)), *files[at + 1 :]], unread)


def _read_all(
    attachments: Sequence[Attachment], sources: Sources
) -> tuple[list[tuple[Attachment, Report]], list[Unread]]:
    """One at a time, which bounds the memory and the disk that a request can take."""
    wanted = [attachment for attachment in attachments if not attachment.is_media]
    unread = [messages.unread_picture(attachment.name) for attachment in attachments if attachment.is_media]
    if later := wanted[MOST_FILES:]:
        unread.append(messages.further_files(len(later), MOST_FILES))
    files = []
    for attachment in wanted[:MOST_FILES]:
        try:
            files.append((attachment, _read(attachment, sources)))
        except Unreadable as error:
            unread.append(messages.unread_attachment(attachment.name, error))
    return files, unread


def _read(attachment: Attachment, sources: Sources) -> Report:
    from bot.clients.attachments import download

    def of_text(text: str) -> Iterable[Report]:
        """A log is full of links to other runs, which are not what was asked about."""
        return [find_in_text(text, sources.policy, reader=reader_of_text(sources)) or messages.NOTHING_FOUND]

    with tempfile.TemporaryDirectory(prefix="ci-triage-") as scratch:
        path = Path(scratch, "attachment")
        download(attachment, path, FILE_LIMIT, sources)
        *_, report = triage_file(path, sources, of_text, UNPACKED_LIMIT)
    return messages.from_attachment(report, attachment.name, path.name)


def _lead(written: Report, files: Sequence[tuple[Attachment, Report]]) -> Report:
    reports = [report for _, report in files]
    return lead_of([*reports, written] if written.verdict == messages.NOTHING_FOUND.verdict else [written, *reports])


def _joined(written: Report, files: Sequence[tuple[Attachment, Report]], unread: Sequence[Unread]) -> Report:
    """The text leads if it has a cause. A file that does not lead gets one entry, since it may show something else."""
    lead = _lead(written, files)
    others = [(attachment.name, report) for attachment, report in files if report is not lead]
    report = written if lead is written else merged([lead, written])
    findings = (*report.findings, *(messages.in_attachment(name, other) for name, other in others))
    missed = (*report.unread, *(item for _, other in others for item in other.unread), *unread)
    return replace(report, findings=findings, unread=missed)
