"""Answers from the index, and from ci-search where the index cannot."""

from collections.abc import Iterator

from bot.clients.sources import Sources
from bot.features.search import parsers
from bot.features.search.from_ci_search import from_ci_search, installation_for, page_of
from bot.features.search.from_index import ask_index
from bot.features.search.messages import search_report
from bot.features.search.records import FromIndex, SearchRequest
from bot.formats.ci_search import parse_search_link
from bot.formats.links import RunLink, parse_target
from bot.model.report import Report
from bot.runs.diagnose import diagnose_run
from bot.runs.locate import locate_run


def request_in(text: str, sources: Sources) -> SearchRequest:
    """A run's link stands for its error."""
    if link := parse_search_link(text):
        return parsers.of_link(link)
    if isinstance(run := parse_target(text), RunLink) and run.job:
        return parsers.of_failure(diagnose_run(locate_run(run, sources), sources).found.failure)
    return parsers.parse_search(text, sources.policy)


def triage_search(request: SearchRequest, sources: Sources) -> Iterator[Report]:
    """The index's answer comes first, since ci-search can take most of a minute."""
    own = ask_index(request, sources)
    prow = installation_for(request, own.coverage, sources.policy)
    if not prow or _is_enough(own, request):
        yield search_report(request, own, None, page_of(request, prow) if prow else "")
        return
    if own.matches.runs:
        yield search_report(request, own, None, page_of(request, prow))
    outside = from_ci_search(request, prow, sources)
    yield search_report(request, own, outside, outside.page)


def _is_enough(own: FromIndex, request: SearchRequest) -> bool:
    """Whether the index has the words or their cause, and follows any repository that was named."""
    is_followed = not own.repo or bool(own.coverage.of(own.repo))
    return bool(own.matches.runs) and own.matches.kind != "words" and is_followed and not request.link
