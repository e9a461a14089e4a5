"""The cause finder: which lines of a text explain why it ended badly."""

from typing import Literal, NamedTuple

from bot.failures import ranking, strength
from bot.failures.fingerprint import fingerprint
from bot.failures.quotes import worth_quoting

# From the plainest report of a failure to the weakest. A `finding` is a linter's or a diff's, with no error word.
LineKind = Literal["crash", "assertion", "compile", "shell", "finding", "error", "failure-words", "hint", "last-words"]
# What a passing run printed too.
Baseline = frozenset[str]
NO_BASELINE: Baseline = frozenset()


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
    return frozenset(map(fingerprint, passing_log.splitlines()))


def explain_output(output: str, baseline: Baseline = NO_BASELINE) -> Explanation:
    """For a script, a build or a whole log, which stops at its error."""
    return _explanation(ranking.clues_in_output(output))


def explain_test_failure(failure: str, output: str = "") -> Explanation:
    """For a test's failure text. What the test printed counts where that text is only a word or two."""
    clues = ranking.clues_in_failure(failure)
    if len(failure) < 40 and output:
        fuller = ranking.clues_in_test_log(output)
        if not clues.ranked or (fuller.ranked and fuller.ranked[0].score >= strength.STATED_ERROR - 1):
            clues = fuller
    return _explanation(clues)


def _explanation(clues: ranking.Clues) -> Explanation:
    ranked = {clue.text: clue for clue in clues.ranked}
    best = tuple(Candidate(text, _kind(ranked.get(text))) for text in worth_quoting(clues))
    close = [clue.text for clue in clues.ranked if clue.score >= clues.ranked[0].score - 1.5]
    if best and best[0].kind == "crash":
        close = close[:1]
    elif len(clues.ending) <= 3:
        close += clues.ending
    return Explanation(best, tuple(close), (*(clue.text for clue in clues.ranked if clue.score > -2), *clues.ending))


def _kind(clue: ranking.Clue | None) -> LineKind:
    if not clue:
        return "last-words"
    if strength.COMPILE_ERROR.match(clue.text):
        return "compile"
    if clue.strength >= strength.ASSERTION:
        return "crash" if clue.strength == strength.CRASH else "assertion"
    if strength.SHELL_ERROR.search(clue.text):
        return "shell"
    if clue.score <= strength.HINT:
        return "hint"
    return "error" if clue.strength >= strength.STATED_ERROR else "failure-words"
