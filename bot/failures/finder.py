"""The cause finder: which lines of a text explain why it ended badly. docs/cause-finder.md describes the method."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.failures.commands import layout_of, lines_to_read
from bot.failures.cues import ASSERTION, FAILURE_WORDS, GO_TEST_LOG, HINT, STATED_ERROR
from bot.failures.cues import LineKind as LineKind
from bot.failures.fingerprint import fingerprint
from bot.failures.folding import statements_of
from bot.failures.lines import STRUCTURE, Statement, bounded
from bot.failures.logs import clean_log
from bot.failures.scoring import Scored, Scores, by_distance, from_the_end, shapes_of
from bot.formats.console_tests import failed_in_console

MOST_SCORED = 150
MOST_TEST_LINES = 150
TEST_TEXT = 20_000
SHORT_FAILURE = 40
# A weak line this far below the best is noise beside it.
MARGIN = 5.0
CLOSE_TO_BEST = 1.5
# Below this a line is too far from the failure, or too deep in the clean-up, to matter.
FAR = -2.0
FEW_LINES = 3

# What a passing run printed too.
Baseline = frozenset[str]
NO_BASELINE: Baseline = frozenset()

_GO_TEST_LOG = re.compile(rf"^[ \t]*{GO_TEST_LOG.pattern}", re.MULTILINE)


class Candidate(NamedTuple):
    """One statement: without its logger's prefix, and on one line even if it was printed on several."""

    text: str
    kind: LineKind


class Explanation(NamedTuple):
    """`best` are the lines worth quoting, best first. They are the last words where nothing reports an error.

    `close` are those that explain it about as well as the first. `others` are all that report trouble near the failure,
    best first, and then the last 40 lines before it, last first.
    """

    best: tuple[Candidate, ...] = ()
    close: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    @property
    def is_convincing(self) -> bool:
        return bool(self.best) and self.best[0].kind not in ("hint", "last-words")


def baseline_of(passing_log: str) -> Baseline:
    return frozenset(shapes_of(clean_log(passing_log)))


def explain_output(output: str, baseline: Baseline = NO_BASELINE) -> Explanation:
    """For a script, a build or a whole log, which stops at its error."""
    layout = layout_of(output)
    scored, ending = from_the_end(statements_of(lines_to_read(layout.output)), baseline)
    scored += _messages_of_failed_tests(layout.output)
    if (layout.is_one_command or baseline) and all(one.strength < FAILURE_WORDS or one.score < 1 for one in scored):
        # The last words of the command that failed, or the last that a passing run lacks, mean something.
        unusual = [line for line in ending if shapes_of(line.printed)[0] not in baseline]
        scored += [Scored(text, "last-words", FAILURE_WORDS - 0.5, 0) for text in _last_words(unusual)[:1]]
    for part in layout.around:
        scored += from_the_end(statements_of(part.lines), baseline, part.penalty).scored
    # Inside a command that is known to have failed, even a weak line is about the failure.
    return _explanation(Scores(scored, ending), output, 0 if layout.is_one_command else HINT)


def explain_test_failure(failure: str, output: str = "") -> Explanation:
    """For a test's failure text. What the test printed counts where that text is only a word or two."""
    scores = _in_failure(failure)
    if len(failure) < SHORT_FAILURE and output:
        fuller = _in_test_log(output)
        if not scores.scored or any(one.score >= STATED_ERROR - 1 for one in fuller.scored):
            scores = fuller
    return _explanation(scores, failure)


def _messages_of_failed_tests(output: str) -> list[Scored]:
    cases = [case for case in failed_in_console(output)[:20] if case.failure.strip()][:FEW_LINES]
    firsts = (best for case in cases for best in explain_test_failure(case.failure).best[:1])
    return [
        Scored(text, kind if kind in ("crash", "compile") else "assertion", ASSERTION - place / 2, ASSERTION)
        for place, (text, kind) in enumerate(firsts)
    ]


def _in_failure(text: str) -> Scores:
    """A failure text opens with its message, unless it is the test's whole log."""
    # openshift-tests may put the whole log before the message, and that log's own errors failed nothing.
    text = text[text.rfind("\nfail [") + 1 :]
    if _GO_TEST_LOG.search(text[:2000]) or "Traceback (most" in text[:2000]:
        return _in_test_log(text)
    printed = text[:TEST_TEXT].split("\n")
    tolerated = (
        at for at, line in enumerate(printed) if at and line[:1].isdigit() and STRUCTURE.has("tolerated", line)
    )
    end = None if text.startswith("0 ") else next(tolerated, None)
    lines = statements_of(printed[:end][:MOST_TEST_LINES])
    said = [(line, cue) for line, cue in lines if not cue.is_noise and not line.text.startswith("| ")]
    scored = by_distance(lines)
    if said and all(one.strength < ASSERTION for one in scored):
        # Whatever its words, a message is a report of failure, and its next line is often the detail.
        first = said[0][0].text
        scored.append(Scored(first, "hint", HINT + 1 - first.endswith(":"), HINT))
        scored += [Scored(line.text, "hint", HINT + 0.5, HINT) for line, cue in said[1:2] if not cue.is_harmless]
    if end is None and (len(text) > TEST_TEXT or len(printed) > MOST_TEST_LINES):
        scored += [one for one in _in_test_log(text).scored if one.strength >= ASSERTION]
    return Scores(scored, [line for line, _ in said[:10]])


def _in_test_log(text: str) -> Scores:
    """Where a Go test speaks for itself, errors logged by the code under test are often ones that it provoked."""
    lines = statements_of(text[-TEST_TEXT:].split("\n")[-4 * MOST_TEST_LINES :])[-MOST_TEST_LINES:]
    if any(GO_TEST_LOG.match(line.text) for line, _ in lines):
        lines = [
            (line._replace(level="info"), cue._replace(adjustment=cue.adjustment - 3.5))
            if line.level in ("error", "warning")
            else (line, cue)
            for line, cue in lines
        ]
    return from_the_end(lines)


def _explanation(scores: Scores, text: str, enough: float = HINT) -> Explanation:
    """A line that scores `enough` is offered however much better the best is."""
    distinct: dict[str, Scored] = {}
    for one in sorted(scores.scored, key=lambda one: -one.score)[:MOST_SCORED]:
        distinct.setdefault(fingerprint(one.text), one)
    ranked = list(distinct.values())
    ending = list(dict.fromkeys(line.text for line in scores.ending))[:40]
    top = ranked[0].score if ranked else 0
    least = min(max(top - MARGIN, 0.5 if top > FAILURE_WORDS else -1), enough)
    best = _varied([_candidate(one) for one in ranked if one.score >= least])
    if top <= HINT or ranked[0].strength < FAILURE_WORDS:
        best = best[:2]
        said = [words for words in _last_words(scores.ending)[:2] if all(words != one.text for one in best)]
        best += [Candidate(words, "last-words") for words in said]
    if not best:
        last = [*ending[:1], bounded(text.rstrip().rpartition("\n")[2].strip())][0]
        best = [Candidate(last, "last-words")] if last else []
    close = [one.text for one in ranked if one.score >= top - CLOSE_TO_BEST]
    if best and best[0].kind == "crash":
        close = close[:1]
    elif len(ending) <= FEW_LINES:
        close += ending
    return Explanation(tuple(best), tuple(close), (*(one.text for one in ranked if one.score > FAR), *ending))


def _varied(best: list[Candidate]) -> list[Candidate]:
    """After two entries of one list, such as a linter's, a line of another kind tells more than a third."""
    if len(best) > 3 and best[0].kind in ("compile", "finding", "assertion"):
        other = next((at for at, one in enumerate(best) if one.kind != best[0].kind), 0)
        if other > 2:
            best.insert(2, best.pop(other))
    return best


def _candidate(one: Scored) -> Candidate:
    """An error that is far from the failure, or that a passing run has too, is only a hint."""
    return Candidate(one.text, "hint" if one.score <= HINT and one.strength else one.kind)


def _last_words(ending: Sequence[Statement]) -> list[str]:
    said = (line for line in ending[:12] if len(line.text.split()) > 3 or line.level == "trace")
    return list(dict.fromkeys(line.text for line in said if "control-flow" not in line.roles and line.text[-1] != "\\"))
