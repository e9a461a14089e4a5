"""The `[model]` table, for the second reader."""

from typing import Any, Literal

from bot.config.section import Positive, Seconds, Section


class ModelPolicy(Section, frozen=True):
    """`private` are the kinds of private text that may be sent. `request` has fields to add to every request."""

    private: tuple[Literal["repository", "bug", "conversation"], ...] = ()
    daily_calls: Positive = 500
    timeout_seconds: Seconds = 30
    max_tokens: Positive = 1000
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    request: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if own := sorted(self.request.keys() & {"model", "messages", "stream", "tools"}):
            raise ValueError(f'the request may not set "{own[0]}"; remove it')
