"""Words a bug's validity: each broken rule, and its remedy."""

from collections.abc import Iterable

from bot.config.github import BugState
from bot.features.pull.analysis.bug_rules import NO_NOTE_NEEDED, BugFault, BugRule
from bot.features.pull.analysis.bugs import BugExemption, BugValidity, as_labelled
from bot.features.pull.analysis.state import VALID_BUG, PullState
from bot.features.pull.messages.commands import link_to
from bot.formats.jira_issue import JiraIssue
from bot.model.report import Finding
from bot.text.wording import clip

# What is wrong, and the remedy.
_RULES = {
    BugRule.IS_OPEN: (
        "it is {state}, and must be {want}",
        "Name a bug that is {want} in the title, or change the status of {key}.",
    ),
    BugRule.TARGET_VERSION: (
        "it targets {versions}, and this branch needs {want}",
        "Set the Target Version of {key} to {want}, or name its clone for this branch in the title.",
    ),
    BugRule.VALID_STATES: (
        "it is {state}, not {want}",
        "Move {key} to {want}, or file a new bug if its fix has already merged.",
    ),
    BugRule.RELEASE_NOTES: (
        "it has no release note",
        f"Write the Release Note Text of {{key}}, or set its Release Note Type to {NO_NOTE_NEEDED}.",
    ),
    BugRule.DEPENDENT_STATE: (
        "it depends on {key}, which is still {state}",
        "Wait for {key} to reach {want}: the newer branch's fix goes first.",
    ),
    BugRule.DEPENDENT_TARGET_VERSION: (
        "it depends on {key}, which targets {versions}",
        "Replace the link to {key} with one to the bug that targets {want}.",
    ),
    BugRule.DEPENDENTS_MISSING: (
        "a backport must depend on a bug{that_targets}, and it has none",
        'Link {key} as "is blocked by" the bug for the next newer release.',
    ),
    BugRule.DEPENDENT_PROJECT: (
        "it depends on {key}, which is not in {want}",
        "Remove the blocking link to {key}, or replace it with one to a bug in the same project.",
    ),
    BugRule.OTHER: ("", "Correct that in {key}."),
}
_PUBLIC_ONLY = "so only the plugin's public verdict is given."
_EXEMPTIONS = {
    BugExemption.RESTRICTED: "{key} is restricted, " + _PUBLIC_ONLY,
    BugExemption.RESTRICTED_DEPENDENT: "{key} depends on a restricted bug, " + _PUBLIC_ONLY,
    BugExemption.NO_SECURITY_LEVEL: "On this branch the plugin ignores bugs that have no security level.",
    BugExemption.VERIFIED_BEFORE_MERGE: "{key} was verified before the merge, so the plugin does not validate it.",
}


def fault_reason(fault: BugFault) -> str:
    if isinstance(fault.found, str):
        return clip(fault.found, 400)
    want = _either(fault.wanted)
    return _RULES[fault.rule][0].format(
        key=fault.key,
        want=want,
        state=_state(fault.found),
        versions=" and ".join(fault.found.target_versions) or "no version",
        that_targets=f" that targets {want}" if fault.wanted else "",
    )


def fault_remedy(fault: BugFault) -> str:
    return _RULES[fault.rule][1].format(key=fault.key, want=clip(_either(fault.wanted), 400))


def why_exempt(bug: BugValidity) -> str:
    return _EXEMPTIONS[bug.exemption].format(key=bug.key) if bug.exemption else ""


def bug_finding(bug: BugValidity, summary: str) -> Finding:
    reasons = [(fault_reason(fault), fault_remedy(fault)) for fault in bug.faults]
    rules = [fault.rule.value for fault in bug.faults]
    return Finding(
        "bug-validity",
        f"{summary} {why_exempt(bug)}".strip(),
        data={"key": bug.key, "valid": bug.valid, "failed_rules": rules, "judged_by": bug.by},
        details=tuple(f"{reason[:1].upper()}{reason[1:]}. {remedy}" for reason, remedy in reasons),
        links=() if bug.valid else link_to(bug.post),
    )


def unblocking_bug_finding(bug: BugValidity, state: PullState) -> Finding:
    """For a PR that no Jira label blocks."""
    bug = as_labelled(bug, state)
    if bug.valid:
        source = "meets this branch's rules" if bug.by == "rules" else "is marked valid by the Jira plugin"
        return bug_finding(bug, f"{bug.key} {source}.")
    marked = "is marked valid but no longer meets" if VALID_BUG in state.pull.labels else "does not meet"
    return bug_finding(bug, f"{bug.key} {marked} this branch's rules. That is not blocking the merge now.")


def _state(bug: JiraIssue | BugState) -> str:
    status = bug.status or ("resolved" if bug.resolution else "without a status")
    return f"{status} ({bug.resolution})" if bug.resolution else status


def _either(options: Iterable[str | BugState]) -> str:
    names = dict.fromkeys(option if isinstance(option, str) else _state(option) for option in options)
    *others, last = names or ["none that is configured"]
    return f"{', '.join(others)} or {last}" if others else last
