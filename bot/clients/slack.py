"""Slack's Web API. Nothing is posted twice, although Slack has no idempotency key."""

import http.client
import logging
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import requests
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from bot.clients.http import check_status, network_faults
from bot.clients.retry import TRANSIENT_STATUSES, Retry, Transient
from bot.config.settings import Settings
from bot.model.errors import TriageError, Unavailable
from bot.store.posts import Posts, SlackPost

T = TypeVar("T")
# `text` and `blocks`, as the renderer makes them.
Message = Mapping[str, Any]
log = logging.getLogger(__name__)

MARKER_EVENT = "ci_triage_post"  # Slack silently drops metadata whose type holds a dot
CLOCK_SKEW_SECONDS = 60
MOST_PAGES = 10
MODAL_SECONDS = 2

NOT_INVITED = ("not_in_channel", "channel_not_found")
CLOSED = ("is_archived", "restricted_action")
GONE = ("message_not_found", "thread_not_found", "cant_update_message")
_MISSHAPEN = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long")
_PASSING = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")


class SlackRefused(TriageError):
    """Slack said no, with a code such as `not_in_channel`, and would say so again."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code

    def __str__(self) -> str:
        return f"Slack refused the call ({self.code})."


def web_client(settings: Settings) -> WebClient:
    return WebClient(
        settings.slack_bot_token,
        base_url=settings.slack_api_url + "/",
        timeout=max(1, round(settings.policy.limits.request_seconds)),
        retry_handlers=[],
    )


def slack_call(retry: Retry, action: Callable[[], T]) -> T:
    return retry.call("Slack", lambda: _attempt(action))


def open_modal(settings: Settings, trigger_id: str, view: Mapping[str, Any]) -> None:
    """Tries once and briefly: the trigger lapses after three seconds, and so does the click's acknowledgement."""
    web = web_client(settings)
    web.timeout = MODAL_SECONDS
    try:
        _attempt(lambda: web.views_open(trigger_id=trigger_id, view=dict(view)))
    except Transient as fault:
        raise Unavailable(f"Slack did not answer ({fault}).") from None


def _attempt(action: Callable[[], T]) -> T:
    try:
        return action()
    except SlackApiError as error:
        # An answer that is not JSON reaches here as a plain dictionary.
        answer = error.response
        status = getattr(answer, "status_code", None) or answer.get("status")
        headers = getattr(answer, "headers", None) or answer.get("headers") or {}
        code = str(answer.get("error"))
        if status in TRANSIENT_STATUSES or code in _PASSING:
            wait = next((value for name, value in headers.items() if name.lower() == "retry-after"), None)
            raise Transient(code if code in _PASSING else f"HTTP {status}", wait) from None
        raise SlackRefused(code if code.isidentifier() else f"HTTP {status}") from None
    except (OSError, http.client.HTTPException, SlackClientError):
        raise Transient("the connection failed") from None


class Slack:
    def __init__(self, settings: Settings, retry: Retry, posts: Posts) -> None:
        self._web = web_client(settings)
        self._retry = retry
        self._posts = posts

    def post(self, channel: str, message: Message, marker: str, thread_ts: str | None = None) -> SlackPost:
        """Posts once for each marker, however often it is called."""
        metadata = {"event_type": MARKER_EVENT, "event_payload": {"marker": marker}}

        def send(content: Message) -> SlackPost:
            answer = self._web.chat_postMessage(
                channel=channel,
                thread_ts=thread_ts,
                metadata=metadata,
                unfurl_links=False,
                unfurl_media=False,
                **content,
            )
            return SlackPost(answer["channel"], answer["ts"])

        def is_ours(found: Message) -> bool:
            return bool(found.get("metadata") == metadata and found.get("bot_id") == self._bot_id)

        return _or_plain(
            message, lambda content: self._once(marker, channel, thread_ts, is_ours, lambda: send(content))
        )

    def update(self, post: SlackPost, message: Message) -> None:
        def send(content: Message) -> None:
            slack_call(self._retry, lambda: self._web.chat_update(channel=post.channel, ts=post.ts, **content))

        _or_plain(message, send)

    def upload(self, thread: SlackPost, name: str, data: bytes, title: str, marker: str) -> None:
        def send() -> SlackPost:
            self._web.files_upload_v2(
                channel=thread.channel, thread_ts=thread.ts, file=data, filename=name, title=title, alt_txt=title
            )
            return thread

        def is_ours(found: Message) -> bool:
            return any(file.get("name") == name for file in found.get("files", ()))

        self._once(marker, thread.channel, thread.ts, is_ours, send)

    def respond(self, response_url: str, message: Message) -> None:
        """Answers only the person who asked. This works where the bot is not a member."""

        def attempt(content: Message) -> None:
            with network_faults():
                answer = requests.post(
                    response_url,
                    json={"response_type": "ephemeral", "replace_original": False, **content},
                    timeout=self._web.timeout,
                    allow_redirects=False,
                )
            # The status for bad blocks is not documented, and the code comes as text or in JSON.
            code = next((code for code in _MISSHAPEN if code in answer.text), None)
            if code or answer.status_code == 400:
                raise SlackRefused(code or "invalid_blocks")
            check_status("Slack", answer.status_code, answer.headers.get("Retry-After"))

        _or_plain(message, lambda content: self._retry.call("Slack", lambda: attempt(content)))

    def message(self, post: SlackPost) -> Message:
        """The first message of a thread."""
        return slack_call(self._retry, lambda: next(self._messages(post.channel, post.ts, 0), {}))

    def thread(self, thread: SlackPost) -> list[Message]:
        """A message and the replies to it, oldest first."""
        return slack_call(self._retry, lambda: list(self._messages(*thread, 0)))

    def own_messages(self, thread: SlackPost) -> list[Message]:
        """The bot's messages in a thread, oldest first."""

        def read() -> list[Message]:
            return [m for m in self._messages(*thread, 0) if m.get("bot_id") and m["bot_id"] == self._bot_id]

        return slack_call(self._retry, read)

    def time_zone(self, user: str) -> str | None:
        return self._user(user).get("tz") or None

    def real_name(self, user: str) -> str | None:
        return self._user(user).get("real_name") or None

    def _user(self, user: str) -> Mapping[str, Any]:
        try:
            return dict(slack_call(self._retry, lambda: self._web.users_info(user=user))["user"])
        except SlackRefused:
            return {}

    @cached_property
    def _bot_id(self) -> str:
        return str(self._web.auth_test()["bot_id"])

    def _once(
        self,
        marker: str,
        channel: str,
        thread_ts: str | None,
        is_ours: Callable[[Message], bool],
        send: Callable[[], SlackPost],
    ) -> SlackPost:
        """Before every attempt, looks for the marker in our own records, and in Slack if they leave any doubt."""

        def attempt() -> SlackPost:
            earlier, post = self._posts.begin(marker)
            if post is None:
                found = earlier and self._find(channel, thread_ts, earlier - CLOCK_SKEW_SECONDS, is_ours)
                post = found or send()
                self._posts.done(marker, post)
            return post

        return slack_call(self._retry, attempt)

    def _find(
        self, channel: str, thread_ts: str | None, oldest: float, is_ours: Callable[[Message], bool]
    ) -> SlackPost | None:
        try:
            return next(
                (SlackPost(channel, m["ts"]) for m in self._messages(channel, thread_ts, oldest) if is_ours(m)), None
            )
        except SlackApiError as error:
            if error.response.get("error") not in ("missing_scope", *NOT_INVITED, *GONE):
                raise
            log.warning("Could not look for an earlier post: %s", error.response["error"])
            return None

    def _messages(self, channel: str, thread_ts: str | None, oldest: float) -> Iterator[Message]:
        options: dict[str, Any] = {"channel": channel, "include_all_metadata": True}
        if oldest > 0:
            options["oldest"] = f"{oldest:.6f}"
        for _ in range(MOST_PAGES):
            if thread_ts:
                page = self._web.conversations_replies(ts=thread_ts, limit=200, **options)
            else:
                page = self._web.conversations_history(limit=200, **options)
            yield from page["messages"]
            options["cursor"] = (page["response_metadata"] or {}).get("next_cursor")
            if not options["cursor"]:
                return


def _or_plain(message: Message, send: Callable[[Message], T]) -> T:
    """One block that Slack dislikes must not lose the whole message."""
    try:
        return send(message)
    except SlackRefused as refusal:
        if refusal.code not in _MISSHAPEN:
            raise
        log.warning("Slack refused the blocks (%s), so plain text is sent", refusal.code)
        return send({**message, "blocks": []})
