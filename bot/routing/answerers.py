"""Hands a question to the feature that declares its kind, or the type of what it names."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.clients.access import speaking_to
from bot.clients.sources import Sources
from bot.config.prow import Prows
from bot.engine.feature import QuestionKind, Routes
from bot.engine.question import ANYTHING, ATTACHED, BUG_QUEUE, BUG_TEXT, HEALTH, IN_PUBLIC, QUOTED, Question
from bot.features.regression.answer import triage_regression
from bot.formats import links
from bot.formats.links import DeadLink, RunLink
from bot.messages.joining import with_addition, with_merge_in_headline
from bot.model.errors import Unreadable
from bot.model.privacy import WORLD
from bot.model.report import Report
from bot.routing import names
from bot.routing.attached import triage_attached
from bot.routing.bug import triage_bug_text, triage_component
from bot.routing.linked import triage_pasted
from bot.routing.messages import UnreadableFile
from bot.routing.origins import origins_of
from bot.routing.parts import parts_of
from bot.routing.saved_records import noting_damage, read_record
from bot.routing.several import answer_each
from bot.routing.targets import features, find_target, references, targets_in
from bot.routing.text import find_in_text, is_pasted, quoted_failure

PASTED = "the pasted text"
NO_TEXT = "There is nothing here to look at. Give a Prow link, a PR, a bug key or the failing lines."


def routes() -> Routes:
    return Routes(features(), answer, has_target, about, find_target, references, is_pasted)


def answer(question: Question, sources: Sources) -> Iterable[Report]:
    """One report, or several that each improve on the last."""
    if _kind(question).is_lookup:
        return _answer_one(question, sources)
    question = replace(question, text=names.in_full(question.text, sources.policy.prows))
    if len(parts := parts_of(question, _kind(question), sources.policy)) > 1:
        return answer_each(parts, lambda part: _answer_one(part, sources))
    return _answer_one(question, sources)


def _answer_one(question: Question, sources: Sources) -> Iterable[Report]:
    kind = _kind(question)
    if audience := question.audience or kind.audience:
        sources = speaking_to(audience, sources)
    return (
        _annotated(replace(report, origins=origins_of(report, question, sources)), sources)
        for report in ask(question, sources)
    )


def ask(question: Question, sources: Sources) -> Iterable[Report]:
    """The reports of whoever answers this one question, without what other features add."""
    reports = _kind(question).answer(question, sources)
    return _anything(question, sources) if reports is None else reports


def _annotated(report: Report, sources: Sources) -> Report:
    report = with_merge_in_headline(report)
    for feature in features():
        report = with_addition(report, feature.annotate(report, sources)) if feature.annotate else report
    return report


def has_target(question: Question, prows: Prows) -> bool:
    """Whether the question says what it is about."""
    if _kind(question).is_lookup:
        return any(isinstance(links.parse_target(word), RunLink | DeadLink) for word in question.text.split())
    named = bool(question.text and _kind(question).named_in_words) or bool(names.find_test(question.text))
    return named or any(find_target(word, prows) for word in question.text.split())


def about(question: Question, topic: str, prows: Prows) -> Question:
    """The question, asked of another message."""
    if _kind(question).reads_text:
        return Question(question.kind, f"{topic}\n{question.text}".strip())
    link = next((url for url in links.find_urls(topic) if find_target(url, prows)), "")
    return Question(question.kind, f"{link} {question.text}".strip())


def _kind(question: Question) -> QuestionKind:
    own = {
        ANYTHING: QuestionKind(_anything, reads_text=True),
        ATTACHED: QuestionKind(triage_attached, reads_text=True),
        IN_PUBLIC: QuestionKind(_anything, audience=WORLD),
        BUG_TEXT: QuestionKind(triage_bug_text, audience=WORLD),
        BUG_QUEUE: QuestionKind(lambda asked, sources: triage_component(asked.text, sources, ask), True),
        QUOTED: QuestionKind(lambda asked, sources: [quoted_failure(asked.text, sources.policy)]),
    }
    return (own | {name: kind for feature in features() for name, kind in feature.questions.items()})[question.kind]


def _anything(question: Question, sources: Sources) -> Iterable[Report]:
    if not question.text.strip():
        raise Unreadable(NO_TEXT)
    try:
        if record := read_record(question.text, PASTED, sources):
            return [record]
    except Unreadable as error:
        raise UnreadableFile(PASTED, error) from error
    target = find_target(question.text, sources.policy.prows) or _mentioned(question.text, sources)
    if isinstance(target, DeadLink):
        raise Unreadable(target.reason)
    if isinstance(target, names.NamedTest):
        return _of_test(target, question.text, sources)
    if target:
        return _of_target(target, sources)
    if question.kind == ANYTHING and (repo := names.parse_bare_repository(question.text)):
        return ask(replace(question, kind=HEALTH, text=repo), sources)
    if len(question.text.split()) == 1 and "://" in question.text:
        raise Unreadable(links.UNKNOWN_LINK)
    return noting_damage(question.text, triage_pasted(question.text, sources))


def _of_target(target: object, sources: Sources) -> Iterable[Report]:
    kind = type(target)
    feature = next(feature for feature in features() if kind in feature.targets or kind in feature.documents)
    return (
        feature.targets[kind](target, sources)
        if kind in feature.targets
        else feature.documents[kind](target, sources, ask)
    )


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
    named = targets_in(text, sources.policy)
    return next(iter(named)) if named and find_in_text(text, sources.policy) is None else None
