"""The workflows that offer a bug report and, after a confirmed click, create it once."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from bot.clients.access import may_show, openness, speaking_to
from bot.clients.jira import NotCreated
from bot.clients.retry import Retry, Transient
from bot.config.settings import Settings
from bot.engine.inbox import short_hash
from bot.engine.runtime import runtime
from bot.engine.slack_notice import tell
from bot.engine.slack_origin import SlackOrigin
from bot.engine.workflows import workflow
from bot.failures.key import failure_key
from bot.failures.owners import component_of
from bot.features.known.checking import refresh
from bot.features.known.choices import which_cause
from bot.features.known.commands import announce, editor, known_store, masked, sources_for, stored_report
from bot.features.known.entries import tie
from bot.features.known.fetch import frequency, prow_of, similar_bugs
from bot.features.known.fields import ISSUE_TYPE, USUAL_FIELDS, asked_fields, read_fields
from bot.features.known.filing_store import Filings
from bot.features.known.messages import filing as messages
from bot.features.known.orders import CREATE, OFFER, CreateOrder, OfferOrder
from bot.features.known.records import BugDraft
from bot.features.known.seen import failure_in_report, given_by, listed_failure, own_bug
from bot.index.known.recall import known_issues_of
from bot.index.known.records import KnownBug, KnownIssue, SeenFailure
from bot.messages.known import FILE_BUTTON
from bot.model.errors import BadRequest, TriageError
from bot.model.privacy import WORLD, TextOrigin, may_see
from bot.render import jira as markup
from bot.render import slack as render
from bot.store.database import Database


@workflow(OFFER, only_step="offer_bug")
def _offer_bug(request_id: str, order: OfferOrder) -> None:
    button = partial(render.button, FILE_BUTTON, "file_bug")
    try:
        if isinstance(order.about, str) and (asking := which_cause(order.about, stored_report(order.about), button)):
            tell(order.origin, asking, request_id)
            return
        _offer(
            given_by(_to_file(order.about, order.finding), sources_for(order.origin).audience), order.origin, request_id
        )
    except TriageError as error:
        tell(order.origin, render.notice(str(error)), request_id)


def _to_file(about: str | SeenFailure, finding: int | None) -> SeenFailure:
    if isinstance(about, SeenFailure):
        seen = masked(about)
    elif finding is not None:
        seen = listed_failure(stored_report(about), finding, runtime().settings.policy)
    elif own_bug(report := stored_report(about)):
        raise BadRequest(messages.IS_A_BUG)
    else:
        seen = failure_in_report(report)
    _refuse_if_private(seen)
    owner = component_of(seen.failure)
    return replace(seen, component=seen.component or (owner.name if owner and owner.source != "sig-tag" else ""))


def _refuse_if_private(seen: SeenFailure) -> None:
    """Raises BadRequest if the failure is from a private repository, and Unreadable if GitHub cannot say.

    What earlier releases stored has a `pull` and no origins.
    """
    origins = {*seen.origins, TextOrigin("repository", seen.pull.partition("#")[0])}
    for origin in origins:
        if (
            origin.kind == "repository"
            and origin.name
            and not may_see(WORLD, origin, openness(origin, runtime().sources))
        ):
            raise BadRequest(messages.PRIVATE)


def _known_issue(seen: SeenFailure) -> KnownIssue | None:
    return known_issues_of([seen.failure], runtime().sources.database).get(seen.failure)


def _is_filed(known: KnownIssue) -> bool:
    return known.bug.is_open and not known.is_guess


def _offer(seen: SeenFailure, origin: SlackOrigin, request_id: str) -> None:
    services, filings = runtime(), Filings(runtime().database)
    # Before the look-up: a bug that is created between the two must leave this draft with a used marker.
    marker = filings.marker_for(failure_key(seen.failure) or short_hash(seen.failure, seen.links))
    if (known := _known_issue(seen)) and _is_filed(known):
        announce(origin, request_id, [messages.already_filed(known.bug)])
        return
    prow, in_public = prow_of(seen, services.sources.policy.prows), speaking_to(WORLD, services.sources)
    body = messages.bug_text(seen, frequency(seen.failure, in_public), known)
    guessed = [known.bug] if known and known.bug.is_open else []
    if prow.bugs == "github":
        repo = seen.pull.partition("#")[0] or prow.repo_of_job(seen.job or seen.failure.place.job)
        announce(origin, request_id, messages.offer_for_github(seen, body, guessed, repo))
        return
    found, unread = similar_bugs(seen.failure, prow, services.sources)
    similar = [*guessed, *(bug for bug in found if bug.key not in {one.key for one in guessed})]
    ties = zip(messages.TIE_ACTIONS, similar if failure_key(seen.failure) else (), strict=False)
    buttons = [render.button(messages.it_is(bug), action, f"{request_id} {bug.key}") for action, bug in ties]
    # Words that are not public are filed by a person, who can restrict the bug.
    may_create = _may_create(services.settings) and may_show(seen.origins, in_public)
    fields = read_fields(seen, services.sources) if may_create else ()
    beyond_slack = [one.field.name for one in fields if not one.field.takes_one_entry]
    if may_create and not beyond_slack:
        buttons.append(render.button(messages.CREATE, messages.CREATE_ACTION, request_id))
    filings.put_draft(request_id, BugDraft(marker, seen, markup.comment(body), fields), services.clock())
    offer = messages.offer(seen, body, similar, unread, services.settings.policy.jira.create_url, prow.sippy)
    offer += [messages.needs_jiras_form(beyond_slack)] if beyond_slack else []
    announce(origin, request_id, offer, *([render.buttons(*buttons)] if buttons else []))


def draft_to_create(draft_id: str, origin: SlackOrigin, database: Database, settings: Settings) -> BugDraft:
    """The draft that the form shows. Raises BadRequest with the reason if this person cannot create it."""
    draft = _draft_for(origin, draft_id, Filings(database), settings)
    if bug := Filings(database).read(draft.marker).bug:
        raise BadRequest(messages.filed_since(bug))
    usual = asked_fields(USUAL_FIELDS, draft.seen.release, draft.seen.component)
    return replace(draft, fields=usual) if draft.fields is None else draft


def _draft_for(origin: SlackOrigin, draft_id: str, filings: Filings, settings: Settings) -> BugDraft:
    if not (_may_create(settings) and origin.user in settings.policy.jira.file_users):
        raise BadRequest(messages.NOT_ALLOWED)
    if not (draft := filings.draft(draft_id)):
        raise BadRequest(messages.DRAFT_GONE)
    return draft


def _may_create(settings: Settings) -> bool:
    policy = settings.policy.jira
    return (
        bool(settings.jira_url and settings.jira_token and policy.file_users and policy.projects) and not policy.dry_run
    )


@workflow(CREATE, only_step="create_bug")
def _create_bug(request_id: str, order: CreateOrder) -> None:
    origin, filings = order.origin, Filings(runtime().database)
    try:
        draft = _draft_for(origin, order.draft_id, filings, runtime().settings)
        is_ours = filings.read(draft.marker).click_id == request_id
        if not is_ours and (known := _known_issue(draft.seen)) and _is_filed(known):
            tell(origin, render.message([messages.already_filed(known.bug)]), request_id)
            return
        if not is_ours:
            _refuse_if_private(draft.seen)
        key = _created(draft, _fields(draft, order.entries), origin, request_id)
    except TriageError as error:
        tell(origin, render.notice(messages.not_created(error)), request_id)
        return
    filing, bug = filings.read(draft.marker), KnownBug(key, runtime().jira.browse_url(key))
    is_known = bool(failure_key(draft.seen.failure))
    if not filing.bug:
        if is_known:
            tie(draft.seen, key, replace(editor(origin, draft.marker), user=filing.user or origin.user), known_store())
            refresh(key)
        filings.done(draft.marker, key)
    if filing.click_id == request_id:
        announce(origin, request_id, [messages.created(bug, is_known)])
    else:
        tell(origin, render.message([messages.already_filed(bug)]), request_id)


def _created(draft: BugDraft, fields: dict[str, Any], origin: SlackOrigin, request_id: str) -> str:
    """The key of the bug that has the draft's marker as a label, which is created if there is none.

    Jira's search lags behind its writes. So after an attempt with no clear answer, nobody sends another until a
    search that began `index_seconds` later has found nothing.
    """
    services, filings = runtime(), Filings(runtime().database)
    policy = services.settings.policy

    def attempt() -> str:
        searched_at = time.time()
        if key := filings.read(draft.marker).bug or services.jira.issue_labelled(draft.marker):
            return key
        settled_before = searched_at - policy.jira.index_seconds
        if not filings.begin(draft.marker, request_id, origin.user, time.time(), settled_before):
            raise Transient("an earlier attempt has not shown up yet")
        try:
            return services.jira.create_issue(fields)
        except NotCreated as refusal:
            filings.refused(draft.marker)
            if refusal.retry_after is not None:
                raise Transient("HTTP 429", refusal.retry_after) from None
            raise

    return Retry(policy.limits, patient=True).call("Jira", attempt)


def _fields(draft: BugDraft, entries: Mapping[str, str] | None) -> dict[str, Any]:
    """The new bug's fields, as Jira takes them.

    A click that an earlier release took has no entries, and gets the defaults.
    """
    asked, seen = draft.fields, draft.seen
    if entries is None:
        asked = read_fields(seen, runtime().sources)
        entries = {one.field.id: one.default for one in asked}
    fields = USUAL_FIELDS if asked is None else [one.field for one in asked]
    return {
        **{field.id: field.value_of(entry) for field in fields if (entry := entries.get(field.id))},
        "project": {"key": runtime().settings.policy.jira.projects[0]},
        "issuetype": {"name": ISSUE_TYPE},
        "summary": messages.summary(seen),
        "description": draft.description,
        "labels": [draft.marker],
    }
