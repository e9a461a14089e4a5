"""Decides whether a repository's content may be repeated, from what GitHub says that the repository is.

A public one may be repeated anywhere. A private one in `github.private_repos` may be in Slack, on the command line and
in a restricted Jira comment. Features read PRs and issues through here, and answer anyone else with `in_public`.
"""

from copy import copy
from dataclasses import replace as with_settings

import msgspec
from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.formats.github import Issue, PullRequest, Repository
from bot.formats.links import IssueLink, PullLink, parse_link
from bot.model.errors import Denied, Missing
from bot.store.memory import recall

CACHE_SECONDS = 600


def in_public(sources: Sources) -> Sources:
    """The sources for an answer that anyone may read."""
    if not sources.policy.github.private_repos:
        return sources
    public, policy = copy(sources), sources.policy
    policy = replace(policy, github=replace(policy.github, private_repos=()))
    public.settings = with_settings(sources.settings, policy=policy)
    return public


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


def may_repeat(name: str, sources: Sources) -> bool:
    """For what the bot remembers of `org/repo`, which may be an old name. Raises Unreadable if GitHub cannot say."""
    return _is_allowed(_described(name, sources), sources)


def is_public(name: str, sources: Sources) -> bool:
    """As `may_repeat`, for what anyone may read."""
    return not _described(name, sources).private


def _described(name: str, sources: Sources) -> Repository:
    """Without a token GitHub tells nothing of private repositories, so the config's list is all there is to go by."""
    if not sources.settings.github_token:
        return Repository(name, private=_is_listed(name, sources))
    if kept := recall(sources.memory, key := f"repository:{name.lower()}", Repository):
        return kept
    org, _, repo = name.partition("/")
    try:
        found = sources.github.repository(org, repo)
    except Missing:
        found = Repository(name, private=True)
    sources.memory.cache(key, msgspec.json.encode(found), CACHE_SECONDS)
    return found


def _is_listed(name: str, sources: Sources) -> bool:
    return name.lower() in map(str.lower, sources.policy.github.private_repos)


def _is_allowed(repository: Repository, sources: Sources) -> bool:
    return not repository.private or _is_listed(repository.full_name, sources)


def refuse_unless_allowed(repository: Repository, asked_as: str, sources: Sources) -> None:
    """The refusal has the name that was asked about, since a new name is private too."""
    if not _is_allowed(repository, sources):
        raise Denied(
            f"{asked_as} is private. The bot repeats its content only in Slack and in restricted Jira "
            "comments, and only if github.private_repos in the config file has its present name."
        )
