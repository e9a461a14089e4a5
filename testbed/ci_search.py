"""ci-search's `/search`, as `handleSearch` and `parseRequest` in its cmd/search serve it."""

import re
import time
from typing import Any, NamedTuple

from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer
from testbed.faults import Faulty


class Searched(NamedTuple):
    """A run's file or an issue. Only a run has a `job`."""

    url: str
    kind: str
    text: str
    job: str = ""
    at: float = 0


class _CiSearch(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.texts: list[Searched] = []

    def answer(self, call: Call) -> HttpAnswer:
        if call.path != "/search":
            return HttpAnswer(404, b"404 page not found\n")
        query, age = call.query, re.fullmatch(r"(\d+)([hs])", call.query.get("maxAge", "48h"))
        try:
            patterns = [re.compile(value) for name, value in call.pairs if name == "search"]
            wanted, unwanted = re.compile(query.get("name", "")), re.compile(query.get("excludeName") or "$^")
        except re.error as error:
            return HttpAnswer(400, f"Bad input: {error}\n".encode())
        if not (patterns and age):
            return HttpAnswer(400, b"Bad input\n")
        since, kinds = time.time() - int(age[1]) * (3600 if age[2] == "h" else 1), query.get("type", "bug+issue+junit")
        found: dict[str, dict[str, list[dict[str, Any]]]] = {}
        for one in self.texts:
            is_chosen = not one.job or (one.at >= since and wanted.search(one.job) and not unwanted.search(one.job))
            for pattern in patterns if is_chosen and (kinds == "all" or one.kind in kinds.split("+")) else ():
                if lines := [line for line in one.text.splitlines() if pattern.search(line)]:
                    match = {"name": one.job, "filename": one.kind, "context": lines[:1], "lastModified": None}
                    found.setdefault(one.url, {}).setdefault(pattern.pattern, []).append(match)
        return json_answer(found)


class CiSearchStandIn(Faulty, _CiSearch):
    pass
