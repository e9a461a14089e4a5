"""The checks of issues that wait for Jira to answer, or to accept the bot's token."""

from typing import NamedTuple

from bot.store.database import Database

FIRST_WAIT_SECONDS = 60
LONGEST_WAIT_SECONDS = 3600
RETRY_SECONDS = 86_400
KEPT_SECONDS = 30 * 86_400


class WaitingCheck(NamedTuple):
    issue: str
    daily: bool
    since: float

    def retries_due(self, now: float) -> int:
        """How many retries have fallen due: after 1, 2, 4, 8, 16 and 32 minutes, and then hourly for a day."""
        age = max(0, min(now - self.since, RETRY_SECONDS))
        doublings = int(min(age, LONGEST_WAIT_SECONDS) // FIRST_WAIT_SECONDS).bit_length()
        return doublings + int(age // LONGEST_WAIT_SECONDS)


class WaitingChecks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(self, issue: str, daily: bool, now: float) -> None:
        """Saves a check for later. A daily one does all that another does, so one row serves both."""
        self._database.run(
            """INSERT INTO triage_waiting_looks VALUES (:issue, :daily, :now)
               ON CONFLICT (issue) DO UPDATE SET daily = triage_waiting_looks.daily | :daily""",
            issue=issue,
            daily=int(daily),
            now=now,
        )

    def release(self, issue: str) -> None:
        self._database.run("DELETE FROM triage_waiting_looks WHERE issue = :issue", issue=issue)

    def drop_old(self, now: float) -> None:
        self._database.run("DELETE FROM triage_waiting_looks WHERE since < :oldest", oldest=now - KEPT_SECONDS)

    def all(self) -> list[WaitingCheck]:
        rows = self._database.run("SELECT issue, daily, since FROM triage_waiting_looks")
        return [WaitingCheck(row.issue, bool(row.daily), row.since) for row in rows]
