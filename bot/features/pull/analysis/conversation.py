"""A pasted PR or issue conversation: the state in which it ends, and what is still to do there."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from bot.features.pull.analysis.bug_rules import BugFault, plugin_faults
from bot.features.pull.parsers.pasted_conversation import conversation_lines
from bot.features.pull.parsers.prow_commands import RERUNS, MistypedCommand, ProwCommand, command_on, mistyped_commands
from bot.features.pull.parsers.prow_comments import bug_verdicts, retests_before_hold
from bot.formats.github import IDLE_DAYS
from bot.model.diagnosis import Advice, Cause, Diagnosis

CATEGORY = "conversation"
MOST_NOTES = 3
# Anything larger is a log.
LONGEST = 2_000_000
MOST_LINES = 20_000

# Most pastes are logs, and this spares them the work on every line.
_PROW_TALK = re.compile(
    r"/(?:lgtm|approve|hold|unhold|retest|jira refresh|lifecycle|remove-lifecycle)\b"
    r"|this pull request references|linked via external trackers|\[approvalnotifier\]"
)
_MERGED = re.compile(r"linked via external trackers have merged|\bmerged (?:commit \w{7,40}|\d{1,4} commits?) into ")
_MOVED = re.compile(r"([A-Z]{2,20}-\d{1,9})\b.{0,100}? has been moved to the (\w{1,20}) state")


class Ending(StrEnum):
    MERGED = "merged"
    OPEN = "open"
    NOTHING_OPEN = "nothing-open"


class ConversationNote(Struct, frozen=True):
    """`is_open` says that something is still to do."""

    is_open: bool


class BugNote(ConversationNote, frozen=True):
    key: str
    faults: tuple[BugFault, ...] = ()
    was_invalid: bool = False
    moved_to: str = ""


class HoldNote(ConversationNote, frozen=True):
    said: str = ""
    automatic_retests: int | None = None


class MistypedNote(ConversationNote, frozen=True):
    command: MistypedCommand


class ApprovalNote(ConversationNote, frozen=True):
    """The approve plugin's last notice says that the PR is not approved."""


class LifecycleNote(ConversationNote, frozen=True):
    stage: str


class PastedConversation(Struct, frozen=True):
    ending: Ending
    notes: tuple[ConversationNote, ...]

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(CATEGORY, Cause(self.ending), confidence="likely", advice=Advice("none", self.ending))


def read_conversation(text: str) -> PastedConversation | None:
    """None if the text shows nothing of a PR's or an issue's state."""
    if len(text) > LONGEST or text.count("\n") > MOST_LINES or not _PROW_TALK.search(text.lower()):
        return None
    lines = conversation_lines(text)
    commands = [(index, command) for index, line in enumerate(lines) if (command := command_on(line))]
    notes = (
        *_bugs(lines),
        *_hold(lines, commands),
        *_mistyped(lines, commands),
        *_approval(lines),
        *_lifecycle([command for _, command in commands]),
    )
    if any(map(_MERGED.search, lines)):
        return PastedConversation(Ending.MERGED, tuple(note for note in notes if not note.is_open))
    ending = Ending.OPEN if any(note.is_open for note in notes) else Ending.NOTHING_OPEN
    return PastedConversation(ending, notes) if notes else None


def _bugs(lines: Sequence[str]) -> Iterator[BugNote]:
    if verdicts := list(bug_verdicts("\n".join(lines))):
        moved = dict(pair for line in lines if "has been moved" in line for pair in _MOVED.findall(line))
        # A retitled PR leaves its first bug behind, so only the one judged last is sure to count.
        last = verdicts[-1]
        was_invalid = any(verdict.key == last.key and not verdict.valid for verdict in verdicts)
        yield BugNote(not last.valid, last.key, plugin_faults(last), was_invalid, moved.get(last.key, ""))


def _hold(lines: Sequence[str], commands: Sequence[tuple[int, ProwCommand]]) -> Iterator[HoldNote]:
    if holds := [(index, command) for index, command in commands if command.name in ("hold", "hold-cancel")]:
        index, last = holds[-1]
        yield HoldNote(last.name == "hold", last.argument, retests_before_hold(" ".join(lines[index : index + 2])))


def _mistyped(lines: Sequence[str], commands: Sequence[tuple[int, ProwCommand]]) -> Iterator[MistypedNote]:
    found = [(at, each) for at, line in enumerate(lines) if line.startswith("/") for each in mistyped_commands(line)]
    for index, mistyped in found[-MOST_NOTES:]:
        same = RERUNS if mistyped.meant.name in RERUNS else (mistyped.meant.name,)
        given_again = any(later > index and command.name in same for later, command in commands)
        yield MistypedNote(not given_again, mistyped)


def _approval(lines: Sequence[str]) -> Iterator[ApprovalNote]:
    notices = [line for line in lines if "[APPROVALNOTIFIER]" in line]
    if notices and "NOT APPROVED" in notices[-1]:
        yield ApprovalNote(is_open=True)


def _lifecycle(commands: Sequence[ProwCommand]) -> Iterator[LifecycleNote]:
    stage, closed = "", False
    for command in commands:
        if command.name == "lifecycle":
            stage = command.argument.lower()
        elif command.name == "remove-lifecycle" and command.argument.lower() == stage:
            stage = ""
        elif command.name in ("close", "reopen"):
            closed = command.name == "close"
    if closed or stage in IDLE_DAYS:
        yield LifecycleNote(not closed, stage)
