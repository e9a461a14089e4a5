"""Words what could not be read, and why a request or a click is refused."""

from collections.abc import Sequence

from bot.features.pull.analysis.clicks import PullChange
from bot.features.pull.analysis.jobs import FailedJob
from bot.features.pull.messages.jobs import job_names
from bot.model.errors import Unread, Unreadable

NOT_OFFERED = "That is not a rerun that the bot offered."
PULL_CHANGES = {
    PullChange.MERGED: "The PR has merged, so its jobs cannot be rerun.",
    PullChange.CLOSED: "The PR has been closed, so its jobs cannot be rerun.",
    PullChange.NEW_COMMIT: "The PR has a newer commit, which has its own runs; triage the PR again.",
    PullChange.CONFLICT: "The PR now has a merge conflict, so no rerun can pass; rebase it.",
}
_PARTS = {"comments": "comments", "reviews": "reviews", "checks": "check runs"}


def too_many_dependents(most: int) -> Unreadable:
    return Unreadable(f"It depends on more than the {most} bugs that the bot checks.")


def unread_part(part: str, error: Unreadable) -> Unread:
    return Unread.because(f"the PR's {_PARTS[part]}", error)


def unread_bug(key: str, error: Unreadable) -> Unread:
    return Unread.because(f"{key} in Jira", error)


def already_rerun(replaced: int, offered: int) -> str:
    which = "That job has" if offered == 1 else f"{replaced} of those {offered} jobs {_have(replaced)}"
    return f"{which} been rerun or overridden since; triage the PR again."


def failed_since(jobs: Sequence[FailedJob], command: str) -> str:
    return (
        f"{job_names(jobs)} {_have(len(jobs))} failed since, and {command} would rerun that too; triage the PR again."
    )


def _have(number: int) -> str:
    return "has" if number == 1 else "have"
