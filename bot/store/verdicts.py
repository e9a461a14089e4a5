"""Which answers were given in each Slack thread and on each Jira issue."""

import time
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from bot.store.database import Database


class GivenVerdict(Struct, frozen=True):
    answer_id: str
    at: float


def slack_place(channel: str, thread_ts: str) -> str:
    return f"slack {channel} {thread_ts}"


def jira_place(issue_id: str, visibility: Mapping[str, Any] | None = None) -> str:
    """Each restriction is a place of its own, so that nobody can ask about a comment that they cannot see."""
    return " ".join(["jira", issue_id, *(f"{name}={value}" for name, value in sorted((visibility or {}).items()))])


class Verdicts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, place: str, answer_id: str) -> None:
        self._database.run(
            """INSERT INTO triage_verdicts VALUES (:place, :id, :now)
               ON CONFLICT (place, answer_id) DO UPDATE SET at = :now""",
            place=place,
            id=answer_id,
            now=time.time(),
        )

    def latest(self, place: str, or_place: str = "") -> GivenVerdict | None:
        """One that ended in an error counts only if all did."""
        rows = self._database.run(
            """SELECT answer_id, given.at FROM triage_verdicts AS given JOIN triage_answers ON id = answer_id
               WHERE place IN (:place, :or_place) ORDER BY error IS NULL DESC, given.at DESC LIMIT 1""",
            place=place,
            or_place=or_place,
        )
        return GivenVerdict(rows[0].answer_id, rows[0].at) if rows else None
