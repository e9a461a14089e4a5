"""The counts in a bug's statistics blocks, or typed by themselves."""

import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.formats.readiness import Period
from bot.formats.sippy_links import read_time
from bot.model.errors import BadRequest

MOST_RESULTS = 10_000_000
BLOCK_LENGTH = 700
LONGEST_TYPED = 200

CountFault = Literal["no-successes", "no-failures", "too-many"]

_COUNT = r"(?:[0-9]{1,3}(?:[,.' ][0-9]{3}){1,4}|[0-9]{1,15})(?![0-9]|[.,][0-9]|[ ]?%)"
_PERCENT = r"[0-9]{1,3}(?:[.,][0-9]{1,6})?"
_IS = r"[ \t*_}`]{0,6}[:=\t ][\s*_{`]{0,12}"
SIDE = re.compile(
    r"\b(?P<named>sample|base|basis)\s{0,3}(?:\((?:being\s{1,3}evaluated|historical)\)|release\b|stat(?:istic)?s\b)"
    r"|^[*_]{0,2}(?P<bare>sample|base|basis|baseline)\b(?:[ (*_]{0,4}[0-9]\.[0-9]{1,2})?[)*_ ]{0,3}(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_FIELDS = {
    name: re.compile(rf"\b(?:{label}){_IS}({value})", re.IGNORECASE)
    for name, label, value in (
        ("Successes", "successes|success count|passes", _COUNT),
        ("Failures", "failures|failure count", _COUNT),
        ("Flakes", "flakes|flake count", _COUNT),
        ("rate", r"(?:success|pass)\s{1,3}rate", _PERCENT),
        ("release", "release", r"[0-9]{1,2}\.[0-9]{1,2}"),
    )
}
_TIME = re.compile(r"20[0-9]{2}-[0-9]{2}-[0-9]{2}(?:[t ][0-9]{2}:[0-9]{2}:[0-9]{2})?", re.IGNORECASE)
_TYPED = re.compile(
    rf"(?:(?P<side>sample|base)\w{{0,4}}[\s:=]{{0,3}})?(?<![\w./,-])"
    rf"(?:(?P<successes>{_COUNT}) ?/ ?(?P<failures>{_COUNT}) ?/ ?(?P<flakes>{_COUNT})"
    rf"|(?P<failed>{_COUNT}) (?:failures? (?:in|of|out of)|(?:out )?of) (?P<total>{_COUNT}))",
    re.IGNORECASE,
)
_BETWEEN_SETS = re.compile(r"(/[0-9]{1,8}/[0-9]{1,8}),? ?(?<![0-9])(?=[0-9][0-9,]{0,10}/)")
_FILLER = re.compile(r"--|\b(?:vs|versus|against|and|now|before|was|runs?|failed)\b|[\s.,;`{}()\"']", re.IGNORECASE)


class Percent(NamedTuple):
    """A percentage as printed, which may have been rounded or cut after `decimals` places."""

    value: float
    decimals: int

    def __str__(self) -> str:
        return f"{self.value:.{self.decimals}f}%"

    def agrees(self, percent: float) -> bool:
        return abs(self.value - percent) < 0.1**self.decimals


class StatisticsBlock(Struct, frozen=True):
    """One side's statistics. `period` is None if a count is missing or absurd, and `fault` says which."""

    period: Period | None
    stated_rate: Percent | None = None
    fault: CountFault | None = None


def percent(text: str) -> Percent:
    number = text.replace(",", ".")
    return Percent(float(number), len(number.partition(".")[2]))


def find_blocks(text: str) -> dict[str, StatisticsBlock]:
    """The first `sample` and the first `base` block that hold counts."""
    headers = list(SIDE.finditer(text))
    blocks: dict[str, StatisticsBlock] = {}
    for header, end in zip(headers, [*(h.start() for h in headers[1:]), len(text)], strict=False):
        side = "sample" if (header["named"] or header["bare"]).lower() == "sample" else "base"
        wanted = side not in blocks or not blocks[side].period
        if wanted and (block := _block(text[header.start() : min(end, header.start() + BLOCK_LENGTH)])):
            blocks[side] = block
    return blocks


def read_counts(text: str) -> Period:
    """`successes/failures/flakes`."""
    match = _TYPED.fullmatch(text.strip()[:LONGEST_TYPED])
    if not match or not match["successes"]:
        raise BadRequest(f"Counts are written successes/failures/flakes, like 27/3/0; {text[:40]!r} is not.")
    return _typed(match)


def looks_like_counts(text: str) -> bool:
    """Whether the text holds numbers and little else, however wrongly they are written."""
    return any(map(str.isdigit, text)) and not re.sub(r"(?i)[\W\d]|sample|base|out|of", "", _FILLER.sub("", text))


def typed_counts(text: str) -> tuple[Period, Period | None] | None:
    """The sample and the base of a text that holds nothing else: `27/3/0 vs 83/0/0`, `3 of 30 failed, was 0 of 83`."""
    if len(text := " ".join(text[:10_000].replace(">", " ").split())) > LONGEST_TYPED:
        return None
    # A space between two sets of counts is not a thousands separator, though one within a set may be.
    text = _BETWEEN_SETS.sub(r"\1; ", text)
    matches = list(_TYPED.finditer(text))
    if len(matches) not in (1, 2) or _FILLER.sub("", _TYPED.sub("", text)):
        return None
    if any(match["failed"] for match in matches) and "fail" not in text.lower():
        return None  # "27 of 30" could as well count passes
    sides = [(match["side"] or "").lower() for match in matches]
    if sides[0] == "base" or sides[1:] == ["sample"]:
        matches.reverse()
    if len(matches) == 1 and sides != ["sample"] and not matches[0]["failed"]:
        return None  # it could as well be a date
    return _typed(matches[0]), _typed(matches[1]) if matches[1:] else None


def _typed(match: re.Match[str]) -> Period:
    if match["failed"]:
        failed = _count(match["failed"])
        counts = Period(_count(match["total"]) - failed, failed)
    else:
        counts = Period(_count(match["successes"]), _count(match["failures"]), _count(match["flakes"]))
    if counts.successes < 0:
        raise BadRequest(f"{match[0]} is more failures than runs; check the counts.")
    if counts.total > MOST_RESULTS:
        raise BadRequest(
            f"{match[0]} is more than the {MOST_RESULTS:,} results that the bot accepts; check the counts."
        )
    return counts


def _count(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _block(text: str) -> StatisticsBlock | None:
    found = {name: match[1] for name, pattern in _FIELDS.items() if (match := pattern.search(text))}
    if not found.keys() & {"Successes", "Failures"}:
        return None
    rate = percent(found["rate"]) if "rate" in found else None
    if not found.keys() >= {"Successes", "Failures"}:
        return StatisticsBlock(None, rate, "no-failures" if "Successes" in found else "no-successes")
    successes, failures, flakes = (_count(found.get(name, "0")) for name in ("Successes", "Failures", "Flakes"))
    if successes + failures + flakes > MOST_RESULTS:
        return StatisticsBlock(None, rate, "too-many")
    times = [datetime.fromtimestamp(seconds, UTC) for stamp in _TIME.findall(text) if (seconds := read_time(stamp))]
    start, end = times[:2] if len(times) > 1 else (None, None)
    return StatisticsBlock(Period(successes, failures, flakes, found.get("release", ""), start, end), rate)
