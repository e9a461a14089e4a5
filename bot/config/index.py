"""The `[index]` table."""

from typing import Annotated

from msgspec import Meta

from bot.config.section import Positive, Seconds, Section

RepoGlob = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.*-]{1,100}/[A-Za-z0-9_.*-]{1,100}$")]
# Three plain characters first, so that the bucket can be asked for the names that begin with them.
JobGlob = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{3}[A-Za-z0-9_.*-]{0,250}$")]


class IndexPolicy(Section, frozen=True):
    """`most_watched` is how many repositories, and how many jobs, channels may add by watching them."""

    repos: tuple[RepoGlob, ...] = ()
    jobs: tuple[JobGlob, ...] = ()
    most_watched: Annotated[int, Meta(ge=0)] = 20
    keep_days: Positive = 30
    history_days: Annotated[int, Meta(ge=0)] = 14
    poll_seconds: Seconds = 180
    readers: Annotated[int, Meta(ge=1, le=32)] = 2
    daily_requests: Positive = 500_000
    daily_megabytes: Positive = 50_000
