"""Where a Slack request came from."""

from msgspec import Struct


class SlackOrigin(Struct, frozen=True):
    """Who asked, where and when, which is all that an answer needs to find its way back.

    A slash command has no `thread_ts`, and a mention has no `response_url`.
    `under_topic` marks a mention inside someone's thread, which may be about the thread's first message.
    """

    channel: str
    user: str
    at: float
    thread_ts: str | None = None
    response_url: str | None = None
    under_topic: bool = False
