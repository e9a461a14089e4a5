"""A component's open CI bugs, each with where it stands."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from bot.clients.access import may_show_bug, showable
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.engine.feature import Ask
from bot.features.bug.analysis.queue import QueuedBug, sorted_queue, with_duplicates
from bot.features.bug.answer import bug_question, bug_text
from bot.features.bug.messages import problems
from bot.features.bug.messages.queue import queue_report
from bot.features.bug.parsers.signs import is_about_ci
from bot.formats.jira_issue import JiraIssue, is_within
from bot.index.known.bugs import known_bug
from bot.model.bug import BugStanding
from bot.model.errors import BadRequest, Missing, Unread, Unreadable
from bot.model.privacy import TextOrigin
from bot.model.report import Report
from bot.store.bugs import BugRecord, Bugs

LONGEST_NAME = 255
MOST_LISTED = 1000
# Bugs that the daily check has not reached are looked at while the asker waits.
MOST_LOOKED_AT = 20
AT_ONCE = 4
FRESH_SECONDS = 2 * 86_400


def triage_queue(name: str, sources: Sources, ask: Ask) -> Iterable[Report]:
    """Jira is asked for the list each time, so that a bug that has been restricted, moved or closed is not in it."""
    components = _components(name, sources)
    listed = sources.jira.open_issues(sources.policy.jira.projects, components)
    public = [issue for issue, _ in zip(listed, range(MOST_LISTED), strict=False) if may_show_bug(issue, sources)]
    public = [issue for issue in public if is_within(issue.components, components)]
    records = Bugs(sources.database).read_all([issue.id for issue in public]) if sources.database else {}
    stored = {issue.key: records.get(issue.id, BugRecord()) for issue in public}
    prows, oldest = sources.policy.prows, time.time() - FRESH_SECONDS
    issues = [one for one in public if stored[one.key].standing or is_about_ci(bug_text(one), one.labels, prows)]
    standings = {key: record.standing for key, record in stored.items()}
    stale = [one for one in issues if not standings[one.key] or stored[one.key].looked_at < oldest][:MOST_LOOKED_AT]
    looked = in_parallel(lambda issue: _look_at(issue, standings[issue.key], sources, ask), stale, AT_ONCE)
    unread = []
    for issue, result in zip(stale, looked, strict=True):
        if isinstance(result, Unreadable):
            unread.append(Unread.because(issue.key, result))
            standings[issue.key] = standings[issue.key] or BugStanding(state="unread")
        else:
            standings[issue.key] = result
    bugs = [QueuedBug(known_bug(one.key, one, sources.jira.browse_url(one.key)), standings[one.key]) for one in issues]
    return [queue_report(components, sorted_queue(_without_hidden(with_duplicates(bugs), sources)), unread)]


def _components(name: str, sources: Sources) -> list[str]:
    """As Jira spells them, with their subcomponents. JQL refuses a name that it does not know."""
    name, projects = " ".join(name.split()).strip("`\"'"), sources.policy.jira.projects
    if not name or len(name) > LONGEST_NAME:
        raise BadRequest(problems.NAME_A_COMPONENT)
    try:
        known = list(dict.fromkeys(one for project in projects for one in sources.jira.components(project)))
    except Missing:
        return [name]
    if not (found := sorted((one for one in known if is_within([one], [name])), key=len)):
        raise BadRequest(problems.no_component(name, projects, known))
    return found


def _look_at(issue: JiraIssue, earlier: BugStanding | None, sources: Sources, ask: Ask) -> BugStanding | None:
    question = bug_question(issue, sources.jira.comments(issue.key), earlier, sources.jira, sources.policy)
    *_, report = ask(replace(question, in_bulk=True), sources)
    return report.standing


def _without_hidden(bugs: list[QueuedBug], sources: Sources) -> list[QueuedBug]:
    """The original of a duplicate may be another component's, and may have been restricted since it was found."""
    listed = {one.bug.key for one in bugs}
    outside = {one.standing.duplicate_of for one in bugs if one.standing} - listed - {""}
    shown = listed | {"", *showable(outside, lambda key: [TextOrigin("bug", key)], sources)}
    return [
        one._replace(standing=replace(one.standing, duplicate_of=""))
        if one.standing and one.standing.duplicate_of not in shown
        else one
        for one in bugs
    ]
