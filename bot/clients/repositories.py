"""Reads PRs and issues, unless the audience may not see their repository."""

from bot.clients.access import repository_openness
from bot.clients.sources import Sources
from bot.formats.github import Issue, PullRequest, Repository
from bot.formats.links import IssueLink, PullLink, parse_link
from bot.model.errors import Denied
from bot.model.privacy import TextOrigin, may_see


def read_pull(link: PullLink, sources: Sources) -> PullRequest:
    pull = sources.github.pull(link.org, link.repo, link.number)
    refuse_unless_allowed(pull.base.repo, f"{link.org}/{link.repo}", sources)
    return pull


def read_issue(link: IssueLink, sources: Sources) -> Issue:
    issue = sources.github.issue(link.org, link.repo, link.number)
    if not sources.github.is_anonymous:  # what is read without a token is public
        moved = parse_link(issue.html_url)  # an issue can be transferred to another repository
        home = moved if isinstance(moved, IssueLink | PullLink) else link
        refuse_unless_allowed(sources.github.repository(home.org, home.repo), f"{link.org}/{link.repo}", sources)
    return issue


def refuse_unless_allowed(repository: Repository, asked_as: str, sources: Sources) -> None:
    """The refusal has the name that was asked about, since a new name is private too."""
    origin = TextOrigin("repository", repository.full_name)
    if not may_see(sources.audience, origin, repository_openness(repository, sources.policy)):
        raise Denied(
            f"{asked_as} is private. The bot repeats its content only in Slack and in restricted Jira "
            "comments, and only if github.private_repos in the config file has its present name."
        )
