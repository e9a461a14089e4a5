"""Posts a watch's outbox. A verdict has the thread, the buttons and the follow-ups of one that was asked for."""

import logging
from collections.abc import Iterator

from bot.clients.slack import CLOSED, GONE, NOT_INVITED, Message, SlackRefused
from bot.engine import analysis
from bot.engine.inbox import BACKGROUND, Submission, Work
from bot.engine.question import Question
from bot.engine.runtime import runtime
from bot.engine.slack_reply import add_picture, verdict_message
from bot.engine.workflows import workflow
from bot.features.watch import messages
from bot.features.watch.store import OwedPost, Watch, Watches
from bot.render import slack as render
from bot.render.outline import detail
from bot.store.verdicts import Verdicts, slack_place

log = logging.getLogger(__name__)

DELIVERY = Work("watch_delivery", BACKGROUND)
RETRY_SECONDS = 600


def due(now: float) -> Iterator[Submission]:
    """A delivery for each outbox that is waiting.

    A channel's posts take turns, since Slack accepts only about one a second there.
    """
    if not runtime().settings.slack_bot_token:
        return
    for owed in Watches(runtime().database).owed(now, RETRY_SECONDS):
        order = [owed.id, owed.turn, owed.tries]
        yield Submission(DELIVERY, f"watch-{owed.id}-{owed.turn}-{owed.tries}", order, partition=owed.channel)


def with_how_to_stop(message: Message, watch: Watch) -> Message:
    """The message, whose last block is its footer, with how to stop the watch."""
    *blocks, footer = message["blocks"]
    words = messages.how_to_stop(watch.watched, runtime().settings.policy.slack.command)
    elements = [*footer["elements"], {"type": "plain_text", "text": words, "emoji": False}]
    return {**message, "blocks": [*blocks, {**footer, "elements": elements}]}


@workflow(DELIVERY, only_step="deliver_watch")
def _deliver(_request_id: str, order: tuple[str, int, int]) -> None:
    """Posts a watch's outbox, unless the watch has changed since this delivery was ordered."""
    watch_id, turn, tries = order
    watches = Watches(runtime().database)
    if not (watch := watches.get(watch_id)) or (watch.turn, watch.tries) != (turn, tries):
        return
    try:
        for number, post in enumerate(watch.outbox):
            _post(watch, post, f"watch-{watch.id}-{turn}-{number}")
    except Exception as error:  # whatever it was, the outbox must be tried again
        if isinstance(error, SlackRefused) and error.code in CLOSED + NOT_INVITED:
            log.warning("Ended the watches of %s: %s", watch.channel, error.code)
            for other in watches.in_channel(watch.channel):
                watches.remove(other.id)
        else:
            log.exception("Could not post a watch's news in %s, and will try again", watch.channel)
            watches.deliver_later(watch, runtime().clock() + RETRY_SECONDS)
        return
    if any(post.ends_watch for post in watch.outbox):
        watches.remove(watch.id)
    else:
        watches.delivered(watch)


def _post(watch: Watch, post: OwedPost, marker: str) -> None:
    """Posts one piece of news. The verdict is posted whole, since Slack notifies nobody of an edit."""
    slack = runtime().slack
    answer_id = analysis.start(Question(post.question, post.target), marker) if post.target else ""
    answer = analysis.wait(answer_id, final=True) if answer_id else None
    # An answer is shared for a minute, so it may be from just before the end.
    if not answer or not answer.report or answer.report.verdict.category == "running":
        footer = render.asked_by(watch.user)
        slack.post(watch.channel, {**post.brief, "blocks": [*post.brief["blocks"], footer]}, marker)
        return
    message = verdict_message(answer_id, answer, watch.user)
    if post.note:
        *headline, buttons, footer = message["blocks"]
        message = {**message, "blocks": [*headline, *post.note["blocks"], buttons, footer]}
    root = slack.post(watch.channel, with_how_to_stop(message, watch), marker)
    Verdicts(runtime().database).add(slack_place(*root), answer_id)
    try:
        for number, part in enumerate(render.messages(detail(answer.report))):
            slack.post(root.channel, part, f"{marker}-detail-{number}", root.ts)
        add_picture(marker, root, answer.report)
    except SlackRefused as refusal:
        if refusal.code not in GONE:
            raise
