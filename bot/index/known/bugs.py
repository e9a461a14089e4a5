"""Reads a bug's state from Jira, and keeps it so that a verdict never waits for Jira."""

import logging

from bot.clients.access import may_show_bug
from bot.clients.sources import Sources
from bot.formats.jira_issue import FIXED_STATUSES, JiraIssue
from bot.index.known.matching import release_in, release_of_bug
from bot.index.known.records import KnownBug
from bot.index.known.store import KnownIssues
from bot.model.errors import Denied, Missing, TriageError
from bot.text.masking import mask

log = logging.getLogger(__name__)


def read_bug(earlier: KnownBug, sources: Sources) -> KnownBug:
    """Raises Missing if it is gone. Data Center answers 403 for a bug that the bot may not see, and Cloud 404."""
    jira = sources.jira
    try:
        issue = jira.issue(earlier.key)
    except (Missing, Denied) as error:
        jira.whoami()  # with a bad token, every bug would look like this
        if isinstance(error, Missing):
            raise
        return KnownBug(earlier.key, hidden=True)
    if not may_show_bug(issue, sources):
        return KnownBug(earlier.key, hidden=True)
    fixed_at = None
    if issue.fixed:
        fixed_at = jira.status_reached_at(issue.key, FIXED_STATUSES) or issue.resolved_at or earlier.fixed_at
    return known_bug(earlier.key, issue, jira.browse_url(issue.key), fixed_at)


def known_bug(key: str, issue: JiraIssue, url: str, fixed_at: float | None = None) -> KnownBug:
    """`key` is the one that the bug is known by, which a move does not change."""
    releases = {release_in(version) for version in (*issue.target_versions, *issue.fix_versions)} - {""}
    return KnownBug(
        key,
        url,
        mask(issue.summary),
        issue.status,
        issue.closed,
        fixed_at,
        tuple(sorted(releases)),
        created=issue.created or 0,
        release=release_of_bug(issue),
        clone_of=issue.clone_of,
    )


def refresh_bug(key: str, store: KnownIssues, sources: Sources, now: float) -> bool:
    """Reads one bug, and says whether Jira answered. If it did not, the last state stands."""
    earlier, checked_at = store.bug(key), store.checked_at(key).get(key)
    try:
        bug, is_read = read_bug(earlier, sources), True
    except Missing:
        bug, is_read = KnownBug(key, hidden=True), True
    except TriageError as error:
        log.info("%s keeps its last status: %s", key, error)
        bug, is_read = earlier, False
    # A webhook that came during the read knows better. A failed read is dated too, so that others go first next time.
    if store.checked_at(key).get(key) == checked_at:
        store.put_bug(bug, now)
    return is_read
