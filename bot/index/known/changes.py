"""The history of what people did to the known issues."""

from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from bot.failures.key import failure_key
from bot.index.known.records import KnownChange, KnownIssue

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_READ = 5000


class KnownChanges:
    def __init__(self, database: "Database") -> None:
        self._database = database

    def add(self, change: KnownChange) -> None:
        """It goes after all others, even if the clock has been set back."""
        [last] = self._database.run("SELECT COALESCE(MAX(at), 0) AS at FROM triage_known_changes")
        self._database.run(
            "INSERT INTO triage_known_changes VALUES (:id, :at, :told, :record) ON CONFLICT DO NOTHING",
            id=change.id,
            at=max(change.at, last.at + 0.001),
            told=int(not change.gone),
            record=msgspec.json.encode(change).decode(),
        )

    def get(self, change_id: str) -> KnownChange | None:
        return next(iter(self._read("WHERE id = :id", id=change_id)), None)

    def newest(self) -> list[KnownChange]:
        return self._read(f"ORDER BY at DESC LIMIT {MOST_READ}")

    def untold(self) -> list[str]:
        return [row.id for row in self._database.run("SELECT id FROM triage_known_changes WHERE told = 0")]

    def mark_told(self, change_id: str) -> None:
        self._database.run("UPDATE triage_known_changes SET told = 1 WHERE id = :id", id=change_id)

    def _read(self, which: str, **values: object) -> list[KnownChange]:
        rows = self._database.run(f"SELECT record FROM triage_known_changes {which}", **values)
        changes = (msgspec.json.decode(row.record, type=KnownChange) for row in rows)
        return [replace(change, gone=_keyed(change.gone), made=_keyed(change.made)) for change in changes]


def _keyed(issues: tuple[KnownIssue, ...]) -> tuple[KnownIssue, ...]:
    """Another release may have recorded them, with keys of its own."""
    return tuple(replace(issue, key=failure_key(issue.seen.failure)) for issue in issues)
