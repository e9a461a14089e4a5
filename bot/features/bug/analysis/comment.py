"""Decides whether a bug's triage is worth a comment, and what to do with the comment that is there."""

from typing import Literal

from msgspec import Struct

from bot.model.bug import BugStanding
from bot.model.diagnosis import Confidence

# The only changes worth a new comment, which notifies everyone who watches the bug.
_TURNS = ("failing-after-fix", "fixed", "gone-quiet")
_UNKNOWN_STATES = ("", "unread")


class BugTriage(Struct, frozen=True):
    """What the triage of a bug found. `outage` says that a source was down."""

    category: str
    confidence: Confidence
    standing: BugStanding
    outage: bool = False

    @property
    def gist(self) -> str:
        """Stored with the bug to tell when the answer changes, so a part is added only where it applies."""
        standing, fix = self.standing, self.standing.fix
        parts = (standing.duplicate_of, standing.better_home, *((fix.pull, fix.payload) if fix else ()))
        return " ".join([self.category, self.confidence, standing.state, *filter(None, parts)])

    @property
    def turn(self) -> str:
        """Names a change that deserves a comment of its own. Each fix may fail or hold once."""
        state, fix = self.standing.state, self.standing.fix
        return f"{state} {fix.name if fix else ''}".strip() if state in _TURNS else ""


class CommentOccasion(Struct, frozen=True):
    """Why the bot is looking at a bug, and what it has said there. `last_gist` is empty if there is no comment.

    A bug `in_backlog` was there before the bot, and hears only of a turn. `told` are the turns so far, or None on a
    bug that an earlier release commented on.
    """

    asked: bool = False
    daily: bool = False
    closed: bool = False
    is_clone: bool = False
    in_backlog: bool = False
    last_gist: str = ""
    last_state: str = ""
    told: tuple[str, ...] | None = ()


class CommentPlan(Struct, frozen=True):
    """`retry` later, only `note` where the bug stands, `write` the main comment, or `announce` a turn in a new one.

    `follow` keeps up the daily check.
    """

    action: Literal["retry", "note", "write", "announce"]
    follow: bool = False


def plan_comment(triage: BugTriage, occasion: CommentOccasion) -> CommentPlan:
    standing, state = triage.standing, triage.standing.state
    # An outage must neither wipe a good answer nor pass for having nothing to say.
    state_lost = occasion.last_state not in _UNKNOWN_STATES and state in _UNKNOWN_STATES
    if triage.outage and (state_lost or not standing.news):
        return CommentPlan("retry")
    finished = occasion.closed and (state == "fixed" or not standing.fix)
    follow = bool(state or standing.failure) and not finished
    if occasion.asked:
        return CommentPlan("write", follow)
    if occasion.is_clone:
        return CommentPlan("note", follow)
    if _is_new_turn(triage, occasion) and not finished and not standing.duplicate_of:
        return CommentPlan("announce", follow)
    if not occasion.daily:
        return CommentPlan("write" if standing.news else "note", follow)
    if not occasion.last_gist:
        return CommentPlan("write" if standing.news and not (occasion.in_backlog or finished) else "note", follow)
    has_changed = triage.gist != occasion.last_gist and state != "unread" and not state_lost
    return CommentPlan("write" if has_changed and standing.news else "note", follow)


def _is_new_turn(triage: BugTriage, occasion: CommentOccasion) -> bool:
    """The first look at a bug has no turn to tell of, since whatever it finds goes in the main comment."""
    if not triage.turn or not (occasion.last_gist or occasion.last_state not in _UNKNOWN_STATES):
        return False
    if occasion.told is None:
        return occasion.last_state != triage.standing.state.replace("gone-quiet", "fixed")
    return triage.turn not in occasion.told
