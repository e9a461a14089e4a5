"""Finds an earlier verdict, and the question that it answered."""

from contextlib import closing

import msgspec

from bot.engine.inbox import Inbox
from bot.engine.question import Question
from bot.engine.runtime import runtime
from bot.engine.slack_origin import SlackOrigin
from bot.formats.slack_message import button_value
from bot.render.slack import WRONG_ACTION
from bot.store.answers import Answers
from bot.store.database import Database
from bot.store.posts import SlackPost
from bot.store.verdicts import GivenVerdict, Verdicts, slack_place

BATCH = 500


def verdict_in_thread(origin: SlackOrigin) -> GivenVerdict | None:
    """The latest verdict in a thread.

    One that is not on record, as the first release's are not, is found by its "Wrong?" button.
    """
    thread = SlackPost(origin.channel, origin.thread_ts or "")
    if recorded := Verdicts(runtime().database).latest(slack_place(*thread)):
        return recorded
    for message in reversed(runtime().slack.own_messages(thread)):
        if answer_id := button_value(message, WRONG_ACTION):
            return GivenVerdict(answer_id, float(message["ts"]))
    return None


def question_of(answer_id: str) -> Question | None:
    """The question that an answer is to.

    An answer has the id of the workflow that made it, which is kept as long as the answer is.
    """
    if order := runtime().inbox.orders([answer_id]).get(answer_id):
        return msgspec.convert(order, Question)
    kept = runtime().answers.kept_question(answer_id)
    return msgspec.json.decode(kept, type=Question) if kept else None


def keep_questions(database: Database) -> None:
    """Stores each finished answer's question beside it, so that it can be asked again without the work queue."""
    answers = Answers(database)
    finished = answers.finished()
    with closing(Inbox(database)) as inbox:
        for start in range(0, len(finished), BATCH):
            for answer_id, order in inbox.orders(finished[start : start + BATCH]).items():
                answers.keep_question(answer_id, msgspec.json.encode(order).decode())
