"""Label commands for a GitHub issue. Calling a test flaky is not evidence that it is, and neither is a failure."""

import re
from collections.abc import Iterator, Sequence

from bot.features.pull.analysis.lifecycle import IDLE, lifecycle_note, revival
from bot.formats.github import Comment, Issue
from bot.model.report import Finding, Report, Suggestion
from bot.text.wording import duration

FLAKE = "kind/flake"
RECENT_SECONDS = 30 * 86_400

_OVER = re.compile(
    r"(?<!not )(?<!n't )(?<!be )(?<!get )\b(?:fixed|resolved) (?:by|in|now|with)\b"
    r"|\b(?:no longer|not) (?:see|seen|seeing|happen\w{0,3}|reproduc\w{1,5})\b.{0,30}\b(?:any ?more|since|again)\b"
    r"|\bno longer (?:fails?|failing|happens?|happening|an issue)\b|\bcan be closed\b",
    re.IGNORECASE,
)


def flake_label(issue: Issue, reports: Sequence[Report]) -> Iterator[Suggestion]:
    """`reports` are those of the issue's text and of its runs. One that calls for a fix outweighs the others."""
    if FLAKE in issue.labels or any(report.retest.advice in ("fix", "override") for report in reports):
        return
    for report in reports:
        reasons = [s.reason for s in report.suggestions if s.action == "label test-flake"]
        if report.verdict.category == "test" and report.retest.advice == "retest":
            reasons.append("The evidence points to a test failure that comes and goes.")
        if reasons:
            yield Suggestion("github", "/kind flake", reasons[0], "anyone")
            return


def lifecycle(
    issue: Issue, comments: Sequence[Comment], explained: bool, failed_ago: float | None
) -> tuple[tuple[Finding, ...], tuple[Suggestion, ...]]:
    """`comments` are people's. `failed_ago` is the age in seconds of the newest linked run that failed."""
    stage = next((stage for stage in IDLE if f"lifecycle/{stage}" in issue.labels), None)
    if not stage:
        return (), ()
    note, evidence = lifecycle_note(stage), ""
    if failed_ago is not None and failed_ago < RECENT_SECONDS:
        evidence = f"A linked run failed {duration(failed_ago)} ago."
    elif said_over := next((comment for comment in comments[-3:] if _OVER.search(comment.text)), None):
        note += f" A comment from {said_over.author} suggests that the problem is over."
    elif explained:
        evidence = "It shows a definite fault, and no comment reports a fix."
    else:
        note += " Nothing in it shows that the problem still occurs."
    return (Finding("lifecycle", note, data={"stage": stage}),), (revival(stage, evidence),) if evidence else ()
