"""Answers `/triage flakes`, and a repository's name with its health."""

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import HEALTH, Question
from bot.model.report import Report


def _flakes(question: Question, sources: Sources) -> list[Report]:
    from bot.features.flakes.answer import how_runs_fared
    from bot.features.flakes.messages import flakes_report
    from bot.features.flakes.parsers import parse_flakes

    return [flakes_report(how_runs_fared(parse_flakes(question.text), sources))]


def _health(question: Question, sources: Sources) -> list[Report]:
    from bot.features.flakes.answer import how_runs_fared
    from bot.features.flakes.messages import health_report
    from bot.features.flakes.parsers import parse_flakes

    request = replace(parse_flakes(question.text), kind="repo")
    return [health_report(how_runs_fared(request, sources, as_health=True))]


FEATURE = Feature(
    questions={"flakes": QuestionKind(_flakes, named_in_words=True), HEALTH: QuestionKind(_health)},
    commands=(
        SlackCommand(
            "flakes",
            "[repo, job or component] [14d]",
            "The causes that cost the most runs, PRs and machine hours. An org/repo by itself gives its health.",
            ("kubevirt/kubevirt", "Networking 14d"),
            needs_argument=False,
            examples_in_overview=False,
            takes_any_text=True,
        ),
    ),
)
