"""Slack's requests: each is saved first and acknowledged second, so that an acknowledged one cannot be lost."""

import logging
import os
import re
import time
from collections.abc import Sequence
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult
from sqlalchemy.exc import SQLAlchemyError

from bot.clients.slack import web_client
from bot.config.settings import Settings
from bot.engine.feature import BadEntry, Order, SlackButton
from bot.engine.inbox import Inbox, short_hash
from bot.engine.question import LONGEST_MESSAGE
from bot.engine.slack_notice import NOTICE, Notice
from bot.engine.slack_origin import SlackOrigin
from bot.formats.attachments import Attachment, slack_attachments
from bot.formats.slack_message import message_text
from bot.model.errors import BadRequest
from bot.render import slack as render
from bot.routing.targets import features
from bot.text.cleaning import from_slack
from handlers.admission import Admission
from handlers.logs import request_id
from handlers.slack.commands import TRIAGE, order_for, understand
from handlers.slack.forms import open_form, submitted

log = logging.getLogger(__name__)

Payload = dict[str, Any]

SHORTCUT = "triage_message"
TOO_LONG = (
    f"That is more than {LONGEST_MESSAGE:,} characters; give the run's link, or paste the lines around the error."
)
FORM_GONE = "The bot no longer has this form. Close it and ask again."
NOT_SAVED = "The bot could not save your request, so it has not taken it. Please ask again in a minute."


def slack_app(settings: Settings, inbox: Inbox, admission: Admission) -> App:
    # With both of these set, Bolt would switch to OAuth and ignore the bot token.
    os.environ.pop("SLACK_CLIENT_ID", None)
    token = AuthorizeResult(enterprise_id=None, team_id=None, bot_token=settings.slack_bot_token)
    app = App(
        name="ci-triage",
        client=web_client(settings),
        signing_secret=settings.slack_signing_secret,
        # Bolt's own would call Slack before the acknowledgement.
        authorize=lambda: token,
        process_before_response=True,
        ignoring_self_events_enabled=False,
    )
    listeners, names = _Listeners(settings, inbox, admission), settings.policy.slack
    app.command(names.command)(listeners.command)
    app.command(names.retest_command)(listeners.command)
    app.event("app_mention")(listeners.mention)
    app.event("message")(listeners.message)
    app.shortcut(SHORTCUT)(listeners.shortcut)
    app.action(re.compile(".*"))(listeners.button)
    app.view(re.compile(".*"))(listeners.form)
    return app


class _Listeners:
    def __init__(self, settings: Settings, inbox: Inbox, admission: Admission) -> None:
        self._names = settings.policy.slack
        self._settings = settings
        self._inbox = inbox
        self._admission = admission
        self._buttons = {button.action: button for feature in features() for button in feature.buttons}
        self._overhearers = [feature.overhear for feature in features() if feature.overhear]
        for feature in features():
            feature.workflows()  # loaded now, so that no acknowledgement waits for an import

    def command(self, ack: Ack, command: Payload) -> None:
        origin = SlackOrigin(
            command["channel_id"], command["user_id"], time.time(), response_url=command["response_url"]
        )
        text = from_slack(command.get("text") or "")
        if command["command"] == self._names.retest_command and text.lower() != "help":
            text = f"retest {text}"
        try:
            reply = self._take(_named("command", command["trigger_id"]), origin, self._understand(text, origin))
        except SQLAlchemyError:
            log.exception("Could not save a command")
            reply = render.notice(NOT_SAVED)
        if reply:
            ack({"response_type": "ephemeral", **reply})
        else:
            ack()

    def mention(self, event: Payload) -> None:
        """A mention or a direct message. If it cannot be saved, the error makes Slack send it again."""
        if not _is_a_persons_post(event):
            return
        thread = event.get("thread_ts")
        origin = SlackOrigin(
            event["channel"], event["user"], time.time(), thread or event["ts"], under_topic=bool(thread)
        )
        text = from_slack(re.sub(r"<@[^<>]{1,80}>[:,]?", "", event.get("text") or ""))
        outcome = self._understand(text, origin, files=slack_attachments(event))
        # Not by event id: one post can arrive as two events.
        self._take_or_tell(_named("mention", event["channel"], event["ts"]), origin, outcome)

    def message(self, event: Payload, body: Payload) -> None:
        """Nobody asked for an answer to a channel's message, so nothing is said if the bot is too busy for it."""
        kind = event.get("channel_type")
        # In a group direct message, a mention may come with no `app_mention` beside it.
        if kind == "im" or (kind == "mpim" and _mentions_the_bot(event, body)):
            self.mention(event)
            return
        if not _is_a_persons_post(event) or _mentions_the_bot(event, body):
            return
        thread, text = event.get("thread_ts") or event["ts"], message_text(event)[:LONGEST_MESSAGE]
        origin = SlackOrigin(event["channel"], event["user"], time.time(), thread)
        for overhear in self._overhearers:
            for name, order in overhear(text, origin, self._inbox.database).items():
                self._take(_named("overheard", origin.channel, thread, name), origin, order)

    def shortcut(self, ack: Ack, shortcut: Payload) -> None:
        message = shortcut["message"]
        thread = message.get("thread_ts") or message["ts"]
        origin = SlackOrigin(
            shortcut["channel"]["id"], shortcut["user"]["id"], time.time(), thread, shortcut["response_url"]
        )
        outcome = self._understand(message_text(message), origin, as_command=False)
        self._take_or_tell(_named("shortcut", shortcut["trigger_id"]), origin, outcome)
        ack()

    def button(self, ack: Ack, body: Payload, action: Payload) -> None:
        container = body["container"]
        thread = (body.get("message") or {}).get("thread_ts") or container["message_ts"]
        origin = SlackOrigin(container["channel_id"], body["user"]["id"], time.time(), thread, body["response_url"])
        name, value = _named("click", origin.user, action["action_ts"]), action.get("value") or ""
        if action["action_id"] == render.TRIAGE_ACTION:
            self._take_or_tell(name, origin, self._understand(value, origin))
        elif button := self._buttons.get(action["action_id"]):
            reply = self._clicked(name, button, value, origin, body["trigger_id"])
            if reply:
                self._take_or_tell(name, origin, reply)
        ack()

    def form(self, ack: Ack, view: Payload) -> None:
        """A form that was not taken stays open with the reason, so that nothing typed is lost."""
        name, field = _named("form", view["id"]), next(iter(view["state"]["values"]), "")
        button = self._buttons.get(view["callback_id"])
        if not (button and button.form):
            ack(response_action="errors", errors={field: FORM_GONE})
            return
        try:
            refusal = self._take(name, *submitted(button.form, view))
            problem = refusal["text"] if refusal else ""
        except BadRequest as error:
            field, problem = error.field if isinstance(error, BadEntry) else field, str(error)
        except SQLAlchemyError:
            log.exception("Could not save a form")
            problem = NOT_SAVED
        if problem:
            ack(response_action="errors", errors={field: problem})
        else:
            ack()

    def _clicked(
        self, name: str, button: SlackButton, value: str, origin: SlackOrigin, trigger_id: str
    ) -> render.Message | None:
        """Saves the button's work and opens its form, or returns what to say instead."""
        try:
            if button.parse and (refusal := self._take(name, origin, button.parse(value, origin))):
                return refusal
            if button.form:
                open_form(button, value, origin, trigger_id, self._inbox.database, self._settings)
        except BadRequest as error:
            return render.notice(str(error))
        return None

    def _understand(
        self, text: str, origin: SlackOrigin, as_command: bool = True, files: Sequence[Attachment] = ()
    ) -> Order | render.Message:
        if len(text) > LONGEST_MESSAGE:
            return render.notice(TOO_LONG)
        try:
            policy = self._settings.policy
            return (
                understand(text, origin, policy, files) if as_command else order_for(TRIAGE, text, origin, policy.prows)
            )
        except BadRequest as error:
            return render.notice(str(error))

    def _take(self, name: str, origin: SlackOrigin, outcome: Order | render.Message) -> render.Message | None:
        """Saves the work, or returns what to say instead."""
        if not isinstance(outcome, Order):
            return outcome
        if refusal := self._admission.refusal(outcome.work.queue, origin.user):
            return render.notice(refusal)
        self._inbox.submit(outcome.work, name, outcome.details)
        log.info("Saved a request from %s in %s", origin.user, origin.channel)
        return None

    def _take_or_tell(self, name: str, origin: SlackOrigin, outcome: Order | render.Message) -> None:
        if reply := self._take(name, origin, outcome):
            self._inbox.submit(NOTICE, f"{name}-notice", Notice(origin, reply))


def _is_a_persons_post(event: Payload) -> bool:
    is_new = not event.get("edited") and event.get("subtype") in (None, "file_share", "thread_broadcast")
    return is_new and bool(event.get("user")) and not event.get("bot_id")


def _mentions_the_bot(event: Payload, body: Payload) -> bool:
    """If the envelope does not say who the bot is, any mention may be of it."""
    mentioned = set(re.findall(r"<@(\w{1,80})[|>]", event.get("text") or ""))
    bots = {grant.get("user_id") for grant in body.get("authorizations") or () if grant.get("is_bot")}
    return bool(mentioned & bots if bots else mentioned)


def _named(kind: str, *delivery: str) -> str:
    """The request's id, which is the same when Slack delivers it again."""
    request_id.set(name := f"slack-{kind}-{short_hash(*delivery)}")
    return name
