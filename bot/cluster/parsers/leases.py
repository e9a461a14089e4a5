"""client-go's leader election messages, in their plain, structured and JSON spellings."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.cluster.parsers.intervals import Interval
from bot.cluster.parsers.origin import QuoteOrigin
from bot.formats.clock import Clock, record_at

MOST_LEASE_LINES = 20_000
# One of these is in every line that `lease_lines` reads.
LEASE_NEEDLES = (b" lease", b" Lease", b"resource lock")

LeaseAction = Literal["started", "acquired", "lost", "error"]
_ACTIONS: dict[str, LeaseAction] = {"a": "started", "s": "acquired", "f": "lost", "e": "error"}
_PHRASE = re.compile(
    r"attempting\s+to\s+acquire\s+leader\s+lease|successfully\s+acquired\s+lease|failed\s+to\s+renew\s+lease"
    r"|error\s+retrieving\s+(?:resource|lease)\s+lock",
    re.IGNORECASE,
)
_NAME = r"([a-z0-9][\w.-]{0,252}/\w[\w.:-]{0,252})"
_NAME_FOLLOWS = re.compile(rf'\s+\\?"?{_NAME}')
_LOCK_FIELD = re.compile(rf'\b(?:lock|lease)\\?"?\s?[=:]\s*\\?"?{_NAME}')
_WRAPPED_LOCK_FIELD = re.compile(rf'[."]*\s+lock="{_NAME}')
_ERROR_FIELD = re.compile(r'\b(?:err|error)"?\s?[=:]\s?"((?:[^"\\]|\\.)*+)')
_ERROR_FOLLOWS = re.compile(r'\s*((?:[^"\\]|\\.)*+(?:"https?:.*)?)')
_LOG_NAME = re.compile(
    r"(?<![\w.-])(?P<namespace>[a-z0-9-]{1,63})_(?P<pod>[a-z0-9.-]{1,253})_(?P<container>[a-z0-9-]{1,63})"
    r"(?:_previous)?\.log"
    r"|namespaces/(?P<namespace2>[a-z0-9-]{1,63})/pods/(?P<pod2>[a-z0-9.-]{1,253})/(?P<container2>[a-z0-9-]{1,63})/"
    r"|\[pod/(?P<pod3>[a-z0-9.-]{1,253})/(?P<container3>[a-z0-9-]{1,63})\]"
)


class Holder(NamedTuple):
    """The container that wrote a line. All empty if the text does not say."""

    namespace: str = ""
    pod: str = ""
    container: str = ""


class LeaseLine(Struct, frozen=True):
    action: LeaseAction
    lease: str
    at: float | None
    error: str
    line: str
    origin: QuoteOrigin
    holder: Holder = Holder()


def _holder_named(name: re.Match[str]) -> Holder:
    return Holder(
        *(next(filter(None, (name.groupdict().get(key + n) for n in ("", "2", "3"))), "") for key in Holder._fields)
    )


def log_holder(path: str) -> Holder:
    """The container of a log file, as gather-extra or must-gather names it."""
    name = _LOG_NAME.search(path)
    return _holder_named(name) if name else Holder()


def lease_lines(text: str, clock: Clock, origin: QuoteOrigin, holder: Holder | None = None) -> Iterator[LeaseLine]:
    """The leader election lines in a text.

    Without a `holder`, each line belongs to the log that the text last named before it.
    """
    phrases = list(islice(_PHRASE.finditer(text), MOST_LEASE_LINES))
    names = list(_LOG_NAME.finditer(text)) if phrases and holder is None else []
    positions = [name.start() for name in names]
    for phrase in phrases:
        named = bisect_right(positions, phrase.start())
        if line := _lease_line(text, phrase, clock, origin):
            # An operator's status can quote the log of a container that it manages.
            is_hearsay = "\\n" in text[max(0, phrase.start() - 120) : phrase.start()].rpartition("\n")[2]
            own = holder or (_holder_named(names[named - 1]) if named else Holder())
            yield line if is_hearsay else replace(line, holder=own)


def _lease_line(text: str, phrase: re.Match[str], clock: Clock, origin: QuoteOrigin) -> LeaseLine | None:
    adjacent = _NAME_FOLLOWS.match(text, phrase.end()) or _WRAPPED_LOCK_FIELD.match(text, phrase.end())
    at, line = record_at(text, phrase.start(), (adjacent or phrase).end(), clock)
    if not (name := adjacent or _LOCK_FIELD.search(line)):
        return None
    said = _ERROR_FIELD.search(line) or _ERROR_FOLLOWS.match(
        line.partition(name[1])[2] if name[1].endswith(":") else ""
    )
    error = said[1].replace('\\"', '"').strip("`}| ") if said else ""
    return LeaseLine(_ACTIONS[phrase[0][0].lower()], name[1].rstrip(".:"), at, error, line, origin)


def interval_lease_line(interval: Interval, origin: QuoteOrigin) -> LeaseLine | None:
    """The leader election line that an interval quotes, if it does.

    The klog header in an interval's text has the microseconds that the interval's own time lacks.
    """
    holder = Holder(*(interval.tags.get(key, "") for key in Holder._fields))
    line = next(lease_lines(interval.text, Clock(interval.start), origin, holder), None)
    return line and replace(line, at=line.at or interval.start)
