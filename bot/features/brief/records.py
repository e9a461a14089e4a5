"""What a brief holds beyond the report."""

from typing import NamedTuple

from msgspec import Struct

from bot.formats.tested_code import TestedCode
from bot.model.errors import Unread
from bot.model.explanation import ExcerptLine
from bot.runs.analysis.landmarks import LandmarkFile
from bot.runs.records import DiagnosedRun


class FailureOutput(NamedTuple):
    """A test's whole failure text, masked. Without a `test`, it is the end of a step's output or of a paste."""

    test: str
    text: str


class SourcePlace(NamedTuple):
    """A file and line that a failure names. It has a `url` if the file is in the repository that was tested."""

    path: str
    line: int
    url: str | None = None


class FailureDetail(Struct, frozen=True):
    """What one run, or a text that names none, shows of its failure. `commands` run the failed test again."""

    outputs: tuple[FailureOutput, ...] = ()
    places: tuple[SourcePlace, ...] = ()
    excerpt: tuple[ExcerptLine, ...] = ()
    commands: tuple[str, ...] = ()
    diagnosed: DiagnosedRun | None = None
    tested: TestedCode = TestedCode()
    files: tuple[LandmarkFile, ...] = ()
    unread: tuple[Unread, ...] = ()
