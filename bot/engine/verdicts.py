"""Finds an earlier verdict, and the question that it answered. Call these inside a step."""

import msgspec

from bot.engine.question import Question
from bot.engine.runtime import runtime
from bot.engine.slack_origin import SlackOrigin
from bot.formats.slack_message import button_value
from bot.render.slack import WRONG_ACTION
from bot.store.posts import SlackPost
from bot.store.verdicts import GivenVerdict, Verdicts, slack_place


def verdict_in_thread(origin: SlackOrigin) -> GivenVerdict | None:
    """The latest. One that is not on record, as the first release's are not, is found by its "Wrong?" button."""
    thread = SlackPost(origin.channel, origin.thread_ts or "")
    if recorded := Verdicts(runtime().database).latest(slack_place(*thread)):
        return recorded
    for message in reversed(runtime().slack.own_messages(thread)):
        if answer_id := button_value(message, WRONG_ACTION):
            return GivenVerdict(answer_id, float(message["ts"]))
    return None


def question_of(answer_id: str) -> Question | None:
    """An answer has the id of the workflow that made it, which is kept as long as the answer is."""
    for workflow in runtime().inbox.client.list_workflows(workflow_ids=[answer_id], load_output=False):
        if workflow.input:
            return msgspec.convert(workflow.input["args"][0], Question)
    return None
