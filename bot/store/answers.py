"""Analyses as they progress. Everyone who asks the same question at about the same time reads one row."""

import threading
import time

from msgspec import Struct

from bot.model.report import Report
from bot.store.database import SKEW_SECONDS, Database
from bot.store.stored_reports import decode_report, encode_report, was_outage

LONGEST_ANALYSIS_SECONDS = 1800
POLL_SECONDS = 0.05


class Answer(Struct, frozen=True):
    """`outage` says that the error may pass."""

    report: Report | None = None
    error: str | None = None
    final: bool = False
    outage: bool = False


class Answers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._polling = threading.Lock()
        self._polled_at = 0.0
        self._awaited: set[str] = set()
        self._finals: dict[str, bool] = {}

    def claim(self, question: str, own_id: str) -> str:
        """The id of the answer to read: one that is under way or fresh, or else `own_id`, whose row is then made."""
        now = time.time()
        self._database.run(
            """UPDATE triage_answers SET question = NULL
               WHERE question = :question AND (shared_until < :now OR at > :ahead)""",
            question=question,
            now=now,
            ahead=now + SKEW_SECONDS,
        )
        rows = self._database.run(
            """INSERT INTO triage_answers (id, question, shared_until, at) VALUES (:id, :question, :until, :now)
               ON CONFLICT DO NOTHING RETURNING id""",
            id=own_id,
            question=question,
            until=now + LONGEST_ANALYSIS_SECONDS,
            now=now,
        ) or self._database.run(
            "SELECT id FROM triage_answers WHERE question = :question OR id = :id ORDER BY id = :id DESC",
            question=question,
            id=own_id,
        )
        return str(rows[0].id) if rows else self.claim(question, own_id)

    def attempts(self, answer_id: str, add: int = 0) -> int:
        """How often the analysis has been started."""
        rows = self._database.run(
            "UPDATE triage_answers SET attempts = attempts + :add WHERE id = :id RETURNING attempts",
            add=add,
            id=answer_id,
        )
        return int(rows[0].attempts)

    def publish(self, answer_id: str, answer: Answer, fresh_seconds: float = LONGEST_ANALYSIS_SECONDS) -> None:
        self._database.run(
            """UPDATE triage_answers
               SET report = :report, error = :error, outage = :outage, final = :final, shared_until = :until
               WHERE id = :id AND final = 0""",
            id=answer_id,
            report=answer.report and encode_report(answer.report),
            error=answer.error,
            outage=None if answer.error is None else int(answer.outage),
            final=int(answer.final),
            until=time.time() + fresh_seconds,
        )

    def is_ready(self, answer_id: str, final: bool) -> bool:
        """Whether the final answer, or else any, was published a moment ago. All who wait share one query."""
        with self._polling:
            self._awaited.add(answer_id)
            if time.monotonic() - self._polled_at > POLL_SECONDS:
                ids = {f"id{number}": awaited for number, awaited in enumerate(self._awaited)}
                rows = self._database.run(
                    f"""SELECT id, final FROM triage_answers
                        WHERE id IN (:{", :".join(ids)}) AND (final = 1 OR report IS NOT NULL)""",
                    **ids,
                )
                self._finals = {row.id: bool(row.final) for row in rows}
                self._awaited, self._polled_at = set(), time.monotonic()
            return answer_id in self._finals and (self._finals[answer_id] or not final)

    def finished(self) -> list[str]:
        return [row.id for row in self._database.run("SELECT id FROM triage_answers WHERE final = 1")]

    def keep_question(self, answer_id: str, question: str) -> None:
        sql = "INSERT INTO triage_questions VALUES (:id, :question) ON CONFLICT DO NOTHING"
        self._database.run(sql, id=answer_id, question=question)

    def kept_question(self, answer_id: str) -> str | None:
        rows = self._database.run("SELECT question FROM triage_questions WHERE answer_id = :id", id=answer_id)
        return str(rows[0].question) if rows else None

    def read(self, answer_id: str) -> Answer:
        """Empty until something is published, and again once the row has been cleaned up."""
        sql = "SELECT report, error, final, outage FROM triage_answers WHERE id = :id"
        for row in self._database.run(sql, id=answer_id):
            outage = was_outage(row.error or "") if row.outage is None else bool(row.outage)
            return Answer(row.report and decode_report(row.report), row.error, bool(row.final), outage)
        return Answer()
