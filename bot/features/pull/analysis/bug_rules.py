"""The Jira lifecycle plugin's rules for a valid bug, quirks included, and the remedy for breaking each."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.config.github import BranchRules, BugState
from bot.features.pull.parsers.prow_comments import BugVerdict
from bot.formats.jira_issue import JiraIssue
from bot.text.wording import clip

NO_NOTE_NEEDED = "Release Note Not Required"

_REMEDIES = {
    "is_open": "Name a bug that is {want} in the title, or change the status of {key}.",
    "target_version": "Set the Target Version of {key} to {want}, or name its clone for this branch in the title.",
    "valid_states": "Move {key} to {want}, or file a new bug if its fix has already merged.",
    "release_notes": f"Write the Release Note Text of {{key}}, or set its Release Note Type to {NO_NOTE_NEEDED}.",
    "dependent_state": "Wait for {key} to reach {want}: the newer branch's fix goes first.",
    "dependent_target_version": "Replace the link to {key} with one to the bug that targets {want}.",
    "dependents_missing": 'Link {key} as "is blocked by" the bug for the next newer release.',
    "dependent_project": "Remove the blocking link to {key}, or replace it with one to a bug in the same project.",
}
# How the plugin words each broken rule in its comment.
_WORDINGS = {
    "is_open": r"expected the bug to (?P<want>(?:not )?be open)",
    "target_version": r'expected the bug to target [a-z ]+"(?P<want>[^"]+)"',
    "valid_states": r"expected the bug to be in one of the following states: (?P<want>.+), but",
    "release_notes": r"release note ",
    "dependent_state": r"expected dependent (?:Jira Issue )?(?P<key>\S+) to be in [a-z ]+: (?P<want>.+), but",
    "dependent_target_version": r"expected dependent (?:Jira Issue )?(?P<key>\S+) to target a \w+ in (?P<want>.+), but",
    "dependents_missing": r"expected .{1,40} to depend on a bug",
    "dependent_project": r"dependent bug (?P<key>\S+) is not in the required",
}


class Fault(NamedTuple):
    rule: str
    reason: str
    remedy: str


def bug_faults(bug: JiraIssue, dependents: Sequence[JiraIssue], rules: BranchRules) -> list[Fault]:
    """In the plugin's order. A "dependent" is the plugin's word for a bug that this one depends on."""
    return [*_own_faults(bug, rules), *_dependent_faults(bug, dependents, rules)]


def plugin_faults(verdict: BugVerdict) -> list[Fault]:
    """The plugin's own reasons, each with its remedy."""
    return [_recognised(clip(reason, 400).rstrip("."), verdict.key) for reason in verdict.reasons]


def _recognised(reason: str, key: str) -> Fault:
    for rule, wording in _WORDINGS.items():
        if match := re.match(wording, reason):
            parts = match.groupdict()
            want = {"be open": "open", "not be open": "closed"}.get(parts.get("want", ""), parts.get("want", ""))
            return _fault(rule, reason, parts.get("key", key), _either(want.rstrip(".*").split(", ")))
    return Fault("other", reason, f"Correct that in {key}.")


def _own_faults(bug: JiraIssue, rules: BranchRules) -> Iterator[Fault]:
    if rules.is_open is not None and (not bug.status or (bug.status.lower() != "closed") != rules.is_open):
        want = "open" if rules.is_open else "closed"
        yield _fault("is_open", f"it is {_state(bug)}, and must be {want}", bug.key, want)
    if (version := rules.target_version) and not _targets(bug, version):
        yield _fault(
            "target_version", f"it targets {_versions(bug)}, and this branch needs {version}", bug.key, version
        )
    if rules.valid_states is not None:
        states = [*rules.valid_states, *filter(None, [rules.state_after_validation])]
        if not _is_in(bug, states):
            yield _fault("valid_states", f"it is {_state(bug)}, not {_states(states)}", bug.key, _states(states))
    has_note = bug.release_note_text.strip() not in ("", (rules.release_notes_default_text or "").strip())
    if rules.require_release_notes and not has_note and bug.release_note_type != NO_NOTE_NEEDED:
        yield _fault("release_notes", "it has no release note", bug.key)


def _dependent_faults(bug: JiraIssue, dependents: Sequence[JiraIssue], rules: BranchRules) -> Iterator[Fault]:
    states, versions = rules.dependent_bug_states, rules.dependent_bug_target_versions
    related = [other for other in dependents if other.project == bug.project]
    for other in related:
        if states is not None and not _is_in(other, states):
            reason = f"it depends on {other.key}, which is still {_state(other)}"
            yield _fault("dependent_state", reason, other.key, _states(states))
    for other in related:
        # Of several versions, the plugin looks only at the first.
        if versions is not None and not set(other.target_versions[:1]) & set(versions):
            reason = f"it depends on {other.key}, which targets {_versions(other)}"
            yield _fault("dependent_target_version", reason, other.key, _either(versions))
    if rules.checks_dependents and not dependents:
        wanted = f" that targets {_either(versions)}" if versions else ""
        yield _fault("dependents_missing", f"a backport must depend on a bug{wanted}, and it has none", bug.key)
    for other in dependents:
        if other not in related:
            yield _fault("dependent_project", f"it depends on {other.key}, which is not in {bug.project}", other.key)


def _fault(rule: str, reason: str, key: str, want: str = "") -> Fault:
    return Fault(rule, reason, _REMEDIES[rule].format(key=key, want=want))


def _targets(bug: JiraIssue, version: str) -> bool:
    """The plugin compares plain prefixes, so 4.1.0 accepts 4.16.0."""
    prefix = version if bug.project == "DFBUGS" else ".".join(version.split(".")[:2])
    return len(bug.target_versions) == 1 and bug.target_versions[0].startswith((prefix, f"openshift-{prefix}"))


def _is_in(bug: JiraIssue, states: Sequence[BugState]) -> bool:
    return any(
        state.status.lower() in ("", bug.status.lower()) and state.resolution.lower() in ("", bug.resolution.lower())
        for state in states
    )


def _state(bug: JiraIssue | BugState) -> str:
    status = bug.status or ("resolved" if bug.resolution else "without a status")
    return f"{status} ({bug.resolution})" if bug.resolution else status


def _states(states: Sequence[BugState]) -> str:
    return _either([_state(state) for state in states])


def _versions(bug: JiraIssue) -> str:
    return " and ".join(bug.target_versions) or "no version"


def _either(options: Sequence[str]) -> str:
    *others, last = dict.fromkeys(options) or ["none that is configured"]
    return f"{', '.join(others)} or {last}" if others else last
