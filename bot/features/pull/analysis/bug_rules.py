"""The Jira lifecycle plugin's rules for a valid bug, quirks included."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from msgspec import Struct

from bot.config.github import BranchRules, BugState
from bot.features.pull.parsers.prow_comments import BugVerdict
from bot.formats.jira_issue import JiraIssue

NO_NOTE_NEEDED = "Release Note Not Required"


class BugRule(StrEnum):
    """The values are public, as `failed_rules` in the JSON."""

    IS_OPEN = auto()
    TARGET_VERSION = auto()
    VALID_STATES = auto()
    RELEASE_NOTES = auto()
    DEPENDENT_STATE = auto()
    DEPENDENT_TARGET_VERSION = auto()
    DEPENDENTS_MISSING = auto()
    DEPENDENT_PROJECT = auto()
    OTHER = auto()


# How the plugin words each broken rule in its comment.
_DEPENDENT = r"expected dependent (?:Jira Issue )?(?P<key>\S+)"
_PLUGIN_REASONS = {
    BugRule.IS_OPEN: r"expected the bug to (?P<want>(?:not )?be open)",
    BugRule.TARGET_VERSION: r'expected the bug to target [a-z ]+"(?P<want>[^"]+)"',
    BugRule.VALID_STATES: r"expected the bug to be in one of the following states: (?P<want>.+), but",
    BugRule.RELEASE_NOTES: r"release note ",
    BugRule.DEPENDENT_STATE: rf"{_DEPENDENT} to be in [a-z ]+: (?P<want>.+), but",
    BugRule.DEPENDENT_TARGET_VERSION: rf"{_DEPENDENT} to target a \w+ in (?P<want>.+), but",
    BugRule.DEPENDENTS_MISSING: r"expected .{1,40} to depend on a bug",
    BugRule.DEPENDENT_PROJECT: r"dependent bug (?P<key>\S+) is not in the required",
}


class BugFault(Struct, frozen=True):
    """The bug `key` breaks `rule`, which accepts any of `wanted`. `found` is that bug, or the plugin's own reason."""

    rule: BugRule
    key: str
    found: JiraIssue | str
    wanted: tuple[str | BugState, ...] = ()


def bug_faults(bug: JiraIssue, dependents: Sequence[JiraIssue], rules: BranchRules) -> tuple[BugFault, ...]:
    """In the plugin's order. A "dependent" is the plugin's word for a bug that this one depends on."""
    return *_own_faults(bug, rules), *_dependent_faults(bug, dependents, rules)


def plugin_faults(verdict: BugVerdict) -> tuple[BugFault, ...]:
    return tuple(_recognised(" ".join(reason.split()).rstrip("."), verdict.key) for reason in verdict.reasons)


def _recognised(reason: str, key: str) -> BugFault:
    for rule, pattern in _PLUGIN_REASONS.items():
        if match := re.match(pattern, reason):
            parts = match.groupdict()
            want = {"be open": "open", "not be open": "closed"}.get(parts.get("want", ""), parts.get("want", ""))
            return BugFault(rule, parts.get("key", key), reason, tuple(want.rstrip(".*").split(", ")))
    return BugFault(BugRule.OTHER, key, reason)


def _own_faults(bug: JiraIssue, rules: BranchRules) -> Iterator[BugFault]:
    if rules.is_open is not None and (not bug.status or (bug.status.lower() != "closed") != rules.is_open):
        yield BugFault(BugRule.IS_OPEN, bug.key, bug, ("open" if rules.is_open else "closed",))
    if (version := rules.target_version) and not _targets(bug, version):
        yield BugFault(BugRule.TARGET_VERSION, bug.key, bug, (version,))
    if rules.valid_states is not None:
        states = (*rules.valid_states, *filter(None, [rules.state_after_validation]))
        if not _is_in(bug, states):
            yield BugFault(BugRule.VALID_STATES, bug.key, bug, states)
    has_note = bug.release_note_text.strip() not in ("", (rules.release_notes_default_text or "").strip())
    if rules.require_release_notes and not has_note and bug.release_note_type != NO_NOTE_NEEDED:
        yield BugFault(BugRule.RELEASE_NOTES, bug.key, bug)


def _dependent_faults(bug: JiraIssue, dependents: Sequence[JiraIssue], rules: BranchRules) -> Iterator[BugFault]:
    states, versions = rules.dependent_bug_states, rules.dependent_bug_target_versions
    related = [other for other in dependents if other.project == bug.project]
    for other in related:
        if states is not None and not _is_in(other, states):
            yield BugFault(BugRule.DEPENDENT_STATE, other.key, other, tuple(states))
    for other in related:
        # Of several versions, the plugin looks only at the first.
        if versions is not None and not set(other.target_versions[:1]) & set(versions):
            yield BugFault(BugRule.DEPENDENT_TARGET_VERSION, other.key, other, tuple(versions))
    if rules.checks_dependents and not dependents:
        yield BugFault(BugRule.DEPENDENTS_MISSING, bug.key, bug, tuple(versions or ()))
    for other in dependents:
        if other not in related:
            yield BugFault(BugRule.DEPENDENT_PROJECT, other.key, other, (bug.project,))


def _targets(bug: JiraIssue, version: str) -> bool:
    """The plugin compares plain prefixes, so 4.1.0 accepts 4.16.0."""
    prefix = version if bug.project == "DFBUGS" else ".".join(version.split(".")[:2])
    return len(bug.target_versions) == 1 and bug.target_versions[0].startswith((prefix, f"openshift-{prefix}"))


def _is_in(bug: JiraIssue, states: Sequence[BugState]) -> bool:
    return any(
        state.status.lower() in ("", bug.status.lower()) and state.resolution.lower() in ("", bug.resolution.lower())
        for state in states
    )
