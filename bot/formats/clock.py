"""The timestamps of klog, journals, the e2e framework, Ginkgo and JSON logs, as Unix seconds.

Times without a zone are UTC. Those without a year take the one nearest an anchor, never today's.
"""

import re
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
TIME = r"\d\d:\d\d:\d\d(?:\.\d{1,9})?"
SYSLOG_STAMP = rf"(?P<month>{'|'.join(MONTHS)})\s{{1,3}}(?P<day>\d\d?)\s{{1,3}}(?P<time>{TIME})"
ISO_STAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_KLOG_STAMP = rf"[IWEF](?P<klog_day>\d{{4}})\s{{1,3}}(?P<klog_time>{TIME})"
_SLASHED = re.compile(rf"(?P<slashed>\d\d(?:\d\d)?/\d\d/\d\d) (?P<slashed_time>{TIME})")
STAMP = re.compile(
    rf"{_KLOG_STAMP}|{SYSLOG_STAMP}|(?P<iso>{ISO_STAMP})|{_SLASHED.pattern}|(?P<epoch>1\.\d{{9,17}}e\+09)"
)
_YEARLESS = re.compile(f"{_KLOG_STAMP}|{SYSLOG_STAMP}")
_DATE = re.compile(r"20\d\d-[01]\d-[0-3]\d")
# In order of trust: KubeVirt's "ts" has no fraction, and its "timestamp" has.
_TIME_FIELDS = [
    re.compile(rf'"{name}"\s*:\s*"?(?:(?P<iso>{ISO_STAMP})|(?P<epoch>\d{{10,13}}(?:\.\d+)?|1\.\d+e\+?0?9))')
    for name in ("@?timestamp", "time", "ts")
]
_MESSAGE_FIELD = re.compile(r'"(?:msg|message)"\s*:\s*"[^"]{0,80}$')
_NEXT_OBJECT = re.compile(r"\}\s*\{|$", re.MULTILINE)
# For text that gives no year at all. The second is a leap year.
_ANY_YEAR, _ANY_LEAP_YEAR = 1974, 1976
_REACH = 1000


class Clock(NamedTuple):
    anchor: float

    def dated(self, month: int, day: int, time: str) -> float | None:
        year = datetime.fromtimestamp(self.anchor, UTC).year
        moments = (iso_time(f"{near}-{month:02}-{day:02}T{time}") for near in (year, year - 1, year + 1))
        return min(filter(None, moments), key=lambda moment: abs(moment - self.anchor), default=None)

    def read(self, stamp: re.Match[str]) -> float | None:
        """The time of a match of `STAMP`, or of any pattern with the same group names."""
        parts = stamp.groupdict()
        if day := parts.get("klog_day"):
            return self.dated(int(day[:2]), int(day[2:]), parts["klog_time"])
        if month := parts.get("month"):
            return self.dated(MONTHS.index(month) + 1, int(parts["day"]), parts["time"])
        if epoch := parts.get("epoch"):
            return float(epoch) / (1000 if float(epoch) > 1e11 else 1)
        if date := parts.get("slashed"):
            first, second, third = date.split("/")
            date = f"{first}-{second}-{third}" if len(first) == 4 else f"20{third}-{first}-{second}"
            return iso_time(f"{date}T{parts['slashed_time']}")
        return iso_time(parts["iso"])


class Record(NamedTuple):
    """The log record around some position in a text."""

    at: float | None
    line: str


def iso_time(text: str | None) -> float | None:
    """None for Go's zero time, and for anything that is not a time."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    if not 1970 < moment.year < 3000:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def clock_for(text: str, run_started: float | None = None) -> Clock:
    """Anchored on the run's start, or else on the date in the text that best fits its first yearless stamp."""
    if run_started and 0 < run_started < 1e10:
        return Clock(run_started)
    dates = dict.fromkeys(match[0] for match in islice(_DATE.finditer(text), 500))
    leap = "Feb 29" in text or "0229 " in text
    fallback = Clock(datetime(_ANY_LEAP_YEAR if leap else _ANY_YEAR, 7, 1, tzinfo=UTC).timestamp())
    others = (stamp for pattern in (_TIME_FIELDS[-1], _SLASHED) for stamp in islice(pattern.finditer(text), 1))
    anchors = [*filter(None, [*map(iso_time, dates), *map(fallback.read, others)])]
    if not (stamp := _YEARLESS.search(text)):
        return Clock(anchors[0]) if anchors else fallback
    fits = [(abs(moment - anchor), moment) for anchor in anchors if (moment := Clock(anchor).read(stamp))]
    return Clock(min(fits)[1] if fits else fallback.read(stamp) or fallback.anchor)


def record_at(text: str, start: int, end: int, clock: Clock) -> Record:
    """Works from a position, not a line, because a paste may have joined the lines or wrapped them."""
    begin = max(text.rfind("\n", max(0, start - _REACH), start) + 1, start - _REACH, 0)
    rest = text[end : end + _REACH].partition("\n")[0]
    if _MESSAGE_FIELD.search(text, max(begin, start - 100), start):
        opening = max(text.rfind("} {", begin, start) + 2, begin) if "} {" in text[begin:start] else begin
        closing = _NEXT_OBJECT.search(rest)
        line = text[opening:end] + rest[: closing.start() + 1 if closing else None]
        if field := next(filter(None, (pattern.search(line) for pattern in _TIME_FIELDS)), None):
            return Record(clock.read(field), line)
    stamps = list(STAMP.finditer(text, begin, start)) or _wrapped_stamps(text, begin, start)
    if not stamps:
        return Record(None, text[begin:end] + rest)
    rest = rest.partition("\\n")[0]  # where a log that is quoted inside a string ends its line
    following = next((stamp for stamp in STAMP.finditer(rest) if rest[stamp.start() - 1] == " "), None)
    return Record(clock.read(stamps[-1]), text[stamps[-1].start() : end] + rest[: following and following.start()])


def _wrapped_stamps(text: str, begin: int, start: int) -> list[re.Match[str]]:
    """A klog header whose message went to the next line."""
    reach = max(0, begin - 100)
    return list(STAMP.finditer(text, reach, start)) if text[reach:start].rstrip('" \n\t').endswith("]") else []


def time_of_day(moment: float, milliseconds: bool = False) -> str:
    text = datetime.fromtimestamp(moment, UTC).strftime("%H:%M:%S.%f")
    return text[:12] if milliseconds else text[:8]


def day_of(moment: float) -> str:
    """Without the year, which the text may never have given."""
    date = datetime.fromtimestamp(moment, UTC)
    return f"{MONTHS[date.month - 1]} {date.day:02}"
