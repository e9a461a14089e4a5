"""The tables of words by which steps, errors and tests are told apart."""

from pathlib import Path

from bot.failures.vocabulary import Term, Vocabulary

_TABLES = Path(__file__).with_name("tables")


class RankedTerm(Term, frozen=True, kw_only=True):
    rank: int


STEPS = Vocabulary(_TABLES / "steps.toml", Term)
ERRORS = Vocabulary(_TABLES / "errors.toml", Term)
TESTS = Vocabulary(_TABLES / "tests.toml", RankedTerm)
REMARKS = Vocabulary(_TABLES / "remarks.toml", Term)
