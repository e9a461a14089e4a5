"""A click on a verdict's button, and the "Wrong?" button. Anyone may click, repeatedly and weeks later."""

from msgspec import Struct

from bot.engine.inbox import QUICK, Work
from bot.engine.metrics import WRONG_CLICKS
from bot.engine.runtime import runtime
from bot.engine.slack_notice import tell
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import workflow
from bot.render import slack as render

FEEDBACK = Work("slack_feedback", QUICK)

TOO_OLD = "That verdict is too old and is no longer stored. Ask again for a fresh one."


class Click(Struct, frozen=True):
    origin: SlackOrigin
    answer_id: str


@workflow(FEEDBACK, only_step="store_feedback")
def _store_feedback(request_id: str, click: Click) -> None:
    report = runtime().answers.read(click.answer_id).report
    if report and runtime().clicks.add_feedback(click.answer_id, click.origin.user, report):
        WRONG_CLICKS.labels(report.verdict.category).inc()
    thanks = "Thanks. The verdict is saved as wrong, for the people who maintain the bot's rules."
    tell(click.origin, render.notice(thanks if report else TOO_OLD), request_id)
