"""Runs one analysis and publishes each stage of it. It does not use DBOS, so any process can host it."""

import logging
from typing import Protocol

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.config.settings import Settings
from bot.engine.feature import Routes
from bot.engine.metrics import VERDICTS, count_upstream_error
from bot.engine.question import Question
from bot.formats.streams import MEGABYTE
from bot.model.errors import TriageError, Unavailable, Unread
from bot.model.report import Report, fit_to_share
from bot.store.answers import Answer, Answers
from bot.store.database import Database
from bot.store.shared_memory import SharedMemory
from bot.text.masking import mask

log = logging.getLogger(__name__)


class Analyzes(Protocol):
    def analyze(self, answer_id: str, question: Question) -> None:
        """Returns once the final answer is published, or the process that was working on it has died."""


class Analyst:
    def __init__(self, settings: Settings, database: Database, routes: Routes) -> None:
        self._answer = routes.answer
        self._fresh = {kind: seconds for feature in routes.features for kind, seconds in feature.fresh_seconds.items()}
        self.answers = Answers(database)
        self.memory = SharedMemory(database, settings.policy.limits.cache_megabytes * MEGABYTE)
        self.sources = Sources(settings, self.memory, database=database, on_failure=count_upstream_error)

    def analyze(self, answer_id: str, question: Question) -> None:
        report = None
        try:
            for stage in self._answer(question, self.sources):
                report = fit_to_share(stage)
                self.answers.publish(answer_id, Answer(report))
            last = Answer(report, final=True)
        except TriageError as error:
            last = cut_short(report, mask(str(error)), isinstance(error, Unavailable))
        except Exception:
            log.exception("The analysis failed")
            last = cut_short(report, f"The bot hit a fault of its own. Tell its operator (request {answer_id}).")
        self.conclude(answer_id, last)

    def conclude(self, answer_id: str, last: Answer) -> None:
        VERDICTS.labels(last.report.verdict.category if last.report else "error").inc()
        self.answers.publish(answer_id, last, self._fresh.get(last.report.subject.kind, 0) if last.report else 0)


def cut_short(report: Report | None, reason: str, outage: bool = False) -> Answer:
    """The final answer of an analysis that failed, which keeps any report that it had reached."""
    if report is None:
        return Answer(error=reason, final=True, outage=outage)
    return Answer(
        replace(report, unread=(*report.unread, Unread("The rest of the analysis", reason, outage))), final=True
    )
