"""Corrections, which are kept for good. Each person has one for each verdict."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import msgspec

from bot.failures.key import KEY_VERSION, failure_key
from bot.features.followup.records import Correction, ReplayCase

if TYPE_CHECKING:
    from bot.store.database import Database


class Corrections:
    def __init__(self, database: "Database") -> None:
        self._database = database

    def put(self, answer_id: str, correction: Correction, case: ReplayCase | None) -> None:
        """It counts as its failure's newest, even if the clock has been set back."""
        sql = "SELECT COALESCE(MAX(at), 0) AS at FROM triage_corrections WHERE failure_key = :key"
        [last] = self._database.run(sql, key=failure_key(correction.failure))
        self._database.run(
            """INSERT INTO triage_corrections VALUES (:id, :user, :at, :key, :version, :correction, :replay)
               ON CONFLICT (answer_id, slack_user)
               DO UPDATE SET at = :at, correction = :correction, replay = :replay""",
            id=answer_id,
            user=correction.user,
            at=max(correction.at, last.at + 0.001),
            key=failure_key(correction.failure),
            version=KEY_VERSION,
            correction=msgspec.json.encode(correction).decode(),
            replay=case and msgspec.json.encode(case).decode(),
        )

    def newest(self, keys: Collection[str], since: float) -> dict[str, Correction]:
        """The newest correction for each of these failure keys that has one."""
        self._rekey()
        names = {f"key{number}": key for number, key in enumerate(keys)}
        rows = self._database.run(
            f"""SELECT failure_key, correction FROM triage_corrections
                WHERE failure_key IN (:{", :".join(names)}) AND at > :since ORDER BY at""",
            since=since,
            **names,
        )
        return {row.failure_key: msgspec.json.decode(row.correction, type=Correction) for row in rows}

    def by_click(self) -> dict[tuple[str, str], Correction]:
        """By the answer's id and the user."""
        rows = self._database.run("SELECT answer_id, slack_user, correction FROM triage_corrections")
        return {(row.answer_id, row.slack_user): msgspec.json.decode(row.correction, type=Correction) for row in rows}

    def cases(self) -> list[ReplayCase]:
        rows = self._database.run("SELECT replay FROM triage_corrections WHERE replay IS NOT NULL ORDER BY at")
        return [msgspec.json.decode(row.replay, type=ReplayCase) for row in rows]

    def _rekey(self) -> None:
        stale = "SELECT * FROM triage_corrections WHERE key_version < :version OR key_version > :version"
        for row in self._database.run(stale, version=KEY_VERSION):
            self._database.run(
                """UPDATE triage_corrections SET failure_key = :key, key_version = :version
                   WHERE answer_id = :id AND slack_user = :user""",
                key=failure_key(msgspec.json.decode(row.correction, type=Correction).failure),
                version=KEY_VERSION,
                id=row.answer_id,
                user=row.slack_user,
            )
