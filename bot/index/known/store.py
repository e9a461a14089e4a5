"""Known issues and the last known state of their bugs, so that a verdict never waits for Jira."""

import time
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import msgspec

from bot.failures.key import KEY_VERSION, failure_key
from bot.index.known.changes import KnownChanges
from bot.index.known.matching import WATCH_SECONDS, has_lapsed
from bot.index.known.records import KnownBug, KnownIssue, SeenFailure
from bot.store.key_versions import has_other_versions

if TYPE_CHECKING:
    from bot.store.database import Database

# A removed entry stays as a row with this source, so that it is not learned from its bug again.
_REMOVED = "removed"
_ENTRIES = "SELECT triage_known.*, state FROM triage_known LEFT JOIN triage_known_bugs USING (bug)"
_ONE = "failure_key = :key AND bug = :bug"


class KnownIssues:
    def __init__(self, database: "Database") -> None:
        self._database = database
        self.changes = KnownChanges(database)

    def with_keys(self, keys: Collection[str]) -> list[KnownIssue]:
        """Rows of another key version are keyed again as they are read."""
        named = {f"key{number}": key for number, key in enumerate(keys)}
        if not named:
            return []
        keyed = f"failure_key IN (:{', :'.join(named)})"
        found = self._entries(keyed, **named)
        if has_other_versions(self._database, "triage_known"):
            found += self._entries(f"key_version <> {KEY_VERSION} AND NOT {keyed}", **named)
        return [issue for issue in found if issue.key in keys]

    def every(self) -> list[KnownIssue]:
        return self._entries("1 = 1")

    def of_bug(self, key: str) -> list[KnownIssue]:
        return self._entries("bug = :bug", bug=key)

    def has_entries(self) -> bool:
        return bool(self._database.run("SELECT 1 FROM triage_known LIMIT 1"))

    def last_learned_at(self) -> float | None:
        [row] = self._database.run("SELECT MAX(added_at) AS at FROM triage_known WHERE source = 'bug'")
        return None if row.at is None else float(row.at)

    def tie(self, seen: SeenFailure, bug: str, user: str, now: float) -> None:
        """Replaces whatever a person tied this failure to before, and keeps no history."""
        self.put(KnownIssue(failure_key(seen.failure), KnownBug(bug), seen, "person", user, now), now)

    def put(self, issue: KnownIssue, now: float) -> None:
        """Of the entries that people made for one failure, the last stays, even if the clock has been set back."""
        self.rekey()
        values = _row(issue.seen, issue.bug.key, now)
        rivals = "FROM triage_known WHERE failure_key = :key AND bug <> :bug AND source = 'person'"
        [last] = self._database.run(f"SELECT COALESCE(MAX(added_at), 0) AS at {rivals}", **values)
        values |= {"source": issue.source, "user": issue.added_by, "at": max(issue.added_at, last.at + 0.001)}
        self._database.run(
            """INSERT INTO triage_known VALUES (:key, :bug, :version, :seen, :source, :user, :at, :now)
               ON CONFLICT (failure_key, bug) DO UPDATE
               SET seen = :seen, source = :source, added_by = :user, added_at = :at, seen_at = :now""",
            **values,
        )
        if not issue.is_guess:
            self._database.run(f"DELETE {rivals} AND added_at < :at", **values)
        self._stop_reusing_answers()

    def learn(self, seen: SeenFailure, bug: str, now: float) -> None:
        """Replaces what was learned from this bug before."""
        values = _row(seen, bug, now)
        self._database.run(
            """INSERT INTO triage_known VALUES (:key, :bug, :version, :seen, 'bug', '', :now, :now)
               ON CONFLICT DO NOTHING""",
            **values,
        )
        self._database.run(
            "DELETE FROM triage_known WHERE bug = :bug AND source = 'bug' AND failure_key <> :key", **values
        )

    def seen_again(self, issue: KnownIssue, at: float) -> None:
        sql = f"UPDATE triage_known SET seen_at = :at WHERE {_ONE} AND seen_at < :at"
        self._database.run(sql, key=issue.key, bug=issue.bug.key, at=at)

    def remove(self, issue: KnownIssue, user: str, now: float) -> None:
        self.rekey()
        sql = f"UPDATE triage_known SET source = '{_REMOVED}', added_by = :user, seen_at = :now WHERE {_ONE}"
        self._database.run(sql, key=failure_key(issue.seen.failure), bug=issue.bug.key, user=user, now=now)
        self._stop_reusing_answers()

    def bug(self, key: str) -> KnownBug:
        rows = self._database.run("SELECT state FROM triage_known_bugs WHERE bug = :bug", bug=key)
        return _state(key, rows[0].state if rows else None)

    def knows_bug(self, key: str) -> bool:
        return bool(self.checked_at(key) or self._database.run("SELECT 1 FROM triage_known WHERE bug = :bug", bug=key))

    def checked_at(self, key: str = "") -> dict[str, float]:
        """When each bug, or this one, was last checked."""
        sql = f"SELECT bug, checked_at FROM triage_known_bugs {'WHERE bug = :bug' if key else ''}"
        return {row.bug: row.checked_at for row in self._database.run(sql, bug=key)}

    def put_bug(self, bug: KnownBug, now: float) -> None:
        earlier = self.bug(bug.key)
        self._database.run(
            """INSERT INTO triage_known_bugs VALUES (:bug, :state, :now)
               ON CONFLICT (bug) DO UPDATE SET state = :state, checked_at = :now""",
            bug=bug.key,
            state=msgspec.json.encode(bug).decode(),
            now=now,
        )
        if bug != earlier:
            self._stop_reusing_answers()

    def forget_lapsed(self, now: float) -> None:
        """Also forgets what was learned from a bug that has turned out to be restricted."""
        self.rekey()
        for issue in self.every():
            if has_lapsed(issue, now) or (issue.is_guess and issue.bug.hidden):
                self._database.run(f"DELETE FROM triage_known WHERE {_ONE}", key=issue.key, bug=issue.bug.key)
        old = now - WATCH_SECONDS
        self._database.run(f"DELETE FROM triage_known WHERE source = '{_REMOVED}' AND seen_at < :old", old=old)
        self._database.run(
            "DELETE FROM triage_known_bugs WHERE checked_at < :old AND bug NOT IN (SELECT bug FROM triage_known)",
            old=old,
        )

    def rekey(self) -> None:
        """Rewrites the rows of older key versions. Of two that become one, a person's is kept."""
        older = f"SELECT * FROM triage_known WHERE key_version < {KEY_VERSION} ORDER BY source <> 'person'"
        for row in self._database.run(older):
            if key := failure_key(msgspec.json.decode(row.seen, type=SeenFailure).failure):
                self._database.run(
                    f"""INSERT INTO triage_known
                        VALUES (:key, :bug, {KEY_VERSION}, :seen, :source, :added_by, :added_at, :seen_at)
                        ON CONFLICT DO NOTHING""",
                    key=key,
                    **row._asdict(),
                )
            self._database.run(f"DELETE FROM triage_known WHERE {_ONE}", key=row.failure_key, bug=row.bug)

    def _stop_reusing_answers(self) -> None:
        """A finished answer is reused for a while, and would show the known issues as they were."""
        self._database.run(
            "UPDATE triage_answers SET shared_until = 0 WHERE shared_until > :now AND final = 1", now=time.time()
        )

    def _entries(self, condition: str, **values: object) -> list[KnownIssue]:
        sql = f"{_ENTRIES} WHERE source <> '{_REMOVED}' AND {condition} ORDER BY seen_at DESC"
        return [_issue(row) for row in self._database.run(sql, **values)]


def _row(seen: SeenFailure, bug: str, now: float) -> dict[str, object]:
    stored = msgspec.json.encode(seen).decode()
    return {"key": failure_key(seen.failure), "bug": bug, "version": KEY_VERSION, "seen": stored, "now": now}


def _issue(row: Any) -> KnownIssue:
    seen = msgspec.json.decode(row.seen, type=SeenFailure)
    key = row.failure_key if row.key_version == KEY_VERSION else failure_key(seen.failure)
    return KnownIssue(key, _state(row.bug, row.state), seen, row.source, row.added_by, row.added_at, row.seen_at)


def _state(key: str, stored: str | None) -> KnownBug:
    return msgspec.json.decode(stored, type=KnownBug) if stored else KnownBug(key)
