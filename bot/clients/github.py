"""GitHub's REST API: reads a PR, its files or an issue, and posts a rerun command at most once."""

import threading
import time
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import NamedTuple, TypeVar
from urllib.parse import quote

import requests
from msgspec import Struct

from bot.clients.http import Http, decode_answer, read_body
from bot.clients.retry import Retry, Transient
from bot.formats.github import CheckRun, Comment, Issue, PullFile, PullRequest, Repository, Status, User
from bot.formats.links import is_name
from bot.formats.rerun_commands import is_rerun
from bot.model.errors import BadRequest, Denied, Missing, Unavailable, Unreadable
from bot.text.wording import duration

T = TypeVar("T")

PAGE_SIZE = 100
MOST_PAGES = 30
SECONDARY_LIMIT_SECONDS = 60
ANONYMOUS_ADVICE = " Set GITHUB_TOKEN: without one, GitHub allows only 60 requests an hour."


class _Statuses(Struct):
    statuses: list[Status]


class _CheckRuns(Struct):
    check_runs: list[CheckRun]


class _Comparison(Struct):
    files: list[PullFile] = []


class _CommitText(Struct):
    message: str = ""


class _Commit(Struct):
    commit: _CommitText


class AddedCommits(Struct):
    """Oldest first. GitHub lists 250 at most."""

    total_commits: int = 0
    commits: list[_Commit] = []


class _Allowance(Struct):
    """What GitHub last said of the hourly limit."""

    remaining: int = 0
    until: float = 0


class _Page(NamedTuple):
    body: bytes
    more: bool


class _PageCache:
    """The outcome of each request, failures included, kept so that it is made once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._outcomes: dict[str, _Page | Unreadable] = {}

    def once(self, path: str, fetch: Callable[[], _Page]) -> _Page:
        with self._lock:
            if path not in self._outcomes:
                try:
                    self._outcomes[path] = fetch()
                except Unreadable as error:
                    self._outcomes[path] = error
        if isinstance(outcome := self._outcomes[path], Unreadable):
            raise outcome
        return outcome


class GitHub:
    def __init__(self, base_url: str, token: str, retry: Retry) -> None:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._anonymous = not token
        self._http = Http("GitHub", base_url, retry, headers)
        self._answers: _PageCache | None = None
        self._allowance = _Allowance()

    @property
    def is_anonymous(self) -> bool:
        return self._anonymous

    @property
    def requests_left(self) -> int | None:
        """Of this hour's limit. None until an answer has said."""
        return self._allowance.remaining if self._allowance.until > time.time() else None

    def snapshot(self) -> "GitHub":
        """A client for one report, which asks each question once. This one stays up to date."""
        snapshot = copy(self)
        snapshot._answers = _PageCache()
        return snapshot

    def whoami(self) -> str:
        """The login that the token acts as."""
        if self._anonymous:
            raise Denied("The bot has no GitHub account to act as; set GITHUB_TOKEN.")
        return self._get("/user", User).login

    def pull(self, org: str, repo: str, number: int) -> PullRequest:
        return self._find(f"{_repo(org, repo)}/pulls/{number}", PullRequest, f"pull request {org}/{repo}#{number}")

    def pull_files(self, org: str, repo: str, number: int, page: int) -> list[PullFile]:
        """One page, counted from 1. The last has fewer than PAGE_SIZE files."""
        path = f"{_repo(org, repo)}/pulls/{number}/files?per_page={PAGE_SIZE}&page={page}"
        return self._find(path, list[PullFile], f"pull request {org}/{repo}#{number}")

    def files_between(self, org: str, repo: str, base: str, sha: str) -> list[PullFile]:
        """What a commit changed since it left `base`. GitHub lists 300 files at most."""
        path = f"{_repo(org, repo)}/compare/{quote(base, safe='')}...{quote(sha, safe='')}?per_page=1"
        return self._find(path, _Comparison, f"commit {sha[:7]} in {org}/{repo}").files

    def commits_between(self, org: str, repo: str, base: str, sha: str) -> AddedCommits:
        """The commits that `sha` has and `base` lacks."""
        path = f"{_repo(org, repo)}/compare/{quote(base, safe='')}...{quote(sha, safe='')}"
        return self._find(path, AddedCommits, f"commit {base[:7]} or {sha[:7]} in {org}/{repo}")

    def issue(self, org: str, repo: str, number: int) -> Issue:
        return self._find(f"{_repo(org, repo)}/issues/{number}", Issue, f"issue {org}/{repo}#{number}")

    def repository(self, org: str, repo: str) -> Repository:
        """Under its present name, if it was renamed."""
        return self._get(_repo(org, repo), Repository)

    def statuses(self, org: str, repo: str, sha: str) -> list[Status]:
        """The latest status of each context."""
        pages = self._pages(f"{_repo(org, repo)}/commits/{quote(sha, safe='')}/status", _Statuses)
        # A result that arrives between two pages can make a context appear on both.
        return list({status.context: status for page in pages for status in page.statuses}.values())

    def check_runs(self, org: str, repo: str, sha: str) -> list[CheckRun]:
        pages = self._pages(f"{_repo(org, repo)}/commits/{quote(sha, safe='')}/check-runs", _CheckRuns)
        return [run for page in pages for run in page.check_runs]

    def comments(self, org: str, repo: str, number: int) -> list[Comment]:
        """Oldest first."""
        return self._posts(f"{_repo(org, repo)}/issues/{number}/comments")

    def reviews(self, org: str, repo: str, number: int) -> list[Comment]:
        """Submitted reviews, whose text Prow searches for commands as it does a comment's."""
        return [review for review in self._posts(f"{_repo(org, repo)}/pulls/{number}/reviews") if review.submitted_at]

    def posted(self, org: str, repo: str, number: int, marker: str) -> str | None:
        """The address of our own comment with this marker. Anyone else can copy a marker, so theirs do not count."""
        login, tag = self._login, _tag(marker)
        return next((c.html_url for c in self.comments(org, repo, number) if c.author == login and tag in c.text), None)

    def post_command(self, org: str, repo: str, number: int, command: str, marker: str) -> str:
        """Comments `/retest`, `/retest-required` or `/test <names>`, once per marker. Gives the comment's address."""
        if not is_rerun(command):
            raise BadRequest("The bot posts only /retest, /retest-required and /test with plain job names.")
        path = f"{_repo(org, repo)}/issues/{number}/comments"

        def attempt() -> str:
            # An attempt whose answer was lost may have been carried out.
            if url := self.posted(org, repo, number, marker):
                return url
            with self._http.send("POST", path, json={"body": f"{command}\n\n{_tag(marker)}"}) as response:
                self._check(response, f"comment on {org}/{repo}#{number}; it needs write access to pull requests")
                return decode_answer("GitHub", read_body(response), Comment).html_url

        return self._http.retry.call("GitHub", attempt)

    @cached_property
    def _login(self) -> str:
        return self.whoami()

    def _find(self, path: str, shape: type[T], what: str) -> T:
        try:
            return self._get(path, shape)
        except Missing as error:
            raise Missing(f"GitHub has no {what}, or its repository is private; check the link.") from error

    def _get(self, path: str, shape: type[T]) -> T:
        return decode_answer("GitHub", self._page(path).body, shape)

    def _posts(self, path: str) -> list[Comment]:
        return [comment for page in self._pages(path, list[Comment]) for comment in page]

    def _pages(self, path: str, shape: type[T]) -> Iterator[T]:
        """Counts pages itself, so that no address in a `Link` header is ever sent the token."""
        for number in range(1, MOST_PAGES + 1):
            page = self._page(f"{path}?per_page={PAGE_SIZE}&page={number}")
            yield decode_answer("GitHub", page.body, shape)
            if not page.more:
                return
        raise Unreadable(f"GitHub's list is longer than the {MOST_PAGES * PAGE_SIZE:,} entries that the bot reads.")

    def _page(self, path: str) -> _Page:
        def attempt() -> _Page:
            with self._http.send("GET", path) as response:
                self._check(response, "read that; check the token's permissions")
                return _Page(read_body(response), "next" in response.links)

        def fetch() -> _Page:
            return self._http.retry.call("GitHub", attempt)

        return self._answers.once(path, fetch) if self._answers else fetch()

    def _check(self, response: requests.Response, action: str) -> None:
        left, reset = (response.headers.get(f"X-RateLimit-{name}", "") for name in ("Remaining", "Reset"))
        if left.isdecimal() and reset.isdecimal():
            self._allowance.remaining, self._allowance.until = int(left), int(reset)
        if response.status_code == 401:
            raise Denied("GitHub rejected the bot's token; replace GITHUB_TOKEN.")
        if response.status_code == 410:
            raise Missing("GitHub no longer has it (HTTP 410).")
        if response.status_code not in (403, 429):
            self._http.check(response)
        elif (wait := _throttled_for(response)) is None:
            raise Denied(f"GitHub does not let the bot {action}.")
        elif wait < self._http.retry.limits.retry_seconds:
            raise Transient("rate limited", str(wait))
        else:
            advice = ANONYMOUS_ADVICE if self._anonymous else ""
            raise Unavailable(f"GitHub's rate limit is used up; try again in {duration(wait)}.{advice}")


def _throttled_for(response: requests.Response) -> float | None:
    """The seconds to wait after a 403 or a 429, or None if it is a refusal that waiting will not cure."""
    after, reset = (response.headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
    if after.isdecimal():
        return int(after)
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) - time.time())
    secondary = response.status_code == 429 or b"rate limit" in read_body(response).lower()
    return SECONDARY_LIMIT_SECONDS if secondary else None


def _repo(org: str, repo: str) -> str:
    if not (is_name(org) and is_name(repo)):
        raise Unreadable("That is not the name of a GitHub repository.")
    return f"/repos/{org}/{repo}"


def _tag(marker: str) -> str:
    """Escaped, so that a marker can neither end the HTML comment nor start a line."""
    return f"<!-- ci-triage {quote(marker, safe=':/#@')} -->"
