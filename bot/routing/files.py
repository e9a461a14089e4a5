"""A file on disk: an archive, intervals, a record that Prow, TestGrid or Sippy wrote, or else text."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from bot.clients.artifacts import FolderRun
from bot.clients.sources import Sources
from bot.cluster.parsers.interval_json import INTERVAL_LIMIT, SMALL_FILE, is_interval_file
from bot.formats.archives import is_archive, unpack
from bot.formats.paths import shown_path
from bot.formats.streams import MEGABYTE, peek
from bot.model.errors import Unreadable
from bot.model.report import Report
from bot.routing import messages
from bot.routing.file_kinds import is_binary
from bot.routing.long_log import text_of
from bot.routing.saved_records import PROWJOB, noting_damage, read_record
from bot.text.cleaning import clean

UNPACKED_LIMIT = 1000 * MEGABYTE


class Unpacked(NamedTuple):
    """What an archive held. `path` is the run's folder, or the archive's only file."""

    path: Path
    left_out: list[str]


def triage_file(
    path: Path, sources: Sources, of_text: Callable[[str], Iterable[Report]], limit: int = UNPACKED_LIMIT
) -> Iterator[Report]:
    """The reports on a file, by its kind.

    `of_text` answers what turns out to be text. `limit` is what an archive may unpack to.
    """
    with unpacked(path, limit) as (inside, left_out):
        unread = (messages.left_out(left_out),) if left_out else ()
        for report in _of_folder(inside, sources) if inside.is_dir() else _of_plain_file(inside, sources, of_text):
            yield replace(report, unread=(*report.unread, *unread))


@contextmanager
def unpacked(path: Path, limit: int = UNPACKED_LIMIT) -> Iterator[Unpacked]:
    """Unpacks an archive into a temporary folder. What is not an archive is given back as it is."""
    if not (path.is_file() and is_archive(path)):
        yield Unpacked(path, [])
        return
    with tempfile.TemporaryDirectory(prefix="ci-triage-") as scratch:
        folder = Path(scratch, path.name.partition(".")[0] or "archive")
        with _naming(path):
            left_out = unpack(path, folder, limit)
            inside = _content_of(folder)
        yield Unpacked(inside, left_out)


def _content_of(folder: Path) -> Path:
    files = [file for file in folder.rglob("*") if file.is_file()]
    if not files:
        raise messages.empty_archive()
    if len(files) == 1 and files[0].name != "build-log.txt":
        if is_archive(files[0]):
            raise messages.archive_in_archive()
        return files[0]
    runs = [file.parent for file in files if file.name == PROWJOB]
    outermost = [run for run in runs if set(run.parents).isdisjoint(runs)]
    if len(outermost) > 1:
        raise messages.several_runs(len(outermost))
    if outermost:
        return outermost[0]
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir() and inside[0].name != "artifacts":
        folder = inside[0]
    return folder


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise messages.UnreadableFile(shown_path(path.name), error) from error


def _of_folder(folder: Path, sources: Sources) -> Iterator[Report]:
    from bot.features.run.answer import triage_run

    return triage_run(FolderRun(folder), sources)


def _of_plain_file(path: Path, sources: Sources, of_text: Callable[[str], Iterable[Report]]) -> Iterable[Report]:
    files = FolderRun(path.parent)
    name = files.name_of(path)
    with _naming(path):
        head = files.scan(name, lambda chunks: peek(chunks, SMALL_FILE)[0], INTERVAL_LIMIT)
        if is_binary(head):
            raise messages.not_text()
        if is_interval_file(head):
            from bot.features.intervals.answer import triage_interval_file

            return [triage_interval_file(files, name)]
        text = text_of(files, name, head)
        record = read_record(text, name, sources)
    return [record] if record else noting_damage(text, of_text(clean(text)))
