"""Declares the "Wrong?" button with its form, and shows corrections. Slack's handler and bugs bring the follow-ups."""

from collections.abc import Mapping

from bot.engine.feature import Feature, Order, SlackButton, SlackForm, Workflows
from bot.engine.slack_origin import SlackOrigin
from bot.features.followup.messages.corrections import wrong_form
from bot.features.followup.recall import corrections_of, credits_for
from bot.render.slack import WRONG_ACTION


def _clicked(answer_id: str, origin: SlackOrigin) -> Order:
    from bot.engine.slack_buttons import FEEDBACK, Click

    return Order(FEEDBACK, Click(origin, answer_id))


def _submitted(answer_id: str, entries: Mapping[str, str], origin: SlackOrigin) -> Order:
    from bot.features.followup.correct import correction_order

    return correction_order(answer_id, entries, origin)


def _workflows() -> Workflows:
    from bot.features.followup import correct, thread

    return Workflows((correct, thread))


FEATURE = Feature(
    # Without `on_verdict`: every verdict has this button, after all others.
    buttons=(SlackButton(WRONG_ACTION, _clicked, form=SlackForm(lambda report, _: wrong_form(report), _submitted)),),
    annotate=corrections_of,
    slack_credits=credits_for,
    workflows=_workflows,
)
