"""Decides what is news on a bug, and which labels and component its evidence supports."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bot.changes.words import words_of
from bot.failures.operators import known_operators, operators_named, root_operator
from bot.features.bug.analysis.trend import Counted
from bot.features.bug.parsers.mentions import BugMentions
from bot.features.bug.records import NOT_READ, BugSubject
from bot.index.records import Reruns
from bot.model.bug import BugFields, BugFix, BugState, FailureTrend
from bot.model.failure import Failure
from bot.statistics.shared_runs import DAY

GONE_QUIET_SECONDS = 14 * DAY
FEWEST_RUNS = 5
FEWEST_FAILURES = 3
# The index gives the category of only the newest few.
_NO_CATEGORY = (NOT_READ, "unknown")

# These only report other components' failures, so a bug under one has not found its home yet.
_MESSENGERS = ("", "unknown", "test framework", "test infrastructure", "installer", "cluster version operator")
_GENERAL_WORDS = {"operator", "openshift", "cluster", "kube"}


class BetterHome(NamedTuple):
    component: str
    operator: str


class SupportedLabel(NamedTuple):
    """The label rests on a `part` of `total` runs or reruns."""

    name: Literal["permafail", "test-flake", "ci-infra"]
    part: int
    total: int


def settled_state(state: BugState, trend: FailureTrend | None, fix: BugFix | None, now: float) -> BugState:
    """A failure that stops with no fix has only gone quiet, and that takes two weeks."""
    if state != "fixed" or (fix and fix.live_at) or not trend:
        return state
    is_long = now - (trend.last_at or trend.since) >= GONE_QUIET_SECONDS
    return "gone-quiet" if is_long and not fix else "quiet"


def is_trend_news(counted: Counted, subject: BugSubject, mentions: BugMentions) -> bool:
    """The runs that the bug itself links to tell its reader nothing."""
    own = {run.id for run in subject.linked}
    others = [run for run in counted.runs if not (run.run and run.run.id in own)]
    if counted.basis == "job" and mentions.histories:
        return bool(others)
    has_failed = counted.basis != "job" and any(run.results.failed for run in others)
    return has_failed or sum(run.results.total for run in others) >= FEWEST_RUNS


def may_move(component: str, fields: BugFields) -> bool:
    """Whether the component is another team's, and no team has accepted the bug yet."""
    is_new = fields.status.lower() in ("", "new") and not fields.clone_of
    return is_new and _family(component) not in map(_family, fields.components)


def better_home(
    failure: Failure | None, is_quoted: bool, mentions: BugMentions, fields: BugFields
) -> BetterHome | None:
    """The component of the operator that the error blames, unless someone has chosen the present one knowingly.

    A test's owner is never suggested: the test may only have noticed.
    """
    if not failure:
        return None
    operator = known_operators().get(failure.operator or root_operator(operators_named(failure.error)))
    if not operator or not may_move(operator.component, fields):
        return None
    home = BetterHome(operator.component, operator.name)
    if all(_family(component) in _MESSENGERS for component in fields.components):
        return home
    present = set(words_of(" ".join(fields.components))) - _GENERAL_WORDS
    has_considered = set(words_of(operator.name)) - _GENERAL_WORDS <= set(words_of(mentions.prose))
    return None if is_quoted or has_considered or present & set(words_of(failure.error)) else home


def supported_labels(counted: Counted, reruns: Reruns) -> Iterator[SupportedLabel]:
    """From what happened in runs, and never from an error's words alone."""
    categories = [run.run.category for run in counted.failed if run.run and run.run.category not in _NO_CATEGORY]
    if streak := _failing_streak([run.results for run in counted.runs]):
        yield SupportedLabel("permafail", streak, streak)
    if counted.basis == "job" or len(categories) < FEWEST_FAILURES:
        return
    if 2 * (broken_ci := categories.count("infrastructure")) > len(categories):
        yield SupportedLabel("ci-infra", broken_ci, len(categories))
    elif 2 * categories.count("test") > len(categories) and reruns.usually_pass and not streak:
        yield SupportedLabel("test-flake", reruns.passed, reruns.total)


def _failing_streak(results: Sequence[tuple[int, int]]) -> int:
    streak = 0
    for failed, total in reversed(results):
        if failed < total:
            break
        streak += total
    return streak if streak >= FEWEST_RUNS else 0


def _family(component: str) -> str:
    """A team routes bugs among its own subcomponents better than an operator's name can."""
    return component.partition(" / ")[0].strip().lower()
