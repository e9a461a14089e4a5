"""The lines that a script, a build or a whole log offers to the ranking. Such output stops soon after its error."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from bot.failures.commands import layout_of, lines_to_read
from bot.failures.cues import ASSERTION, FAILURE_WORDS, HINT, STATED_ERROR, TROUBLE, Cue
from bot.failures.folding import statements_of
from bot.failures.innermost import innermost
from bot.failures.lines import STRUCTURE, Statement
from bot.failures.logs import clean_log
from bot.failures.ranking import Candidate, candidate, depth_of, reason_in

Read = tuple[Statement, Cue]
# The shapes of the lines that a passing run printed.
Baseline = frozenset[str]
NO_BASELINE: Baseline = frozenset()

MOST_OFFERED = 40
# How far before the end a script's own failure can be, with only its clean-up after it.
LONGEST_TEARDOWN = 150
# A tool's verdict brings the lines above it this near, however much was printed after it.
VERDICT_DISTANCE = 8.0
# The most that distance counts. Test runners and compilers carry on after a failure, so theirs counts less.
FARTHEST, FARTHEST_OF_KIND = 5.5, {"crash": 4.0, "assertion": 3.0, "compile": 3.0}
# How far a line may be from the one that it follows from: about a dozen plain lines.
FOLLOWS_WITHIN = 6.0
MESSAGE_WITHIN = 6
LAST_WORDS = 3
OFTEN = 3

_VARYING = re.compile(
    r"\b[a-z]*+\d\w*+|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)\b"
)


def baseline_of(passing_log: str) -> Baseline:
    return frozenset(_shapes(clean_log(passing_log)))


def offered_by_output(
    output: str, source: str = "", usual: Baseline = NO_BASELINE, hung: bool = False
) -> list[Candidate]:
    """`hung` says that the output was cut off at a time limit."""
    layout = layout_of(output)
    offered = from_the_end(statements_of(lines_to_read(layout.output)), usual, hung)
    for part in layout.around:
        offered += [one.having(aside=part.aside, last=0) for one in from_the_end(statements_of(part.lines), usual)[:5]]
    return [one._replace(source=source, document=output) for one in offered]


def from_the_end(lines: Sequence[Read], usual: Baseline = NO_BASELINE, hung: bool = False) -> list[Candidate]:
    """Distance counts from the point at which the script gave up. What it printed after that is clean-up."""
    # An install that is tried again starts afresh, so only its last attempt counts.
    attempts = [index + 1 for index, (line, _) in enumerate(lines) if "attempt-ended" in line.roles]
    lines = _with_test_messages(lines[attempts[-2] :] if len(attempts) > 1 else lines)
    end = _past("gave-up", lines) or _past("teardown", lines) or len(lines)
    point = _past("saved-status", lines[:end]) or end
    before, recovered = lines[:point][::-1], _recovered(lines[:end])
    offered = [*by_distance(before, usual, _kept_printing(before, hung))]
    passed = _carried_on_from(before) if point == len(lines) else set()
    offered = [one.having(aside=0.6, last=0) if one.text in passed else one for one in offered]
    # A script that saves a status and carries on may be cleaning up, or may not.
    for aside, after in ((0.4, lines[point:end][::-1]), (1.1, lines[end:])):
        offered += [one.having(aside=aside) for one in by_distance(after, usual)[:10] if one.kind != "last-words"]
    return [one.having(aside=1.5) if one.text in recovered else one for one in offered]


def by_distance(
    nearest_first: Sequence[Read], usual: Baseline = NO_BASELINE, repeated: frozenset[str] = frozenset()
) -> list[Candidate]:
    """The best of them, best first. `repeated` are the lines that a wait kept printing."""
    placed = sorted(_placed(nearest_first, usual, repeated), key=lambda pair: -pair[0].score)[:MOST_OFFERED]
    placed = [(candidate(one.text, one.kind, "", **one.parts)._replace(printed=one.printed), at) for one, at in placed]
    return sorted((_in_its_chain(one, at, placed) for one, at in placed), key=lambda one: -one.score)


def _placed(
    nearest_first: Sequence[Read], usual: Baseline, repeated: frozenset[str]
) -> Iterator[tuple[Candidate, float]]:
    """Each line that reports trouble and the last few of any kind, with how far each is from the failure."""
    distance, seen, words_left, is_last = 0.0, set(), LAST_WORDS, True
    for line, cue in nearest_first:
        if "tool-verdict" in line.roles or "gave-up" in line.roles:
            distance = min(distance, VERDICT_DISTANCE)
        if cue.is_noise or line.text in seen or (line.level == "trace" and not (words_left and _is_words(line))):
            distance += 0.1
            continue
        seen.add(line.text)
        shape = _shapes(line.printed)[0] if usual else ""
        cue = Cue() if line.level == "trace" else cue
        is_words = words_left > 0 and _is_words(line) and "quoted" not in cue.parts and shape not in usual
        if cue.strength or is_words or line.text in repeated:
            lost = min(math.log2(1 + distance / 4), FARTHEST_OF_KIND.get(cue.kind, FARTHEST))
            # A tool's last error is the one that it stopped for.
            is_report = cue.strength >= FAILURE_WORDS and not cue.parts and shape not in usual
            last = is_last and (is_report or (distance < 0.5 and cue.strength > 0))
            parts = {"wording": cue.strength or HINT - 0.5, **cue.parts, "distance": lost, "last": last}
            one = Candidate(line.text, cue.kind, {}, printed=line.printed).having(**parts, usual=shape in usual)
            if line.text in repeated:
                one = one.having(repeated=1, routine=0, quoted=0, wording=max(cue.strength, HINT))
            yield one, distance
            words_left, is_last = words_left - is_words, is_last and not is_report
        # Chatter counts for little, since a tool may print any amount of it on its way out.
        is_chatter = shape in usual or cue.is_harmless or line.level in ("info", "trace")
        distance += 0.2 if is_chatter else 1 if cue.strength else 0.5


def _in_its_chain(one: Candidate, at: float, placed: Sequence[tuple[Candidate, float]]) -> Candidate:
    """An error follows from a deeper one just before it, and a compiler's or a test runner's from their first."""
    others = [(other, far) for other, far in placed if "usual" not in other.parts and other is not one]
    if one.kind in ("compile", "finding", "assertion") and "usual" not in one.parts:
        listed = [
            pair for pair in others if (pair[0].kind, pair[0].parts["wording"]) == (one.kind, one.parts["wording"])
        ]
        nearest = min(each.parts.get("distance", 0) for each, _ in [*listed, (one, at)])
        return one.having(follows=min(sum(far > at for _, far in listed), 4) / 5, distance=nearest, last=0)
    if one.kind == "crash":
        return one
    earlier = (other for other, far in others if 0 < far - at <= FOLLOWS_WITHIN and _may_explain(other))
    deeper = any(depth_of(other.text) > depth_of(one.text) for other in earlier)
    return one.having(follows=deeper * (1 if depth_of(one.text) else 1.5)) if deeper else one


def _may_explain(one: Candidate) -> bool:
    is_stated = one.parts["wording"] >= STATED_ERROR or reason_in(one.text) is not None
    return is_stated and one.parts.keys().isdisjoint(("routine", "quoted", "wrapper"))


def _is_words(line: Statement) -> bool:
    return (
        (len(line.text.split()) > 2 or line.level == "trace")
        and "control-flow" not in line.roles
        and line.text[-1] != "\\"
    )


def _shapes(text: str) -> list[str]:
    """Its lines without numbers, ids and dates, to be compared with other lines."""
    return [" ".join(line.split()) for line in _VARYING.sub("", text.lower()).split("\n")]


def _kept_printing(nearest_first: Sequence[Read], hung: bool) -> frozenset[str]:
    """Where the output ends in a timeout, the last line of each state that it printed again and again until then."""
    said = [line for line, cue in nearest_first[:300] if not cue.is_noise and line.level != "trace"]
    kinds = (innermost(line.text).kind for line in said[:3])
    if not hung and not any(kind and kind.name in ("timeout", "not-ready") for kind in kinds):
        return frozenset()
    # A pod's events differ in the pod that they name.
    states = [
        ("events" if TROUBLE.has("pod-event", line.text) else _shapes(line.printed)[0], line.text)
        for line in said
        if TROUBLE.has("pod-event", line.text)
        or (STRUCTURE.has("state", line.text) and not (line.has_prefix and line.level == "error"))
    ]
    counts, latest = Counter(state for state, _ in states), dict(states[:15][::-1])
    return frozenset(text for state, text in latest.items() if counts[state] >= OFTEN - (state == "events"))


def _with_test_messages(lines: Sequence[Read]) -> list[Read]:
    """The first error under a failed test's heading is its assertion, and the heading the next best thing."""
    marked = list(lines)
    for index, (heading, own_cue) in enumerate(lines):
        if "failed-test" not in heading.roles:
            continue
        below = lines[index + 1 : index + 1 + MESSAGE_WITHIN]
        own = enumerate(takewhile(lambda read: "failed-test" not in read[0].roles, below), index + 1)
        at = next((at for at, (line, cue) in own if cue.strength >= STATED_ERROR or "goes-on" in line.roles), 0)
        # Any list may be numbered, so a number makes a heading only just before a plain error.
        if at or not heading.text[0].isdigit() or own_cue.strength:
            marked[index] = heading, Cue("assertion", STATED_ERROR + 1)
        if at and lines[at][1].kind != "crash":
            marked[at] = lines[at][0], Cue("assertion", ASSERTION)
    return marked


def _past(role: str, lines: Sequence[Read]) -> int:
    """The index just past the first such line near the end that no retry follows, or zero."""
    for index in range(max(0, len(lines) - LONGEST_TEARDOWN), len(lines)):
        if role in lines[index][0].roles and not any(cue.is_retry for _, cue in lines[index + 1 : index + 6]):
            return index + 1
    return 0


def _carried_on_from(nearest_first: Sequence[Read]) -> set[str]:
    """In a log that just stops, the errors after which the script ran a further command without complaint."""
    last = list(takewhile(lambda read: not read[1].strength or read[0].level == "trace", nearest_first[:10]))
    has_run = any(line.level == "trace" and _is_words(line) for line, _ in last[1:]) and last[0][0].level != "trace"
    return {line.text for line, _ in nearest_first[len(last) : len(last) + 1] if has_run}


def _recovered(lines: Sequence[Read]) -> set[str]:
    """Errors that the run got over: ignored, retried until it reported success, or in an Ansible play that passed."""
    recovered: set[str] = set()
    pending: list[str] = []
    last_retry = play = 0
    for index, (line, cue) in enumerate(lines):
        if "ignored" in line.roles:
            # `|| true` excuses only what the command before it printed.
            above = takewhile(
                lambda one: one.level != "trace", (one for one, _ in lines[max(0, index - 40) : index][::-1])
            )
            errors = [earlier.text for earlier in above if earlier.level == "error"]
            recovered.update(errors[:1])
        elif "play-started" in line.roles or "play-failed" in line.roles:
            play = index + ("play-failed" in line.roles) * 10
        elif "play-passed" in line.roles and not any(
            "play-failed" in host.roles for host, _ in lines[index : index + 10]
        ):
            recovered.update(earlier.text for earlier, _ in lines[play:index])
        elif pending and index - last_retry < 6 and "succeeded" in line.roles:
            recovered.update(pending)
            pending = []
        elif cue.is_retry:
            pending = pending if index - last_retry < 10 else []
            pending += [earlier.text for earlier, _ in lines[max(0, index - 2) : index + 1]]
            last_retry = index
    return recovered
