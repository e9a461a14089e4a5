"""Why a change is a suspect."""

from bot.changes.matching import ChangeMatch, Clue, MatchReason
from bot.failures.names import short_test_name
from bot.text.wording import clip

MOST_REASONS = 3

_SENTENCES = {
    Clue.COMPILE_ERROR: "the error is at {subject}, in a file that it changed",
    Clue.CRASH: "the crash is at {subject}, in a file that it changed",
    Clue.CALLER: "the crash's stack passes through {subject}, in a file that it changed",
    Clue.FAILING_LINE: "the failure is at {subject}, a line that it wrote",
    Clue.FAILING_FILE: "it changed {subject}, where the failure is reported",
    Clue.TEST_ADDED: "it added the failed test, {subject}",
    Clue.TEST_EDITED: "it edited the failed test, {subject}",
    Clue.GATE_SET: "it changed where the failure's feature gate, {subject}, is enabled",
    Clue.GATE_USED: "it mentions the failure's feature gate, {subject}",
    Clue.MESSAGE: 'it added the message "{subject}", which is in the error',
    Clue.FILE_NAME_ADDED: "it added {subject}, the file that the error names",
    Clue.NAME_ADDED: "it added {subject}, which the error names, to {file}",
    Clue.NAME_REMOVED: "it removed {subject}, which the error names, from {file}",
    Clue.NAME_NEARBY: "it added {subject}, which the failed test mentions, to {file}",
    Clue.TITLE_WORDS: 'its title and the failure both say "{subject}"',
    Clue.PATH_WORDS: 'a changed path and the failure both say "{subject}"',
    Clue.DIFF_WORDS: 'its diff and the failure both say "{subject}"',
    Clue.OPERATOR: "its repository builds the {subject} operator, which the failure names",
    Clue.OPERAND: "its repository builds an image of the {subject} operator, which the failure names",
    Clue.BINARY: "its repository builds {subject}, which the error names",
    Clue.UNFINISHED_BINARY: "its repository builds {subject}, the one test binary that never finished listing",
    Clue.IMAGE: "its repository builds {subject}, which the error names",
    Clue.PROGRAM: "the crash is in its repository's code",
    Clue.AREA: "its repository is in the failure's area, {subject}",
    Clue.JOB: "its repository is what the failed {subject} jobs test",
}
_WEAK = (Clue.TITLE_WORDS, Clue.PATH_WORDS, Clue.DIFF_WORDS, Clue.NAME_NEARBY, Clue.PROGRAM, Clue.AREA, Clue.JOB)


def reasons(match: ChangeMatch) -> list[str]:
    """Clauses in plain text, best first, in which "it" is the PR. Strong evidence is not padded with weak."""
    shown = [reason for reason in match.reasons if not (match.is_strong and reason.clue in _WEAK)]
    return [_sentence(reason) for reason in shown[:MOST_REASONS]]


def _sentence(reason: MatchReason) -> str:
    is_test = reason.clue in (Clue.TEST_ADDED, Clue.TEST_EDITED)
    subject = short_test_name(reason.subject, 120) if is_test else clip(reason.subject, 120)
    sentence = _SENTENCES[reason.clue].format(subject=subject, file=reason.path.rpartition("/")[2])
    if reason.clue in (Clue.BINARY, Clue.UNFINISHED_BINARY) and reason.path:
        return f"{sentence}, and it changed that binary's {reason.path}"
    return sentence
