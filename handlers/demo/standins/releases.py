"""A release controller: streams, payloads, and changelogs between any two payloads of a stream."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer


class DemoReleases(StandIn):
    """Tags are added oldest first, and listed newest first."""

    def __init__(self) -> None:
        super().__init__()
        self._streams: dict[str, dict[str, dict[str, Any]]] = {"4-stable": {}}
        self._added: dict[str, Mapping[str, str]] = {}
        self._components: dict[str, Sequence[dict[str, str]]] = {}

    def add(
        self,
        tag: str,
        phase: str,
        blocking: Mapping[str, dict[str, Any]],
        pulls: Mapping[str, str] | None = None,
        informing: Mapping[str, dict[str, Any]] | None = None,
        components: Sequence[dict[str, str]] = (),
        stream: str = "",
    ) -> None:
        """`pulls` are the titles of the PRs that the payload adds, by `org/repo#number`.

        `stream` is needed for a stable release, whose tag does not begin with it.
        """
        results = {kind: jobs for kind, jobs in (("blockingJobs", blocking), ("informingJobs", informing)) if jobs}
        self._streams.setdefault(stream or tag[:-18], {})[tag] = {"name": tag, "phase": phase, "results": results}
        self._added[tag], self._components[tag] = pulls or {}, components

    def answer(self, call: Call) -> HttpAnswer:
        if call.path == "/changelog":
            return self._changelog(call.query.get("from", ""), call.query.get("to", ""))
        route = re.fullmatch(r"/api/v1/releasestream/([^/]+)/(?:tags|release/([^/]+))", call.path)
        if not route or route[1] not in self._streams:
            return HttpAnswer(404, b"no release configuration exists with the requested name")
        stream = self._streams[route[1]]
        if not route[2]:
            tags = [{"name": tag, "phase": stream[tag]["phase"]} for tag in reversed(stream)]
            return json_answer({"name": route[1], "tags": tags or None})
        return json_answer(stream[route[2]]) if route[2] in stream else HttpAnswer(404, b"unable to find release tag")

    def _changelog(self, older: str, newer: str) -> HttpAnswer:
        if older not in self._added or newer not in self._added:
            return HttpAnswer(400, b"could not find tag")
        added = list(self._added)
        tags = added[added.index(older) + 1 : added.index(newer) + 1]
        images = [_image(pull, title) for tag in tags for pull, title in self._added[tag].items()]
        components = [component for tag in tags for component in self._components[tag]]
        ends = {"from": {"name": older}, "to": {"name": newer}}
        return json_answer(ends | {"components": components, "updatedImages": images or None})


def _image(pull: str, title: str) -> dict[str, Any]:
    repo, number = pull.split("#")
    commit = {"subject": title, "pullID": int(number), "pullURL": f"https://github.com/{repo}/pull/{number}"}
    return {"name": repo.partition("/")[2], "path": f"https://github.com/{repo}", "commits": [commit]}
