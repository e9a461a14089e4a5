"""Fetches what is known about a PR: GitHub's records, the runs behind its failed jobs, and its bugs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.repositories import Repositories
from bot.clients.sources import Sources
from bot.config.prow import Prows
from bot.context.triage import brief_triage
from bot.features.pull.analysis.bugs import TitleBug, rules_in_force
from bot.features.pull.analysis.jobs import MOST_RUNS, FailedJob, RunGap, UnreadRun
from bot.features.pull.analysis.state import PullState
from bot.features.pull.messages import errors
from bot.features.pull.messages.jobs import RunReports
from bot.features.pull.parsers.pull_title import parse_title
from bot.formats.github import Comment
from bot.formats.jira_issue import JiraIssue
from bot.formats.links import DeadLink, PullLink, RunLink, parse_link
from bot.index.known.recall import recall_known
from bot.index.known.records import Occurrence
from bot.messages.joining import with_addition
from bot.messages.known import known_addition
from bot.messages.run.report import run_report
from bot.model.errors import Missing, Unavailable, Unread, Unreadable
from bot.model.report import Report

T = TypeVar("T")

AT_ONCE = 4
MOST_BUGS = 10
MOST_DEPENDENTS = 10


def read_state(link: PullLink, repositories: Repositories) -> PullState:
    """What GitHub says of the PR. Raises if it or its statuses cannot be read, since no answer is then of use."""
    github, policy = repositories.github, repositories.policy.github
    pull = repositories.pull(link)
    # The link may use an old name of the repository.
    org, _, repo = pull.base.repo.full_name.partition("/")
    link, rules = PullLink(org, repo, link.number), policy.rules_for(org, repo, pull.base.ref)
    if pull.state != "open":
        return PullState(link, pull, rules, policy.bots)
    unread: list[Unread] = []

    def optional(part: str, fetch: Callable[[], list[T]]) -> list[T]:
        try:
            return fetch()
        except Missing:
            return []
        except Unreadable as error:
            unread.append(errors.unread_part(part, error))
            return []

    with ThreadPoolExecutor(AT_ONCE) as pool:
        statuses = pool.submit(copy_context().run, github.statuses, org, repo, pull.head_sha)
        comments = pool.submit(
            copy_context().run, optional, "comments", lambda: github.comments(org, repo, link.number)
        )
        reviews = pool.submit(copy_context().run, optional, "reviews", lambda: github.reviews(org, repo, link.number))
        checks = pool.submit(
            copy_context().run, optional, "checks", lambda: github.check_runs(org, repo, pull.head_sha)
        )
    description = Comment(user=pull.user, body=pull.body, html_url=pull.html_url, created_at=pull.created_at)
    return PullState(
        link,
        pull,
        rules,
        policy.bots,
        tuple(statuses.result()),
        tuple(check.as_status() for check in checks.result()),
        tuple(sorted([description, *comments.result(), *reviews.result()], key=lambda post: post.at)),
        tuple(sorted(unread, key=lambda item: item.source)),
    )


def read_jobs(jobs: Sequence[FailedJob], sources: Sources) -> tuple[list[FailedJob], RunReports]:
    """The jobs with what their runs show, and the runs' reports. Only the first of very many are read."""
    links = list(dict.fromkeys(link for job in jobs if (link := job.status.run)))[:MOST_RUNS]
    reports = in_parallel(lambda link: _read_run(link, sources), links, AT_ONCE)
    outcomes, prows = dict(zip(links, reports, strict=True)), sources.policy.prows

    def explained(job: FailedJob) -> FailedJob:
        if link := job.status.run:
            outcome = outcomes.get(link)
            if isinstance(outcome, Report):
                return job.with_run(outcome.diagnosis, outcome.run)
            return replace(job, unread=_unread_run(link, outcome, prows) if outcome else UnreadRun(RunGap.OVER_LIMIT))
        dead = parse_link(job.status.target_url or "")
        why = UnreadRun(RunGap.ERROR, dead.reason) if isinstance(dead, DeadLink) else UnreadRun(RunGap.NO_LINK)
        return replace(job, unread=why) if job.is_prow else job

    return [explained(job) for job in jobs], {link: run for link, run in outcomes.items() if isinstance(run, Report)}


def _read_run(link: RunLink, sources: Sources) -> Report:
    report = run_report(brief_triage(link, sources))
    return with_addition(
        report, known_addition(recall_known(Occurrence(report.diagnosis, report.run), sources), report)
    )


def _unread_run(link: RunLink, error: Unreadable, prows: Prows) -> UnreadRun:
    """Why a run was not read. Expired runs get one record, so that their jobs share an entry, unless archived."""
    if isinstance(error, Missing) and link.job and link.bucket not in prows.aliases:
        return UnreadRun(RunGap.EXPIRED)
    return UnreadRun(RunGap.ERROR, str(error), isinstance(error, Unavailable))


def read_bugs(state: PullState, read_issue: Callable[[str], JiraIssue]) -> tuple[dict[str, TitleBug], list[Unread]]:
    """The bugs that the title names, by key. Without rules to check a bug against, Jira is not asked."""
    rules = rules_in_force(state)
    bugs, unread = {}, []
    for key in parse_title(state.pull.title).bugs[:MOST_BUGS] if rules.checks_bugs else ():
        try:
            issue = read_issue(key)
            needed = issue.depends_on if rules.checks_dependents and not issue.restricted else ()
            if len(needed) > MOST_DEPENDENTS:
                raise errors.too_many_dependents(MOST_DEPENDENTS)
            bugs[key] = TitleBug(issue, tuple(map(read_issue, needed)))
        except Unreadable as error:
            unread.append(errors.unread_bug(key, error))
    return bugs, unread
