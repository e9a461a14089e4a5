"""The part of Slack's Web API that posts, edits, reads and uploads."""

import json
import time
from itertools import count
from typing import Any
from urllib.parse import parse_qsl

from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer

BOT_TOKEN = "xoxb-sample-token"
SIGNING_SECRET = "sample-signing-secret"
BOT_ID = "B0SAMPLE"

Json = dict[str, Any]


class DemoSlack(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[Json] = []
        self.uploads: dict[str, Json] = {}
        self.page_size = 200
        self._serial = count(1)
        self.environment = {
            "SLACK_API_URL": f"{self.url}/api",
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
        }

    def say(self, channel: str, text: str, **parts: object) -> Json:
        """Adds someone else's message."""
        with self.lock:
            ts = f"{time.time():.0f}.{next(self._serial):06d}"
            self.messages.append({"channel": channel, "ts": ts, "text": text, "at": time.time(), **parts})
            return self.messages[-1]

    def posted(self, channel: str | None = None, thread: Json | None = None) -> list[Json]:
        """The bot's messages at the top of a channel, or in the thread of a message."""
        return [
            message
            for message in list(self.messages)
            if message.get("bot_id") == BOT_ID
            and channel in (None, message["channel"])
            and message.get("thread_ts") == (thread and thread["ts"])
        ]

    def answer(self, call: Call) -> HttpAnswer:
        _, kind, name = call.path.split("/", 2)
        if kind == "upload":
            self.uploads[name]["data"] = call.body
            return HttpAnswer(200, b"OK")
        is_json = "json" in call.headers.get("Content-Type", "")
        args = call.json() if is_json and call.body else {**call.query, **dict(parse_qsl(call.body.decode()))}
        return self._api_call(call, name, args)

    def _api_call(self, call: Call, name: str, args: Json) -> HttpAnswer:
        result = self._method(name, args)
        return json_answer({"ok": False, "error": result} if isinstance(result, str) else {"ok": True, **result})

    def _method(self, name: str, args: Json) -> Json | str:
        match name:
            case "auth.test":
                return {"bot_id": BOT_ID, "user_id": "U0BOT", "user": "ci-triage", "team": "Sample"}
            case "chat.postMessage" | "chat.update":
                return self._write(args)
            case "conversations.history" | "conversations.replies":
                return self._read(args)
            case "files.getUploadURLExternal":
                file_id = f"F{next(self._serial)}"
                self.uploads[file_id] = {"id": file_id, "name": args["filename"]}
                return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}
            case "files.completeUploadExternal":
                files = [{**self.uploads[file["id"]], **file} for file in json.loads(args["files"])]
                shown = [{key: value for key, value in file.items() if key != "data"} for file in files]
                self.say(args["channel_id"], "", bot_id=BOT_ID, thread_ts=args.get("thread_ts"), files=shown)
                return {"files": shown}
        return "unknown_method"

    def _write(self, args: Json) -> Json | str:
        channel, content = args["channel"], {"text": args["text"], "blocks": args.get("blocks") or []}
        known = {message["ts"]: message for message in self.messages if message["channel"] == channel}
        if "ts" in args:
            if args["ts"] not in known:
                return "message_not_found"
            known[args["ts"]].setdefault("edits", []).append({"was": known[args["ts"]]["text"], "at": time.time()})
            known[args["ts"]].update(content)
            return {"channel": channel, "ts": args["ts"]}
        if args.get("thread_ts") and args["thread_ts"] not in known:
            return "thread_not_found"
        metadata = args.get("metadata") if "." not in args.get("metadata", {}).get("event_type", "") else None
        message = self.say(channel, **content, bot_id=BOT_ID, thread_ts=args.get("thread_ts"), metadata=metadata)
        return {"channel": channel, "ts": message["ts"]}

    def _read(self, args: Json) -> Json:
        found = [
            message if args.get("include_all_metadata") in ("1", "true") else {**message, "metadata": None}
            for message in self.messages
            if message["channel"] == args["channel"]
            and args.get("ts") in (message["ts"], message.get("thread_ts"))
            and float(message["ts"]) >= float(args.get("oldest", 0))
        ]
        start = int(args.get("cursor") or 0)
        end = start + self.page_size
        page = (found if "ts" in args else found[::-1])[start:end]
        return {"messages": page, "response_metadata": {"next_cursor": str(end) if end < len(found) else ""}}
