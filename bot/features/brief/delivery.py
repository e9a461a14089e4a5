"""Attaches a verdict's brief to its thread."""

import re

from bot.engine.inbox import REPLIES, Work, short_hash
from bot.engine.question import ANYTHING
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD, Click
from bot.engine.slack_notice import tell
from bot.engine.verdicts import question_of
from bot.engine.workflows import workflow
from bot.features.brief.answer import write_brief
from bot.model.errors import TriageError
from bot.render import slack as render
from bot.store.posts import SlackPost
from bot.text.wording import clip

BRIEF = Work("slack_brief", REPLIES)
NO_THREAD = "A brief is a file, which the bot can attach only where it can post. Invite it, or ask in a direct message."


@workflow(BRIEF, only_step="attach_brief")
def _attach_brief(request_id: str, asked: Click) -> None:
    origin, question = asked.origin, question_of(asked.answer_id)
    report = runtime().answers.read(asked.answer_id).report
    if report is None or not origin.thread_ts:
        tell(origin, render.notice(NO_THREAD if report else TOO_OLD), request_id)
        return
    subject = report.subject.title or "the failure"
    name = f"brief-{re.sub(r'[^A-Za-z0-9.]+', '-', subject)[:60].strip('-')}-{short_hash(request_id)[:6]}.md"
    try:
        pasted = question.text if question and question.kind == ANYTHING and not question.only_names_a_target else ""
        text = runtime().analyst.call(write_brief, report, pasted)
        title = render.escape(clip(f"Brief of {subject}", 200))
        runtime().slack.upload(SlackPost(origin.channel, origin.thread_ts), name, text.encode(), title, request_id)
    except TriageError as error:
        tell(origin, render.notice(f"The brief could not be attached. {error}"), f"{request_id}-failed")
