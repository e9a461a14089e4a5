"""The Jira reference in a PR's title. The labels say whether it blocks; the rules or the plugin's comment say why."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.config.github import BranchRules
from bot.features.pull.analysis.bug_rules import Fault, bug_faults, plugin_faults
from bot.features.pull.analysis.facts import Facts, Obstacle, link_to
from bot.features.pull.parsers.prow_comments import bug_verdicts, plugin_trouble
from bot.features.pull.parsers.pull_title import overlooked_bug, parse_title
from bot.formats.jira_issue import JiraIssue
from bot.model.evidence import Link
from bot.model.report import Finding, Suggestion
from bot.text.wording import listed

REFRESH = "/jira refresh"
INVALID, VALID, REFERENCE = "jira/invalid-bug", "jira/valid-bug", "jira/valid-reference"
SKIP_DEPENDENTS = "jira/skip-dependent-bug-check"


class Bug(Struct, frozen=True):
    """A bug as Jira has it now, with those that it depends on."""

    issue: JiraIssue
    dependents: tuple[JiraIssue, ...] = ()


class _Judgement(NamedTuple):
    """`by` is "rules" for the bot's own check of Jira and "plugin" for the plugin's last comment."""

    key: str
    by: str
    valid: bool | None
    faults: Sequence[Fault] = ()
    links: tuple[Link, ...] = ()
    note: str = ""


def rules_in_force(facts: Facts) -> BranchRules:
    if SKIP_DEPENDENTS in facts.pull.labels:
        return replace(facts.rules, dependent_bug_states=None, dependent_bug_target_versions=None)
    return facts.rules


def bug_obstacles(facts: Facts, bugs: Mapping[str, Bug]) -> Iterator[Obstacle]:
    """`bugs` holds those that could be read from Jira."""
    title = parse_title(facts.pull.title)
    marked_invalid = INVALID in facts.blocking_labels
    lacking = [label for label in facts.missing_labels if label in (VALID, REFERENCE)]
    judged = [_judged(key, bugs.get(key), facts) for key in title.bugs]
    if not marked_invalid and not lacking:
        yield Obstacle("", tuple(_unblocking(judgement, facts) for judgement in judged if judgement.valid is not None))
    elif (title.missing and lacking) or (not title.bugs and VALID in lacking and not title.upstream_sync):
        yield _retitle(facts, needs_bug=VALID in lacking)
    elif broken := [judgement for judgement in judged if judgement.valid is False]:
        yield _invalid(broken)
    elif marked_invalid and judged and all(j.valid and j.by == "rules" for j in judged):
        keys = listed(title.bugs)
        summary = f"{keys} now meets this branch's rules, but the plugin looks at Jira again only when asked."
        finding = Finding("bug-validity", summary, data=_data(judged[0]))
        yield _refresh(f"{keys} is still marked invalid", finding, "The bug is now in order; this clears the label.")
    else:
        yield _unexplained(facts, judged, INVALID if marked_invalid else lacking[0])


def _judged(key: str, bug: Bug | None, facts: Facts) -> _Judgement:
    note = _why_not_checked(bug, facts) if bug else ""
    if bug and not note:
        faults = bug_faults(bug.issue, bug.dependents, rules_in_force(facts))
        return _Judgement(key, "rules", not faults, faults)
    for post in facts.bot_posts:
        for verdict in bug_verdicts(post.text):
            if verdict.key == key:
                return _Judgement(key, "plugin", verdict.valid, plugin_faults(verdict), link_to(post), note)
    return _Judgement(key, "plugin", None, note=note)


def _why_not_checked(bug: Bug, facts: Facts) -> str:
    """Even whether a restricted bug passes would tell something about it, so the rules are not run on one."""
    issue, levels = bug.issue, facts.rules.allowed_security_levels
    if issue.restricted:
        return f"{issue.key} is restricted, so only the plugin's public verdict is given."
    if any(other.restricted for other in bug.dependents):
        return f"{issue.key} depends on a restricted bug, so only the plugin's public verdict is given."
    if levels and "default" not in levels:
        return "On this branch the plugin ignores bugs that have no security level."
    if "qe-approved" in facts.pull.labels and "premerge" in set(issue.fix_versions) & set(issue.affects_versions):
        return f"{issue.key} was verified before the merge, so the plugin does not validate it."
    return ""


def _unblocking(judgement: _Judgement, facts: Facts) -> Finding:
    key = judgement.key
    if judgement.valid or (judgement.by == "plugin" and VALID in facts.pull.labels):
        source = "meets this branch's rules" if judgement.by == "rules" else "is marked valid by the Jira plugin"
        data = _data(judgement._replace(valid=True, faults=()))
        return Finding("bug-validity", f"{key} {source}. {judgement.note}".strip(), data=data)
    marked = "is marked valid but no longer meets" if VALID in facts.pull.labels else "does not meet"
    return _faulty(judgement, f"{key} {marked} this branch's rules. That is not blocking the merge now.")


def _invalid(broken: Sequence[_Judgement]) -> Obstacle:
    source = {"rules": "is invalid for this branch.", "plugin": "was invalid when the Jira plugin last looked."}
    findings = tuple(_faulty(judgement, f"{judgement.key} {source[judgement.by]}") for judgement in broken)
    keys, faults = listed([j.key for j in broken]), [fault for judgement in broken for fault in judgement.faults]
    remedy = faults[0].remedy if len(faults) == 1 else f"Correct {keys} as listed in the details."
    step = f"{remedy if faults else f'Correct {keys} as the plugin asks.'} Then comment {REFRESH}."
    refresh = Suggestion("github", REFRESH, f"After correcting {keys}: a change in Jira triggers nothing.", "anyone")
    return Obstacle(f"{keys} {'is' if len(broken) == 1 else 'are'} invalid", findings, (refresh,), step)


def _faulty(judgement: _Judgement, summary: str) -> Finding:
    details = tuple(f"{fault.reason[:1].upper()}{fault.reason[1:]}. {fault.remedy}" for fault in judgement.faults)
    summary = f"{summary} {judgement.note}".strip()
    return Finding("bug-validity", summary, data=_data(judgement), details=details, links=judgement.links)


def _retitle(facts: Facts, needs_bug: bool) -> Obstacle:
    if key := overlooked_bug(facts.pull.title):
        step = f'Start the title with "{key}: ". The Jira plugin needs the capitals and the colon.'
    elif needs_bug:
        step = 'Start the title with a bug for this branch, as in "OCPBUGS-123: ".'
    else:
        step = 'Start the title with a Jira key, as in "OCPBUGS-123: ", or with "NO-JIRA: ".'
    phrase = f"its title names no {'bug' if needs_bug else 'Jira issue'}"
    return Obstacle(phrase, (Finding("bug-reference", f"The title lacks a usable Jira reference. {step}"),), step=step)


def _unexplained(facts: Facts, judged: Sequence[_Judgement], label: str) -> Obstacle:
    phrase = f"it {'has' if label == INVALID else 'needs'} the label {label}"
    notes = tuple(judgement.note for judgement in judged if judgement.note)
    for post in facts.bot_posts:
        if trouble := plugin_trouble(post.text):
            summary = f'The Jira plugin gave no verdict: "{trouble}".'
            finding = Finding("bug-validity", summary, details=notes, links=link_to(post))
            return _refresh(phrase, finding, "Check the key in the title first; this makes the plugin look again.")
        if any(bug_verdicts(post.text)):
            break
    finding = Finding("bug-validity", f"No comment from the Jira plugin explains why {phrase}.", details=notes)
    return _refresh(phrase, finding, "Makes the Jira plugin look again and give its reasons.")


def _refresh(phrase: str, finding: Finding, reason: str) -> Obstacle:
    return Obstacle(phrase, (finding,), (Suggestion("github", REFRESH, reason, "anyone"),), reason, REFRESH)


def _data(judgement: _Judgement) -> dict[str, object]:
    rules = [fault.rule for fault in judgement.faults]
    return {"key": judgement.key, "valid": judgement.valid, "failed_rules": rules, "judged_by": judgement.by}
