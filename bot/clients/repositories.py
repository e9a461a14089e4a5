"""Reads PRs and issues, unless the audience may not see their repository."""

from typing import TYPE_CHECKING, NamedTuple, Self

from bot.clients.access import repository_openness
from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.formats.github import Issue, PullRequest, Repository
from bot.formats.links import IssueLink, PullLink, parse_link
from bot.model.errors import Denied
from bot.model.privacy import Audience, TextOrigin, may_see

if TYPE_CHECKING:
    from bot.clients.github import GitHub


class Repositories(NamedTuple):
    """GitHub as one audience may read it. Once `pull` or `issue` has answered, the rest is read from `github`."""

    github: "GitHub"
    audience: Audience
    policy: Policy

    @classmethod
    def of(cls, sources: Sources) -> Self:
        return cls(sources.github, sources.audience, sources.policy)

    def pull(self, link: PullLink) -> PullRequest:
        pull = self.github.pull(link.org, link.repo, link.number)
        self._refuse_unless_allowed(pull.base.repo, f"{link.org}/{link.repo}")
        return pull

    def issue(self, link: IssueLink) -> Issue:
        issue = self.github.issue(link.org, link.repo, link.number)
        if not self.github.is_anonymous:  # what is read without a token is public
            moved = parse_link(issue.html_url)  # an issue can be transferred to another repository
            home = moved if isinstance(moved, IssueLink | PullLink) else link
            self._refuse_unless_allowed(self.github.repository(home.org, home.repo), f"{link.org}/{link.repo}")
        return issue

    def _refuse_unless_allowed(self, repository: Repository, asked_as: str) -> None:
        """Raises Denied, under the name that was asked about, since a new name is private too."""
        origin = TextOrigin("repository", repository.full_name)
        if not may_see(self.audience, origin, repository_openness(repository, self.policy)):
            raise Denied(
                f"{asked_as} is private. The bot repeats its content only in Slack and in restricted Jira "
                "comments, and only if github.private_repos in the config file has its present name."
            )
