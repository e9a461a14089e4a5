"""Whether the bugs in a PR's title are valid, by the branch's rules or else by the Jira plugin's last comment."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.config.github import BranchRules
from bot.features.pull.analysis.bug_rules import BugFault, bug_faults, plugin_faults
from bot.features.pull.analysis.state import VALID_BUG, PullState
from bot.features.pull.parsers.prow_comments import bug_verdicts, plugin_trouble
from bot.features.pull.parsers.pull_title import parse_title
from bot.formats.github import Comment
from bot.formats.jira_issue import JiraIssue

SKIP_DEPENDENTS = "jira/skip-dependent-bug-check"


class TitleBug(Struct, frozen=True):
    """A bug as Jira has it now, with those that it depends on."""

    issue: JiraIssue
    dependents: tuple[JiraIssue, ...] = ()


class BugExemption(StrEnum):
    """Why the branch's rules were not applied to a bug."""

    RESTRICTED = auto()
    RESTRICTED_DEPENDENT = auto()
    NO_SECURITY_LEVEL = auto()
    VERIFIED_BEFORE_MERGE = auto()


class BugValidity(Struct, frozen=True):
    """`by` is "rules" for the bot's own check of Jira and "plugin" for the plugin's comment, which is `post`."""

    key: str
    by: Literal["rules", "plugin"]
    valid: bool | None
    faults: tuple[BugFault, ...] = ()
    post: Comment | None = None
    exemption: BugExemption | None = None


def rules_in_force(state: PullState) -> BranchRules:
    if SKIP_DEPENDENTS in state.pull.labels:
        return replace(state.rules, dependent_bug_states=None, dependent_bug_target_versions=None)
    return state.rules


def judge_bugs(state: PullState, bugs: Mapping[str, TitleBug]) -> tuple[BugValidity, ...]:
    """`bugs` holds those that could be read from Jira."""
    return tuple(_judged(key, bugs.get(key), state) for key in parse_title(state.pull.title).bugs)


def as_labelled(bug: BugValidity, state: PullState) -> BugValidity:
    """The label for a valid bug outweighs an earlier comment from the plugin, though not the bot's own check."""
    return replace(bug, valid=True, faults=()) if bug.by == "plugin" and VALID_BUG in state.pull.labels else bug


def plugin_error(state: PullState) -> tuple[Comment, str] | None:
    """The plugin's comment and words on why it gave no verdict, unless it has given one since."""
    for post in state.bot_posts:
        if trouble := plugin_trouble(post.text):
            return post, trouble
        if any(bug_verdicts(post.text)):
            break
    return None


def _judged(key: str, bug: TitleBug | None, state: PullState) -> BugValidity:
    exemption = _exemption(bug, state) if bug else None
    if bug and not exemption:
        faults = bug_faults(bug.issue, bug.dependents, rules_in_force(state))
        return BugValidity(key, "rules", not faults, faults)
    for post in state.bot_posts:
        for verdict in bug_verdicts(post.text):
            if verdict.key == key:
                return BugValidity(key, "plugin", verdict.valid, plugin_faults(verdict), post, exemption)
    return BugValidity(key, "plugin", None, exemption=exemption)


def _exemption(bug: TitleBug, state: PullState) -> BugExemption | None:
    """Even whether a restricted bug passes would tell something about it, so the rules are not run on one."""
    issue, levels = bug.issue, state.rules.allowed_security_levels
    if issue.restricted:
        return BugExemption.RESTRICTED
    if any(other.restricted for other in bug.dependents):
        return BugExemption.RESTRICTED_DEPENDENT
    if levels and "default" not in levels:
        return BugExemption.NO_SECURITY_LEVEL
    if "qe-approved" in state.pull.labels and "premerge" in set(issue.fix_versions) & set(issue.affects_versions):
        return BugExemption.VERIFIED_BEFORE_MERGE
    return None
