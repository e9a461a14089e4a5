"""Why a pull request's files could not be read."""

from collections import defaultdict
from collections.abc import Mapping

from bot.model.errors import Missing, Unavailable, Unread, Unreadable

MOST_NAMED = 3


def unread_changes(errors: Mapping[str, Unreadable], total: int) -> list[Unread]:
    """The changes that could not be read, with one entry for each reason. PRs that GitHub does not show share one."""
    groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for pull, error in errors.items():
        reason = "GitHub does not list them." if isinstance(error, Missing) else str(error)
        groups[reason, isinstance(error, Unavailable)].append(pull)
    return [
        Unread(f"the files of {_some(pulls, total)}", f"{reason} Only titles and repositories were compared.", outage)
        for (reason, outage), pulls in groups.items()
    ]


def _some(pulls: list[str], total: int) -> str:
    return ", ".join(pulls) if len(pulls) <= MOST_NAMED else f"{len(pulls)} of {total} PRs"


def rate_limited(is_anonymous: bool) -> Unavailable:
    if is_anonymous:
        return Unavailable("Without GITHUB_TOKEN, GitHub allows only 60 requests an hour.")
    return Unavailable("GitHub's rate limit is nearly used up for this hour.")


def too_many(most: int) -> Unreadable:
    return Unreadable(f"The bot reads the files of {most} PRs at most.")


def no_files() -> Missing:
    return Missing("GitHub lists no files for the PR.")


def not_a_pull() -> Unreadable:
    return Unreadable("That is not the name of a pull request, such as openshift/origin#31006.")
