"""Answers `/triage compare`."""

import re

from bot.clients.sources import Sources
from bot.engine.feature import Feature, Order, QuestionKind, SlackCommand
from bot.engine.lookups import EXAMPLE_RUN, leading_run, lookup_order
from bot.engine.question import Question
from bot.engine.slack_origin import SlackOrigin
from bot.formats.links import DeadLink, RunLink, parse_target
from bot.model.errors import BadRequest, Unreadable
from bot.model.report import Report
from bot.runs.locate import locate_run

USAGE = "Give the Prow links of two runs, or of one to compare it with the last pass."


def _named(text: str) -> list[object]:
    return [target for word in re.split(r"[\s,;]+", text) if (target := parse_target(word))]


def _compare(question: Question, sources: Sources) -> list[Report]:
    from bot.features.compare.answer import compare_runs

    named = _named(question.text)
    if dead := next((target for target in named if isinstance(target, DeadLink)), None):
        raise Unreadable(dead.reason)
    runs = [target for target in named if isinstance(target, RunLink)]
    if len(runs) not in (1, 2) or len(runs) < len(named):
        raise BadRequest(USAGE)
    first, *second = (locate_run(link, sources) for link in runs)
    return [compare_runs(first, next(iter(second), None), sources)]


def _under_verdict(text: str, _answer_id: str, report: Report, origin: SlackOrigin) -> Order | None:
    """A verdict that knows when its failure began has the two runs around that compared."""
    if len(named := _named(text)) > 1:
        return None
    ends = [link.url for finding in report.about("onset")[:1] for link in finding.links]
    if not named and len(ends) == 2 and all(isinstance(parse_target(url), RunLink) for url in ends):
        return lookup_order("compare", " ".join(ends), origin)
    own = leading_run(report, "compare")
    return lookup_order("compare", own if named == _named(own) else f"{own} {text}", origin)


FEATURE = Feature(
    questions={"compare": QuestionKind(_compare, is_lookup=True)},
    commands=(
        SlackCommand(
            "compare",
            "<run> [another run]",
            "What differs from the other run, or from the last pass.",
            (EXAMPLE_RUN,),
            examples_in_overview=False,
            under_verdict=_under_verdict,
        ),
    ),
)
