"""Answers `/triage status`."""

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import Question
from bot.features.status.answer import triage_status
from bot.formats.links import parse_target
from bot.model.report import Report

MOST_WORDS = 2


def _status(question: Question, sources: Sources) -> list[Report] | None:
    """With a link or a line of a log after the word, the question is about that."""
    words = question.text.split()
    return None if len(words) > MOST_WORDS or any(map(parse_target, words)) else [triage_status(sources)]


FEATURE = Feature(
    questions={"status": QuestionKind(_status)},
    commands=(
        SlackCommand(
            "status",
            "",
            "Is CI broken: causes that are hitting several PRs or jobs now.",
            ("",),
            needs_argument=False,
            examples_in_overview=False,
        ),
    ),
)
