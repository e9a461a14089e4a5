"""Decides whether a bug's triage is worth a comment, and what to do with the comment that is there."""

import re
from typing import Literal

from msgspec import Struct

from bot.model.diagnosis import Confidence

# From ON_QA the fix is in a nightly, which is when runs can begin to show it.

# The only changes worth a new comment, which notifies everyone who watches the bug.
_NEWS_STATES = ("failing-after-fix", "fixed")
_UNKNOWN_STATES = ("", "unread")
_NO_FAILURE_FOUND = ("passed", "running", "aborted", "unknown")
_ABOUT_CI = re.compile(
    r"\bCI\b|(?i:\b(?:prow|e2e|junit|flak[ey]|ci-op|periodic-|pull-ci|openshift-tests|could not run steps|interval))"
    r"|\[sig-|--- FAIL|/logs/|/pr-logs/"
)


class BugTriage(Struct, frozen=True):
    """What the triage of a bug found. `state` is its regression's, and `outage` says that a source was down."""

    category: str
    confidence: Confidence
    state: str = ""
    linked_categories: tuple[str, ...] = ()
    has_context: bool = False
    stuck_deletion: bool = False
    outage: bool = False

    @property
    def gist(self) -> str:
        """Stored with the bug to tell when the answer changes, so its form is fixed."""
        return f"{self.category} {self.confidence} {self.state}"


class CommentOccasion(Struct, frozen=True):
    """Why the bot is looking at a bug, and what its comment says now. `last_gist` is empty if there is none."""

    bug_text: str
    asked: bool = False
    daily: bool = False
    closed: bool = False
    last_gist: str = ""
    last_state: str = ""


class CommentPlan(Struct, frozen=True):
    """`retry` later, `keep` things as they are, `skip` this text as not worth a comment, or `write` the comment.

    With `write`, `announce` adds a second comment for the new state, and `follow` keeps up the daily check.
    """

    action: Literal["retry", "keep", "skip", "write"]
    announce: bool = False
    follow: bool = False


def plan_comment(triage: BugTriage, occasion: CommentOccasion) -> CommentPlan:
    state, worthwhile = triage.state, _worth_a_comment(triage, occasion.bug_text)
    # An outage must neither wipe a good answer nor pass for having nothing to say.
    state_lost = occasion.last_state not in _UNKNOWN_STATES and state in _UNKNOWN_STATES
    if triage.outage and (state_lost or not worthwhile):
        return CommentPlan("retry")
    if occasion.daily and (state in _UNKNOWN_STATES or triage.gist == occasion.last_gist):
        return CommentPlan("keep")
    if not (occasion.asked or occasion.last_gist or worthwhile):
        return CommentPlan("skip")
    finished = occasion.closed and state == "fixed"
    is_news = bool(occasion.last_gist) and state in _NEWS_STATES and state != occasion.last_state
    return CommentPlan("write", announce=is_news and not finished, follow=bool(state) and not finished)


def _worth_a_comment(triage: BugTriage, bug_text: str) -> bool:
    """Whether to speak unasked. Most bugs are not about CI, and advice to rerun a job would be a guess there."""
    if triage.state not in _UNKNOWN_STATES:
        return True
    if any(category not in _NO_FAILURE_FOUND for category in triage.linked_categories):
        return True
    if triage.state:  # without Sippy, the bug's own counts or quoted logs must say something
        return triage.confidence != "unknown" or triage.has_context
    if triage.confidence == "unknown" or triage.category in _NO_FAILURE_FOUND:
        return False
    return triage.stuck_deletion or bool(_ABOUT_CI.search(bug_text))
