"""A monitor interval, whichever form it was written in, and the one-line text form."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from bot.cluster.parsers.log_text import LONGEST_LINE
from bot.cluster.parsers.origin import QuoteOrigin
from bot.formats.clock import SYSLOG_STAMP, Clock, day_of, time_of_day

MOST_KEPT = 300_000

_LEVELS = {"I": "Info", "W": "Warning", "E": "Error"}
_KNOWN_KEYS = frozenset(
    """namespace node pod uid mirror-uid container clusteroperator clusterversion alert e2e-test disruption connection
    backend-disruption-name route service deployment daemonset statefulset machine node-role etcd-member hmsg server
    row instance metric shutdown load-balancer protocol target host reason cause constructed count pathological
    interesting condition status alertstate severity state code phase role roles duration config image leader
    prev-leader term mirrored request-audit-id firstTimestamp lastTimestamp percentage""".split()  # noqa: SIM905
)
# These can be in the locator and again among the annotations.
_REPEATABLE = ("node", "container", "uid")
_SHOWN_KEYS = (
    *("namespace", "node", "pod", "container", "clusteroperator", "backend-disruption-name", "disruption", "alert"),
    *("e2e-test", "condition", "status", "code", "cause", "reason"),
)
_TOKEN = re.compile(r'\s*([A-Za-z][\w-]{0,40})/("(?:[^"\\]|\\.)*+"|\S*)')
_HEADER = re.compile(
    SYSLOG_STAMP + r"\s+(?:[-–—]\s+(?P<length>-?\d{1,16})(?P<unit>ms|s)\s+)?(?P<level>[IWE])\s+(?=[a-z][\w-]{0,40}/)"
)
_CLOSING_TAG = re.compile(r'</(?:failure|system-out|system-err)>|\]\]>|">')
_LEASE_END = re.compile(
    r'\d\]\s+"?\w+\s+(?:to\s+acquire\s+leader|acquired)\s+lease[."]*\s+(?:lock=")?[\w./:-]+"?(?=[\s}`<\\]|$)'
)
_WIDEST_WRAP = 200


class Interval(Struct, frozen=True, gc=False):
    """Something that the monitor saw, and when.

    `tags` holds the locator's keys and the annotations together, since the text form does not tell them apart. `end` is
    None for an interval that never closed, and equals `start` for an instant.
    """

    level: str
    tags: dict[str, str]
    text: str
    start: float
    end: float | None
    written: str = ""

    @property
    def reason(self) -> str:
        return self.tags.get("reason", "")

    def is_about(self, names: frozenset[str]) -> bool:
        return bool(names) and not names.isdisjoint(map(self.tags.get, ("pod", "uid", "namespace")))

    @property
    def line(self) -> str:
        """The interval as it was written or, for JSON, on one line without the identifiers that would fill a quote."""
        if self.written:
            return self.written
        length = f" - {self.end - self.start:.0f}s" if self.end and self.end > self.start else ""
        tags = " ".join(f"{key}/{self.tags[key]}" for key in _SHOWN_KEYS if self.tags.get(key))
        return f"{day_of(self.start)} {time_of_day(self.start)}{length} {self.level[:1]} {tags} {self.text}".rstrip()


class IntervalLog(Struct, frozen=True):
    """The distinct intervals of one file or text. `repeated` has an entry for every further copy of one.

    `is_capped` says that reading stopped at `MOST_KEPT`, and `malformed` counts the intervals that were skipped.
    """

    origin: QuoteOrigin
    intervals: tuple[Interval, ...] = ()
    repeated: tuple[Interval, ...] = ()
    is_capped: bool = False
    is_cut_short: bool = False
    malformed: int = 0


def collect(intervals: Iterable[Interval], origin: QuoteOrigin) -> IntervalLog:
    distinct: dict[int, Interval] = {}
    repeated: list[Interval] = []
    is_capped = False
    for interval in intervals:
        if len(distinct) + len(repeated) >= MOST_KEPT:
            is_capped = True
            break
        identity = hash((interval.start, interval.end, interval.text, frozenset(interval.tags.items())))
        if (first := distinct.setdefault(identity, interval)) is not interval:
            repeated.append(first)
    return IntervalLog(origin, tuple(distinct.values()), tuple(repeated), is_capped)


def split_tags(text: str) -> tuple[dict[str, str], str]:
    """The leading `key/value` tokens and the free text, which may itself start with something like a token."""
    tags: dict[str, str] = {}
    unsure: dict[str, str] = {}
    position = end = 0
    while token := _TOKEN.match(text, position):
        key, value = "namespace" if token[1] == "ns" else token[1], token[2]
        if key in tags and key not in _REPEATABLE:
            break
        position = token.end()
        unsure[key] = re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith('"') else value
        if key in _KNOWN_KEYS:
            tags, unsure, end = unsure | tags, {}, position
    return tags, text[end:].strip()


def interval_lines(text: str, clock: Clock) -> tuple[list[Interval], str]:
    """The one-line intervals in a text, and the text without them.

    A whole listing that appears again, as in a quoted reply or in JUnit's two copies of a failure, counts once.
    """
    headers = list(_HEADER.finditer(text))
    ends = [*(header.start() for header in headers), len(text)][1:]
    blocks = [text[h.start() : min(end, h.end() + LONGEST_LINE)] for h, end in zip(headers, ends, strict=True)]
    width = _wrap_width(blocks)
    listings: list[list[Interval]] = []
    rest, position = [], 0
    for header, block in zip(headers, blocks, strict=True):
        written = _without_trailer("\n".join(_own_lines(block, width)))
        # The monitor's debug log repeats intervals inside quotes, which are not copies in the data.
        if text.endswith('event="', 0, header.start()) or not (interval := _interval(header, written, clock)):
            continue
        rest.append(before := text[position : header.start()])
        if not listings or re.search(r"\w", before[before.find("\n") : before.rfind("\n")]) or "</" in before:
            listings.append([])
        listings[-1].append(interval)
        position = header.start() + len(written)
    distinct = {tuple(line.written for line in listing): listing for listing in listings}
    return [line for listing in distinct.values() for line in listing], "".join([*rest, text[position:]])


def _without_trailer(written: str) -> str:
    """The text without what closes its block.

    Stops where JUnit, Deck or Jira closes the block, since prose may follow on the same line.
    """
    if lease := _LEASE_END.search(written):
        return written[: lease.end()]
    written = _CLOSING_TAG.split(written, 1)[0]
    depth = 0
    for brace in re.finditer("[{}]", written):
        if (depth := depth + (1 if brace[0] == "{" else -1)) < 0:
            return written[: brace.start()]
    return written


def _interval(header: re.Match[str], written: str, clock: Clock) -> Interval | None:
    line = " ".join(written.split()).removesuffix(" {{").strip("`| ")
    tags, text = split_tags(line[len(" ".join(header[0].split())) :])
    start = clock.read(header)
    if start is None or not tags:
        return None
    length = int(header["length"] or 0) / (1000 if header["unit"] == "ms" else 1)
    # An interval that never closed prints an overflowed length.
    return Interval(_LEVELS[header["level"]], tags, text, start, start + length if 0 <= length < 1e8 else None, line)


def _wrap_width(blocks: list[str]) -> int | None:
    """The margin at which the text was wrapped, if its intervals run on over several short lines."""
    paragraphs = [block.partition("\n\n")[0].rstrip().split("\n") for block in blocks]
    running_on = [lines for lines in paragraphs if len(lines) > 1]
    if len(running_on) < 2 or len(running_on) * 2 <= len(paragraphs):
        return None
    widths = sorted(len(line) for lines in running_on for line in lines[:-1])
    width = widths[len(widths) // 4]  # lines that were rejoined at a hyphen are longer
    return width if width <= _WIDEST_WRAP else None


def _own_lines(block: str, width: int | None) -> Iterator[str]:
    lines = block.split("\n")
    yield lines[0]
    for previous, line in pairwise(lines if width else ()):
        # Indentation before the header is not in the block, hence the slack.
        if not line.strip() or previous.endswith("}") or len(previous) + len(line.split()[0]) + 16 < (width or 0):
            return
        yield line
