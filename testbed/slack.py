"""The Slack stand-in, with `response_url`, tokens, Slack's limits, its ways of refusing, and faults."""

import time
from collections import defaultdict
from dataclasses import replace

from handlers.demo.standins.server import Call, HttpAnswer, json_answer
from handlers.demo.standins.slack import BOT_TOKEN, DemoSlack, Json
from testbed.faults import Faulty
from testbed.slack_limits import refusal, view_refusal

APP_TOKEN = "xapp-sample-token"
RESPONSE_USES = 5


class SlackStandIn(Faulty, DemoSlack):
    """The bot is a member of every channel except those in `closed`, which maps a channel to Slack's error.

    `posts_a_second`, if set, is each channel's rate limit. `refused` records messages that broke a size limit.
    `views` holds the modals that were opened, by trigger id.
    """

    def __init__(self) -> None:
        super().__init__()
        self.responses: dict[str, list[Json]] = defaultdict(list)
        self.views: dict[str, Json] = {}
        self.closed: dict[str, str] = {}
        self.errors: dict[str, str] = {}
        self.time_zones: dict[str, str] = {}
        self.names: dict[str, str] = {}
        self.refused: list[str] = []
        self.scopes: list[str] = []
        self.socket_url = ""
        self.posts_a_second = 0

    def answer(self, call: Call) -> HttpAnswer:
        _, kind, name = call.path.split("/", 2)
        if kind == "respond":
            if problem := refusal(call.json()) or (len(self.responses[name]) >= RESPONSE_USES and "used_url"):
                return HttpAnswer(404, problem.encode())
            self.responses[name].append(call.json())
            return HttpAnswer(200, b"ok")
        return super().answer(call)

    def _api_call(self, call: Call, name: str, args: Json) -> HttpAnswer:
        if name == "chat.postMessage" and self._too_fast(args["channel"]):
            return json_answer({"ok": False, "error": "ratelimited"}, 429, {"retry-after": "1"})
        token = APP_TOKEN if name == "apps.connections.open" else BOT_TOKEN
        if call.headers.get("Authorization") != f"Bearer {token}":
            return json_answer({"ok": False, "error": "invalid_auth"})
        answer = super()._api_call(call, name, args)
        scopes = {"x-oauth-scopes": ",".join(self.scopes)} if self.scopes else {}
        return replace(answer, headers={**answer.headers, **scopes})

    def _method(self, name: str, args: Json) -> Json | str:
        if error := self.errors.get(name) or self.closed.get(args.get("channel") or args.get("channel_id") or ""):
            return error
        match name:
            case "apps.connections.open":
                return {"url": self.socket_url}
            case "views.open":
                return self._open_view(args["trigger_id"], args["view"])
            case "users.info":
                user = args["user"]
                return {"user": {"id": user, "tz": self.time_zones.get(user), "real_name": self.names.get(user)}}
        return super()._method(name, args)

    def _write(self, args: Json) -> Json | str:
        if problem := refusal(args):
            self.refused.append(problem)
            return problem
        return super()._write(args)

    def _open_view(self, trigger_id: str, view: Json) -> Json | str:
        if problem := view_refusal(view):
            self.refused.append(problem)
            return problem
        if trigger_id in self.views:
            return "exchanged_trigger_id"
        self.views[trigger_id] = {"id": f"V{next(self._serial)}", **view}
        return {"view": self.views[trigger_id]}

    def _too_fast(self, channel: str) -> bool:
        recent = sum(m["channel"] == channel and m["at"] > time.time() - 1 for m in self.messages[-50:])
        return 0 < self.posts_a_second <= recent
