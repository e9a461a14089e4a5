"""Jira's REST v2 API as Cloud or Data Center serves it: logins, issues, comments and attachments."""

import base64
import hashlib
import hmac
import json
import re
import time
from datetime import UTC, datetime
from itertools import count
from mimetypes import guess_type
from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer

TOKEN = "sample-jira-token"
EMAIL = "bot@example.com"
WEBHOOK_SECRET = "sample-webhook-secret"
BOT = "ci-triage"

Json = dict[str, Any]


def stamp(at: float | None = None) -> str:
    return datetime.fromtimestamp(at or time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "+0000"


def signed_webhook(payload: Json, secret: str = WEBHOOK_SECRET) -> tuple[bytes, dict[str, str]]:
    body = json.dumps(payload).encode()
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return body, {"Content-Type": "application/json", "X-Hub-Signature": f"sha256={signature}"}


class DemoJira(StandIn):
    """`environment` has the settings that reach it. `add_issue` and `comment` return the webhook they fire."""

    def __init__(self, cloud: bool = True) -> None:
        super().__init__()
        self.cloud = cloud
        self.page_size = 50
        self.issues: dict[str, Json] = {}
        self.comments: dict[str, list[Json]] = {}
        self.web_links: dict[str, list[str]] = {}
        self.fired: list[Json] = []
        self._ids = count(10_000)
        # A service account's token works only below this prefix, which `self` links do not have.
        self._prefix = "/ex/jira/sample" if cloud else ""
        self.environment = {
            "JIRA_URL": self.url + self._prefix,
            "JIRA_BROWSE_URL": "https://jira.example.com",
            "JIRA_EMAIL": EMAIL if cloud else "",
            "JIRA_TOKEN": TOKEN,
            "JIRA_WEBHOOK_SECRET": WEBHOOK_SECRET,
        }

    def add_issue(self, key: str, description: object = None, **fields: object) -> Json:
        """`fields` are as Jira sends them, such as `status={"name": "POST"}`."""
        defaults: Json = {"summary": "A sample bug", "status": {"name": "New"}, "security": None, "labels": []}
        times = {"created": stamp(), "updated": stamp()}
        with self.lock:
            values = {**defaults, "attachment": [], "description": description, **times, **fields}
            self.issues[key] = {"id": str(next(self._ids)), "key": key, "fields": values, "histories": []}
            self.comments[key] = []
            return self._event("jira:issue_created", key, user=self._user("reporter"))

    def comment(self, key: str, body: object, by: str = "reporter", visibility: Json | None = None) -> Json:
        with self.lock:
            comment_id = str(next(self._ids))
            link = f"https://jira.example.com/rest/api/2/issue/{self.issues[key]['id']}/comment/{comment_id}"
            comment = {"self": link, "id": comment_id, "author": self._user(by), "body": body, "created": stamp()}
            self.comments[key].append(comment | ({"visibility": visibility} if visibility else {}))
            self.issues[key]["fields"]["updated"] = stamp()
            event = self._event("comment_created", key, comment=dict(self.comments[key][-1]))
            if not self.cloud:
                del event["issue"]
            return event

    def bot_comments(self, key: str) -> list[Json]:
        return [comment for comment in self.comments[key] if comment["author"] == self._user(BOT)]

    def answer(self, call: Call) -> HttpAnswer:
        path = call.path.removeprefix(f"{self._prefix}/rest/api/2/").split("/")
        if path == ["serverInfo"]:
            return json_answer({"deploymentType": "Cloud" if self.cloud else "Server", "versionNumbers": [9, 12, 0]})
        basic = base64.b64encode(f"{EMAIL}:{TOKEN}".encode()).decode()
        if call.headers.get("Authorization") != (f"Basic {basic}" if self.cloud else f"Bearer {TOKEN}"):
            return jira_error(401, "Client must be authenticated")
        return self._route(call, path)

    def _route(self, call: Call, path: list[str]) -> HttpAnswer:
        match path:
            case ["myself"]:
                return json_answer(self._user(BOT))
            case ["issue", name, *rest]:
                for issue in self.issues.values():
                    if name in (issue["id"], issue["key"]):
                        return self._issue_call(call, issue, rest)
        return jira_error(404, "Issue does not exist or you do not have permission to see it.")

    def _issue_call(self, call: Call, issue: Json, rest: list[str]) -> HttpAnswer:
        key, fields = issue["key"], issue["fields"]
        match call.method, rest:
            case "GET", []:
                wanted = {name: fields.get(name) for name in call.query["fields"].split(",")}
                history = {"changelog": {"histories": issue["histories"]}} if "expand" in call.query else {}
                return json_answer({"id": issue["id"], "key": key, "fields": wanted, **history})
            case "GET", ["comment"]:
                start, comments = int(call.query.get("startAt", 0)), self.comments[key]
                return json_answer({"comments": comments[start : start + self.page_size], "total": len(comments)})
            case "GET", ["remotelink"]:
                return json_answer([{"object": {"url": url, "title": url}} for url in self.web_links.get(key, ())])
            case "POST" | "PUT", ["comment", *comment_id]:
                return self._write_comment(key, call.json(), comment_id)
            case "POST", ["attachments"] if call.headers.get("X-Atlassian-Token") == "no-check":
                name = re.findall(rb'filename="([^"]+)"', call.body)[0].decode()
                fields["attachment"].append(
                    {
                        "id": str(next(self._ids)),
                        "filename": name,
                        "size": len(call.body),
                        "mimeType": guess_type(name)[0],
                    }
                )
                return json_answer(fields["attachment"][-1:])
        return jira_error(400, "Not supported")

    def _write_comment(self, key: str, sent: Json, comment_id: list[str]) -> HttpAnswer:
        body, visibility = sent.get("body"), sent.get("visibility")
        if not comment_id:
            self.comment(key, body, BOT, visibility)
            return json_answer(self.comments[key][-1], 201)
        for comment in self.bot_comments(key):
            if [comment["id"]] == comment_id:
                comment |= {"body": body, "visibility": visibility}
                self.issues[key]["fields"]["updated"] = stamp()
                self._event("comment_updated", key, comment=dict(comment))
                return json_answer(comment)
        return jira_error(403, "You may edit only your own comments.")

    def _event(self, name: str, key: str, **parts: object) -> Json:
        issue = {"id": self.issues[key]["id"], "key": key}
        self.fired.append({"timestamp": int(time.time() * 1000), "webhookEvent": name, "issue": issue, **parts})
        return self.fired[-1]

    def _user(self, name: str) -> Json:
        return {"accountId": f"id-{name}"} if self.cloud else {"name": name, "key": name}


def jira_error(status: int, message: str, headers: dict[str, str] | None = None) -> HttpAnswer:
    return json_answer({"errorMessages": [message], "errors": {}}, status, headers)
