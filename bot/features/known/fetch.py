"""Looks for the bugs that may already cover a failure."""

from collections.abc import Callable
from typing import Any

from bot.clients.access import may_show_bug
from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.config.prow import Prow, Prows
from bot.features.known.messages import filing as messages
from bot.features.known.records import Frequency
from bot.formats.jira_issue import VERIFIED_STATUSES
from bot.formats.links import JobLink, RunLink, is_name, parse_link
from bot.formats.readiness import TriageBug
from bot.index.known.bugs import known_bug, read_bug
from bot.index.known.matching import holds_words, search_words
from bot.index.known.records import KnownBug, SeenFailure
from bot.index.sightings import sightings_of
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.evidence import Link
from bot.model.failure import Failure

MOST_CANDIDATES = 3
MOST_RUN_LINKS = 4


def similar_bugs(failure: Failure, prow: Prow, sources: Sources) -> tuple[list[KnownBug], list[Unread]]:
    """Open, public bugs that quote the error or name the test, and the places that could not be searched."""
    searches: dict[str, Callable[[Failure, Sources], list[KnownBug]]] = {messages.JIRA_SEARCH: _quoting_the_error}
    if prow.sippy:
        searches[messages.SIPPY_SEARCH] = _naming_the_test
    results = dict(zip(searches, in_parallel(lambda search: search(failure, sources), searches.values()), strict=True))
    found = {bug.key: bug for result in results.values() if not isinstance(result, Unreadable) for bug in result}
    unread = [Unread.because(name, result) for name, result in results.items() if isinstance(result, Unreadable)]
    return list(found.values())[:MOST_CANDIDATES], unread


def prow_of(seen: SeenFailure, prows: Prows) -> Prow:
    """The installation whose run failed. For text that names no run and no job, it is the default one."""
    links = (parse_link(link.url) for link in seen.links)
    bucket = next((link.bucket for link in links if isinstance(link, RunLink | JobLink)), "")
    return prows.pick(bucket, seen.job or seen.failure.place.job)


def frequency(failure: Failure, sources: Sources) -> Frequency | None:
    if not (runs := [seen.run for seen in sightings_of(failure, sources)]):
        return None
    links = tuple(Link(messages.run_name(run.job, run.pull), run.url) for run in runs if run.url)[:MOST_RUN_LINKS]
    jobs, pulls = {run.job for run in runs}, {run.pull for run in runs if run.pull}
    return Frequency(len(runs), len(jobs), len(pulls), runs[-1].started, runs[0].started, links)


def _quoting_the_error(failure: Failure, sources: Sources) -> list[KnownBug]:
    if not (words := search_words(failure)):
        return []
    found = sources.jira.open_issues_with(words, sources.policy.jira.projects)
    quoting = [issue for issue in found if holds_words(f"{issue.summary}\n{issue.description}", words)]
    return [
        known_bug(issue.key, issue, sources.jira.browse_url(issue.key))
        for issue in quoting
        if may_show_bug(issue, sources)
    ]


def _naming_the_test(failure: Failure, sources: Sources) -> list[KnownBug]:
    """Sippy may list a bug that is restricted, so each is read from Jira. Without Jira only its key is given."""
    shape: Any = list[TriageBug] | None
    if not failure.tests:
        return []
    try:
        listed = sources.sippy.get("/tests/bugs", shape, {"test": failure.tests[0]}) or []
    except Missing:
        return []
    ours = [bug for bug in listed if is_name(bug.key) and bug.key.rpartition("-")[0] in sources.policy.jira.projects]
    still_open = [bug for bug in ours if bug.status.lower() not in VERIFIED_STATUSES][:MOST_CANDIDATES]
    return [bug for bug in (_confirmed(bug, sources) for bug in still_open) if not (bug.hidden or bug.closed)]


def _confirmed(bug: TriageBug, sources: Sources) -> KnownBug:
    try:
        return read_bug(KnownBug(bug.key), sources)
    except Missing:
        return KnownBug(bug.key, hidden=True)
    except Unreadable:
        return KnownBug(bug.key, bug.url)
