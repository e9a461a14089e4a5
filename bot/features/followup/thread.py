"""A mention in a Slack thread: a follow-up if the thread has a verdict, and otherwise what it would be anywhere."""

import logging
import time
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.slack import SlackRefused
from bot.engine import analysis
from bot.engine.feature import Order
from bot.engine.inbox import REPLIES, Work
from bot.engine.question import ANYTHING, Question
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.slack_notice import tell
from bot.engine.slack_origin import SlackOrigin
from bot.engine.slack_reply import REPLY, ReplyOrder, verdict_message
from bot.engine.verdicts import question_of, verdict_in_thread
from bot.engine.workflows import step, workflow
from bot.features.followup.analysis.intents import Intent, intent_of
from bot.features.followup.answer import is_same_verdict, reply_to
from bot.features.followup.messages import answers, notices
from bot.features.followup.own_topic import about_own_message
from bot.features.known.orders import file_bug, mark_known
from bot.model.errors import BadRequest
from bot.model.privacy import Audience
from bot.model.report import LOOKUP, Report
from bot.render import slack as render
from bot.store.answers import Answer
from bot.store.verdicts import GivenVerdict, Verdicts, slack_place

log = logging.getLogger(__name__)

FOLLOW_UP = Work("slack_follow_up", REPLIES)


class Remark(Struct, frozen=True):
    """What someone said to the bot in a thread.

    `work` and `details` are the order that the text gives if it turns out not to be about a verdict.
    """

    origin: SlackOrigin
    text: str
    work: Work
    details: Any


def follow_up(text: str, origin: SlackOrigin, otherwise: Order) -> Order:
    return Order(FOLLOW_UP, Remark(origin, text, otherwise.work, otherwise.details))


@workflow(FOLLOW_UP)
def _follow_up(request_id: str, remark: Remark) -> None:
    _reply(request_id, remark, _find_verdict(remark.origin))


@step("find_verdict")
def _find_verdict(origin: SlackOrigin) -> GivenVerdict | None:
    """The verdict that the thread is about. It is stored, so that a second try at the reply is about the same one."""
    try:
        return verdict_in_thread(origin) if origin.under_topic else None
    except SlackRefused as refusal:
        log.warning("Could not read the thread: %s", refusal)
        return None


@step("reply")
def _reply(request_id: str, remark: Remark, given: GivenVerdict | None) -> None:
    try:
        outcome = _outcome(request_id, remark, given)
    except BadRequest as error:
        outcome = render.notice(str(error))
    if isinstance(outcome, Order):
        runtime().inbox.submit(outcome.work, f"{request_id}-next", outcome.details)
    elif outcome:
        tell(remark.origin, outcome, request_id)


def _outcome(request_id: str, remark: Remark, given: GivenVerdict | None) -> Order | render.Message | None:
    services, text, intent = runtime(), remark.text, intent_of(remark.text)
    policy, otherwise = services.settings.policy, Order(remark.work, remark.details)
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    commands = (command for feature in services.routes.features for command in feature.commands)
    if dig := next((one.under_verdict for one in commands if one.name == word.lower().strip("/?")), None):
        report = _final(given).report if given and rest.lower() != "help" else None
        return (given and report and dig(rest, given.answer_id, report, remark.origin)) or otherwise
    if intent is not Intent.KNOWN and services.routes.references(text, policy):
        return otherwise
    if intent is not Intent.KNOWN and services.routes.is_pasted(text, policy):
        alone = ReplyOrder(replace(remark.origin, under_topic=False), Question(ANYTHING, text))
        return Order(REPLY, alone) if given else otherwise
    if intent is Intent.THANKS:
        return None
    return _about(request_id, remark, given) if given else _without_verdict(remark)


def _without_verdict(remark: Remark) -> Order | render.Message:
    with suppress(SlackRefused):  # the reply meets it again, and says so
        if outcome := about_own_message(remark.origin):
            return outcome
    needs_one = intent_of(remark.text) in (Intent.KNOWN, Intent.FILE)
    return render.notice(notices.NO_VERDICT) if needs_one else Order(remark.work, remark.details)


def _about(request_id: str, remark: Remark, given: GivenVerdict) -> Order | render.Message:
    services, text, intent = runtime(), remark.text, intent_of(remark.text)
    answer = _final(given)
    if answer.report and answer.report.subject.kind == LOOKUP:
        return Order(REPLY, ReplyOrder(remark.origin, Question(ANYTHING, answer.report.subject.url or "")))
    # An answer that ended in an error may succeed now.
    if intent is Intent.AGAIN or answer.report is None:
        return _look_again(request_id, remark.origin, given, answer.report)
    match intent:
        case Intent.KNOWN:
            return mark_known(given.answer_id, text, remark.origin)
        case Intent.FILE:
            return file_bug(given.answer_id, remark.origin)
        case Intent.WRONG:
            wrong = render.buttons(render.button("Wrong?", render.WRONG_ACTION, given.answer_id))
            return render.message([notices.SAY_WHAT_IS_WRONG], wrong)
    return render.message([reply_to(text, answer.report, time.time() - given.at, services.sources, in_slack=True)])


def _final(given: GivenVerdict) -> Answer:
    answer = runtime().answers.read(given.answer_id)
    return analysis.wait(given.answer_id, final=True) if not answer.final and question_of(given.answer_id) else answer


def _look_again(request_id: str, origin: SlackOrigin, given: GivenVerdict, earlier: Report | None) -> render.Message:
    if (question := question_of(given.answer_id)) is None:
        return render.notice(TOO_OLD)
    question = replace(question, audience=Audience("conversation", origin.channel))
    answer_id = analysis.start(question, request_id, shared=False)
    Verdicts(runtime().database).add(slack_place(origin.channel, origin.thread_ts or ""), answer_id)
    answer = analysis.wait(answer_id, final=True)
    if earlier and answer.report and is_same_verdict(earlier, answer.report):
        return render.message([answers.unchanged(answer.report)])
    return dict(verdict_message(answer_id, answer, origin.user))
