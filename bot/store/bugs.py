"""What the bot has read and said on each Jira issue, and how far polling has come."""

import time
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from bot.model.bug import BugStanding
from bot.store.database import Database


class BugRecord(Struct, frozen=True):
    """`read` and `asks` are digests of the text last analyzed and of the `/triage` comments answered.

    `gist` is what our comment says, in short, and is empty while there is no comment. `standing` is from the last look,
    at `looked_at`, and `changed_at` is when that last put the bug in another group or found it `closed`. `told` are
    the turns that it has been told of, which earlier releases did not record. One `in_backlog` predates the bot.
    """

    read: str = ""
    asks: tuple[str, ...] = ()
    gist: str = ""
    state: str = ""
    labelled: tuple[str, ...] = ()
    follow_until: float = 0
    standing: BugStanding | None = None
    looked_at: float = 0
    changed_at: float = 0
    closed: bool = False
    components: tuple[str, ...] = ()
    told: tuple[str, ...] | None = None
    in_backlog: bool = False


class Bugs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, issue_id: str) -> BugRecord:
        rows = self._database.run("SELECT record FROM triage_bugs WHERE issue_id = :id", id=issue_id)
        return msgspec.json.decode(rows[0].record, type=BugRecord) if rows else BugRecord()

    def read_all(self, issue_ids: Sequence[str]) -> dict[str, BugRecord]:
        """Those that have a record, by id."""
        named = {f"id{number}": issue_id for number, issue_id in enumerate(issue_ids)}
        sql = f"SELECT issue_id, record FROM triage_bugs WHERE issue_id IN (:{', :'.join(named)})"
        rows = self._database.run(sql, **named) if named else ()
        return {row.issue_id: msgspec.json.decode(row.record, type=BugRecord) for row in rows}

    def changed_since(self, moment: float) -> dict[str, BugRecord]:
        """By key."""
        rows = self._database.run(
            "SELECT issue_key, record FROM triage_bugs WHERE follow_until > 0 OR at > :at", at=moment
        )
        records = ((row.issue_key, msgspec.json.decode(row.record, type=BugRecord)) for row in rows)
        return {key: record for key, record in records if record.standing and record.changed_at > moment}

    def write(self, issue_id: str, key: str, record: BugRecord) -> None:
        self._database.run(
            """INSERT INTO triage_bugs VALUES (:id, :key, :until, :now, :record) ON CONFLICT (issue_id)
               DO UPDATE SET issue_key = :key, follow_until = :until, at = :now, record = :record""",
            id=issue_id,
            key=key,
            until=record.follow_until,
            now=time.time(),
            record=msgspec.json.encode(record).decode(),
        )

    def followed(self, now: float) -> list[str]:
        rows = self._database.run("SELECT issue_key FROM triage_bugs WHERE follow_until > :now", now=now)
        return [row.issue_key for row in rows]

    def polled_until(self, now: float) -> float:
        """Polling starts from when it is first switched on, so that the bot does not comment on years of bugs."""
        [row] = self._database.run(
            """INSERT INTO triage_places VALUES ('jira-poll', :now)
               ON CONFLICT (name) DO UPDATE SET name = 'jira-poll' RETURNING at""",
            now=now,
        )
        return float(row.at)

    def polled(self, until: float) -> None:
        self._database.run("UPDATE triage_places SET at = :at WHERE name = 'jira-poll' AND at < :at", at=until)
