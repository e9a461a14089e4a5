"""GitHub's REST API for PRs and issues: pages, tokens, private repositories, rate limits, comments and faults."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, json_answer
from testbed.faults import Faulty

Json = dict[str, Any]

COMMENT_LIMIT = 65_536
HEAD_SHA = "a1" * 20
PROW = "openshift-ci[bot]"
PROW_SAYS = {"pending": "Job triggered.", "success": "Job succeeded.", "failure": "Job failed.", "error": "Job failed."}

_ids = count(1)


@dataclass
class Thread:
    """A PR or an issue. Change its fields to close it, label it or push to it.

    `patches` are a PR's diffs by path, and `earlier_patches` those of its earlier commits.
    """

    repo: str
    number: int
    title: str
    is_pull: bool
    body: str | None = None
    author: str = "author"
    labels: list[str] = field(default_factory=list)
    state: str = "open"
    merged: bool = False
    merged_at: str | None = None
    draft: bool = False
    mergeable: bool | None = True
    branch: str = "main"
    sha: str = HEAD_SHA
    comments: list[Json] = field(default_factory=list)
    reviews: list[Json] = field(default_factory=list)
    statuses: dict[tuple[str, str], Json] = field(default_factory=dict)
    check_runs: list[Json] = field(default_factory=list)
    patches: dict[str, str | None] = field(default_factory=dict)
    earlier_patches: dict[str, dict[str, str | None]] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repo}/{'pull' if self.is_pull else 'issues'}/{self.number}"

    def status(self, context: str, state: str, url: str | None = None, description: str = "") -> None:
        """Sets a context's result on the present head commit, by default in Prow's words."""
        text = description or PROW_SAYS[state] + "\u2001" * 20 + " BaseSHA:" + "b2" * 20
        status = {"context": context, "state": state, "description": text, "target_url": url}
        self.statuses[self.sha, context] = status | {"updated_at": _moment(next(_ids))}

    def tide(self, description: str) -> None:
        self.status("tide", "success" if description == "In merge pool." else "pending", description=description)

    def check_run(self, name: str, conclusion: str | None) -> None:
        url = f"https://github.com/{self.repo}/runs/{next(_ids)}"
        self.check_runs.append({"name": name, "conclusion": conclusion, "html_url": url, "head_sha": self.sha})

    def comment(self, author: str, body: str, edited: bool = False) -> Json:
        post, at = self._post(author, body, "issuecomment")
        self.comments.append(post | {"created_at": at, "updated_at": _moment(next(_ids)) if edited else at})
        return self.comments[-1]

    def review(self, author: str, body: str) -> None:
        post, at = self._post(author, body, "pullrequestreview")
        self.reviews.append(post | {"submitted_at": at})

    def report_failures(self, rows: Iterable[tuple[str, str, bool, str]]) -> None:
        """Prow's failure comment. A row is a context, its run's link, whether it is required, and its command."""
        lines = [
            f"@{self.author}: The following tests **failed**, say `/retest` to rerun all failed tests:\n",
            "Test name | Commit | Details | Required | Rerun command",
            "--- | --- | --- | --- | ---",
            *(f"{name} | {self.sha} | [link]({url}) | {str(must).lower()} | `{how}`" for name, url, must, how in rows),
            "\n<!-- test report -->",
        ]
        self.comment(PROW, "\n".join(lines))

    def _post(self, author: str, body: str, kind: str) -> tuple[Json, str]:
        number = next(_ids)
        post = {"id": number, "user": {"login": author}, "body": body, "html_url": f"{self.url}#{kind}-{number}"}
        return post, _moment(number)


class GitHubStandIn(Faulty):
    """`token` acts as `login`. `remaining` is what is left of the hourly limit."""

    def __init__(self, token: str = "github-token", login: str = "ci-triage-bot") -> None:
        super().__init__()
        self.token = token
        self.login = login
        self.may_write = True
        self.remaining = 5000
        self.private: set[str] = set()
        self.threads: dict[tuple[str, int], Thread] = {}
        self._refusals: list[HttpAnswer] = []

    def add_pull(self, repo: str, number: int, title: str = "NO-JIRA: Change something", **fields: Any) -> Thread:
        """`repo` is `org/repo`, and `fields` are those of Thread."""
        return self.threads.setdefault((repo.lower(), number), Thread(repo, number, title, True, **fields))

    def add_issue(self, repo: str, number: int, title: str, **fields: Any) -> Thread:
        return self.threads.setdefault((repo.lower(), number), Thread(repo, number, title, False, **fields))

    def throttle(self, status: int, **headers: str) -> None:
        """Answers the next call as the secondary rate limit does."""
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        self._refusals.append(json_answer({"message": "You have exceeded a secondary rate limit."}, status, named))

    def answer(self, call: Call) -> HttpAnswer:
        answer = self._routed(call)
        limit = {"X-RateLimit-Remaining": str(self.remaining), "X-RateLimit-Reset": str(int(time.time()) + 1500)}
        return replace(answer, headers={**answer.headers, **limit}) if answer.status == 200 else answer

    def _routed(self, call: Call) -> HttpAnswer:
        if refusal := self._refusal(call):
            return refusal
        signed_in = "Authorization" in call.headers
        if call.path == "/user":
            return json_answer({"login": self.login}) if signed_in else _error(401, "Requires authentication")
        route = re.fullmatch(r"/repos/([^/]+/[^/]+)(?:/(.+))?", call.path)
        threads = [thread for (repo, _), thread in self.threads.items() if route and repo == route[1].lower()]
        if not route or not threads or (threads[0].repo in self.private and not signed_in):
            return _error(404, "Not Found")
        if not route[2]:
            return json_answer(self._repository(threads[0]))
        kind, _, rest = route[2].partition("/")
        name, _, part = rest.partition("/")
        if kind == "commits" and call.method == "GET":
            return self._results(call, threads, name, part)
        if kind == "compare" and call.method == "GET":
            sha = name.partition("...")[2]
            patches = next((t.earlier_patches[sha] for t in threads if sha in t.earlier_patches), None)
            return json_answer({"files": _files(patches)[:300]}) if patches else _error(404, "Not Found")
        thread = next((t for t in threads if str(t.number) == name and (t.is_pull or kind == "issues")), None)
        return self._about(call, thread, kind, part) if thread else _error(404, "Not Found")

    def _refusal(self, call: Call) -> HttpAnswer | None:
        if not call.headers.get("User-Agent"):
            return _error(403, "Please make sure your request has a User-Agent header")
        if call.headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
            return _error(400, "Not a supported version")
        if call.headers.get("Authorization") not in (None, f"Bearer {self.token}"):
            return _error(401, "Bad credentials")
        if self.remaining <= 0:
            headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1500)}
            return json_answer({"message": "API rate limit exceeded"}, 403, headers)
        self.remaining -= 1
        return self._refusals.pop(0) if self._refusals else None

    def _about(self, call: Call, thread: Thread, kind: str, part: str) -> HttpAnswer:
        match call.method, kind, part:
            case "GET", "issues", "":
                return json_answer(_issue(thread) | ({"pull_request": {"url": thread.url}} if thread.is_pull else {}))
            case "GET", "pulls", "":
                base = {"ref": thread.branch, "repo": self._repository(thread)}
                state = {"merged": thread.merged, "draft": thread.draft, "mergeable": thread.mergeable}
                return json_answer(
                    _issue(thread) | state | {"head": {"sha": thread.sha}, "base": base, "merged_at": thread.merged_at}
                )
            case "GET", "issues", "comments":
                return self._paged(call, thread.comments)
            case "GET", "pulls", "files":
                return self._paged(call, _files(thread.patches)[:3000])
            case "GET", "pulls", "reviews":
                return self._paged(call, thread.reviews)
            case "POST", "issues", "comments":
                return self._add_comment(call, thread)
        return _error(404, "Not Found")

    def _results(self, call: Call, threads: list[Thread], sha: str, part: str) -> HttpAnswer:
        if part == "status":
            statuses = [status for t in threads for (commit, _), status in t.statuses.items() if commit == sha]
            return self._paged(call, statuses, "statuses")
        if part == "check-runs":
            return self._paged(call, [r for t in threads for r in t.check_runs if r["head_sha"] == sha], "check_runs")
        return _error(404, "Not Found")

    def _add_comment(self, call: Call, thread: Thread) -> HttpAnswer:
        if "Authorization" not in call.headers:
            return _error(401, "Requires authentication")
        if not self.may_write:
            return _error(403, "Resource not accessible by personal access token")
        body = call.json().get("body")
        if not isinstance(body, str) or not 0 < len(body) <= COMMENT_LIMIT:
            return _error(422, "Validation Failed")
        return json_answer(thread.comment(self.login, body), 201)

    def _paged(self, call: Call, items: list[Json], key: str = "") -> HttpAnswer:
        size, page = min(100, int(call.query.get("per_page", 30))), int(call.query.get("page", 1))
        shown = items[(page - 1) * size : page * size]
        following = f'<{self.url}{call.path}?per_page={size}&page={page + 1}>; rel="next"'
        headers = {"Link": following} if page * size < len(items) else {}
        return json_answer({"total_count": len(items), key: shown} if key else shown, headers=headers)

    def _repository(self, thread: Thread) -> Json:
        return {"full_name": thread.repo, "private": thread.repo in self.private}


def _issue(thread: Thread) -> Json:
    return {
        "number": thread.number,
        "title": thread.title,
        "body": thread.body,
        "user": {"login": thread.author},
        "state": "closed" if thread.merged else thread.state,
        "labels": [{"name": name} for name in thread.labels],
        "html_url": thread.url,
        "created_at": _moment(0),
    }


def _files(patches: dict[str, str | None]) -> list[Json]:
    """GitHub sends no patch for a file whose diff is too large."""
    return [
        {"filename": path, "changes": patch.count("\n") if patch else 9000} | ({"patch": patch} if patch else {})
        for path, patch in sorted(patches.items())
    ]


def _moment(tick: int) -> str:
    """A minute for each post, so that their order shows in their times."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_780_000_000 + 60 * tick))


def _error(status: int, message: str) -> HttpAnswer:
    return json_answer({"message": message}, status)
