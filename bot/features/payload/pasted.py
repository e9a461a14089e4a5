"""Payloads that a sentence or a bug's text names."""

import re
from collections.abc import Iterator

from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.features.payload.answer import triage_payload
from bot.formats.links import PayloadLink, find_links, find_payloads
from bot.formats.payload_names import VERSION, stream_of_version
from bot.model.report import Report
from bot.payloads import unread as problems

LONGEST_QUESTION = 400

_REJECTION = re.compile(
    r"\b(?:reject|blocked\b|blocking jobs?\b|payloads? (?:is |are |has |have )?fail)", re.IGNORECASE
)
_VERSION = re.compile(
    rf"(?<![\w.])(?P<version>{VERSION.pattern})(?:-(?P<architecture>[a-z]\w+))?(?![\w-]|\.\w)", re.ASCII
)


def payload_in(text: str, is_question: bool) -> PayloadLink | None:
    """The payload that a text is about. `is_question` says that the text is no bug and holds no failure of its own.

    Most bugs and logs give a tag only as the version in use, so there its line must speak of a rejection.
    """
    named = [link for line in text.splitlines() if _REJECTION.search(line) for link in find_payloads(line)]
    if is_question:
        named += [link for link in find_links(text) if isinstance(link, PayloadLink)]
        named += find_payloads(text) if len(text) <= LONGEST_QUESTION else []
    elif _REJECTION.search(text):
        named += [link for link in find_links(text) if isinstance(link, PayloadLink)]
    return _most_exact(named)


def triage_named_payload(question: Question, sources: Sources) -> Iterator[Report]:
    linked = [link for link in find_links(question.text) if isinstance(link, PayloadLink)]
    if not (link := _most_exact([*linked, *find_payloads(question.text)]) or _stable_release(question.text)):
        raise problems.no_payload_named()
    return triage_payload(link, sources)


def _stable_release(text: str) -> PayloadLink | None:
    """A bare version is too common in any text to name a payload, except after the command."""
    if not (named := _VERSION.search(text)):
        return None
    architecture = "arm64" if named["architecture"] == "aarch64" else named["architecture"] or ""
    return PayloadLink(stream_of_version(named["version"], architecture), named["version"])


def _most_exact(named: list[PayloadLink]) -> PayloadLink | None:
    return min(named, key=lambda link: not link.tag, default=None)
