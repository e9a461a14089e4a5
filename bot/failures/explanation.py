"""From a ranking to its explanation. The excerpt should hold the cause even where the ranking misses it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bot.failures.fingerprint import fingerprint
from bot.failures.lines import read_line
from bot.failures.quotes import shortened
from bot.failures.ranking import WEIGHTS, Candidate
from bot.model.explanation import ExcerptLine, Explanation, ScoredLine
from bot.text.masking import mask

EXCERPT_LIMIT = 12_000
MOST_LISTED = 10
MOST_CANDIDATES = 40
BEST_LINE, OTHER_LINE = 700, 300
# How far around a line to look for its neighbours, in characters.
NEIGHBOURHOOD = 12_000
SEARCHED = 100_000

_TROUBLE = re.compile(r"rror|ERRO|[Ff]ail|FAIL|[Ff]atal|panic|[Uu]nable|not |imed out|enied|egraded")

# The file, the text within it, and the offset in that text.
_Place = tuple[str, str, int]


def explanation_of(ranked: Sequence[Candidate], texts: Sequence[tuple[str, str]]) -> Explanation:
    """`texts` are (source, text) for each source whose end belongs in the excerpt, whatever the ranking found."""
    ranked = ranked[:MOST_CANDIDATES]
    places = [_place_of(one) for one in ranked]
    lines = [(place, one.text) for place, one in zip(places, ranked, strict=True)]
    ends = [(source, text, len(text)) for source, text in texts if text]
    # In order of need, for as long as there is room.
    wanted = chain(
        lines[:MOST_LISTED],
        *(_around(end, 10, 0) for end in ends),
        *(_around(place, 3, 4) for place in places[:3]),
        lines[MOST_LISTED:],
        *(_around(place, 1, 2) for place in places[3:MOST_LISTED]),
        *(_around(place, 15, 10) for place in places[:1]),
        *(islice(_troubles(end), 15) for end in ends),
        *(_around(end, 40, 0) for end in ends),
        *(islice(_troubles(end), 60) for end in ends),
    )
    chosen = _fitting(wanted)
    texts_in_order = list(dict.fromkeys(place[:2] for place in (*ends, *chosen)))
    sources = list(dict.fromkeys(source for source, _ in texts_in_order))
    ordered = sorted(chosen, key=lambda at: (sources.index(at[0]), texts_in_order.index(at[:2]), at[2]))
    numbers = {place: n for n, place in enumerate(ordered, 1)}
    return Explanation(
        tuple(_scored(one, numbers.get(place)) for one, place in zip(ranked[:MOST_LISTED], places, strict=False)),
        tuple(ExcerptLine(numbers[place], place[0], chosen[place]) for place in ordered),
    )


def _fitting(wanted: Iterator[tuple[_Place, str]]) -> dict[_Place, str]:
    chosen: dict[_Place, str] = {}
    room, said = EXCERPT_LIMIT, set()
    for place, text in wanted:
        if place in chosen or text in said or not text:
            continue
        said.add(text)
        limit = BEST_LINE if len(chosen) < MOST_LISTED // 2 else OTHER_LINE
        text = mask(text) if len(text) <= limit else shortened(text, limit)
        if (room := room - len(text) - 1) < 0:
            break
        chosen[place] = text
    return chosen


def _place_of(one: Candidate) -> _Place:
    at = one.document.rfind(one.printed.partition(" … ")[0][:200])
    return (one.source, one.document, one.document.rfind("\n", 0, at) + 1) if at >= 0 else (one.source, one.text, 0)


def _around(place: _Place, before: int, after: int) -> Iterator[tuple[_Place, str]]:
    """The nearest lines that are not blank, without their loggers' prefixes."""
    source, text, offset = place
    start, end = max(0, offset - NEIGHBOURHOOD), offset + NEIGHBOURHOOD
    # A line that the edge of the neighbourhood cuts is left out, since half a credential is not masked.
    above = text[start:offset].split("\n")[bool(start) :]
    below = text[offset:end].split("\n")[: -1 if end < len(text) else None]

    def upwards(at: int) -> Iterator[tuple[int, str]]:
        for line in reversed(above):
            yield (at := at - len(line) - 1), line

    def downwards(at: int) -> Iterator[tuple[int, str]]:
        for line in below:
            yield at, line
            at += len(line) + 1

    for lines, most in ((upwards(offset + 1), before), (downwards(offset), after + 1)):
        for at, line in islice((pair for pair in lines if pair[1].strip()), most):
            yield (source, text, at), read_line(line).text


def _troubles(end: _Place) -> Iterator[tuple[_Place, str]]:
    """Each different line that has a word of trouble, from the end backwards, whatever the ranking made of it."""
    source, text, at = end
    seen = set()
    for line in reversed(text[-SEARCHED:].split("\n")[len(text) > SEARCHED :]):
        at -= len(line)
        if _TROUBLE.search(line) and (shape := fingerprint(line)) not in seen:
            seen.add(shape)
            yield (source, text, at), read_line(line).text
        at -= 1


def _scored(one: Candidate, n: int | None) -> ScoredLine:
    parts = {name: round(weight * one.parts[name], 1) for name, weight in WEIGHTS.items() if name in one.parts}
    text = shortened(one.text, BEST_LINE)
    return ScoredLine(text, one.source, round(one.score, 1), {name: part for name, part in parts.items() if part}, n)
