"""Answers Sippy links, and `/triage regression`."""

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import Question
from bot.features.regression.answer import triage_regression
from bot.formats.links import BugLink, JobLink, SippyLink, is_name, parse_target
from bot.model.report import Report


def _regression(question: Question, sources: Sources) -> list[Report] | None:
    """A bug, or a job, whose own runs tell its regressions, is answered as if it had been given alone."""
    text = question.text.strip()
    is_job = is_name(text) and sources.policy.prows.of_job(text)
    if not text or is_job or isinstance(parse_target(text), BugLink | JobLink):
        return None
    return [triage_regression(question.text, sources)]


FEATURE = Feature(
    questions={"regression": QuestionKind(_regression, named_in_words=True, reads_text=True, one_target=True)},
    targets={SippyLink: lambda link, sources: [triage_regression(link.url, sources)]},
    fresh_seconds={"regression": 60},
    commands=(
        SlackCommand(
            "regression",
            "<Sippy link, test name or counts>",
            "Is it real, since when, and is it still failing?",
            ("27/3/0 83/0/0",),
            takes_any_text=True,
        ),
    ),
)
