"""What is watched, what a poll of it finds, and what a channel already knows."""

from enum import StrEnum, auto
from typing import Literal

from msgspec import Struct

from bot.model.diagnosis import Action
from bot.model.failure import Failure

WatchKind = Literal["pull", "job", "stream", "repo", "here"]


class Watched(Struct, frozen=True):
    """The subject of a watch.

    `name` is `org/repo#number` or `org/repo` in lower case, a job's or a stream's. Only a job may have a `bucket`.
    """

    kind: WatchKind
    name: str = ""
    bucket: str = ""


class WatchRequest(Struct, frozen=True):
    """What `watch` or `unwatch` asks for. Stopping with nothing `watched` stops all of the channel's."""

    action: Literal["start", "stop", "list"]
    watched: Watched | None = None


class MarkedCause(Struct, frozen=True):
    """A cause of failure, with the `mark` by which a watch recognises it again.

    The mark is the failure's key or, if it `is_vague`, stands for where it happened. `words` are only ever shown.
    Jobs that were aborted, or left nothing to read, are not `is_diagnosed`.
    """

    mark: str
    words: str
    jobs: tuple[str, ...]
    is_vague: bool = False
    is_diagnosed: bool = True


class WatchedEnding(Struct, frozen=True):
    """A run or a payload that has ended. A `void` one is no news: it was aborted, or its job is optional.

    `advice` is None if some of what it rests on could not be read. `is_readable` says that a verdict can be given.
    """

    id: str
    state: Literal["passed", "failed", "void"]
    name: str = ""
    url: str = ""
    causes: tuple[MarkedCause, ...] = ()
    advice: Action | None = "none"
    command: str | None = None
    outage_ended: bool = False
    is_readable: bool = True


class WatchedOutage(Struct, frozen=True):
    """A cause that several of a repository's runs share. `pulls` has when it last hit each PR.

    `words` and `spread` are only ever shown. `pass_url` is the link of a run that has passed since.
    """

    failure: Failure
    words: str
    spread: str = ""
    pulls: dict[str, float] = {}
    is_under_way: bool = False
    has_ended: bool = False
    pass_url: str = ""


class AnnouncedOutage(Struct, frozen=True):
    """An outage that a channel has heard of. Once it `has_ended`, `last_at` is when its last run began."""

    failure: Failure
    words: str
    has_ended: bool = False
    last_at: float = 0


class WatchSnapshot(Struct, frozen=True):
    """What one poll found.

    `endings` are oldest first, and nothing older than `oldest` was read. `outages` are a repository's, and are None
    while too little is known of it. The other fields are a PR's.
    """

    endings: tuple[WatchedEnding, ...] = ()
    oldest: str = ""
    closed: Literal["", "merged", "closed"] = ""
    sha: str = ""
    running: int = 0
    outages: tuple[WatchedOutage, ...] | None = None


class WatchState(Struct, frozen=True):
    """What a channel already knows of the thing that it watches, against which a snapshot is compared.

    `causes` has when each mark was last seen, and `waiting` the runs that await a fix. Endings before `floor` are old
    news. `is_failing` is what the channel last heard, and `streak` counts the failures since the last pass. `trouble`
    is why the latest poll failed, and `has_warned` whether the channel has heard that. `key_version` is that of the
    marks.
    """

    seen: tuple[str, ...] = ()
    causes: dict[str, float] = {}
    waiting: tuple[str, ...] = ()
    sha: str = ""
    floor: str = ""
    last_failure: str = ""
    is_failing: bool = False
    streak: int = 0
    trouble: str = ""
    trouble_since: float = 0
    has_warned: bool = False
    key_version: int = 2
    outages: tuple[AnnouncedOutage, ...] = ()


class NewsKind(StrEnum):
    FAILED = auto()
    FAILED_AGAIN = auto()
    RETEST = auto()
    RECOVERED = auto()
    OUTAGE = auto()
    OUTAGE_ENDED = auto()
    MERGED = auto()
    CLOSED = auto()
    UNREADABLE = auto()
    GIVEN_UP = auto()


class News(Struct, frozen=True):
    """One thing to tell a channel, about these `endings`.

    `known` are the marks among their causes that the channel has heard of.
    """

    kind: NewsKind
    endings: tuple[WatchedEnding, ...] = ()
    known: tuple[str, ...] = ()
    outage: WatchedOutage | None = None

    @property
    def ends_watch(self) -> bool:
        return self.kind in (NewsKind.MERGED, NewsKind.CLOSED, NewsKind.GIVEN_UP)
