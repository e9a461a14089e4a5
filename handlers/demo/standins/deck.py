"""Deck's `/prowjobs.js`, as `handleProwJobs` in Prow's cmd/deck/main.go serves it."""

import gzip
import json
from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, StandIn


class DemoDeck(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.jobs: list[dict[str, Any]] = []

    @property
    def config(self) -> str:
        return f'[[prows]]\nname = "openshift"\ndeck_url = "{self.url}"\n'

    def answer(self, call: Call) -> HttpAnswer:
        if call.path != "/prowjobs.js":
            return HttpAnswer(404, b"404 page not found\n")
        omitted = call.query.get("omit", "").split(",")
        jobs = sorted(self.jobs, key=lambda job: job["status"]["startTime"], reverse=True)
        items = [_without(omitted, job) for job in jobs if _is_of(job, call.query.get("org"), call.query.get("repo"))]
        body, headers = json.dumps({"items": items}).encode(), {"Content-Type": "application/json"}
        if "gzip" in call.headers.get("Accept-Encoding", ""):
            return HttpAnswer(200, gzip.compress(body, 1), {**headers, "Content-Encoding": "gzip"})
        return HttpAnswer(200, body, headers)


def _is_of(job: dict[str, Any], org: str | None, repo: str | None) -> bool:
    spec = job["spec"]
    refs = [spec["refs"]] if "refs" in spec else spec.get("extra_refs", [])
    return not (org or repo) or any(org in (None, one["org"]) and repo in (None, one["repo"]) for one in refs)


def _without(omitted: list[str], job: dict[str, Any]) -> dict[str, Any]:
    parts = {part: {k: v for k, v in job.get(part, {}).items() if k not in omitted} for part in ("metadata", "spec")}
    return job | parts
