"""What follow-ups read beyond a stored report, and what people correct."""

from msgspec import Struct

from bot.failures.build import failure_from_line
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.model.errors import Unread
from bot.model.evidence import Evidence
from bot.model.failure import Failure
from bot.model.privacy import UNKNOWN, TextOrigin
from bot.model.report import Report

# In place of advice, this takes back the corrections before it.
VERDICT_WAS_RIGHT = "right"


class Surroundings(Struct, frozen=True):
    """The lines around `quote`, masked. There is no quote if the verdict rests on no run's files."""

    quote: Evidence | None = None
    lines: tuple[str, ...] = ()
    unread: Unread | None = None


class Attempts(Struct, frozen=True):
    """One job's `runs` on a PR. The other counts are among the newest, which were `read`."""

    name: str
    runs: int = 0
    read: int = 0
    on_commit: int = 0
    failed: int = 0
    passed: int = 0
    unread: Unread | None = None


class Correction(Struct, frozen=True):
    """What `user`, a Slack id, says of a verdict on `failure`. Any of `line`, `advice` and `bug` may be empty.

    `origins` are those of `line`. The failure is kept only to be matched, and is never shown. Unless it
    `is_ranked`, an earlier release chose its line, which may be only a runner-up now.
    """

    user: str
    at: float
    line: str = ""
    advice: str = ""
    bug: str = ""
    failure: Failure = Failure()
    origins: tuple[TextOrigin, ...] = (UNKNOWN,)
    is_ranked: bool = False


class ReplayCase(Struct, frozen=True, forbid_unknown_fields=True):
    """A question, and what its answer should have been. `excerpt` stands in for a run that can no longer be read."""

    kind: str
    text: str
    expected_line: str = ""
    expected_advice: str = ""
    excerpt: str = ""


def diagnosis_of(report: Report) -> Diagnosis:
    """The first release stored none, so one is made from its verdict."""
    if report.diagnosis:
        return report.diagnosis
    verdict = report.verdict
    failure = failure_from_line(verdict.evidence[0].text if verdict.evidence else "", report.failed_tests)
    cause = Cause("unknown", failure, verdict.rule)
    return Diagnosis(verdict.category, cause, verdict.evidence, verdict.confidence, Advice(report.retest.advice))
