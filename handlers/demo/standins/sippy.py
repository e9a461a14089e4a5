"""Sippy's read API, answering with whatever it is given."""

from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer


class DemoSippy(StandIn):
    """`answers` maps a path after `/api` to a JSON value, an HttpAnswer, or a function from the Call to either."""

    def __init__(self) -> None:
        super().__init__()
        self.answers: dict[str, Any] = {}

    def answer(self, call: Call) -> HttpAnswer:
        path = call.path.removeprefix("/api")
        if call.method != "GET" or "forceRefresh" in call.query:
            return json_answer({"code": 501, "message": "not allowed on the public host"}, 501)
        if path not in self.answers:
            return json_answer({"code": 404, "message": "not found"}, 404)
        value = self.answers[path](call) if callable(self.answers[path]) else self.answers[path]
        return value if isinstance(value, HttpAnswer) else json_answer(value)
