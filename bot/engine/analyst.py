"""Runs one analysis and publishes each stage of it. It does not use DBOS, so any process can host it."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec.structs import replace

from bot.clients.deadline import within
from bot.clients.sources import Sources
from bot.clients.trouble import TIMEOUTS
from bot.config.settings import Settings
from bot.engine.feature import Routes
from bot.engine.metrics import VERDICTS, count_upstream_error
from bot.engine.question import Question
from bot.formats.streams import MEGABYTE
from bot.index.outcomes import note_advice
from bot.index.records import indexed_run
from bot.model.errors import TriageError, Unavailable, Unread
from bot.model.report import Report, fit_to_share
from bot.store.answers import Answer, Answers
from bot.store.database import Database
from bot.store.shared_memory import SharedMemory
from bot.text.masking import mask

T = TypeVar("T")
log = logging.getLogger(__name__)


class Analyzes(Protocol):
    def analyze(self, answer_id: str, question: Question, waited: float = 0) -> None:
        """Returns once the final answer is published, or the process that was working on it has died."""

    def glance(self, answer_id: str, question: Question) -> None:
        """Publishes what the question's own text shows, without calling any service."""

    def call(self, function: Callable[..., T], *arguments: object, seconds: float | None = None) -> T:
        """Gives `function(*arguments, sources)`, run where the analyses are and under their deadline, or `seconds`.

        The function must be a module's own, and its arguments and result must pickle. Raises its TriageError, or
        Unavailable if its process dies.
        """

    def call_in_background(self, function: Callable[..., T], *arguments: object, seconds: float) -> T:
        """The same for work that nobody waits for. It runs apart from the analyses, with no database."""


class Analyst:
    def __init__(self, settings: Settings, database: Database, routes: Routes) -> None:
        self._answer = routes.answer
        self._fresh = {kind: seconds for feature in routes.features for kind, seconds in feature.fresh_seconds.items()}
        self._seconds = settings.policy.limits.analysis_seconds
        self._database = database
        self.answers = Answers(database)
        self.memory = ReleaseMemory(database, settings.policy.limits.cache_megabytes * MEGABYTE)
        self.sources = Sources(settings, self.memory, database=database, on_failure=count_upstream_error)
        self._background = Sources(settings, on_failure=count_upstream_error)

    def analyze(self, answer_id: str, question: Question, waited: float = 0) -> None:
        """Publishes each stage of the answer, and then the final one.

        While others are stalling, time `waited` in the queue counts, so that a line of stalls ends together.
        """
        report: Report | None = None
        is_stalling = self.sources.retry.pauses.last_timeout > time.monotonic() - self._seconds
        seconds = max(self._seconds - waited, self._seconds / 9) if is_stalling else self._seconds
        reason, outage = "", False
        try:
            with _deadline(seconds):
                for stage in self._answer(question, self.sources):
                    report = fit_to_share(stage)
                    self.answers.publish(answer_id, Answer(report))
        except TriageError as error:
            reason, outage = mask(str(error)), isinstance(error, Unavailable)
        except Exception:
            log.exception("The analysis failed")
            reason = f"The bot hit a fault of its own. Tell its operator (request {answer_id})."
        report = report or self.answers.read(answer_id).report
        self.conclude(answer_id, cut_short(report, reason, outage) if reason else Answer(report, final=True))

    def glance(self, answer_id: str, question: Question) -> None:
        try:
            with within(0) as deadline:
                *_, report = self._answer(question, self.sources)
        except TriageError:  # the analysis itself will meet it, and report it
            return
        except Exception:
            log.exception("The glance failed")
            return
        if not deadline.missed:
            self.conclude(answer_id, Answer(fit_to_share(report), final=True))
        elif report.verdict.confidence != "unknown" or report.subject.kind == "regression":
            report = fit_to_share(replace(report, unread=tuple(item for item in report.unread if not item.outage)))
            if not self.answers.read(answer_id).report:
                self.answers.publish(answer_id, Answer(report))

    def call(self, function: Callable[..., T], *arguments: object, seconds: float | None = None) -> T:
        with _deadline(seconds or self._seconds):
            return function(*arguments, self.sources)

    def call_in_background(self, function: Callable[..., T], *arguments: object, seconds: float) -> T:
        with _deadline(seconds):
            return function(*arguments, self._background)

    def conclude(self, answer_id: str, last: Answer) -> None:
        if self.answers.read(answer_id).final:
            return
        VERDICTS.labels(last.report.verdict.category if last.report else "error").inc()
        if (report := last.report) and report.run and report.subject.kind == "run" and report.subject.url:
            note_advice(self._database, indexed_run(report.run, report.subject.url), report.retest.advice)
        self.answers.publish(answer_id, last, self._fresh.get(last.report.subject.kind, 0) if last.report else 0)


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """Ends the calls to services after `seconds`, and tells the operator if any was cut off."""
    with within(seconds) as deadline:
        try:
            yield
        finally:
            if deadline.missed:
                TIMEOUTS.labels("analysis").inc()
                log.warning("The analysis was cut off after %.0f seconds", seconds)


class ReleaseMemory(SharedMemory):
    """Each release has cache keys of its own, so that no verdict outlives the code that reached it."""

    def cached(self, key: str) -> bytes | None:
        return super().cached(f"{release()}:{key}")

    def cache(self, key: str, value: bytes, seconds: float) -> None:
        super().cache(f"{release()}:{key}", value, seconds)


@cache
def release(package: Path = Path(__file__).parents[1]) -> str:
    """A hash of the package's code and tables."""
    digest = hashlib.sha256()
    for file in sorted(package.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def cut_short(report: Report | None, reason: str, outage: bool = False) -> Answer:
    """The final answer of an analysis that failed, which keeps any report that it had reached."""
    if report is None:
        return Answer(error=reason, final=True, outage=outage)
    return Answer(
        replace(report, unread=(*report.unread, Unread("The rest of the analysis", reason, outage))), final=True
    )
