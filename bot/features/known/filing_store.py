"""Bug reports that have been offered, and the attempts to create them."""

from typing import NamedTuple

import msgspec

from bot.engine.inbox import short_hash
from bot.features.known.records import BugDraft
from bot.store.database import Database

DRAFT_SECONDS = 30 * 86_400


class Filing(NamedTuple):
    """`click_id` and `user` are those of the latest attempt. `bug` is set once one is known to have worked."""

    click_id: str
    user: str
    bug: str | None


class Filings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def marker_for(self, cause: str) -> str:
        """The same for everyone until a bug has been created with it, so that a failure that returns gets a new one."""
        sql = "SELECT COUNT(*) AS filed FROM triage_filings WHERE cause = :cause AND bug IS NOT NULL"
        [row] = self._database.run(sql, cause=cause)
        marker = f"ci-triage-{short_hash(cause, row.filed)[:12]}"
        sql = "INSERT INTO triage_filings (marker, cause) VALUES (:marker, :cause) ON CONFLICT DO NOTHING"
        self._database.run(sql, marker=marker, cause=cause)
        return marker

    def put_draft(self, draft_id: str, draft: BugDraft, now: float) -> None:
        self._database.run("DELETE FROM triage_bug_drafts WHERE at < :old", old=now - DRAFT_SECONDS)
        self._database.run(
            "INSERT INTO triage_bug_drafts VALUES (:id, :draft, :now) ON CONFLICT DO NOTHING",
            id=draft_id,
            draft=msgspec.json.encode(draft).decode(),
            now=now,
        )

    def draft(self, draft_id: str) -> BugDraft | None:
        rows = self._database.run("SELECT draft FROM triage_bug_drafts WHERE id = :id", id=draft_id)
        return msgspec.json.decode(rows[0].draft, type=BugDraft) if rows else None

    def read(self, marker: str) -> Filing:
        sql = "SELECT click_id, slack_user, bug FROM triage_filings WHERE marker = :marker"
        [row] = self._database.run(sql, marker=marker)
        return Filing(row.click_id, row.slack_user, row.bug)

    def begin(self, marker: str, click_id: str, user: str, now: float, settled_before: float) -> bool:
        """Records an attempt, unless the bug exists or another attempt was sent since `settled_before`."""
        return bool(
            self._database.run(
                """UPDATE triage_filings SET sent_at = :now, click_id = :click_id, slack_user = :user
                   WHERE marker = :marker AND bug IS NULL AND sent_at < :settled_before RETURNING marker""",
                marker=marker,
                click_id=click_id,
                user=user,
                now=now,
                settled_before=settled_before,
            )
        )

    def refused(self, marker: str) -> None:
        """Jira turned the attempt down, so the next need not wait for it to show up in searches."""
        self._database.run("UPDATE triage_filings SET sent_at = 0 WHERE marker = :marker", marker=marker)

    def done(self, marker: str, bug: str) -> None:
        self._database.run("UPDATE triage_filings SET bug = :bug WHERE marker = :marker", marker=marker, bug=bug)
