"""Matches a failure to the changes that may have caused it, with reasons that a person can check."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from bot.changes.code import CodeClues
from bot.changes.records import Change, ChangedFile, Clue, FailureText, MatchReason, changed_file
from bot.changes.repos import RepoClues
from bot.changes.words import WordClues

__all__ = [
    "Change",
    "ChangeMatch",
    "ChangedFile",
    "Clue",
    "FailureText",
    "MatchReason",
    "changed_file",
    "match_changes",
    "to_blame",
]

LEAST_SCORE = 2
LEAST_WEIGHT = 1
STRONG_BONUS = 5
CLEAR_LEAD = 1.5


class ChangeMatch(Struct, frozen=True):
    """How well one change matches a failure. `reasons` are the best of each family of clues, weightiest first."""

    change: Change
    score: float
    is_strong: bool
    reasons: tuple[MatchReason, ...]


def match_changes(failure_text: FailureText, changes: Sequence[Change]) -> list[ChangeMatch]:
    """The changes that have something in common with the failure, best first."""
    changes = list({change.pull: change for change in changes}.values())
    code, repos, words = CodeClues(failure_text), RepoClues(failure_text), WordClues(failure_text, changes)
    families = (code.places, code.tests, code.gates, words.names, repos.builds, words.words)
    matches = [_match(change, (family(change) for family in families), repos.fit(change)) for change in changes]
    related = [match for match in matches if match.score >= LEAST_SCORE]
    return sorted(related, key=lambda match: (not match.is_strong, -match.score, match.change.pull))


def to_blame(matches: Sequence[ChangeMatch]) -> ChangeMatch | None:
    """The first match, if its evidence is strong and clearly ahead of every other's."""
    if not matches or not matches[0].is_strong:
        return None
    return matches[0] if all(matches[0].score >= CLEAR_LEAD * other.score for other in matches[1:]) else None


def _match(change: Change, families: Iterable[Iterable[MatchReason]], fit: float) -> ChangeMatch:
    """One change's score and reasons.

    Only one reason of a family counts, so that a large change cannot add up many small ones.
    """
    best = (max(family, key=_rank, default=None) for family in families)
    reasons = sorted((reason for reason in best if reason and reason.weight >= LEAST_WEIGHT), key=_rank, reverse=True)
    specific = {reason.subject for reason in reasons if reason.specific}
    is_strong = fit >= 1 and (any(reason.decisive for reason in reasons) or len(specific) > 1)
    score = sum(reason.weight for reason in reasons) * fit + STRONG_BONUS * is_strong
    return ChangeMatch(change, round(score, 2), is_strong, tuple(reasons))


def _rank(reason: MatchReason) -> tuple[bool, float, int]:
    return reason.decisive, reason.weight, len(reason.subject)
