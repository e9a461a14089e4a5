"""What GitHub shows of a PR, and what follows from its labels and Tide's status."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bot.config.github import BranchRules
from bot.features.pull.parsers.prow_commands import ProwCommand, commands_in
from bot.features.pull.parsers.tide import Tide, parse_tide
from bot.formats.github import TIDE, Comment, PullRequest, Status
from bot.formats.links import PullLink
from bot.model.errors import Unread
from bot.model.run import Pull

HOLD = "do-not-merge/hold"
WORK_IN_PROGRESS = "do-not-merge/work-in-progress"
UNTRUSTED = "needs-ok-to-test"
NEEDS_REBASE = "needs-rebase"
INVALID_BUG, VALID_BUG, VALID_REFERENCE = JIRA_LABELS = ("jira/invalid-bug", "jira/valid-bug", "jira/valid-reference")

# What OpenShift's pipeline controller puts in the status of a job that it is holding back.
PLACEHOLDER = "Waiting for pipeline condition to trigger this job"

# Prow's own names for "do not merge", which hold wherever the config gives no list.
USUALLY_BLOCKING = ("do-not-merge", NEEDS_REBASE, UNTRUSTED, INVALID_BUG, "backports/unvalidated-commits")


@dataclass(frozen=True)
class PullState:
    """`posts` are the description, comments and reviews, oldest first. `checks` come from CI other than Prow."""

    link: PullLink
    pull: PullRequest
    rules: BranchRules
    bots: tuple[str, ...]
    statuses: tuple[Status, ...] = ()
    checks: tuple[Status, ...] = ()
    posts: tuple[Comment, ...] = ()
    unread: tuple[Unread, ...] = ()

    @property
    def head(self) -> Pull:
        return Pull(self.link.org, self.link.repo, self.link.number, self.pull.head_sha)

    @cached_property
    def tide_status(self) -> Status | None:
        return next((status for status in self.statuses if status.context == TIDE), None)

    @cached_property
    def tide(self) -> Tide:
        return parse_tide(self.tide_status.says) if self.tide_status else Tide()

    @property
    def conflicted(self) -> bool:
        return self.pull.mergeable is False or NEEDS_REBASE in self.pull.labels or self.tide.conflict

    @property
    def pending(self) -> list[Status]:
        """Jobs that are running or queued."""
        unfinished = (s for s in (*self.statuses, *self.checks) if s.state == "pending" and s.context != TIDE)
        return [status for status in unfinished if not status.says.startswith(PLACEHOLDER)]

    @property
    def placeholders(self) -> list[Status]:
        """Jobs of the pipeline's second stage that nothing has started."""
        return [s for s in self.statuses if s.state == "pending" and s.says.startswith(PLACEHOLDER)]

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
    def may_need_more_labels(self) -> bool:
        """Whether the only list of labels is Tide's, and is long enough to have been cut."""
        return self.rules.required_labels is None and len(", ".join(self.tide.needs)) > 25

    @property
    def jira_label(self) -> str:
        """The Jira plugin's label that blocks the merge by being there or by being missing, if one does."""
        if INVALID_BUG in self.blocking_labels:
            return INVALID_BUG
        return next((label for label in self.missing_labels if label in (VALID_BUG, VALID_REFERENCE)), "")

    @property
    def bot_posts(self) -> Iterator[Comment]:
        """Newest first."""
        return (post for post in reversed(self.posts) if post.author in self.bots)

    @cached_property
    def commands(self) -> list[tuple[Comment, ProwCommand]]:
        return [(post, command) for post in self.posts for command in commands_in(post.text)]
