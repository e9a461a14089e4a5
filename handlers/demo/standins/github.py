"""The part of GitHub's REST API that a run's verdict reads: an open PR and its statuses."""

from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer


class DemoGitHub(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self._answers: dict[str, Any] = {}

    def add_failed_pull(self, repo: str, number: int, sha: str, context: str, run_url: str) -> None:
        """An open PR whose only job has failed. `repo` is `org/repo`."""
        at, repository = "2026-05-28T20:00:00Z", {"full_name": repo, "private": False}
        status = {"context": context, "state": "failure", "description": "Job failed.", "target_url": run_url}
        self._answers[f"/repos/{repo}/commits/{sha}/status"] = {"statuses": [status | {"updated_at": at}]}
        self._answers[f"/repos/{repo}/pulls/{number}"] = {
            "number": number,
            "title": "NO-JIRA: Change something",
            "user": {"login": "author"},
            "state": "open",
            "merged": False,
            "html_url": f"https://github.com/{repo}/pull/{number}",
            "created_at": at,
            "head": {"sha": sha},
            "base": {"ref": "main", "repo": repository},
        }

    def answer(self, call: Call) -> HttpAnswer:
        if call.method == "GET" and call.path in self._answers:
            return json_answer(self._answers[call.path])
        return json_answer({"message": "Not Found"}, 404)
