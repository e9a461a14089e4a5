"""Scores statements: for how plainly they report trouble, less their distance from the point of failure."""

import math
import re
from collections.abc import Sequence, Set
from itertools import groupby, takewhile
from typing import NamedTuple

from bot.failures.cues import ASSERTION, HINT, STATED_ERROR, Cue, LineKind, cue_of
from bot.failures.lines import Statement
from bot.failures.reasons import explains

Read = tuple[Statement, Cue]

# How far before the end a script's own failure can be, with only its clean-up after it.
LONGEST_TEARDOWN = 150
# Clean-up fails in ways of its own. A script that saves a status and carries on may be cleaning up, or may not.
TEARDOWN_PENALTY = 5.5
CARRIED_ON_PENALTY = 2.0
PASSING_RUN_PENALTY = 4.5
ECHO_PENALTY = 1.5
# A tool's verdict brings the lines above it this near, however much was printed after it.
VERDICT_DISTANCE = 8.0
# The most that distance takes. Test runners and compilers carry on after a failure, so theirs lose less.
FARTHEST = 5.5
FARTHEST_OF_KIND = {"crash": 4.0, "assertion": 3.0, "compile": 3.0}
MESSAGE_WITHIN = 6
# Tests that fail later often fail because of the first.
FIRST_TEST_BONUS = 1.0
# How far a line may be from the one that it explains: about a dozen plain lines.
REASON_WITHIN = 6.0
MOST_STEPS_BACK = 2

_VARYING = re.compile(
    r"\b(?:[a-z]*+\d\w*+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)\b"
)


class Scored(NamedTuple):
    """`distance` is from the point of failure. It is infinite at level info, or if a passing run has the line too."""

    text: str
    kind: LineKind
    score: float
    strength: float
    distance: float = math.inf


class Scores(NamedTuple):
    """`ending` is what the output said last before it failed, last first."""

    scored: list[Scored]
    ending: list[Statement]


def shapes_of(text: str) -> list[str]:
    """Its lines without numbers, ids and dates, to be compared with another run's."""
    return [" ".join(line.split()) for line in _VARYING.sub("", text.lower()).split("\n")]


def from_the_end(lines: Sequence[Read], passing: Set[str] = frozenset(), penalty: float = 0) -> Scores:
    """For output that stops at its error, but for any clean-up."""
    # An install that is tried again starts afresh, so only its last attempt counts.
    attempts = [index + 1 for index, (line, _) in enumerate(lines) if "attempt-ended" in line.roles]
    lines = _with_echoes(with_test_messages(lines[attempts[-2] :] if len(attempts) > 1 else lines))
    end = _past("gave-up", lines) or _past("teardown", lines) or len(lines)
    point = _past("saved-status", lines[:end]) or end
    recovered = _recovered(lines[:end])
    before = [read for read in reversed(lines[:point]) if read[0].text not in recovered]
    carried_on = [read for read in reversed(lines[point:end]) if read[0].text not in recovered]
    scored = [
        *_reason_first(_first_of_a_list_first(by_distance(before, passing, penalty))),
        *by_distance(carried_on, passing, penalty + CARRIED_ON_PENALTY),
        *by_distance(lines[end:], passing, penalty + TEARDOWN_PENALTY),
    ]
    return Scores(scored, [line for line, cue in before[:80] if not cue.is_noise])


def by_distance(nearest_first: Sequence[Read], passing: Set[str] = frozenset(), penalty: float = 0) -> list[Scored]:
    """Chatter counts for little distance, since a tool may print any amount of it on its way out."""
    scored, distance = [], 0.0
    seen: set[str] = set()
    closing_bonus = 1.0  # a tool's last error is the one that it stopped for
    for line, cue in nearest_first:
        if "tool-verdict" in line.roles or "gave-up" in line.roles:
            distance = min(distance, VERDICT_DISTANCE)
        if line.level == "trace" or cue.is_noise or line.text in seen:
            distance += 0.1
            continue
        seen.add(line.text)
        is_usual = bool(passing) and shapes_of(line.printed)[0] in passing
        if cue.strength:
            lost = min(math.log2(1 + distance / 4), FARTHEST_OF_KIND.get(cue.kind, FARTHEST))
            score = cue.strength + cue.adjustment - lost - penalty - PASSING_RUN_PENALTY * is_usual
            if line.level == "error" and not is_usual:
                score, closing_bonus = score + closing_bonus, 0
            is_routine = is_usual or line.level == "info"
            scored.append(Scored(line.text, cue.kind, score, cue.strength, math.inf if is_routine else distance))
        is_chatter = is_usual or cue.is_harmless or line.level == "info"
        distance += 0.2 if is_chatter else 1 if cue.strength else 0.5
    return scored


def with_test_messages(lines: Sequence[Read]) -> list[Read]:
    """A failed test's heading, and the first error under it, count as its assertion."""
    marked, bonus = list(lines), FIRST_TEST_BONUS
    for index, (heading, _) in enumerate(lines):
        if "failed-test" not in heading.roles:
            continue
        below = lines[index + 1 : index + 1 + MESSAGE_WITHIN]
        own = enumerate(takewhile(lambda read: "failed-test" not in read[0].roles, below), index + 1)
        at = next((at for at, (line, cue) in own if cue.strength >= STATED_ERROR or "goes-on" in line.roles), 0)
        # Any list may be numbered, so a number makes a heading only just before a plain error.
        if not at and heading.text[0].isdigit() and not lines[index][1].strength:
            continue
        marked[index] = heading, Cue("assertion", STATED_ERROR + 1, bonus)
        if at and lines[at][1].kind != "crash":
            marked[at] = lines[at][0], Cue("assertion", ASSERTION, bonus)
        bonus = 0
    return marked


def _with_echoes(lines: list[Read]) -> list[Read]:
    """`set -x` may show a message that the script captured and never printed."""
    for index in range(max(0, len(lines) - LONGEST_TEARDOWN), len(lines)):
        line = lines[index][0]
        if line.level != "trace" or "echoed-message" not in line.roles:
            continue
        message = line.text.partition("'")[2].rstrip("'")
        cue = cue_of(line._replace(text=message, level=""))
        copies = (other for other, _ in lines[max(0, index - 5) : index + 6] if other.level != "trace")
        if cue.strength > HINT and not any(message[:40] in other.printed for other in copies):
            lines[index] = line._replace(level=""), cue._replace(adjustment=cue.adjustment - ECHO_PENALTY)
    return lines


def _first_of_a_list_first(last_first: Sequence[Scored]) -> list[Scored]:
    """A compiler's later errors often follow from its first, which takes the best score among them."""
    ordered = list(last_first)
    listed = [index for index, one in enumerate(ordered) if one.kind in ("compile", "finding")]
    for _, group in groupby(listed, key=lambda index: (ordered[index].kind, ordered[index].strength)):
        indexes = list(group)
        best = max(ordered[index].score for index in indexes)
        rivals = [index for index in indexes if ordered[index].score > best - PASSING_RUN_PENALTY]
        for place, index in enumerate(reversed(rivals)):
            ordered[index] = ordered[index]._replace(score=best - min(place, 4) / 2)
    return ordered


def _reason_first(scored: list[Scored]) -> list[Scored]:
    """The best line gives way to a neighbour that explains it, and that one to its own."""
    for _ in range(MOST_STEPS_BACK):
        best = max(scored, key=lambda one: one.score, default=None)
        if not best or best.kind not in ("error", "shell", "failure-words"):
            break
        near = (one for one in scored if one is not best and abs(one.distance - best.distance) <= REASON_WITHIN)
        reasons = [
            one
            for one in near
            if one.score > 0
            and explains(one.text, best.text, one.distance > best.distance, one.strength >= STATED_ERROR)
        ]
        if not (reason := max(reasons, key=lambda one: one.score, default=None)):
            break
        kind = reason.kind if reason.strength >= STATED_ERROR else "error"
        raised = reason._replace(kind=kind, score=best.score + 0.25, strength=max(reason.strength, best.strength))
        scored = [raised if one is reason else one for one in scored]
    return scored


def _past(role: str, lines: Sequence[Read]) -> int:
    """The index just past the first such line near the end that no retry follows, or zero."""
    for index in range(max(0, len(lines) - LONGEST_TEARDOWN), len(lines)):
        if role in lines[index][0].roles and not any(cue.is_retry for _, cue in lines[index + 1 : index + 6]):
            return index + 1
    return 0


def _recovered(lines: Sequence[Read]) -> set[str]:
    """Errors it got over: ignored, retried until it reported success, or in an Ansible play that passed."""
    recovered: set[str] = set()
    pending: list[str] = []
    last_retry = play = 0
    for index, (line, cue) in enumerate(lines):
        if "ignored" in line.roles:
            errors = [earlier.text for earlier, _ in lines[max(0, index - 40) : index] if earlier.level == "error"]
            recovered.update(errors[-1:])
        elif "play-started" in line.roles:
            play = index
        elif "play-recap" in line.roles:
            hosts = takewhile(lambda read: "play-recap" in read[0].roles, lines[index : index + 10])
            if not any("play-failed" in host.roles for host, _ in hosts):
                recovered.update(earlier.text for earlier, _ in lines[play:index])
            play = index
        elif pending and index - last_retry < 6 and "succeeded" in line.roles:
            recovered.update(pending)
            pending = []
        elif cue.is_retry:
            pending = pending if index - last_retry < 10 else []
            pending += [earlier.text for earlier, _ in lines[max(0, index - 2) : index + 1]]
            last_retry = index
    return recovered
