"""What people did with the buttons. These records are kept for good."""

import time

import msgspec
from msgspec import Struct

from bot.model.report import Report
from bot.store.database import Database
from bot.store.stored_reports import decode_report, encode_report

_CLICK = 'click_id, slack_user AS "user", pull, command, at, url'


class Feedback(Struct, frozen=True):
    at: float
    user: str
    report: Report
    answer_id: str


class RetestClick(Struct, frozen=True):
    click_id: str
    user: str
    pull: str
    command: str
    at: float
    url: str | None = None


class Clicks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_feedback(self, answer_id: str, user: str, report: Report) -> bool:
        """False if this user has already marked this verdict."""
        return bool(
            self._database.run(
                "INSERT INTO triage_feedback VALUES (:id, :user, :now, :report) ON CONFLICT DO NOTHING RETURNING at",
                id=answer_id,
                user=user,
                now=time.time(),
                report=encode_report(report),
            )
        )

    def feedback(self) -> list[Feedback]:
        rows = self._database.run("SELECT * FROM triage_feedback ORDER BY at DESC")
        return [Feedback(row.at, row.slack_user, decode_report(row.report), row.answer_id) for row in rows]

    def claim_retest(self, marker: str, click: RetestClick) -> RetestClick:
        """The first click for this marker, which is the one that posts."""
        [row] = self._database.run(
            f"""INSERT INTO triage_retests VALUES (:marker, :click_id, :user, :pull, :command, :at, :url)
               ON CONFLICT (marker) DO UPDATE SET marker = :marker
               RETURNING {_CLICK}""",
            marker=marker,
            **msgspec.structs.asdict(click),
        )
        return RetestClick(**row._asdict())

    def retest_posted(self, marker: str, url: str) -> None:
        self._database.run("UPDATE triage_retests SET url = :url WHERE marker = :marker", marker=marker, url=url)

    def release_retest(self, marker: str) -> None:
        """Lets another click try, after one that could not post."""
        self._database.run("DELETE FROM triage_retests WHERE marker = :marker AND url IS NULL", marker=marker)

    def retests(self) -> list[RetestClick]:
        sql = f"SELECT {_CLICK} FROM triage_retests ORDER BY at DESC"
        return [RetestClick(**row._asdict()) for row in self._database.run(sql)]
