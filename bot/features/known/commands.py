"""The workflows that change the known issues from Slack, and the one that keeps their bugs' states fresh."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from dbos import DBOS

from bot.clients.access import speaking_to
from bot.clients.slack import SlackRefused
from bot.clients.sources import Sources
from bot.engine import analysis
from bot.engine.inbox import Submission, short_hash
from bot.engine.question import ANYTHING, Question
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.slack_origin import SlackOrigin, tell
from bot.features.known.analysis import DAY
from bot.features.known.entries import add_entry, entries_named, list_entries
from bot.features.known.fetch import read_bug
from bot.features.known.filing_store import Filings
from bot.features.known.messages import entries as messages
from bot.features.known.orders import CHECK, KNOWN_COMMAND, MARK, KnownOrder, MarkOrder
from bot.features.known.records import KnownBug, SeenFailure
from bot.features.known.seen import failure_in_report, given_by
from bot.features.known.store import KnownIssues
from bot.model.errors import BadRequest, Missing, TriageError
from bot.model.privacy import Audience
from bot.model.report import Report
from bot.render import slack as render
from bot.render.outline import Paragraph
from bot.text.masking import mask_all

log = logging.getLogger(__name__)

CHECK_SECONDS = 900


def known_store() -> KnownIssues:
    return KnownIssues(runtime().database)


def sources_for(origin: SlackOrigin) -> Sources:
    return speaking_to(Audience("conversation", origin.channel), runtime().sources)


def stored_report(answer_id: str) -> Report:
    """Waits for the final verdict, whose cause may be deeper than the first one's."""
    answer = runtime().answers.read(answer_id)
    if answer.report and not answer.final:
        answer = analysis.wait(answer_id, final=True)
    if not answer.report:
        raise BadRequest(answer.error or TOO_OLD)
    return answer.report


def masked(seen: SeenFailure) -> SeenFailure:
    return msgspec.convert(mask_all(msgspec.to_builtins(seen)), SeenFailure)


def announce(origin: SlackOrigin, marker: str, paragraphs: list[Paragraph], *last: render.Block) -> None:
    """Posts for everyone to read, or to the asker alone where the bot cannot post."""
    message = render.message(paragraphs, *last, render.asked_by(origin.user))
    try:
        runtime().slack.post(origin.channel, message, marker, origin.thread_ts)
    except SlackRefused:
        tell(origin, message, f"{marker}-private")


@DBOS.workflow(name=MARK.name)
def known_mark(order: dict[str, Any]) -> None:
    _mark(str(DBOS.workflow_id), order)


@DBOS.step(name="mark_known")
def _mark(request_id: str, plain: dict[str, Any]) -> None:
    order = msgspec.convert(plain, MarkOrder)
    try:
        if isinstance(order.about, SeenFailure):
            seen = masked(order.about)
        elif draft := Filings(runtime().database).draft(order.about):
            seen = draft.seen
        else:
            seen = failure_in_report(stored_report(order.about))
        _add(seen, order.bug, order.origin, request_id)
    except BadRequest as error:
        tell(order.origin, render.notice(str(error)), request_id)


@DBOS.workflow(name=KNOWN_COMMAND.name)
def known_command(order: dict[str, Any]) -> None:
    request_id = str(DBOS.workflow_id)
    if count := _carry_out(request_id, order):
        _remove(request_id, order, count)


@DBOS.step(name="obey_known_command")
def _carry_out(request_id: str, plain: dict[str, Any]) -> int:
    """Returns how many entries are to be removed, which a repeat of the removing step could no longer count."""
    order, store = msgspec.convert(plain, KnownOrder), known_store()
    request, origin = order.request, order.origin
    try:
        if request.action == "remove":
            return len(entries_named(request, store))
        if request.action == "list":
            issues = list_entries(store, sources_for(origin), runtime().clock())
            names = _names({issue.added_by for issue in issues[: messages.MOST_IN_SLACK] if not issue.is_guess})
            listing = messages.listing(issues, names, messages.MOST_IN_SLACK)
            tell(origin, render.message(listing), request_id)
        else:
            answer_id = analysis.start(Question(ANYTHING, request.text), request_id)
            analysis.wait(answer_id, final=True)
            _add(failure_in_report(stored_report(answer_id)), request.bug, origin, request_id)
    except BadRequest as error:
        tell(origin, render.notice(str(error)), request_id)
    return 0


def _names(users: set[str]) -> dict[str, str]:
    """Names and not mentions, so that a list calls nobody."""
    return {user: name for user in users if (name := runtime().slack.real_name(user))}


@DBOS.step(name="remove_known")
def _remove(request_id: str, plain: dict[str, Any], count: int) -> None:
    order, store = msgspec.convert(plain, KnownOrder), known_store()
    with suppress(BadRequest):
        for issue in entries_named(order.request, store):
            store.remove(issue, order.origin.user, runtime().clock())
    announce(order.origin, request_id, [messages.removed(order.request, count)])


def _add(seen: SeenFailure, bug: str, origin: SlackOrigin, request_id: str) -> None:
    sources = sources_for(origin)
    added = add_entry(given_by(seen, sources.audience), bug, origin.user, known_store(), sources, runtime().clock())
    announce(origin, request_id, [added])


def due(now: float) -> Iterator[Submission]:
    """A check every quarter of an hour while there is a bug to check, and one more for each new entry."""
    newest = known_store().last_added_at()
    if newest or _bugs_of_signatures():
        yield Submission(CHECK, f"known-check-{now // CHECK_SECONDS:.0f}-{short_hash(newest)[:8]}", now)


@DBOS.workflow(name=CHECK.name)
def known_check_bugs(due_at: float) -> None:
    _check_bugs(due_at)


@DBOS.step(name="check_known_bugs")
def _check_bugs(due_at: float) -> None:
    store = known_store()
    bugs = {key: store.bug(key) for key in _bugs_of_signatures()} | {one.bug.key: one.bug for one in store.every()}
    checked_at = store.checked_at()
    try:
        for key, bug in sorted(bugs.items(), key=lambda item: checked_at.get(item[0], 0)):
            if due_at - checked_at.get(key, 0) > (DAY if bug.closed else CHECK_SECONDS / 2):
                store.put_bug(_now(bug), due_at)
    except TriageError as error:
        log.info("The known issues' bugs keep their last status: %s", error)
    store.forget_lapsed(due_at)


def _now(bug: KnownBug) -> KnownBug:
    try:
        return read_bug(bug, runtime().sources)
    except Missing:
        return KnownBug(bug.key, hidden=True)


def _bugs_of_signatures() -> set[str]:
    policy = runtime().settings.policy
    return {one.bug for one in policy.signatures if one.bug.rpartition("-")[0] in policy.jira.projects}
