"""Conflicts, holds and labels. A sign-off is never offered as earned: the reply says whose it is."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.features.pull.analysis.facts import Facts, Obstacle, link_to
from bot.features.pull.parsers.prow_comments import retests_before_hold, suggested_approvers
from bot.model.report import Finding, Suggestion
from bot.text.wording import clip, counted, listed

HOLD = "do-not-merge/hold"
DRAFT = "do-not-merge/work-in-progress"
UNTRUSTED = "needs-ok-to-test"
# The Jira lifecycle plugin sets these, and `bugs` explains them.
JIRA_LABELS = ("jira/invalid-bug", "jira/valid-bug", "jira/valid-reference")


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


def conflict(facts: Facts) -> Iterator[Obstacle]:
    if facts.conflicted:
        branch = facts.pull.base.ref
        finding = Finding("needs-rebase", f"It conflicts with {branch}. Prow cannot test it until that is resolved.")
        yield Obstacle("it needs a rebase", (finding,), step=f"Rebase on {branch} and push, which restarts the jobs.")


def untrusted(facts: Facts) -> Iterator[Obstacle]:
    if UNTRUSTED in facts.pull.labels:
        trust = Suggestion("github", "/ok-to-test", "Lets the jobs run, if the change is safe to run.", "an org member")
        yield Obstacle("its jobs wait for ok-to-test", (), (trust,), "Ask an org member to allow its jobs to run.")


def blocking_labels(facts: Facts) -> Iterator[Obstacle]:
    if facts.pull.draft:
        yield Obstacle("it is a draft", step="Mark it ready for review.")
    elif DRAFT in facts.blocking_labels:
        yield Obstacle("it is marked as work in progress", step="Take WIP out of the title.")
    if HOLD in facts.blocking_labels:
        yield _hold(facts)
    explained = (HOLD, DRAFT, UNTRUSTED, *JIRA_LABELS, "needs-rebase")
    for label in facts.blocking_labels:
        if label not in explained:
            step = REMOVALS.get(label, f"See the comment that came with {label} for how to clear it.")
            finding = Finding("blocking-label", f"The label {label} blocks the merge. {step}", data={"label": label})
            yield Obstacle(f"it has the label {label}", (finding,), step=step)


def missing_labels(facts: Facts) -> Iterator[Obstacle]:
    labels = [label for label in facts.missing_labels if label not in JIRA_LABELS]
    if not labels:
        return
    known = {label: _sign_off(label, facts) for label in labels if label in SIGN_OFFS}
    suggestions = [
        Suggestion("github", sign.command, f"Theirs to give, {sign.when}.", sign.who)
        for sign in known.values()
        if sign.command
    ]
    details = [f"{label} comes from {sign.who}, {sign.when}." for label, sign in known.items() if not sign.command]
    details += [f"Ask the repository's owners who sets {label}." for label in labels if label not in known]
    if facts.rules.required_labels is None and len(", ".join(facts.tide.needs)) > 25:
        details.append("Tide shortens its list, so more labels may be needed.")
    phrase = f"it needs the {'label' if len(labels) == 1 else 'labels'} {listed(labels, 4)}"
    summary = f"Missing labels: {', '.join(labels)}."
    finding = Finding("missing-labels", summary, data={"labels": labels}, details=tuple(details))
    asks = [f"{sign.who} for {label}" for label, sign in known.items()][:2]
    step = f"Ask {', and '.join(asks)}." if asks else f"Ask the repository's owners about {labels[0]}."
    yield Obstacle(phrase, (finding,), tuple(suggestions), step)


def _sign_off(label: str, facts: Facts) -> SignOff:
    sign = SIGN_OFFS[label]
    notice = next((post for post in facts.bot_posts if post.text.startswith("[APPROVALNOTIFIER]")), None)
    if label == "approved" and notice and (names := suggested_approvers(notice.text)):
        return sign._replace(who=f"{sign.who}, such as {listed(names)}")
    return sign


def _hold(facts: Facts) -> Obstacle:
    given = facts.last_command("hold", "hold-cancel")
    summary = "It is on hold." if facts.unread else "It is on hold; no comment says who placed it."
    who, when = "whoever placed it", "its reason is settled"
    step = "Find out why it is on hold."
    post = given[0] if given and given[1].name == "hold" else None
    if post and post.author in facts.bots and (tries := retests_before_hold(post.text)):
        summary = f"The automatic retester put it on hold after {counted(tries, 'failed retest')}."
        who, when = "anyone", "the failing jobs are dealt with"
        step = "Once the jobs can pass, comment /hold cancel."
    elif post and given:
        said = given[1].argument or next(
            (line for line in post.text.splitlines() if line.strip("\r ")[:1].isalnum()), ""
        )
        summary = f"{post.author} put it on hold" + (f': "{clip(said, 160)}"' if said else ", giving no reason.")
        who, step = f"{post.author}, though Prow lets anyone", f"Ask {post.author} whether the hold can be lifted."
    finding = Finding("hold", summary, data={"by": post and post.author}, links=link_to(post) if post else ())
    lift = Suggestion("github", "/hold cancel", f"Lifts the hold, once {when}.", who)
    return Obstacle("it is on hold", (finding,), (lift,), step)
