"""What stands between a PR and its merge."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from msgspec import Struct

from bot.features.pull.analysis.bugs import BugValidity, plugin_error
from bot.features.pull.analysis.jobs import PROW_PREFIX, FailedJob
from bot.features.pull.analysis.state import (
    HOLD,
    INVALID_BUG,
    JIRA_LABELS,
    NEEDS_REBASE,
    UNTRUSTED,
    VALID_BUG,
    VALID_REFERENCE,
    WORK_IN_PROGRESS,
    PullState,
)
from bot.features.pull.parsers.prow_comments import retests_before_hold, suggested_approvers
from bot.features.pull.parsers.pull_title import overlooked_bug, parse_title
from bot.formats.github import Comment

REFRESH = "/jira refresh"
START_PIPELINE = "/pipeline required"


class BlockerKind(StrEnum):
    """In the order in which to deal with them: a push undoes reruns and lgtm, and sign-offs follow green jobs."""

    CONFLICT = auto()
    UNTRUSTED = auto()
    FAILED_JOBS = auto()
    NO_BUG_IN_TITLE = auto()
    NO_ISSUE_IN_TITLE = auto()
    INVALID_BUG = auto()
    OUTDATED_JIRA_LABEL = auto()
    UNEXPLAINED_JIRA_LABEL = auto()
    DRAFT = auto()
    WORK_IN_PROGRESS = auto()
    HOLD = auto()
    BLOCKING_LABEL = auto()
    MISSING_LABELS = auto()
    TIDE_REASON = auto()
    UNREPORTED_JOBS = auto()
    UNSTARTED_JOBS = auto()


class Blocker(Struct, frozen=True):
    """`names` are the labels, bugs or jobs concerned, and `command` one that the author can paste to clear it.

    `said` quotes Tide, or the comment `post`. `retests` is how often the automatic retester tried before its hold.
    """

    kind: BlockerKind
    names: tuple[str, ...] = ()
    command: str | None = None
    post: Comment | None = None
    said: str = ""
    retests: int | None = None
    approvers: tuple[str, ...] = ()


def find_blockers(
    state: PullState, jobs: Sequence[FailedJob], rerun: str | None, bugs: Sequence[BugValidity]
) -> Iterator[Blocker]:
    """`rerun` is the command that is advised for the failed jobs."""
    if state.conflicted:
        yield Blocker(BlockerKind.CONFLICT)
    if UNTRUSTED in state.pull.labels:
        yield Blocker(BlockerKind.UNTRUSTED)
    if any(job.blocks for job in jobs):
        yield Blocker(BlockerKind.FAILED_JOBS, command=rerun)
    if state.jira_label:
        yield _jira_blocker(state, bugs)
    yield from _label_blockers(state)
    # Only Tide knows of a frozen branch, or of a required job that has not started.
    if state.tide.other:
        yield Blocker(BlockerKind.TIDE_REASON, said=state.tide.other)
    reported = {status.context for status in (*state.statuses, *state.checks)}
    if absent := tuple(context for context in state.tide.jobs if context not in reported):
        yield Blocker(BlockerKind.UNREPORTED_JOBS, absent)
    # The second stage is meant to follow a first stage that has passed.
    if state.placeholders and not (state.pending or state.tide.in_pool or any(job.blocks for job in jobs)):
        names = tuple(status.context.removeprefix(PROW_PREFIX) for status in state.placeholders)
        yield Blocker(BlockerKind.UNSTARTED_JOBS, names, START_PIPELINE)


def _jira_blocker(state: PullState, bugs: Sequence[BugValidity]) -> Blocker:
    title = parse_title(state.pull.title)
    needs_bug, needs_issue = VALID_BUG in state.missing_labels, VALID_REFERENCE in state.missing_labels
    if (needs_bug and not title.bugs and not title.upstream_sync) or (needs_issue and title.missing):
        overlooked = tuple(filter(None, [overlooked_bug(state.pull.title)]))
        return Blocker(BlockerKind.NO_BUG_IN_TITLE if needs_bug else BlockerKind.NO_ISSUE_IN_TITLE, overlooked)
    if invalid := tuple(bug.key for bug in bugs if bug.valid is False):
        return Blocker(BlockerKind.INVALID_BUG, invalid)
    if state.jira_label == INVALID_BUG and bugs and all(bug.valid and bug.by == "rules" for bug in bugs):
        return Blocker(BlockerKind.OUTDATED_JIRA_LABEL, title.bugs, REFRESH)
    post, said = plugin_error(state) or (None, "")
    return Blocker(BlockerKind.UNEXPLAINED_JIRA_LABEL, (state.jira_label,), REFRESH, post, said)


def _label_blockers(state: PullState) -> Iterator[Blocker]:
    if state.pull.draft:
        yield Blocker(BlockerKind.DRAFT)
    elif WORK_IN_PROGRESS in state.blocking_labels:
        yield Blocker(BlockerKind.WORK_IN_PROGRESS)
    if HOLD in state.blocking_labels:
        yield _hold(state)
    for label in state.blocking_labels:
        if label not in (HOLD, WORK_IN_PROGRESS, UNTRUSTED, NEEDS_REBASE, *JIRA_LABELS):
            yield Blocker(BlockerKind.BLOCKING_LABEL, (label,))
    if missing := tuple(label for label in state.missing_labels if label not in JIRA_LABELS):
        notice = next((post.text for post in state.bot_posts if post.text.startswith("[APPROVALNOTIFIER]")), "")
        yield Blocker(BlockerKind.MISSING_LABELS, missing, approvers=tuple(suggested_approvers(notice)))


def _hold(state: PullState) -> Blocker:
    given = [(post, command) for post, command in state.commands if command.name in ("hold", "hold-cancel")]
    if not given or given[-1][1].name != "hold":
        return Blocker(BlockerKind.HOLD)
    post, command = given[-1]
    prose = (line for line in post.text.splitlines() if line.strip("\r ")[:1].isalnum())
    retests = retests_before_hold(post.text) if post.author in state.bots else None
    return Blocker(BlockerKind.HOLD, post=post, said=command.argument or next(prose, ""), retests=retests)
