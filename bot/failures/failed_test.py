"""The lines that one failed test offers to the ranking: its message, and what it logged if that says little."""

import re

from bot.failures.cues import ASSERTION, FAILURE_WORDS, GO_TEST_LOG, STATED_ERROR
from bot.failures.folding import statements_of
from bot.failures.innermost import innermost, without_label
from bot.failures.lines import STRUCTURE
from bot.failures.output import by_distance, from_the_end
from bot.failures.ranking import Candidate, candidate, rank, reason_in

MOST_LINES = 150
LONGEST_TEXT = 20_000
MOST_OFFERED = 8
# A failure text as short as "Failed" leaves it to the test's output to say why.
SHORT_MESSAGE = 20

_IS_A_LOG = re.compile(rf"^[ \t]*{GO_TEST_LOG.pattern}|Traceback \(most", re.MULTILINE)
_HEADING = re.compile(r"[1-9]\d* [a-z][^:]*|.*:")


def offered_by_test(failure: str, output: str = "", source: str = "") -> list[Candidate]:
    """Best first. `failure` is its failure text, and `output` what it printed."""
    # openshift-tests may put the test's whole log before the message.
    start = failure.rfind("\nfail [") + 1
    message, log = failure[start:], failure[:start] or ("" if output == failure else output)
    said = _in_log(message) if _IS_A_LOG.search(message[:2000]) else _in_message(message)
    offered = rank(_as_stated(one) for one in said)[:MOST_OFFERED]
    first = innermost(offered[0].text) if offered else None
    if log and not (first and first.kind and first.kind.name == "other-runs"):
        if not start and len(message) < SHORT_MESSAGE:
            offered += map(_as_stated, (one for one in _in_log(log)[:MOST_OFFERED] if one.kind != "last-words"))
        elif not offered or "vague" in offered[0].parts:
            # Errors that a test logs are often ones that it provoked or waited out, unless it only timed out.
            hung = bool(first and first.kind and first.kind.symptom)
            offered += [
                _as_stated(one) if _is_a_fault(one) else _as_logged(one, hung)
                for one in _in_log(log, hung)[:MOST_OFFERED]
            ]
    document = f"{output[-LONGEST_TEXT:]}\n{failure}" if failure not in output else output
    return [one._replace(source=source, document=document) for one in rank(offered)]


def _as_stated(one: Candidate) -> Candidate:
    """That a test's message reports a failure is true by construction, so its words count for less."""
    wording = one.parts["wording"] if one.kind == "crash" else min(one.parts["wording"], STATED_ERROR + 1)
    is_bare = not innermost(one.text).is_specific and "reason" not in one.parts and one.kind != "crash"
    vague = max(one.parts.get("vague", 0), is_bare or bool(_HEADING.fullmatch(without_label(one.text))))
    return one.having(stated=1, wording=wording, vague=vague)


def _is_a_fault(one: Candidate) -> bool:
    """Whether no healthy test logs it. Many ask for what they will be refused."""
    reason = reason_in(one.text)
    return one.kind == "crash" or bool(reason and reason.outside and reason.name != "permission")


def _as_logged(one: Candidate, hung: bool) -> Candidate:
    wording = FAILURE_WORDS if "repeated" in one.parts else min(one.parts["wording"], STATED_ERROR)
    return one.having(wording=wording, aside=0 if hung else 1.1)


def _in_message(text: str) -> list[Candidate]:
    """A failure text opens with its message, whatever its words, and the next line is often the detail."""
    printed = text[:LONGEST_TEXT].split("\n")
    # A monitor lists what it tolerates after what it does not.
    tolerated = (
        at for at, line in enumerate(printed) if at and line[:1].isdigit() and STRUCTURE.has("tolerated", line)
    )
    end = None if text.startswith("0 ") else next(tolerated, None)
    lines = statements_of(printed[:end][:MOST_LINES])
    said = [line for line, cue in lines if not cue.is_noise and "quoted" not in cue.parts] or [one for one, _ in lines]
    offered = by_distance(lines)
    for line, wording in zip(said, (FAILURE_WORDS + 1, FAILURE_WORDS - 0.5), strict=False):
        offered.append(candidate(line.text, "assertion", wording=wording)._replace(printed=line.printed))
    if end is None and (len(text) > LONGEST_TEXT or len(printed) > MOST_LINES):
        offered += [one for one in _in_log(text) if one.parts["wording"] >= ASSERTION]
    return offered


def _in_log(text: str, hung: bool = False) -> list[Candidate]:
    """What the code under test logs is routine, and more so where a Go test speaks for itself."""
    lines = statements_of(text[-LONGEST_TEXT:].split("\n")[-4 * MOST_LINES :])[-MOST_LINES:]
    routine = 2 if any(GO_TEST_LOG.match(line.text) for line, _ in lines) else 1
    for at, (line, cue) in enumerate(lines):
        if line.level in ("error", "warning") and line.has_prefix:
            lines[at] = line, cue._replace(parts={**cue.parts, "routine": routine})
        elif GO_TEST_LOG.match(line.text) and cue.kind in ("hint", "last-words"):
            lines[at] = line, cue._replace(strength=FAILURE_WORDS - 1, kind="assertion")
    return rank(from_the_end(lines, hung=hung))
