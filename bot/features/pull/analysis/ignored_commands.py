"""Commands that someone typed and Prow ignored, often without a word. Only those that still matter are reported."""

from collections.abc import Iterator
from enum import StrEnum, auto

from msgspec import Struct

from bot.features.pull.analysis.state import HOLD, JIRA_LABELS, UNTRUSTED, PullState
from bot.features.pull.parsers.prow_commands import RERUNS, MistypedCommand, ProwCommand, mistyped_commands
from bot.formats.github import Comment

MOST_IGNORED = 3

_CANCELLED_BY = {"lgtm": "lgtm-cancel", "approve": "approve-cancel", "hold-cancel": "hold", "label": "remove-label"}


class ProwRefusal(StrEnum):
    """Why a well-formed command may have left no label behind."""

    OWN_LGTM = auto()
    LAPSED_LGTM = auto()
    EDITED_LABEL = auto()
    RESTRICTED_LABEL = auto()
    EDITED_HOLD_CANCEL = auto()


class IgnoredCommand(Struct, frozen=True):
    post: Comment
    meant: ProwCommand
    why: MistypedCommand | ProwRefusal


def ignored_commands(state: PullState) -> tuple[IgnoredCommand, ...]:
    """The latest attempt at each thing that is still wanted."""
    latest = {
        _aim(attempt.meant): attempt
        for attempt in sorted(_attempts(state), key=lambda attempt: attempt.post.at)
        if _still_wanted(attempt.meant, attempt.post, state) and not _overtaken(attempt.meant, attempt.post, state)
    }
    return tuple(latest.values())[-MOST_IGNORED:]


def _attempts(state: PullState) -> Iterator[IgnoredCommand]:
    for post in state.posts:
        for mistyped in () if post.author in state.bots else mistyped_commands(post.text):
            yield IgnoredCommand(post, mistyped.meant, mistyped)
    for post, command in state.commands:
        if post.author not in state.bots and (why := _refusal(command, post, state)):
            yield IgnoredCommand(post, command, why)


def _refusal(command: ProwCommand, post: Comment, state: PullState) -> ProwRefusal | None:
    edited = post.updated_at > post.created_at
    if command.name == "lgtm":
        return ProwRefusal.OWN_LGTM if post.author == state.pull.author else ProwRefusal.LAPSED_LGTM
    if command.name == "label":
        return ProwRefusal.EDITED_LABEL if edited else ProwRefusal.RESTRICTED_LABEL
    return ProwRefusal.EDITED_HOLD_CANCEL if command.name == "hold-cancel" and edited else None


def _still_wanted(meant: ProwCommand, post: Comment, state: PullState) -> bool:
    if meant.name in RERUNS:
        return any(status.failed and status.updated_at < post.at for status in state.statuses)
    if meant.name == "hold-cancel":
        return HOLD in state.blocking_labels
    if meant.name == "ok-to-test":
        return UNTRUSTED in state.pull.labels
    if meant.name == "jira-refresh":
        return any(label in JIRA_LABELS for label in (*state.blocking_labels, *state.missing_labels))
    label = {"lgtm": "lgtm", "approve": "approved", "label": meant.argument}.get(meant.name)
    return label in state.missing_labels


def _overtaken(meant: ProwCommand, post: Comment, state: PullState) -> bool:
    """Whether it was since given properly, or taken back."""
    aims = (_aim(meant), _aim(ProwCommand(_CANCELLED_BY.get(meant.name, meant.name), meant.argument)))
    return any(later.at > post.at and _aim(command) in aims for later, command in state.commands)


def _aim(command: ProwCommand) -> str:
    if command.name in RERUNS:
        return "rerun"
    return f"{command.name} {command.argument}" if command.name.endswith("label") else command.name
