"""A Jira bug: its regression, its linked runs and its quoted logs."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.engine.question import Question
from bot.features.paste.answer import triage_pasted
from bot.formats.jira_issue import JiraComment, JiraIssue
from bot.formats.links import RunLink, find_urls, parse_link
from bot.model.errors import Denied
from bot.model.report import Report, Subject

if TYPE_CHECKING:
    from bot.clients.jira import Jira

# From ON_QA the fix is in a nightly, which is when runs can begin to show it.
FIXED_STATUSES = ("on_qa", "verified", "release pending", "closed")
FIXED_RESOLUTIONS = ("", "done", "done-errata", "errata", "current release")
MOST_COMMENT_LINKS = 3

_SAYS_NOTHING = ("passed", "running", "aborted", "unknown")
_ABOUT_CI = re.compile(
    r"\bCI\b|(?i:\b(?:prow|e2e|junit|flak[ey]|ci-op|periodic-|pull-ci|openshift-tests|could not run steps|interval))"
    r"|\[sig-|--- FAIL|/logs/|/pr-logs/"
)


def triage_bug(key: str, sources: Sources) -> Iterator[Report]:
    """For readers outside Jira, who must not see what it restricts."""
    projects = sources.policy.jira.projects
    outside = Denied(
        f"The bot reads only {', '.join(projects)} issues; add others to jira.projects in the config file."
    )
    if key.rpartition("-")[0] not in projects:
        raise outside
    if sources.offline:
        raise Denied("A bug key needs the network, and --offline reads only files and text.")
    issue = sources.jira.issue(key)
    if issue.project not in projects:  # it was moved
        raise outside
    if issue.restricted:
        raise Denied(f"{key} is restricted, so it is not repeated here; comment /triage on the bug itself.")
    return triage_bug_text(bug_question(issue, sources.jira.comments(issue.key), sources.jira), sources)


def bug_question(issue: JiraIssue, comments: Sequence[JiraComment], jira: "Jira") -> Question:
    """The bug's own text, and the runs that people have added in unrestricted comments."""
    added = [c.body for c in comments if not c.visibility and c.author != jira.me]
    urls = [url for body in added for url in find_urls(body) if isinstance(parse_link(url), RunLink)]
    text = "\n\n".join([issue.summary, issue.description, *list(dict.fromkeys(urls))[-MOST_COMMENT_LINKS:]])
    fixed = issue.status.lower() in FIXED_STATUSES and issue.resolution.lower() in FIXED_RESOLUTIONS
    fixed_at = (jira.status_reached_at(issue.key, FIXED_STATUSES) or issue.resolved_at) if fixed else None
    return Question("bug", text, Subject("bug", issue.key, jira.browse_url(issue.key)), fixed_at)


def triage_bug_text(question: Question, sources: Sources) -> Iterator[Report]:
    bug = question.subject or Subject("bug")
    for report in triage_pasted(question.text, sources, question.fixed_at, bug.title):
        # A run keeps its own title and link, which the verdict refers to.
        yield report if report.subject.kind == "run" else replace(report, subject=bug)


def regression_state(report: Report) -> str:
    """failing, quiet, failing-after-fix or fixed. `unread` if Sippy could not say, and empty for other bugs."""
    rules = {finding.rule: finding for finding in report.findings}
    if "regression-state" in rules:
        return str(rules["regression-state"].data["state"])
    return "unread" if "regression" in rules else ""


def worth_a_comment(report: Report, text: str) -> bool:
    """Whether to speak unasked. Most bugs are not about CI, and advice to rerun a job would be a guess there."""
    verdict, state = report.verdict, regression_state(report)
    linked = [finding.data["category"] for finding in report.findings if finding.rule == "linked-run"]
    if state not in ("", "unread") or any(category not in _SAYS_NOTHING for category in linked):
        return True
    if state:  # without Sippy, the bug's own counts or quoted logs must say something
        return verdict.confidence != "unknown" or bool(report.context)
    if verdict.confidence == "unknown" or verdict.category in _SAYS_NOTHING:
        return False
    return any(finding.rule == "stuck-deletion" for finding in report.findings) or bool(_ABOUT_CI.search(text))
