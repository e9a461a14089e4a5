"""Answers `/triage status`, and gives the verdict with which a watch announces an outage."""

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import OUTAGE, Question
from bot.features.status.answer import triage_outage, triage_status
from bot.formats.links import parse_repository, parse_target
from bot.model.report import Report

MOST_WORDS = 2


def _status(question: Question, sources: Sources) -> list[Report] | None:
    """With a link or a line of a log after the word, the question is about that."""
    words = question.text.split()
    if len(words) > MOST_WORDS or any(parse_target(word) and not parse_repository(word) for word in words):
        return None
    return [triage_status(next(filter(None, map(parse_repository, words)), ""), sources)]


def _outage(question: Question, sources: Sources) -> list[Report]:
    repo, _, key = question.text.partition(" ")
    return [triage_outage(repo, key, sources)]


FEATURE = Feature(
    questions={"status": QuestionKind(_status), OUTAGE: QuestionKind(_outage)},
    commands=(
        SlackCommand(
            "status",
            "[org/repo]",
            "Is CI broken: causes that are hitting several PRs or jobs now.",
            ("", "kubevirt/kubevirt"),
            needs_argument=False,
            examples_in_overview=False,
        ),
    ),
)
