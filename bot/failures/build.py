"""The one way to make a Failure, whether from a run, a paste, a JUnit file, a Sippy output or a child run."""

from collections.abc import Iterable

from bot.failures.quotes import Line, distinct_quotes, worth_quoting
from bot.failures.ranking import clues_in_failure
from bot.model.evidence import Evidence
from bot.model.failure import Failure, Place
from bot.text.masking import mask

LONGEST_ERROR = 2000
NOWHERE = Place()


def failure_from_line(error: str, tests: Iterable[str] = (), place: Place = NOWHERE) -> Failure:
    """For a caller that has already chosen the line that explains it."""
    return Failure(" ".join(mask(error).split())[:LONGEST_ERROR], tuple(map(mask, tests)), place)


def failure_in(text: str, tests: Iterable[str] = (), place: Place = NOWHERE) -> Failure:
    """From a test's failure text."""
    return failure_from_line(next(iter(worth_quoting(clues_in_failure(text))), ""), tests, place)


def quote_of(failure: Failure, source: str, url: str | None = None) -> Evidence | None:
    """The failure's error, cut to a quote's length around the words that matter."""
    quotes = distinct_quotes([Line(failure.error, source)] if failure.error else [])
    return Evidence(quotes[0].text, source, url) if quotes else None
