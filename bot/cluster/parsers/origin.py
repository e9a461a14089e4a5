"""Where a record was read, so that a quote can link to it."""

from typing import NamedTuple

from bot.model.evidence import Evidence, quote


class QuoteOrigin(NamedTuple):
    source: str
    url: str | None = None

    def quote(self, text: str) -> Evidence:
        return quote(text, self.source, self.url)


class Excerpt(NamedTuple):
    """The lines of a log that a rule needs."""

    text: str
    origin: QuoteOrigin


PASTED = QuoteOrigin("pasted text")
TEST_OUTPUT = QuoteOrigin("test output")
