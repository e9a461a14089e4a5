"""Hands a question to the feature that declares its kind, or the type of what it names."""

import re
from collections.abc import Iterable
from importlib import import_module

from msgspec.structs import replace

from bot.clients.access import speaking_to
from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.engine.feature import Feature, QuestionKind, Routes
from bot.engine.question import ANYTHING, Question
from bot.features import FEATURE_NAMES
from bot.features.paste.answer import triage_pasted
from bot.features.paste.messages import UnreadableFile
from bot.features.paste.saved_records import noting_damage, read_record
from bot.features.paste.text import find_in_text
from bot.features.regression.answer import triage_regression
from bot.formats import links
from bot.formats.links import BugLink, DeadLink, RunLink
from bot.model.errors import Unreadable
from bot.model.report import Report
from bot.routing import names
from bot.routing.origins import origins_of

PASTED = "the pasted text"
NO_TEXT = "There is nothing here to look at. Give a Prow link, a PR, a bug key or the failing lines."


def features() -> list[Feature]:
    return [import_module(f"bot.features.{name}.feature").FEATURE for name in FEATURE_NAMES]


def routes() -> Routes:
    return Routes(features(), answer, has_target, about, find_target, references)


def answer(question: Question, sources: Sources) -> Iterable[Report]:
    """One report, or several that each improve on the last."""
    question = replace(question, text=names.in_full(question.text))
    kind = _kind(question)
    if audience := question.audience or kind.audience:
        sources = speaking_to(audience, sources)
    reports = kind.answer(question, sources)
    return (
        annotated(replace(report, origins=origins_of(report, question, sources)), sources)
        for report in (_anything(question, sources) if reports is None else reports)
    )


def annotated(report: Report, sources: Sources) -> Report:
    for feature in features():
        report = feature.annotate(report, sources) if feature.annotate else report
    return report


def find_target(text: str) -> object | None:
    """What a request that is one reference names: a link, a key, a name, or something that one feature knows."""
    own = (feature.parse_target for feature in features() if feature.parse_target)
    parsers = [links.parse_target, names.parse_job, *own, names.find_test]
    return next(filter(None, (parse(names.in_full(text)) for parse in parsers)), None)


def references(text: str, policy: Policy) -> list[str]:
    """The links in any text, and then the keys and names in a sentence, each spelled so that `find_target` knows it."""
    found = [url for url in links.find_urls(text) if links.parse_link(url)]
    keys = re.findall(r"\b[A-Z][A-Z0-9]{1,19}-[0-9]{1,9}\b", text)
    found += [key for key in keys if key.rpartition("-")[0] in policy.jira.projects]
    if test := names.find_test(text):
        return [*found, test.name]
    words = names.in_full(text).split() if names.is_sentence(text) else []
    for word in (word.strip("`\"'()*.,;:!?") for word in words if "://" not in word):
        # "utf-8" has the shape of a key.
        target = find_target(word)
        if target and (not isinstance(target, BugLink) or target.key.rpartition("-")[0] in policy.jira.projects):
            found.append(word)
    return list(dict.fromkeys(found))


def has_target(question: Question) -> bool:
    """Whether the question says what it is about."""
    named = bool(question.text and _kind(question).named_in_words) or bool(names.find_test(question.text))
    return named or any(map(find_target, question.text.split()))


def about(question: Question, topic: str) -> Question:
    """The question, asked of another message."""
    if _kind(question).reads_text:
        return Question(question.kind, f"{topic}\n{question.text}".strip())
    link = next((url for url in links.find_urls(topic) if find_target(url)), "")
    return Question(question.kind, f"{link} {question.text}".strip())


def _kind(question: Question) -> QuestionKind:
    kinds = {name: kind for feature in features() for name, kind in feature.questions.items()}
    return QuestionKind(_anything, reads_text=True) if question.kind == ANYTHING else kinds[question.kind]


def _anything(question: Question, sources: Sources) -> Iterable[Report]:
    if not question.text.strip():
        raise Unreadable(NO_TEXT)
    try:
        if record := read_record(question.text, PASTED, sources):
            return [record]
    except Unreadable as error:
        raise UnreadableFile(PASTED, error) from error
    target = find_target(question.text) or _mentioned(question.text, sources)
    if isinstance(target, DeadLink):
        raise Unreadable(target.reason)
    if isinstance(target, names.NamedTest):
        return _of_test(target, question.text, sources)
    if target:
        answerers = {kind: answerer for feature in features() for kind, answerer in feature.targets.items()}
        return answerers[type(target)](target, sources)
    if len(question.text.split()) == 1 and "://" in question.text:
        raise Unreadable(links.UNKNOWN_LINK)
    return noting_damage(question.text, triage_pasted(question.text, sources))


def _of_test(test: names.NamedTest, text: str, sources: Sources) -> Iterable[Report]:
    """A name that Sippy cannot answer for may be one with its error after it."""
    try:
        return [triage_regression(test.name, sources)]
    except Unreadable:
        if find_in_text(text, sources.policy) is None:
            raise
        return triage_pasted(text, sources)


def _mentioned(text: str, sources: Sources) -> object | None:
    """The one thing that a sentence such as "why is OCPBUGS-1 red?" is about. Linked runs are read with the text."""
    if any(isinstance(link, RunLink) for link in links.find_links(text)):
        return None
    named = references(text, sources.policy)
    return find_target(named[0]) if named and find_in_text(text, sources.policy) is None else None
