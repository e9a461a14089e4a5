"""The workflows that change the known issues from Slack."""

from functools import partial

import msgspec

from bot.clients.access import speaking_to
from bot.clients.slack import SlackRefused
from bot.clients.sources import Sources
from bot.engine import analysis
from bot.engine.question import ANYTHING, Question
from bot.engine.runtime import runtime
from bot.engine.slack_buttons import TOO_OLD
from bot.engine.slack_notice import tell
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import step, workflow
from bot.features.known import change_notices
from bot.features.known.choices import CAUSE_MARK, narrowed, which_cause
from bot.features.known.entries import add_entry, entries_named, list_changes, list_entries, remove_entries, undo
from bot.features.known.filing_store import Filings
from bot.features.known.messages import entries as messages
from bot.features.known.messages.changes import history
from bot.features.known.messages.filing import TIE_ACTIONS
from bot.features.known.orders import KNOWN_COMMAND, MARK, KnownOrder, MarkOrder
from bot.features.known.seen import failure_in_report, given_by
from bot.index.known.records import Editor, SeenFailure
from bot.index.known.store import KnownIssues
from bot.model.errors import BadRequest
from bot.model.privacy import Audience
from bot.model.report import Report
from bot.render import slack as render
from bot.render.outline import Paragraph
from bot.text.masking import mask_all


def known_store() -> KnownIssues:
    return KnownIssues(runtime().database)


def sources_for(origin: SlackOrigin) -> Sources:
    return speaking_to(Audience("conversation", origin.channel), runtime().sources)


def editor(origin: SlackOrigin, request_id: str) -> Editor:
    return Editor(request_id, origin.user, origin.channel, runtime().clock())


def stored_report(answer_id: str) -> Report:
    """An answer's report. It waits for the final one, whose cause may be deeper than the first one's.

    The id may end in the number of one of its causes.
    """
    answer_id, _, cause = answer_id.partition(CAUSE_MARK)
    answer = runtime().answers.read(answer_id)
    if answer.report and not answer.final:
        answer = analysis.wait(answer_id, final=True)
    if not answer.report:
        raise BadRequest(answer.error or TOO_OLD)
    return narrowed(answer.report, cause) if cause else answer.report


def masked(seen: SeenFailure) -> SeenFailure:
    return msgspec.convert(mask_all(msgspec.to_builtins(seen)), SeenFailure)


def start_change_notices() -> None:
    """Starts the notices that a change has made due, without waiting for the schedule."""
    for submission in change_notices.due(runtime().clock()):
        runtime().inbox.submit(*submission)


def announce(origin: SlackOrigin, marker: str, paragraphs: list[Paragraph], *last: render.Block) -> None:
    """Posts for everyone to read, or to the asker alone where the bot cannot post."""
    message = render.message(paragraphs, *last, render.asked_by(origin.user))
    try:
        runtime().slack.post(origin.channel, message, marker, origin.thread_ts)
    except SlackRefused:
        tell(origin, message, f"{marker}-private")


def _tie_button(bug: str, about: str) -> render.Block:
    return render.button(f"It is {bug}", TIE_ACTIONS[0], f"{about} {bug}")


@workflow(MARK, only_step="mark_known")
def _mark(request_id: str, order: MarkOrder) -> None:
    try:
        if isinstance(order.about, SeenFailure):
            seen = masked(order.about)
        elif draft := Filings(runtime().database).draft(order.about):
            seen = draft.seen
        elif asking := which_cause(order.about, stored_report(order.about), partial(_tie_button, order.bug)):
            tell(order.origin, asking, request_id)
            return
        else:
            seen = failure_in_report(stored_report(order.about))
        _add(seen, order.bug, order.origin, request_id)
    except BadRequest as error:
        tell(order.origin, render.notice(str(error)), request_id)


@workflow(KNOWN_COMMAND)
def _known_command(request_id: str, order: KnownOrder) -> None:
    if count := _carry_out(request_id, order):
        _remove(request_id, order, count)


@step("obey_known_command")
def _carry_out(request_id: str, order: KnownOrder) -> int:
    """Does what the command asks, but for removing: it returns how many entries the next step is to remove."""
    store = known_store()
    request, origin = order.request, order.origin
    try:
        if request.action == "remove":
            return len(entries_named(request, store))
        if request.action == "list":
            issues = list_entries(store, sources_for(origin), runtime().clock())
            names = _names({issue.added_by for issue in issues[: messages.MOST_IN_SLACK] if not issue.is_guess})
            listing = messages.listing(issues, names, messages.MOST_IN_SLACK)
            tell(origin, render.message(listing), request_id)
        elif request.action == "history":
            changes = list_changes(request, store, sources_for(origin), messages.MOST_IN_SLACK)
            tell(origin, render.message(history(changes, _names({one.user for one in changes}))), request_id)
        elif request.action == "undo":
            announce(origin, request_id, [undo(request, editor(origin, request_id), store, sources_for(origin))])
            start_change_notices()
        else:
            answer_id = analysis.start(Question(ANYTHING, request.text), request_id)
            analysis.wait(answer_id, final=True)
            _add(failure_in_report(stored_report(answer_id)), request.bug, origin, request_id)
    except BadRequest as error:
        tell(origin, render.notice(str(error)), request_id)
    return 0


def _names(users: set[str]) -> dict[str, str]:
    """The users' names, which a list shows in place of mentions so that it calls nobody."""
    return {user: name for user in users if (name := runtime().slack.real_name(user))}


@step("remove_known")
def _remove(request_id: str, order: KnownOrder, count: int) -> None:
    try:
        said = remove_entries(order.request, editor(order.origin, request_id), known_store())
    except BadRequest:  # another request has removed them since
        said = messages.removed(order.request, count)
    announce(order.origin, request_id, [said])
    start_change_notices()


def _add(seen: SeenFailure, bug: str, origin: SlackOrigin, request_id: str) -> None:
    sources = sources_for(origin)
    added = add_entry(given_by(seen, sources.audience), bug, editor(origin, request_id), known_store(), sources)
    announce(origin, request_id, [added])
    start_change_notices()
