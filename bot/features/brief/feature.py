"""Answers `/triage brief`: the verdict as ever, and the document in its thread."""

from bot.engine.feature import Feature, Order, SlackCommand, Workflows
from bot.engine.lookups import EXAMPLE_RUN
from bot.engine.question import ANYTHING, Question
from bot.engine.slack_origin import SlackOrigin
from bot.formats.links import parse_target
from bot.model.report import LOOKUP, Report


def _parse(text: str, origin: SlackOrigin) -> Order:
    from bot.engine.slack_reply import REPLY, ReplyOrder
    from bot.features.brief.delivery import BRIEF

    return Order(REPLY, ReplyOrder(origin, Question(ANYTHING, text), then=BRIEF))


def _under_verdict(text: str, answer_id: str, report: Report, origin: SlackOrigin) -> Order | None:
    from bot.engine.slack_buttons import Click
    from bot.features.brief.delivery import BRIEF

    if "\n" in text or any(map(parse_target, text.split())):
        return None
    if report.subject.kind == LOOKUP:
        return _parse(report.subject.url or "", origin)
    return Order(BRIEF, Click(origin, answer_id))


def _workflows() -> Workflows:
    from bot.features.brief import delivery

    return Workflows((delivery,))


FEATURE = Feature(
    commands=(
        SlackCommand(
            "brief",
            "<link, bug key or pasted text>",
            "Everything found, as a Markdown file for a colleague, a bug or a coding agent.",
            (EXAMPLE_RUN,),
            _parse,
            examples_in_overview=False,
            takes_any_text=True,
            under_verdict=_under_verdict,
        ),
    ),
    workflows=_workflows,
)
