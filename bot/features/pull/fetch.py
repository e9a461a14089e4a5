"""Fetches what is known about a PR: GitHub's records, the runs behind its failed jobs, and its bugs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from typing import TypeVar

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.pull.analysis.bugs import Bug, rules_in_force
from bot.features.pull.analysis.facts import Facts
from bot.features.pull.analysis.jobs import FailedJob
from bot.features.pull.parsers.pull_title import parse_title
from bot.features.run.answer import run_report
from bot.formats.github import Comment
from bot.formats.links import DeadLink, PullLink, parse_link
from bot.model.errors import Denied, Missing, Unread, Unreadable
from bot.model.report import Report

T = TypeVar("T")

AT_ONCE = 4
MOST_RUNS = 20
MOST_BUGS = 10
MOST_DEPENDENTS = 10


def for_one_report(sources: Sources) -> Sources:
    """Each run's context asks GitHub about the same PR, and anonymous callers get 60 requests an hour."""
    pinned = copy(sources)
    pinned.github = sources.github.snapshot()
    return pinned


def refuse_unless_listed(private_repo: str, sources: Sources) -> None:
    if private_repo.lower() not in map(str.lower, sources.policy.github.private_repos):
        raise Denied(
            f"{private_repo} is private, so the bot does not repeat its content; "
            "to allow that, add it to github.private_repos in the config file."
        )


def read_facts(link: PullLink, sources: Sources) -> Facts:
    """Raises if the PR or its statuses cannot be read, since no answer would then be worth giving."""
    github, policy = sources.github, sources.policy.github
    pull = github.pull(link.org, link.repo, link.number)
    if pull.base.repo.private:
        refuse_unless_listed(pull.base.repo.full_name, sources)
    # The link may use an old name of the repository.
    org, _, repo = pull.base.repo.full_name.partition("/")
    link, rules = PullLink(org, repo, link.number), policy.rules_for(org, repo, pull.base.ref)
    if pull.state != "open":
        return Facts(link, pull, rules, policy.bots)
    unread: list[Unread] = []

    def optional(what: str, fetch: Callable[[], list[T]]) -> list[T]:
        try:
            return fetch()
        except Missing:
            return []
        except Unreadable as error:
            unread.append(Unread.because(f"the PR's {what}", error))
            return []

    with ThreadPoolExecutor(AT_ONCE) as pool:
        statuses = pool.submit(github.statuses, org, repo, pull.head_sha)
        comments = pool.submit(optional, "comments", lambda: github.comments(org, repo, link.number))
        reviews = pool.submit(optional, "reviews", lambda: github.reviews(org, repo, link.number))
        checks = pool.submit(optional, "check runs", lambda: github.check_runs(org, repo, pull.head_sha))
    description = Comment(user=pull.user, body=pull.body, html_url=pull.html_url, created_at=pull.created_at)
    return Facts(
        link,
        pull,
        rules,
        policy.bots,
        tuple(statuses.result()),
        tuple(check.as_status() for check in checks.result()),
        tuple(sorted([description, *comments.result(), *reviews.result()], key=lambda post: post.at)),
        tuple(sorted(unread, key=lambda item: item.source)),
    )


def read_jobs(jobs: Sequence[FailedJob], sources: Sources) -> list[FailedJob]:
    """`jobs` come most important first, since only the first of very many are read."""
    links = list(dict.fromkeys(link for job in jobs if (link := job.status.run)))[:MOST_RUNS]
    outcomes = dict(zip(links, in_parallel(lambda link: run_report(link, sources), links, AT_ONCE), strict=True))

    def explained(job: FailedJob) -> FailedJob:
        if not (link := job.status.run):
            dead = parse_link(job.status.target_url or "")
            problem = dead.reason if isinstance(dead, DeadLink) else "Its status does not link to a run."
            return replace(job, problem=problem) if job.is_prow else job
        outcome = outcomes.get(link) or Unreadable(f"The bot reads {MOST_RUNS} runs of a PR; give this one's link.")
        if isinstance(outcome, Report):
            return job.with_report(outcome)
        # Without the run's name, jobs that cannot be read for the same reason share an entry.
        return replace(job, problem=str(outcome).replace(f"Run {link.id} of {link.job}", "The run"))

    return [explained(job) for job in jobs]


def read_bugs(facts: Facts, sources: Sources) -> tuple[dict[str, Bug], list[Unread]]:
    """Without rules to check a bug against, Jira is not asked."""
    rules = rules_in_force(facts)
    bugs, unread = {}, []
    for key in parse_title(facts.pull.title).bugs[:MOST_BUGS] if rules.checks_bugs else ():
        try:
            issue = sources.jira.issue(key)
            needed = issue.depends_on if rules.checks_dependents and not issue.restricted else ()
            if len(needed) > MOST_DEPENDENTS:
                raise Unreadable(f"It depends on more than the {MOST_DEPENDENTS} bugs that the bot checks.")
            bugs[key] = Bug(issue, tuple(map(sources.jira.issue, needed)))
        except Unreadable as error:
            unread.append(Unread.because(f"{key} in Jira", error))
    return bugs, unread
