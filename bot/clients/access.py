"""Applies `may_see` with what GitHub and Jira say today. Whatever repeats stored or private text asks here."""

from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from typing import TypeVar

import msgspec

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.config.prow import BUILT_IN
from bot.formats.github import Repository
from bot.formats.jira_issue import JiraIssue
from bot.model.errors import Denied, Missing, Unreadable
from bot.model.privacy import PUBLIC, Audience, Openness, TextOrigin, may_see
from bot.store.memory import recall

T = TypeVar("T")

CACHE_SECONDS = 600


def speaking_to(audience: Audience, sources: Sources, given: TextOrigin | None = None) -> Sources:
    """The sources for an answer to `audience`, about text that they gave unless it is `given` from elsewhere."""
    narrowed = copy(sources)
    narrowed.audience, narrowed.given = audience, given or audience.own_words
    return narrowed


def may_show(origins: Collection[TextOrigin], sources: Sources) -> bool:
    """Whether the sources' audience may see a text that was made from all of these."""
    return bool(showable([origins], lambda each: each, sources))


def showable(
    items: Iterable[T],
    origins_of: Callable[[T], Collection[TextOrigin]],
    sources: Sources,
    settled: Mapping[TextOrigin, Openness] = {},
) -> list[T]:
    """The items that the sources' audience may see. GitHub and Jira are not asked about what is `settled`."""
    traced = [(item, origins_of(item)) for item in items]
    named = {origin for _, origins in traced for origin in origins if origin.kind in ("repository", "bug")}
    asked = list(named - settled.keys())
    answers = zip(asked, in_parallel(lambda origin: openness(origin, sources), asked), strict=True)
    found = {origin: answer for origin, answer in answers if not isinstance(answer, Unreadable)} | dict(settled)
    return [
        item
        for item, origins in traced
        if all(
            may_see(sources.audience, origin, found.get(origin, "unanswered"), sources.policy.model.private)
            for origin in origins
        )
    ]


def run_origin(job: str, pull: str, policy: Policy) -> TextOrigin:
    """The origin of a run in an open bucket. `pull` is `org/repo#number`, or empty for a run that tested no PR.

    Prow names such a run's job after its repository, which is all that tells a private one's from the rest.
    """
    if pull:
        return TextOrigin("repository", pull.partition("#")[0])
    listed = policy.github.private_repos
    named = (name for name in listed if f"-{name.replace('/', '-')}-".lower() in f"-{job.lower()}-")
    return next((TextOrigin("repository", name) for name in named), PUBLIC)


def openness(origin: TextOrigin, sources: Sources) -> Openness:
    """Of a repository, which may have an old name, or of a bug. Raises Unreadable if GitHub or Jira cannot say."""
    if origin.kind == "repository":
        return repository_openness(_described(origin.name, sources), sources.policy)
    try:
        return bug_openness(sources.jira.issue(origin.name), sources.policy)
    except (Missing, Denied):
        return "closed"


def repository_openness(repository: Repository, policy: Policy) -> Openness:
    if not repository.private:
        return "open"
    return "listed" if _is_listed(repository.full_name, policy) else "closed"


def bug_openness(issue: JiraIssue, policy: Policy) -> Openness:
    """Another project may be closed as a whole, which no field of its issues shows."""
    return "closed" if issue.restricted or issue.project not in policy.jira.projects else "open"


def may_show_bug(issue: JiraIssue, sources: Sources) -> bool:
    return may_see(sources.audience, TextOrigin("bug", issue.key), bug_openness(issue, sources.policy))


def _described(name: str, sources: Sources) -> Repository:
    """Without a token GitHub tells nothing of private repositories, so the config's list is all there is to go by."""
    if not sources.settings.github_token:
        return Repository(name, private=_is_listed(name, sources.policy))
    if kept := recall(sources.memory, key := f"repository:{name.lower()}", Repository):
        return kept
    org, _, repo = name.partition("/")
    try:
        found = sources.github.repository(org, repo)
    except Missing:
        # A token may be confined to other organisations. The built-in Prows' repositories are known to be public.
        found = Repository(name, private=not any(name.lower() in prow.repos for prow in BUILT_IN.prows))
    sources.memory.cache(key, msgspec.json.encode(found), CACHE_SECONDS)
    return found


def _is_listed(name: str, policy: Policy) -> bool:
    return name.lower() in map(str.lower, policy.github.private_repos)
