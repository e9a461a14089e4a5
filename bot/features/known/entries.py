"""Adding, listing and removing known issues, for Slack and the command line alike."""

from msgspec.structs import replace

from bot.clients.access import showable
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.features.known.analysis import may_be_shown
from bot.features.known.fetch import read_bug
from bot.features.known.messages import entries as messages
from bot.features.known.records import KnownIssue, KnownRequest, SeenFailure
from bot.features.known.store import KnownIssues
from bot.model.errors import BadRequest, Missing, Unreadable
from bot.model.failure import Failure
from bot.model.privacy import Openness, TextOrigin
from bot.render.outline import Paragraph


def add_entry(seen: SeenFailure, key: str, user: str, store: KnownIssues, sources: Sources, now: float) -> Paragraph:
    """Raises BadRequest with the reason for a refusal. Without Jira, the entry lacks only the bug's status."""
    if not (cause := failure_key(seen.failure)):
        raise BadRequest(messages.too_vague(seen.failure))
    if key.rpartition("-")[0] not in sources.policy.jira.projects:
        raise BadRequest(messages.outside_projects(key, sources.policy.jira.projects))
    bug, unread = store.bug(key), ""
    try:
        bug = read_bug(bug, sources)
        store.put_bug(bug, now)
    except Missing as error:
        raise BadRequest(str(error)) from error
    except Unreadable as error:
        unread = str(error)
    if bug.hidden:
        raise BadRequest(messages.restricted(key))
    if bug.closed and not bug.fixed_at:
        raise BadRequest(messages.closed_unfixed(bug))
    earlier = [one.bug for one in store.with_keys({cause}) if not one.is_guess and may_be_shown(one, now)]
    store.tie(seen, key, user, now)
    return messages.added(seen, bug, [other.key for other in earlier if other.key != key], unread)


def list_entries(store: KnownIssues, sources: Sources, now: float) -> list[KnownIssue]:
    """Those that people added first, and then by when they were last seen. Private text is left out."""
    issues = sorted((issue for issue in store.every() if may_be_shown(issue, now)), key=lambda issue: issue.is_guess)
    bugs: dict[TextOrigin, Openness] = {TextOrigin("bug", one.bug.key): "open" for one in issues if one.bug.status}
    whole = set(showable(issues, lambda issue: issue.seen.origins, sources, bugs))
    return [issue if issue in whole else replace(issue, seen=SeenFailure(Failure(), "")) for issue in issues]


def entries_named(request: KnownRequest, store: KnownIssues) -> list[KnownIssue]:
    """Raises BadRequest if there are none."""
    named = [one for one in store.every() if one.bug.key == request.bug or (request.text and one.id == request.text)]
    if not named:
        raise BadRequest(messages.no_such_entry(request.bug or request.text))
    return named
