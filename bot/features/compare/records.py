"""Two runs side by side, and what differs between them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.changes.matching import Change, ChangeMatch
from bot.formats.junit import Case
from bot.formats.step_results import StepResult
from bot.formats.tested_code import TestedCode
from bot.model.errors import Unread
from bot.model.evidence import Evidence
from bot.runs.records import DiagnosedRun

# Which run the bot picked to compare with, if it was given only one.
Pick = Literal["", "own-pull", "before", "after"]


class RunProfile(Struct, frozen=True):
    """`tests` are by name. `output` is what the step under comparison printed, and `source` is the file with it."""

    diagnosed: DiagnosedRun
    tested: TestedCode
    steps: Mapping[str, StepResult]
    tests: Mapping[str, Case]
    output: str = ""
    source: str = ""
    source_url: str | None = None
    unread: tuple[Unread, ...] = ()


class Moved(NamedTuple):
    """A step or a test whose duration changed, in seconds."""

    name: str
    before: float
    after: float


class OutcomeChanges(Struct, frozen=True):
    """Steps or tests by name. `broke` passed in the other run, and `failed_new` did not run there."""

    broke: tuple[str, ...] = ()
    failed_new: tuple[str, ...] = ()
    still_failing: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    moved: tuple[Moved, ...] = ()


class PullsBetween(Struct, frozen=True):
    """The PRs by which two payloads or base commits differ. With `is_reversed`, the other run has them."""

    kind: Literal["payload", "base"]
    pulls: tuple[Change, ...]
    url: str
    is_reversed: bool = False
    is_whole: bool = True


class RunDifference(Struct, frozen=True):
    """What `run` has that `other` lacks. If only one of them failed, it is `run`, and otherwise that is the newer."""

    run: RunProfile
    other: RunProfile
    pick: Pick
    steps: OutcomeChanges
    tests: OutcomeChanges
    new_errors: tuple[Evidence, ...]
    is_same_failure: bool
    between: tuple[PullsBetween, ...] = ()
    suspects: tuple[ChangeMatch, ...] = ()
    is_blamed: bool = False
    unread: tuple[Unread, ...] = ()
