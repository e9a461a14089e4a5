"""Adding, listing, removing and restoring known issues, for Slack and the command line alike.

A change is recorded before it is made, so a request that is repeated finds its record and makes the same change.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bot.clients.access import showable
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.known.messages import changes as change_messages
from bot.features.known.messages import entries as messages
from bot.features.known.records import KnownRequest
from bot.index.known.bugs import read_bug
from bot.index.known.matching import may_be_shown
from bot.index.known.records import Editor, KnownBug, KnownChange, KnownIssue, SeenFailure
from bot.index.known.store import KnownIssues
from bot.model.errors import BadRequest, Missing, Unreadable
from bot.model.failure import Failure
from bot.model.privacy import Openness, TextOrigin
from bot.render.outline import Paragraph


def add_entry(seen: SeenFailure, key: str, by: Editor, store: KnownIssues, sources: Sources) -> Paragraph:
    """Raises BadRequest with the reason for a refusal. Without Jira, the entry lacks only the bug's status."""
    if not failure_key(seen.failure):
        raise BadRequest(messages.too_vague(seen.failure))
    if key.rpartition("-")[0] not in sources.policy.jira.projects:
        raise BadRequest(messages.outside_projects(key, sources.policy.jira.projects))
    bug, unread = store.bug(key), ""
    try:
        bug = read_bug(bug, sources)
        store.put_bug(bug, by.at)
    except Missing as error:
        raise BadRequest(str(error)) from error
    except Unreadable as error:
        unread = str(error)
    if bug.hidden:
        raise BadRequest(messages.restricted(key))
    if bug.closed and not bug.fixed_at:
        raise BadRequest(messages.closed_unfixed(bug))
    change = for_display(tie(seen, key, by, store), store, sources)
    replaced = [one.bug.key for one in change.gone if may_be_shown(one, by.at)]
    return [*messages.added(seen, bug, replaced, unread), *([change_messages.how_to_undo(change)] if replaced else [])]


def tie(seen: SeenFailure, bug: str, by: Editor, store: KnownIssues) -> KnownChange:
    """Whoever confirms an entry joins those who hear of its changes, and does not take it over."""
    key = failure_key(seen.failure)
    tied = [one for one in store.with_keys({key}) if not one.is_guess]
    entry = KnownIssue(key, KnownBug(bug), seen, "person", by.user, by.at)
    if same := next((one for one in tied if one.bug.key == bug), None):
        entry = replace(same, seen=replace(same.seen, tied_in=same.listeners))
    tied_in = tuple(dict.fromkeys(filter(None, (*entry.seen.tied_in, by.channel))))
    entry = replace(entry, seen=replace(entry.seen, tied_in=tied_in))
    gone = tuple(one for one in tied if one.bug.key != bug)
    return _apply(
        KnownChange(by.change_id, "confirm" if same else "add", by.user, by.channel, by.at, gone, (entry,)), store
    )


def remove_entries(request: KnownRequest, by: Editor, store: KnownIssues) -> Paragraph:
    change = store.changes.get(by.change_id) or KnownChange(
        by.change_id, "remove", by.user, by.channel, by.at, gone=tuple(entries_named(request, store))
    )
    _apply(change, store)
    return [*messages.removed(request, len(change.gone)), change_messages.how_to_undo(change)]


def undo(request: KnownRequest, by: Editor, store: KnownIssues, sources: Sources) -> Paragraph:
    """Brings back what a change took away, in place of whatever has come since, and takes away what it added."""
    if not (change := store.changes.get(by.change_id)):
        earlier = _change_named(request, by, store)
        present = store.with_keys({one.key for one in (*earlier.gone, *earlier.made)})
        back = tuple(one for one in earlier.gone if (one.id, one.source) not in {(p.id, p.source) for p in present})
        added = {one.id for one in earlier.made if earlier.action != "confirm"}
        retied = {one.key for one in back if not one.is_guess}
        gone = tuple(one for one in present if one.id in added or (one.key in retied and not one.is_guess))
        if not (back or gone):
            raise BadRequest(change_messages.NOTHING_TO_UNDO)
        change = KnownChange(by.change_id, "undo", by.user, by.channel, by.at, gone, back)
    return change_messages.undone(for_display(_apply(change, store), store, sources))


def list_entries(store: KnownIssues, sources: Sources, now: float) -> list[KnownIssue]:
    """Those that people added first, and then by when they were last seen."""
    issues = sorted((issue for issue in store.every() if may_be_shown(issue, now)), key=lambda issue: issue.is_guess)
    return _without_private_text(issues, sources)


def list_changes(request: KnownRequest, store: KnownIssues, sources: Sources, most: int | None) -> list[KnownChange]:
    """The newest first: all, or those to the bug or the entry that the request names."""
    wanted = [change for change in store.changes.newest() if _touches(change, request)]
    return [for_display(change, store, sources) for change in wanted[:most]]


def for_display(change: KnownChange, store: KnownIssues, sources: Sources) -> KnownChange:
    """The change with its bugs' present states, and only the text that the audience may see."""

    def current(issues: Iterable[KnownIssue]) -> tuple[KnownIssue, ...]:
        return tuple(_without_private_text([replace(one, bug=store.bug(one.bug.key)) for one in issues], sources))

    return replace(change, gone=current(change.gone), made=current(change.made))


def entries_named(request: KnownRequest, store: KnownIssues) -> list[KnownIssue]:
    """Raises BadRequest if there are none, or if a shortened id fits several."""
    named = [one for one in store.every() if _is_named(one, request)]
    if not named:
        raise BadRequest(messages.no_such_entry(request.bug or request.text))
    if request.text and len(named) > 1:
        raise BadRequest(messages.several_entries(request.text, len(named)))
    return named


def _apply(change: KnownChange, store: KnownIssues) -> KnownChange:
    """The record holds only the bugs' keys, since a bug may be restricted later."""
    gone, made = (tuple(replace(one, bug=KnownBug(one.bug.key)) for one in side) for side in (change.gone, change.made))
    store.changes.add(replace(change, gone=gone, made=made))
    change = store.changes.get(change.id) or change
    for issue in change.made:
        store.put(issue, change.at)
    for issue in change.gone:
        store.remove(issue, change.user, change.at)
    return change


def _change_named(request: KnownRequest, by: Editor, store: KnownIssues) -> KnownChange:
    """By its id, or else the last one to the bug or the entry, or with no name the asker's own last."""
    if request.text and (change := store.changes.get(request.text)):
        return change
    name = request.bug or request.text
    for change in store.changes.newest():
        if _touches(change, request) if name else change.user == by.user:
            return change
    raise BadRequest(change_messages.no_such_change(name))


def _is_named(issue: KnownIssue, request: KnownRequest) -> bool:
    return issue.id.startswith(request.text) if request.text else request.bug in ("", issue.bug.key)


def _touches(change: KnownChange, request: KnownRequest) -> bool:
    return any(_is_named(one, request) for one in (*change.gone, *change.made))


def _without_private_text(issues: Sequence[KnownIssue], sources: Sources) -> list[KnownIssue]:
    bugs: dict[TextOrigin, Openness] = {
        TextOrigin("bug", one.bug.key): "open" if one.bug.status else "unanswered" for one in issues
    }
    whole = set(showable(issues, lambda issue: issue.seen.origins, sources, bugs))
    return [issue if issue in whole else replace(issue, seen=SeenFailure(Failure(), "")) for issue in issues]
