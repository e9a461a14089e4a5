"""What is known about a PR, and the shape in which each analyzer says what stands in its way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from bot.config.github import BranchRules
from bot.features.pull.parsers.prow_commands import Command, commands_in
from bot.features.pull.parsers.tide import Tide, parse_tide
from bot.formats.github import TIDE, Comment, PullRequest, Status
from bot.formats.links import PullLink
from bot.model.errors import Unread
from bot.model.evidence import Link
from bot.model.report import Finding, Suggestion

# Prow's own names for "do not merge", which hold wherever the config gives no list.
USUALLY_BLOCKING = (
    "do-not-merge",
    "needs-rebase",
    "needs-ok-to-test",
    "jira/invalid-bug",
    "backports/unvalidated-commits",
)


@dataclass(frozen=True)
class Facts:
    """`posts` are the description, comments and reviews, oldest first. `checks` come from CI other than Prow."""

    link: PullLink
    pull: PullRequest
    rules: BranchRules
    bots: tuple[str, ...]
    statuses: tuple[Status, ...] = ()
    checks: tuple[Status, ...] = ()
    posts: tuple[Comment, ...] = ()
    unread: tuple[Unread, ...] = ()

    @cached_property
    def tide_status(self) -> Status | None:
        return next((status for status in self.statuses if status.context == TIDE), None)

    @cached_property
    def tide(self) -> Tide:
        return parse_tide(self.tide_status.says) if self.tide_status else Tide()

    @property
    def conflicted(self) -> bool:
        return self.pull.mergeable is False or "needs-rebase" in self.pull.labels or self.tide.conflict

    @property
    def pending(self) -> list[Status]:
        return [s for s in (*self.statuses, *self.checks) if s.state == "pending" and s.context != TIDE]

    @cached_property
    def missing_labels(self) -> list[str]:
        """An entry can offer a choice: `a,b` in Tide's config, `a or b` in its status."""
        configured = () if self.tide.in_pool else self.rules.required_labels or ()
        wanted = dict.fromkeys(label.replace(",", " or ") for label in (*configured, *self.tide.needs))
        return [label for label in wanted if self.pull.labels.isdisjoint(label.split(" or "))]

    @cached_property
    def blocking_labels(self) -> list[str]:
        configured = self.rules.blocking_labels
        return sorted(
            label
            for label in self.pull.labels
            if label in self.tide.forbids
            or (label.startswith(USUALLY_BLOCKING) if configured is None else label in configured)
        )

    @property
    def bot_posts(self) -> Iterator[Comment]:
        """Newest first."""
        return (post for post in reversed(self.posts) if post.author in self.bots)

    @cached_property
    def commands(self) -> list[tuple[Comment, Command]]:
        return [(post, command) for post in self.posts for command in commands_in(post.text)]

    def last_command(self, *names: str) -> tuple[Comment, Command] | None:
        return next((given for given in reversed(self.commands) if given[1].name in names), None)


class Obstacle(Struct, frozen=True):
    """`phrase` completes "Not merging:", and is empty for what is worth knowing but does not block.

    `step` is what to do about it, and `command` is set if the author can take that step by pasting it.
    """

    phrase: str
    findings: tuple[Finding, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    step: str = ""
    command: str | None = None


def link_to(post: Comment) -> tuple[Link, ...]:
    return (Link("comment", post.html_url),) if post.html_url else ()
