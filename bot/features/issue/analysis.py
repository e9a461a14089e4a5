"""Which label commands a GitHub issue calls for. Calling a test flaky is not evidence that it is."""

import re
from collections.abc import Sequence
from enum import StrEnum, auto

from msgspec import Struct

from bot.formats.github import IDLE_DAYS, Comment, Issue
from bot.model.diagnosis import Diagnosis

FLAKE = "kind/flake"
RECENT_SECONDS = 30 * 86_400

_OVER = re.compile(
    r"(?<!not )(?<!n't )(?<!be )(?<!get )\b(?:fixed|resolved) (?:by|in|now|with)\b"
    r"|\b(?:no longer|not) (?:see|seen|seeing|happen\w{0,3}|reproduc\w{1,5})\b.{0,30}\b(?:any ?more|since|again)\b"
    r"|\bno longer (?:fails?|failing|happens?|happening|an issue)\b|\bcan be closed\b",
    re.IGNORECASE,
)


class IdleEvidence(StrEnum):
    RECENT_FAILURE = auto()
    SAID_OVER = auto()
    DEFINITE_FAULT = auto()
    NONE = auto()


class IdleIssue(Struct, frozen=True):
    """An open issue that is marked stale or rotten, and what shows whether its problem remains."""

    stage: str
    evidence: IdleEvidence
    failed_ago: float = 0
    said_by: str = ""


def flake_source(issue: Issue, diagnoses: Sequence[Diagnosis | None], labelled: Sequence[bool]) -> int | None:
    """The index of the first diagnosis that supports /kind flake. One that calls for a fix outweighs the others.

    `labelled` says for each whether its own feature suggests Jira's label for a flaky test.
    """
    if issue.state != "open" or FLAKE in issue.labels:
        return None
    if any(found and found.advice.action in ("fix", "override") for found in diagnoses):
        return None
    for index, found in enumerate(diagnoses):
        if labelled[index] or (found and found.category == "test" and found.advice.action == "retest"):
            return index
    return None


def idle_issue(
    issue: Issue, comments: Sequence[Comment], explained: bool, failed_ago: float | None
) -> IdleIssue | None:
    """`comments` are people's. `failed_ago` is the age in seconds of the newest linked run that failed."""
    stage = next((stage for stage in IDLE_DAYS if f"lifecycle/{stage}" in issue.labels), None)
    if not stage or issue.state != "open":
        return None
    if failed_ago is not None and failed_ago < RECENT_SECONDS:
        return IdleIssue(stage, IdleEvidence.RECENT_FAILURE, failed_ago)
    if said_over := next((comment for comment in comments[-3:] if _OVER.search(comment.text)), None):
        return IdleIssue(stage, IdleEvidence.SAID_OVER, said_by=said_over.author)
    return IdleIssue(stage, IdleEvidence.DEFINITE_FAULT if explained else IdleEvidence.NONE)
