"""The one way to make a Failure, whether from a run, a paste, a JUnit file, a Sippy output or a child run."""

from collections.abc import Iterable

from bot.failures.failed_test import offered_by_test
from bot.failures.quotes import SourceLine, as_printed, shortened
from bot.model.evidence import QUOTE_LIMIT, Evidence, quote
from bot.model.failure import Failure, Place
from bot.text.masking import mask

LONGEST_ERROR = 2000
NOWHERE = Place()


def failure_from_line(error: str, tests: Iterable[str] = (), place: Place = NOWHERE, operator: str = "") -> Failure:
    """For a caller that has already chosen the line that explains it."""
    return Failure(" ".join(mask(error).split())[:LONGEST_ERROR], tuple(map(mask, tests)), place, operator)


def failure_in(text: str, tests: Iterable[str] = (), place: Place = NOWHERE) -> Failure:
    """From a test's failure text."""
    return failure_from_line(next((line.text for line in offered_by_test(text)), ""), tests, place)


def quote_of(failure: Failure, source: str, url: str | None = None) -> Evidence | None:
    """The failure's error, cut to a quote's length around the words that matter."""
    line, *_ = as_printed(SourceLine(failure.error, source))
    return quote(shortened(line.text, QUOTE_LIMIT), source, url) if failure.error else None
