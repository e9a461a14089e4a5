"""A feature with one of everything, written as any feature.py is."""

from typing import NamedTuple

from bot.engine.feature import (
    BadEntry,
    ButtonText,
    Feature,
    Order,
    QuestionKind,
    SlackButton,
    SlackCommand,
    SlackForm,
    Workflows,
)
from bot.engine.inbox import CHORES, Submission, Work
from bot.engine.runtime import runtime
from bot.engine.workflows import workflow
from bot.model.errors import BadRequest
from bot.model.report import Report, Subject, Verdict
from bot.render.slack import notice
from bot.render.slack_forms import Form, FormField
from handlers.demo.standins.slack_requests import CHANNEL

SAY = Work("lamp_say", CHORES)


class Lamp(NamedTuple):
    tag: str


@workflow(SAY, only_step="say")
def say(request_id: str, text: str) -> None:
    runtime().slack.post(CHANNEL, notice(text), request_id)


def _report(summary):
    return [Report(Verdict("passed", summary), subject=Subject("lamp", "Lamps"))]


def _switch(text, origin):
    if text not in ("on", "off"):
        raise BadRequest("A lamp is on or off.")
    return Order(SAY, f"Switched {text}")


def _paint_form(report, settings):
    color = FormField("color", "Color", choices={"red": "Red", "blue": "Blue"}, initial="red")
    return Form("Paint the lamps", "Paint", (color, FormField("coats", "Coats")), report.verdict.summary)


def _paint(answer_id, entries, origin):
    if not entries["coats"].isdigit():
        raise BadEntry("coats", "Give a number.")
    return Order(SAY, f"Painted {entries['color']} {entries['coats']} times")


def _due(now):
    if now > 4e9:
        yield Submission(SAY, "lamp-dusk", "It is dusk")


FEATURE = Feature(
    questions={"lamps": QuestionKind(lambda question, sources: _report("All lamps are lit"))},
    targets={Lamp: lambda lamp, sources: _report(f"{lamp.tag} is lit")},
    parse_target=lambda text: Lamp(text) if text.startswith("lamp.") else None,
    commands=(
        SlackCommand("lamps", "", "Are the lamps lit?", ("",), needs_argument=False),
        SlackCommand("switch", "on|off", "Switches them.", ("on",), _switch),
    ),
    buttons=(
        SlackButton(
            "dim",
            lambda value, origin: Order(SAY, "Dimmed"),
            lambda report, settings: ButtonText("Dim") if report.subject.kind == "lamp" else None,
        ),
        SlackButton(
            "paint", on_verdict=lambda report, settings: ButtonText("Paint"), form=SlackForm(_paint_form, _paint)
        ),
    ),
    workflows=lambda: Workflows(schedules=(_due,)),
)
