"""The general method: which lines of an output explain why it ended badly.

A line scores for how plainly it reports an error, and loses for its distance from the point of failure.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.failures import strength as cues
from bot.failures.fingerprint import fingerprint
from bot.failures.statements import Statement, statements

MOST_STATEMENTS = 2500
MOST_TEST_STATEMENTS = 150
MOST_CLUES = 150
MOST_TEST_CLUES = 30
TEST_TEXT = 20_000
# How far before the end a script's own failure can be, with only its clean-up after it.
LONGEST_TEARDOWN = 150
# Clean-up fails in ways of its own. A script that saves a status and carries on may be cleaning up, or may not.
TEARDOWN_PENALTY = 5.5
CARRIED_ON_PENALTY = 2

_SUCCESS = re.compile(r"\bsucce(?:ss|eded)|\b(?:is|are) (?:now )?(?:ready|available)|^done\b")
_CLEAN_PLAY = re.compile(r"unreachable=0 +failed=0")
_INSTALLER_EXIT = "Installer exit with code "
_GAVE_UP = re.compile(rf"g?make(?:\[\d+\])?: \*\*\*|{_INSTALLER_EXIT}[1-9]|\+.{{0,120}}?\bexit [1-9]\d*$")
_SAVED_STATUS = re.compile(r"(?i)\+.{0,120}?\b(?:\w{1,30}_)?(?:rv|rc|ret|exit_?(?:code|status|value))=[1-9]\d*$")
_TEARDOWN = re.compile(
    r"\+ (?:clean_?up|teardown|finish(?:ed)?|on_exit)\w*$|Cleaning up after (?:docker|podman)"
    r"|Setup phase finished, prepare env|\S+ Running: \S+/log-dump\.sh"
)
# A monitor lists what it tolerates after what it does not.
_TOLERATED = re.compile(r"\n\d+ (?:unwelcome but acceptable|events with known BZs)")
_GO_TEST_LOG = re.compile(r"^[ \t]*\w+\.go:\d+:(?: |$)", re.MULTILINE)


class Clue(NamedTuple):
    """`strength` is how plainly the line reports an error, wherever it stands."""

    text: str
    score: float
    strength: float


class Clues(NamedTuple):
    """`ranked` is best first. `ending` is what the output said last before it failed, last first."""

    ranked: tuple[Clue, ...] = ()
    ending: tuple[str, ...] = ()


def clues_in_output(output: str) -> Clues:
    """For a script or a build, which stops at its error."""
    return _from_the_end(statements(output, MOST_STATEMENTS), MOST_CLUES)


def clues_in_test_log(text: str) -> Clues:
    """Where a Go test speaks for itself, errors logged by the code under test are often ones that it provoked."""
    lines = statements(text[-TEST_TEXT:], MOST_TEST_STATEMENTS)
    if any(_GO_TEST_LOG.match(line.text) for line in lines):
        lines = [line._replace(level="info") if line.level in ("error", "warning") else line for line in lines]
    return _from_the_end(lines, MOST_TEST_CLUES)


def clues_in_failure(text: str) -> Clues:
    """For a test's failure text, which opens with its message unless it is the test's whole log."""
    # openshift-tests may put the whole log before the message, and that log's own errors failed nothing.
    text = text[text.rfind("\nfail [") + 1 :]
    text = text if text.startswith("0 ") else _TOLERATED.split(text, 1)[0]
    if _GO_TEST_LOG.search(text[:2000]) or "Traceback (most" in text[:2000]:
        return clues_in_test_log(text)
    start = "\n".join(text[:TEST_TEXT].split("\n")[:MOST_TEST_STATEMENTS])
    lines = statements(start, MOST_TEST_STATEMENTS)
    said = [line.text for line in lines if not cues.is_wrapper(line.text.lower()) and not line.text.startswith("| ")]
    ranked = _scored(lines, set())
    if said and all(clue.strength < cues.ASSERTION for clue in ranked):
        # Whatever its words, a message is a report of failure, and its next line is often the detail.
        ranked.append(Clue(said[0], cues.HINT + 1 - said[0].endswith(":"), cues.HINT))
        ranked += [Clue(line, cues.HINT + 0.5, cues.HINT) for line in said[1:2] if not cues.is_harmless(line.lower())]
    if len(start) < len(text):
        ranked += [clue for clue in clues_in_test_log(text).ranked if clue.strength >= cues.ASSERTION]
    return Clues(_best_first(ranked, MOST_TEST_CLUES), tuple(said[:10]))


def _from_the_end(lines: Sequence[Statement], most: int) -> Clues:
    # An install that is tried again starts afresh, so only its last attempt counts.
    attempts = [index + 1 for index, line in enumerate(lines) if line.text.startswith(_INSTALLER_EXIT)]
    lines = lines[attempts[-2] :] if len(attempts) > 1 else lines
    end = _past(_GAVE_UP, lines) or _past(_TEARDOWN, lines) or len(lines)
    point = _past(_SAVED_STATUS, lines[:end]) or end
    before, recovered = lines[:point][::-1], _recovered(lines[:end])
    ranked = [
        *_scored(before, recovered),
        *_scored(lines[point:end][::-1], recovered, CARRIED_ON_PENALTY),
        *_scored(lines[end:], set(), TEARDOWN_PENALTY),
    ]
    said = [line.text for line in before[:80] if line.text not in recovered and not cues.is_wrapper(line.text.lower())]
    return Clues(_best_first(ranked, most), tuple(dict.fromkeys(said))[:40])


def _best_first(clues: Sequence[Clue], most: int) -> tuple[Clue, ...]:
    best: dict[str, Clue] = {}
    for clue in sorted(clues, key=lambda clue: -clue.score)[:most]:
        best.setdefault(fingerprint(clue.text), clue)
    return tuple(best.values())


def _scored(nearest_first: Sequence[Statement], recovered: set[str], penalty: float = 0) -> list[Clue]:
    """Chatter counts for little distance, since a tool may print any amount of it on its way out."""
    clues, distance = [], 0.0
    seen: set[str] = set()
    closing_bonus = 1.0  # a tool's last error is its own summing up
    for line in nearest_first:
        lower = line.text.lower()
        if line.level == "trace" or lower in seen or cues.is_wrapper(lower):
            distance += 0.1
            continue
        seen.add(lower)
        if line.text not in recovered and (strength := cues.strength_of(line, lower)):
            score = strength - math.log2(1 + distance / 4) - penalty
            if strength < cues.CRASH:
                score += cues.adjustment(line, lower)
            if line.level == "error":
                score, closing_bonus = score + closing_bonus, 0
            clues.append(Clue(line.text, score, strength))
        distance += 0.2 if line.level == "info" else 1
    return clues


def _past(marker: re.Pattern[str], lines: Sequence[Statement]) -> int:
    """The index just past the first such line near the end that no retry follows, or zero."""
    for index in range(max(0, len(lines) - LONGEST_TEARDOWN), len(lines)):
        text = lines[index].text
        if marker.match(text) and not text.endswith("(ignored)"):
            following = " ".join(line.text for line in lines[index + 1 : index + 6]).lower()
            if not cues.RETRY.search(following):
                return index + 1
    return 0


def _recovered(lines: Sequence[Statement]) -> set[str]:
    """Errors it got over: ignored, retried until it reported success, or in an Ansible play that passed."""
    recovered: set[str] = set()
    pending: list[str] = []
    last_retry = play = 0
    for index, line in enumerate(lines):
        lower = line.text.lower()
        if lower == "...ignoring":
            errors = [earlier.text for earlier in lines[max(0, index - 40) : index] if earlier.level == "error"]
            recovered.update(errors[-1:])
        elif lower.startswith("play ["):
            play = index
        elif ": ok=" in lower:
            clean = all(_CLEAN_PLAY.search(host.text) for host in lines[index : index + 10] if ": ok=" in host.text)
            recovered.update(earlier.text for earlier in lines[play : index if clean else play])
            play = index
        elif pending and index - last_retry < 6 and _SUCCESS.search(lower) and not cues.reports_failure(lower):
            recovered.update(pending)
            pending = []
        elif ("try" in lower or "attempt" in lower) and cues.RETRY.search(lower):
            pending = pending if index - last_retry < 10 else []
            pending += [earlier.text for earlier in lines[max(0, index - 2) : index + 1]]
            last_retry = index
    return recovered
