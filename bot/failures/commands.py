"""The first pass over a log: which part the failed command printed, and which of its lines to read closely."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from bot.failures.lines import LINE_END, LINE_START, STRUCTURE

NEAR_LINES = 1500
# Work grows with the length of the lines as well as their number.
NEAR_CHARACTERS = 200_000
SIDE_LINES = 150
MOST_MARKERS = 2000
# Further back, only this many places are read for each cue, with the lines around them.
FAR_PLACES = 3
BEFORE_A_PLACE, AFTER_A_PLACE = 6, 12

# How far aside from the failure each part of a log is.
LATER_FAILURE, EARLIER_COMMAND, FOOTER = 0.4, 1.3, 1.3


class Part(NamedTuple):
    lines: list[str]
    aside: float


class Layout(NamedTuple):
    """`output` is what the first failed command printed, or the whole log where no runner marks its commands."""

    output: str
    around: tuple[Part, ...] = ()


def layout_of(log: str) -> Layout:
    lower = _lower(log)
    ends = [end for _, end in _marked("command-failed", log, lower)]
    footers = [start for start, _ in _marked("runner-footer", log, lower) if start]
    if not ends and not footers:
        return Layout(log)
    starts = [start for start, _ in _marked("command-started", log, lower)] if ends else []
    ends = ends or footers[:1]
    spans = [
        (max((start for start in starts if previous <= start < end), default=previous), end)
        for previous, end in pairwise([0, *ends[:3]])
    ]
    (start, end), later = spans[0], spans[1:]
    around = (
        *(Part(_last_lines(log[a:b], SIDE_LINES), LATER_FAILURE) for a, b in later),
        Part(_last_lines(log[:start], SIDE_LINES), EARLIER_COMMAND),
        Part(_last_lines(log[spans[-1][1] :], SIDE_LINES), FOOTER),
    )
    return Layout(log[start:end], around)


def lines_to_read(output: str) -> list[str]:
    """The end of the output, after the places before it that are worth a look."""
    lines = output.split("\n")
    near = _fitting(lines[-NEAR_LINES:])
    far = lines[: len(lines) - len(near)]
    wanted = {
        index
        for place in _places(far)
        for index in range(max(0, place - BEFORE_A_PLACE), min(len(far), place + AFTER_A_PLACE))
    }
    return list(_without_script([*(far[index] for index in sorted(wanted)), *near]))


def _places(lines: Sequence[str]) -> Iterator[int]:
    """The first line with each cue, and the last few."""
    lower = "\n".join(lines).lower()
    offsets = set()
    for cue in STRUCTURE.literals("worth-a-look"):
        if (first := lower.find(cue)) < 0:
            continue
        offsets.add(first)
        at = len(lower)
        for _ in range(FAR_PLACES):
            at = max(first, lower.rfind(cue, 0, at))
            offsets.add(at)
    number = 0
    for previous, offset in pairwise([0, *sorted(offsets)]):
        number += lower.count("\n", previous, offset)
        yield number


def _marked(term: str, log: str, lower: str) -> list[tuple[int, int]]:
    """Where each line that the term applies to starts and ends."""
    found = set()
    for literal in STRUCTURE.literals(term):
        end = 0
        for _ in range(MOST_MARKERS):
            if (at := lower.find(literal, end)) < 0:
                break
            start, end = lower.rfind("\n", 0, at) + 1, lower.find("\n", at) + 1 or len(lower)
            if end - start < LINE_START + LINE_END and STRUCTURE.has(term, log[start:end].strip()):
                found.add((start, end))
    return sorted(found)


def _lower(text: str) -> str:
    """In lower case, with every character where it was: one Turkish letter would become two."""
    return text.replace("İ", "i").lower()


def _last_lines(text: str, most: int) -> list[str]:
    return list(_without_script(_fitting(text.rsplit("\n", most)[-most:])))


def _fitting(lines: list[str]) -> list[str]:
    lengths = accumulate(min(len(line), LINE_START + LINE_END) for line in reversed(lines))
    return lines[len(lines) - bisect(list(lengths), NEAR_CHARACTERS) :]


def _without_script(lines: Sequence[str]) -> Iterator[str]:
    """GitHub Actions prints a step's script before it runs it, with every error that the script could report."""
    script: list[str] = []
    for line in lines:
        if script and line.startswith("##[endgroup]"):
            script = []
        elif script or line.startswith("##[group]Run "):
            script.append(line)
        else:
            yield line
    yield from script
