"""One Slack request: a root message that is edited into the verdict, with the detail in its thread."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from bot.clients.slack import GONE, Message, SlackRefused
from bot.engine import analysis
from bot.engine.inbox import REPLIES, Work, short_hash
from bot.engine.metrics import SECONDS_TO_VERDICT
from bot.engine.pictures import begin_drawing, timeline_picture
from bot.engine.question import ANYTHING, ATTACHED, Question, described
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import Click
from bot.engine.slack_notice import tell, why_not_posted, why_not_read
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import step, workflow
from bot.formats.attachments import slack_attachments
from bot.formats.slack_message import message_text
from bot.model.errors import TriageError
from bot.model.report import LOOKUP, Report
from bot.render import slack as render
from bot.render.outline import detail, line
from bot.store.answers import Answer
from bot.store.conversations import Conversations
from bot.store.posts import SlackPost
from bot.store.verdicts import Verdicts, slack_place
from bot.text.wording import clip

log = logging.getLogger(__name__)

REPLY = Work("slack_reply", REPLIES)
# How far Slack's clock may be ahead of ours.
CLOCK_SECONDS = 2


class ReplyOrder(Struct, frozen=True):
    """`then` is work that follows a verdict. Its order is a `Click` in the verdict's thread."""

    origin: SlackOrigin
    question: Question
    then: Work | None = None


class _Progress(Struct, frozen=True):
    """What the steps hand on. `refusal` is Slack's code if the bot cannot post where it was asked.

    After an answer that `is_aside`, the thread is still about its earlier verdict.
    """

    id: str
    origin: SlackOrigin
    answer_id: str
    root: SlackPost | None = None
    refusal: str = ""
    shown: str = ""
    is_aside: bool = False
    then: Work | None = None


@workflow(REPLY)
def _reply(request_id: str, request: ReplyOrder) -> None:
    progress = _open(request_id, request)
    progress = _show(progress, False)
    progress = _show(progress, True)
    _fill_thread(progress)


@step("open")
def _open(request_id: str, request: ReplyOrder) -> _Progress:
    if not (question := _in_context(request, request_id)):
        return _Progress(request_id, request.origin, answer_id="")
    audience = Conversations(runtime().database).audience(request.origin.channel, question.only_names_a_target)
    question = msgspec.structs.replace(question, audience=audience)
    kinds = (feature.questions.get(question.kind) for feature in runtime().routes.features)
    is_aside = request.origin.under_topic and any(kind and kind.is_lookup for kind in kinds)
    answer_id = analysis.start(question, request_id)
    progress = _Progress(request_id, request.origin, answer_id, is_aside=is_aside, then=request.then)
    looking = render.message([[line(f"Looking at {described(question)}…")]], render.asked_by(request.origin.user))
    return _with_root(progress, looking, "root")


@step("show")
def _show(progress: _Progress, final: bool) -> _Progress:
    if progress.root is None:
        return progress

    def show_stage(stage: Answer) -> None:
        """All that the rules found is shown while a slow second reader is still reading."""
        nonlocal progress
        message = verdict_message(progress.answer_id, stage, progress.origin.user)
        if progress.root and stage.report and short_hash(message) != progress.shown:
            with suppress(SlackRefused):  # the final answer deals with it
                runtime().slack.update(progress.root, message)
                progress = msgspec.structs.replace(progress, shown=short_hash(message))

    answer = analysis.wait(progress.answer_id, final, show_stage if final and runtime().sources.has_model else None)
    if final and answer.report and answer.report.timeline:
        begin_drawing(answer.report.timeline)
    message = verdict_message(progress.answer_id, answer, progress.origin.user)
    if progress.root is None or short_hash(message) == progress.shown:
        return progress
    try:
        runtime().slack.update(progress.root, message)
    except SlackRefused as refusal:
        if refusal.code in GONE:
            progress = _with_root(progress, message, f"root-{final:d}")
        else:
            progress = msgspec.structs.replace(progress, root=None, refusal=refusal.code)
    if not progress.shown:
        SECONDS_TO_VERDICT.observe(time.time() - progress.origin.at)
    return msgspec.structs.replace(progress, shown=short_hash(message))


@step("fill_thread")
def _fill_thread(progress: _Progress) -> None:
    if not progress.answer_id:
        return
    answer = analysis.wait(progress.answer_id, final=True)
    origin = msgspec.structs.replace(progress.origin, thread_ts=None)
    if progress.root is None:
        _answer_privately(progress, answer)
    elif answer.report:
        thread = SlackPost(progress.root.channel, progress.origin.thread_ts or progress.root.ts)
        origin = msgspec.structs.replace(origin, channel=thread.channel, thread_ts=thread.ts)
        for number, message in enumerate(render.messages(detail(answer.report))):
            runtime().slack.post(thread.channel, message, f"{progress.id}-detail-{number}", thread.ts)
        add_picture(progress.id, thread, answer.report)
    if progress.then and answer.report:
        runtime().inbox.submit(progress.then, f"{progress.id}-then", Click(origin, progress.answer_id))


def _in_context(request: ReplyOrder, request_id: str) -> Question | None:
    """The question, with a mention's attachments and the topic of its thread. None if nothing is left to ask."""
    origin, question, routes = request.origin, request.question, runtime().routes
    prows = runtime().sources.policy.prows
    about_thread = origin.under_topic and not routes.has_target(question, prows)
    is_mention = origin.response_url is None and question.kind == ANYTHING
    if not (origin.thread_ts and (about_thread or is_mention)):
        return question
    try:
        thread = runtime().slack.thread(SlackPost(origin.channel, origin.thread_ts))
    except SlackRefused as refusal:
        log.warning("Could not read the thread: %s", refusal)
        if not routes.has_target(question, prows):
            tell(origin, render.notice(why_not_read(refusal.code)), f"{request_id}-unread")
        return question if question.text.strip() else None
    topic = thread[0] if thread else {}
    files = slack_attachments(_mention_in(thread, origin)) if is_mention else []
    if about_thread:
        question = routes.about(question, message_text(topic), prows)
        files = files or (slack_attachments(topic) if is_mention and not topic.get("bot_id") else [])
    # A screenshot beside a link only illustrates it.
    if not files or (all(file.is_media for file in files) and routes.has_target(question, prows)):
        return question
    return Question(ATTACHED, question.text, attachments=tuple(files))


def _mention_in(thread: Sequence[Message], origin: SlackOrigin) -> Message:
    """The message that mentioned the bot.

    An origin has only the thread's `ts`, so a reply is found as its user's last message before the request.
    """
    if not origin.under_topic:
        return thread[0] if thread else {}
    own = [m for m in thread if m.get("user") == origin.user and float(m["ts"]) < origin.at + CLOCK_SECONDS]
    return own[-1] if own else {}


def _with_root(progress: _Progress, message: Message, name: str) -> _Progress:
    origin = progress.origin
    try:
        root = runtime().slack.post(origin.channel, message, f"{progress.id}-{name}", origin.thread_ts)
    except SlackRefused as refusal:
        log.warning("Could not post in %s: %s", origin.channel, refusal)
        return msgspec.structs.replace(progress, root=None, refusal=refusal.code)
    if not progress.is_aside:
        Verdicts(runtime().database).add(slack_place(root.channel, origin.thread_ts or root.ts), progress.answer_id)
    return msgspec.structs.replace(progress, root=root)


def verdict_message(answer_id: str, answer: Answer, asker: str) -> Message:
    """The headline with its buttons, or the error."""
    footer = render.asked_by(asker, _credits(answer.report) + ("" if answer.final else " · still looking…"))
    if answer.report is None:
        return render.message([[line(str(answer.error))]], footer)
    if answer.report.subject.kind == LOOKUP:
        return render.verdict_message(answer.report, footer)
    offered = _feature_buttons(answer.report, answer_id) if answer.final else ()
    wrong = render.button("Wrong?", render.WRONG_ACTION, answer_id)
    return render.verdict_message(answer.report, render.buttons(*offered, wrong), footer)


def _credits(report: Report | None) -> str:
    givers = [feature.slack_credits for feature in runtime().routes.features if feature.slack_credits]
    pairs = [pair for give in givers for pair in give(report, runtime().sources)] if report else []
    return "".join(f" · {words} <@{render.escape(user)}>" for words, user in pairs)


def _feature_buttons(report: Report, answer_id: str) -> Iterator[render.Block]:
    for feature in runtime().routes.features:
        for button in feature.buttons:
            if button.on_verdict and (text := button.on_verdict(report, runtime().settings)):
                yield render.button(text.label, button.action, answer_id, text.confirm)


def _answer_privately(progress: _Progress, answer: Answer) -> None:
    if not progress.origin.response_url:
        return
    why = render.notice(why_not_posted(progress.refusal))["blocks"]
    if answer.report:
        message = render.verdict_message(answer.report, *why, with_detail=True)
    else:
        message = render.message([[line(str(answer.error))]], *why)
    runtime().slack.respond(progress.origin.response_url, message)


def add_picture(request_id: str, thread: SlackPost, report: Report) -> None:
    """Uploads the timeline. It comes last, so that a failed upload never loses the text."""
    if report.timeline is None:
        return
    name = f"timeline-{short_hash(request_id)[:8]}.png"
    title = render.escape(clip(report.timeline.title, 200))
    try:
        runtime().slack.upload(thread, name, timeline_picture(report.timeline), title, f"{request_id}-picture")
    except TriageError as error:
        log.warning("The timeline was not uploaded: %s", error)
        note = render.notice(f"The timeline picture could not be uploaded. {error}")
        runtime().slack.post(thread.channel, note, f"{request_id}-no-picture", thread.ts)
