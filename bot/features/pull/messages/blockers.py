"""Words each blocker. A sign-off is never offered as earned: the reply says whose it is."""

from typing import NamedTuple

from bot.features.pull.analysis.assessment import PullAssessment
from bot.features.pull.analysis.blockers import REFRESH, START_PIPELINE, Blocker, BlockerKind
from bot.features.pull.analysis.state import INVALID_BUG, PullState
from bot.features.pull.messages.bugs import bug_finding, fault_remedy, why_exempt
from bot.features.pull.messages.commands import link_to
from bot.features.pull.messages.jobs import RunReports, job_name, plan_step
from bot.model.report import Finding, Suggestion
from bot.text.wording import clip, counted, listed


class BlockerText(NamedTuple):
    """`phrase` completes "Not merging:", and `step` says what to do about it."""

    phrase: str
    step: str
    findings: tuple[Finding, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()


class SignOff(NamedTuple):
    who: str
    when: str
    command: str = ""


def _restricted(label: str, who: str, when: str) -> tuple[str, SignOff]:
    return label, SignOff(who, when, f"/label {label}")


SIGN_OFFS = dict(
    [
        ("lgtm", SignOff("a reviewer other than the author", "once they have reviewed it", "/lgtm")),
        ("approved", SignOff("an approver in OWNERS", "once they accept the change", "/approve")),
        ("verified", SignOff("a collaborator", "with /verified by and the test or person that checked it")),
        _restricted("qe-approved", "QE", "once they have tested it"),
        _restricted("docs-approved", "the docs team", "once they have reviewed it"),
        _restricted("px-approved", "product experience", "once they have reviewed it"),
        _restricted("backport-risk-assessed", "the repository's backport approvers", "once they have weighed the risk"),
        _restricted("cherry-pick-approved", "the component's QE", "once they accept the backport"),
        _restricted("staff-eng-approved", "a staff engineer", "if it must be in this release"),
        _restricted("acknowledge-critical-fixes-only", "the PR's team", "only if the fix is critical"),
    ]
)
REMOVALS = {
    "do-not-merge/invalid-owners-file": "Correct the OWNERS file that Prow's comment names, and push.",
    "do-not-merge/invalid-commit-message": "Reword the commit messages that Prow's comment names, and push.",
    "do-not-merge/contains-merge-commits": "Rebase to drop the merge commits, and push.",
    "do-not-merge/release-note-label-needed": "Add a release-note block to the description.",
    "backports/unvalidated-commits": "Match each commit to a merged upstream PR, or ask a top-level approver.",
}
_TRUST = Suggestion("github", "/ok-to-test", "Lets the jobs run, if the change is safe to run.", "an org member")
_FIXED_TEXTS = {
    BlockerKind.UNTRUSTED: BlockerText(
        "its jobs wait for ok-to-test", "Ask an org member to allow its jobs to run.", (), (_TRUST,)
    ),
    BlockerKind.DRAFT: BlockerText("it is a draft", "Mark it ready for review."),
    BlockerKind.WORK_IN_PROGRESS: BlockerText("it is marked as work in progress", "Take WIP out of the title."),
}


def blocker_text(blocker: Blocker, found: PullAssessment, runs: RunReports) -> BlockerText:
    state, names = found.state, blocker.names
    branch = state.pull.base.ref
    match blocker.kind:
        case BlockerKind.CONFLICT:
            summary = f"It conflicts with {branch}. Prow cannot test it until that is resolved."
            step = plan_step(found.plan, branch, runs)
            return BlockerText("it needs a rebase", step, (Finding("needs-rebase", summary),))
        case BlockerKind.FAILED_JOBS:
            jobs = [job for job in found.jobs if job.blocks]
            kind = "required job" if all(job.required for job in jobs) else "job"
            which = f"the {kind} {job_name(jobs[0])}" if len(jobs) == 1 else counted(len(jobs), kind)
            return BlockerText(f"{which} failed", plan_step(found.plan, branch, runs))
        case BlockerKind.NO_BUG_IN_TITLE | BlockerKind.NO_ISSUE_IN_TITLE:
            return _retitle(blocker)
        case BlockerKind.INVALID_BUG:
            return _invalid_bugs(blocker, found)
        case BlockerKind.OUTDATED_JIRA_LABEL:
            keys = listed(names)
            summary = f"{keys} now meets this branch's rules, but the plugin looks at Jira again only when asked."
            step = "The bug is now in order; this clears the label."
            return _refresh(f"{keys} is still marked invalid", step, bug_finding(found.bugs[0], summary))
        case BlockerKind.UNEXPLAINED_JIRA_LABEL:
            return _unexplained_label(blocker, found)
        case BlockerKind.HOLD:
            return _hold(blocker, state)
        case BlockerKind.BLOCKING_LABEL:
            (label,) = names
            step = REMOVALS.get(label, f"See the comment that came with {label} for how to clear it.")
            finding = Finding("blocking-label", f"The label {label} blocks the merge. {step}", data={"label": label})
            return BlockerText(f"it has the label {label}", step, (finding,))
        case BlockerKind.MISSING_LABELS:
            return _missing_labels(blocker, state)
        case BlockerKind.TIDE_REASON:
            return BlockerText(f'Tide says "{blocker.said.rstrip(".")}"', "Ask the repository's owners about it.")
        case BlockerKind.UNREPORTED_JOBS | BlockerKind.UNSTARTED_JOBS:
            return _not_run(blocker)
    return _FIXED_TEXTS[blocker.kind]


def _not_run(blocker: Blocker) -> BlockerText:
    if blocker.kind is BlockerKind.UNREPORTED_JOBS:
        return BlockerText(f"{listed(blocker.names)} did not report", "Start it with /test and its short name.")
    phrase = f"{counted(len(blocker.names), 'job has', 'jobs have')} not been started"
    step = "Starts the required jobs that the pipeline is holding back."
    summary = f"Not running, though shown as pending: {listed(blocker.names, 10)}."
    finding = Finding("unstarted-jobs", summary, data={"jobs": list(blocker.names)})
    return BlockerText(phrase, step, (finding,), (Suggestion("github", START_PIPELINE, step),))


def _retitle(blocker: Blocker) -> BlockerText:
    needs_bug = blocker.kind is BlockerKind.NO_BUG_IN_TITLE
    if blocker.names:
        step = f'Start the title with "{blocker.names[0]}: ". The Jira plugin needs the capitals and the colon.'
    elif needs_bug:
        step = 'Start the title with a bug for this branch, as in "OCPBUGS-123: ".'
    else:
        step = 'Start the title with a Jira key, as in "OCPBUGS-123: ", or with "NO-JIRA: ".'
    finding = Finding("bug-reference", f"The title lacks a usable Jira reference. {step}")
    return BlockerText(f"its title names no {'bug' if needs_bug else 'Jira issue'}", step, (finding,))


def _invalid_bugs(blocker: Blocker, found: PullAssessment) -> BlockerText:
    bugs, keys = [bug for bug in found.bugs if bug.key in blocker.names], listed(blocker.names)
    source = {"rules": "is invalid for this branch.", "plugin": "was invalid when the Jira plugin last looked."}
    findings = tuple(bug_finding(bug, f"{bug.key} {source[bug.by]}") for bug in bugs)
    faults = [fault for bug in bugs for fault in bug.faults]
    how = "as listed in the details" if faults else "as the plugin asks"
    remedy = fault_remedy(faults[0]) if len(faults) == 1 else f"Correct {keys} {how}."
    refresh = Suggestion("github", REFRESH, f"After correcting {keys}: a change in Jira triggers nothing.", "anyone")
    phrase = f"{keys} {'is' if len(bugs) == 1 else 'are'} invalid"
    return BlockerText(phrase, f"{remedy} Then comment {REFRESH}.", findings, (refresh,))


def _unexplained_label(blocker: Blocker, found: PullAssessment) -> BlockerText:
    (label,) = blocker.names
    phrase = f"it {'has' if label == INVALID_BUG else 'needs'} the label {label}"
    if blocker.said:
        summary = f'The Jira plugin gave no verdict: "{blocker.said}".'
        step = "Check the key in the title first; this makes the plugin look again."
    else:
        summary = f"No comment from the Jira plugin explains why {phrase}."
        step = "Makes the Jira plugin look again and give its reasons."
    notes = tuple(why_exempt(bug) for bug in found.bugs if bug.exemption)
    return _refresh(phrase, step, Finding("bug-validity", summary, details=notes, links=link_to(blocker.post)))


def _refresh(phrase: str, step: str, finding: Finding) -> BlockerText:
    return BlockerText(phrase, step, (finding,), (Suggestion("github", REFRESH, step, "anyone"),))


def _hold(hold: Blocker, state: PullState) -> BlockerText:
    by = hold.post.author if hold.post else None
    if hold.retests:
        summary = f"The automatic retester put it on hold after {counted(hold.retests, 'failed retest')}."
        who, step = "anyone", "Once the jobs can pass, comment /hold cancel."
    elif by:
        summary = f"{by} put it on hold" + (f': "{clip(hold.said, 160)}"' if hold.said else ", giving no reason.")
        who, step = f"{by}, though Prow lets anyone", f"Ask {by} whether the hold can be lifted."
    else:
        summary = "It is on hold." if state.unread else "It is on hold; no comment says who placed it."
        who, step = "whoever placed it", "Find out why it is on hold."
    when = "the failing jobs are dealt with" if hold.retests else "its reason is settled"
    finding = Finding("hold", summary, data={"by": by}, links=link_to(hold.post))
    lift = Suggestion("github", "/hold cancel", f"Lifts the hold, once {when}.", who)
    return BlockerText("it is on hold", step, (finding,), (lift,))


def _missing_labels(blocker: Blocker, state: PullState) -> BlockerText:
    labels = list(blocker.names)
    known = {label: SIGN_OFFS[label] for label in labels if label in SIGN_OFFS}
    if blocker.approvers and (approval := known.get("approved")):
        known["approved"] = approval._replace(who=f"{approval.who}, such as {listed(blocker.approvers)}")
    suggestions = tuple(
        Suggestion("github", off.command, f"Theirs to give, {off.when}.", off.who)
        for off in known.values()
        if off.command
    )
    details = [f"{label} comes from {off.who}, {off.when}." for label, off in known.items() if not off.command]
    details += [f"Ask the repository's owners who sets {label}." for label in labels if label not in known]
    if state.may_need_more_labels:
        details.append("Tide shortens its list, so more labels may be needed.")
    phrase = f"it needs the {'label' if len(labels) == 1 else 'labels'} {listed(labels, 4)}"
    summary = f"Missing labels: {', '.join(labels)}."
    finding = Finding(
        "missing-labels", summary, data={"labels": labels}, details=tuple(details), in_headline=len(labels) <= 4
    )
    asks = [f"{off.who} for {label}" for label, off in known.items()][:2]
    step = f"Ask {', and '.join(asks)}." if asks else f"Ask the repository's owners about {labels[0]}."
    return BlockerText(phrase, step, (finding,), suggestions)
