"""Has each feature look up its part of what a bug names, and the bug feature say what of that is news."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from bot.clients.access import speaking_to
from bot.clients.sources import Sources
from bot.engine.feature import Ask
from bot.engine.question import Question
from bot.features.bug.assess import BugCase, conclude, is_looked_up, open_case
from bot.features.payload.answer import triage_payload
from bot.features.regression.answer import triage_named_regression
from bot.model.errors import Unread, Unreadable
from bot.model.privacy import TextOrigin
from bot.model.report import Report, Subject
from bot.routing import messages
from bot.routing.attached import triage_attached
from bot.routing.text import as_reply, find_in_text


def triage_bug_text(question: Question, sources: Sources) -> Iterator[Report]:
    bug = question.subject or Subject("bug")
    sources = speaking_to(sources.audience, sources, given=TextOrigin("bug", bug.title))
    case = open_case(question, sources)
    report = conclude(case, _looked_up(case, sources.without_model() if question.in_bulk else sources), sources)
    if report.verdict == messages.NOTHING_FOUND.verdict and case.unreadable and not case.linked:
        raise messages.unreadable_runs(_unread_runs(case), next(iter(case.unreadable.values())))
    # A run keeps its own title and link, which the verdict refers to.
    yield replace(report, subject=report.subject if report.subject.kind == "run" else bug, bug=bug.title)


def triage_component(name: str, sources: Sources, ask: Ask) -> Iterable[Report]:
    from bot.features.bug.queue import triage_queue  # it loads the database's library

    return triage_queue(name, sources, ask)


def _looked_up(case: BugCase, sources: Sources) -> Report:
    """The report on the bug's regression, or else on its run, its files, its payload or what it quotes."""
    mentions, fields = case.mentions, case.fields
    found = _quoted(case, sources)
    if not fields.clone_of:  # its links are its original's, and lead to another release
        asked = replace(case.question, text=case.text_to_follow, fixed_at=case.live_at or None)
        *_, written = triage_attached(asked, sources, case.key)
        is_of_bug = written.regression_state or is_looked_up(written, case) or written.findings
        found = written if is_of_bug and case.is_meant(written) else replace(found, unread=written.unread)
    unread = [*found.unread, *_unread_runs(case)]
    if found.regression_state == "" and sources.policy.uses_sippy and not sources.offline:
        numbers = () if fields.clone_of else mentions.regressions
        named, missed = triage_named_regression(
            numbers, case.tests, fields.release, sources, case.live_at or None, case.key
        )
        found, unread = named or found, [*unread, *missed]
    if not (found.regression_state or is_looked_up(found, case) or fields.clone_of) and mentions.payloads:
        try:
            *_, payload = triage_payload(mentions.payloads[0], sources)
            found = payload if payload.diagnosis and case.is_meant(payload) else found
        except Unreadable as error:
            unread.append(Unread.because(mentions.payloads[0].tag, error))
    return replace(found, unread=tuple(dict.fromkeys([*found.unread, *unread])))


def _quoted(case: BugCase, sources: Sources) -> Report:
    """Only what tools wrote is read for a cause. A heading or a sentence may have an error's words."""
    output = case.mentions.output
    return as_reply(find_in_text(output, sources.policy) if output else None, case.question.text)


def _unread_runs(case: BugCase) -> list[Unread]:
    return [messages.unread_run(link.id, error) for link, error in case.unreadable.items()]
