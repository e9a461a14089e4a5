"""The CI bugs of a digest's components that have moved in their owner's queue."""

from collections.abc import Sequence
from typing import get_args

from bot.clients.access import may_show_bug
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.digest.analysis.records import MovedBug
from bot.formats.jira_issue import JiraIssue, is_within
from bot.model.bug import QueueGroup

MOST_READ = 60


def moved_bugs(components: Sequence[str], since: float, sources: Sources) -> tuple[MovedBug, ...]:
    """Each is read from Jira again, so that one that is now restricted, or that Jira cannot vouch for, is left out."""
    if not (sources.database and sources.settings.jira_url):
        return ()
    from bot.store.bugs import Bugs

    records = Bugs(sources.database).changed_since(since)
    keys = [key for key, record in records.items() if is_within(record.components, components)][:MOST_READ]
    moved = []
    for key, issue in zip(keys, in_parallel(lambda key: sources.jira.issue(key), keys), strict=True):
        if isinstance(issue, JiraIssue) and may_show_bug(issue, sources) and is_within(issue.components, components):
            standing = records[key].standing
            group = "closed" if issue.closed or not standing else standing.group
            failed = standing.trend.week_failed if standing and standing.trend else 0
            moved.append(MovedBug(issue.key, sources.jira.browse_url(issue.key), issue.summary, group, failed))
    told = (bug for bug in moved if bug.group not in ("waiting", "untraced"))
    return tuple(sorted(told, key=lambda bug: (get_args(QueueGroup).index(bug.group), -bug.failed_runs)))
