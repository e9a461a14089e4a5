"""The `[limits]` table."""

from typing import Annotated

from msgspec import Meta

from bot.config.section import Positive, Seconds, Section


class Limits(Section, frozen=True):
    request_seconds: Seconds = 15
    sippy_request_seconds: Seconds = 60
    download_seconds: Seconds = 30
    analysis_seconds: Seconds = 90
    pause_seconds: Seconds = 30
    retry_seconds: Seconds = 30
    delivery_seconds: Seconds = 1800
    first_retry_seconds: Seconds = 0.25
    requests_per_user_minute: Positive = 20
    queue_depth: Positive = 500
    analyses_per_worker: Positive = 8
    cache_megabytes: Positive = 200
    # The newest open CI bugs that are looked at unasked. With 0, only those that webhooks or polling bring.
    backlog_bugs: Annotated[int, Meta(ge=0)] = 2000
    keep_days: Positive = 30
    takeover_seconds: Seconds = 60
    drain_seconds: Seconds = 25
