"""An installation's ci-search, which greps its last two weeks of failed runs, and its bugs."""

from bot.clients.http import Http, Malformed, decode_answer, read_body
from bot.clients.retry import Retry
from bot.formats.ci_search import CiSearchAnswer, CiSearchQuery

SERVICE = "ci-search"
# It greps every file before it sends the first byte.
PATIENCE_SECONDS = 40


def ask_ci_search(address: str, query: CiSearchQuery, retry: Retry) -> CiSearchAnswer:
    """One line of each file that matches. Raises Unreadable."""
    http = Http(SERVICE, address, retry, patience=PATIENCE_SECONDS)
    try:
        body = http.fetch("/search", read_body, params=[*query.parameters, ("context", "0"), ("maxMatches", "1")])
    except Malformed:
        raise Malformed("ci-search does not accept that pattern (HTTP 400).") from None
    return decode_answer(SERVICE, body, CiSearchAnswer)
