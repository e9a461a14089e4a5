"""Answers `/triage search`, and a ci-search link."""

from collections.abc import Iterable

from bot.clients.sources import Sources
from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.engine.question import Question
from bot.formats.ci_search import CiSearchQuery, parse_search_link
from bot.model.report import Report


def _search(question: Question, sources: Sources) -> Iterable[Report]:
    from bot.features.search.answer import request_in, triage_search

    return triage_search(request_in(question.text, sources), sources)


def _link(link: CiSearchQuery, sources: Sources) -> Iterable[Report]:
    from bot.features.search.answer import triage_search
    from bot.features.search.parsers import of_link

    return triage_search(of_link(link), sources)


FEATURE = Feature(
    questions={"search": QuestionKind(_search, named_in_words=True)},
    targets={CiSearchQuery: _link},
    parse_target=parse_search_link,
    commands=(
        SlackCommand(
            "search",
            "<words> [repo=org/repo or job=NAME]",
            "Where else this error is: how often, in which jobs and PRs, since when, with which bug.",
            ("no space left on device", "failed to fetch blobs repo=kubevirt/kubevirt"),
            examples_in_overview=False,
            takes_any_text=True,
        ),
    ),
)
