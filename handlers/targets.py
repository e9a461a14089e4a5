"""What an argument names: a link or a key, a run's folder or archive, a file, or standard input as `-`."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.clients.artifacts import TAIL_SCAN_LIMIT, FolderRun, RunFiles
from bot.clients.sources import Sources
from bot.engine.question import ANYTHING, Question
from bot.formats.links import UNKNOWN_LINK, DeadLink, RunLink, parse_target
from bot.formats.streams import CHUNK, MEGABYTE
from bot.model.errors import BadRequest, Missing, Unreadable
from bot.model.report import Report
from bot.routing.local import triage_path
from bot.text.cleaning import clean, decode

# Of a file that a brief quotes.
GIVEN_TAIL = 20 * MEGABYTE

_OF_A_RUN = ("prowjob.json", "started.json", "finished.json", "build-log.txt", "artifacts")


def reports_of(target: str, sources: Sources) -> Iterator[Report]:
    with _on_disk(target) as path:
        yield from triage_path(path, sources) if path else _reports_of_reference(target, sources)


@contextmanager
def given_target(target: str, sources: Sources) -> Iterator[tuple[Iterable[Report], RunFiles | str]]:
    """The target's reports, with its files or its text if it is on disk."""
    from bot.routing.files import unpacked

    with _on_disk(target) as path:
        if not path:
            yield _reports_of_reference(target, sources), ""
            return
        with unpacked(path) as (inside, _):
            yield triage_path(inside, sources), FolderRun(inside) if inside.is_dir() else _text_of(inside)


@contextmanager
def open_run(argument: str, sources: Sources) -> Iterator[RunFiles]:
    from bot.routing.files import unpacked
    from bot.runs.locate import locate_run

    if exists(argument):
        with unpacked(Path(argument)) as (inside, _):
            if not any((inside / name).exists() for name in _OF_A_RUN):
                raise Unreadable(f"{argument} is not a run's folder or archive: it has no build-log.txt or artifacts.")
            yield FolderRun(inside)
        return
    match parse_target(clean(argument)):
        case RunLink() as link:
            yield locate_run(link, sources)
        case DeadLink(reason=reason):
            raise Unreadable(reason)
        case None if "://" not in argument:
            raise Missing(f"There is no folder {argument}. Give a run's link, folder or archive.")
        case _:
            raise BadRequest("That needs one job run. Give its Prow link, or its folder or archive.")


def exists(target: str) -> bool:
    try:
        return bool(target) and Path(target).exists()
    except (OSError, ValueError):  # a long link is too long for a file name
        return False


@contextmanager
def _on_disk(target: str) -> Iterator[Path | None]:
    if target != "-":
        yield Path(target) if exists(target) else None
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _spooled_stdin(Path(folder, "pasted text"))


def _reports_of_reference(target: str, sources: Sources) -> Iterable[Report]:
    from bot.routing.answerers import answer
    from bot.routing.targets import find_target, is_a_list, is_served_repository

    prows = sources.policy.prows
    if (
        find_target(clean(target), prows)
        or is_a_list(clean(target), prows)
        or is_served_repository(target, sources.policy)
    ):
        return answer(Question(ANYTHING, clean(target)), sources)
    if "://" in target:
        raise Unreadable(UNKNOWN_LINK)
    raise Missing(f"There is no file or folder {target}. To analyze text, give - and pipe it in.")


def _text_of(path: Path) -> str:
    """Empty if it cannot be read, which its report says. A pipe can be read only once, and that is for the report."""
    with suppress(Unreadable):
        return clean(decode(FolderRun(path.parent).tail(path.name, GIVEN_TAIL))) if path.is_file() else ""
    return ""


def _spooled_stdin(path: Path) -> Path:
    """A large interval file is read twice, which a pipe does not allow. Copying stops just past the limit."""
    with path.open("wb") as spool:
        while spool.tell() <= TAIL_SCAN_LIMIT and (chunk := sys.stdin.buffer.read(CHUNK)):
            spool.write(chunk)
    return path
