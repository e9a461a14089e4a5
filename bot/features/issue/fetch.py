"""Fetches what people wrote in a GitHub issue, and the runs that they linked."""

from collections.abc import Callable
from typing import NamedTuple

from bot.clients.artifacts import in_parallel
from bot.clients.repositories import Repositories
from bot.context.analysis.judgement import RunTriage
from bot.features.issue import messages
from bot.formats.github import Comment, Issue
from bot.formats.links import IssueLink, RunLink, find_links
from bot.formats.streams import MEGABYTE
from bot.messages.run.report import run_report
from bot.model.errors import Unread, Unreadable
from bot.model.report import Report
from bot.text.cleaning import clean

MOST_RUNS = 3
TEXT_MEGABYTES = 2


class IssueContent(NamedTuple):
    """`comments` leave out the robots'. `text` is the title, the body and those comments. `runs` are by id."""

    comments: list[Comment]
    text: str
    runs: dict[str, Report]
    unread: list[Unread]


def read_content(
    link: IssueLink, issue: Issue, repositories: Repositories, triage: Callable[[RunLink], RunTriage]
) -> IssueContent:
    comments, unread = [], []
    try:
        posted = repositories.github.comments(link.org, link.repo, link.number)
        comments = [comment for comment in posted if comment.author not in repositories.policy.github.bots]
    except Unreadable as error:
        unread.append(messages.unread_comments(error))
    text = "\n\n".join([issue.title, issue.text, *(comment.text for comment in comments)])
    if len(text) > TEXT_MEGABYTES * MEGABYTE:
        unread.append(messages.later_comments(TEXT_MEGABYTES))
    text = clean(text[: TEXT_MEGABYTES * MEGABYTE])
    return IssueContent(comments, text, _linked_runs(text, triage, unread), unread)


def _linked_runs(text: str, triage: Callable[[RunLink], RunTriage], unread: list[Unread]) -> dict[str, Report]:
    """The newest few, which are the least likely to have expired. Adds the others to `unread`."""
    targets = find_links(text)
    links = sorted({t.id: t for t in targets if isinstance(t, RunLink)}.values(), key=lambda run: -int(run.id))
    if older := links[MOST_RUNS:]:
        unread.append(messages.older_runs(len(older), MOST_RUNS))
    runs = {}
    for link, outcome in zip(links, in_parallel(triage, links[:MOST_RUNS]), strict=False):
        if isinstance(outcome, RunTriage):
            runs[link.id] = run_report(outcome)
        else:
            unread.append(messages.unread_run(link.id, outcome))
    return runs
