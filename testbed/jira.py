"""The Jira stand-in, with edits, labels, new issues, both kinds of search, Jira's limits and faults."""

import re
import time
from typing import Any

from handlers.demo.standins.jira import BOT, DemoJira, Json, jira_error, stamp
from handlers.demo.standins.server import Call, HttpAnswer, json_answer
from testbed.faults import Faulty

TEXT_LIMIT = 32_767
SUMMARY_LIMIT = 255
MOST_CALLS_A_SECOND = 50
GROUPS = ("Red Hat Employee",)


class JiraStandIn(DemoJira, Faulty):
    """`edit` returns the webhook that it fires. `throttled` counts the calls refused for coming too fast.

    `created` maps the keys of the issues made through the API to when. Searches miss those for `index_lag` seconds.
    """

    def __init__(self, cloud: bool = True) -> None:
        super().__init__(cloud)
        self.throttled = 0
        self.created: dict[str, float] = {}
        self.index_lag = 0.0
        self.names = {"components": {"Networking / router", "Etcd"}, "versions": {"4.21", "5.0"}}

    def edit(self, key: str, by: str = "reporter", at: float | None = None, **fields: Any) -> Json:
        with self.lock:
            issue = self.issues[key]
            items = [
                {"field": name, "fromString": _shown(issue["fields"].get(name)), "toString": _shown(value)}
                for name, value in fields.items()
            ]
            change = {"id": str(next(self._ids)), "created": stamp(at), "items": items}
            issue["histories"].append(change)
            issue["fields"] |= {**fields, "updated": stamp()}
            return self._event("jira:issue_updated", key, user=self._user(by), changelog=change)

    @property
    def writes(self) -> list[Call]:
        return [call for call in self.calls if call.method != "GET"]

    def answer(self, call: Call) -> HttpAnswer:
        if sum(earlier.at > call.at - 1 for earlier in self.calls[-100:]) > MOST_CALLS_A_SECOND:
            self.throttled += 1
            return jira_error(429, "Rate limit exceeded", {"Retry-After": "1"})
        return super().answer(call)

    def _route(self, call: Call, path: list[str]) -> HttpAnswer:
        if path[0] == "search":
            return self._search(call) if bool(path[1:]) == self.cloud else jira_error(410, "No such search")
        if (call.method, path) == ("POST", ["issue"]):
            return self._create(call.json()["fields"])
        return super()._route(call, path)

    def _create(self, fields: Json) -> HttpAnswer:
        errors = {
            name: "That name is not valid."
            for name, valid in self.names.items()
            if any(item["name"] not in valid for item in fields.get(name, ()))
        }
        if not 0 < len(fields["summary"]) <= SUMMARY_LIMIT or "\n" in fields["summary"]:
            errors["summary"] = "The summary must be one line of at most 255 characters."
        if errors:
            return json_answer({"errorMessages": [], "errors": errors}, 400)
        key = f"{fields['project']['key']}-{next(self._ids)}"
        self.add_issue(key, **fields)
        self.created[key] = time.time()
        return json_answer({"id": self.issues[key]["id"], "key": key}, 201)

    def _issue_call(self, call: Call, issue: Json, rest: list[str]) -> HttpAnswer:
        if call.method == "PUT" and not rest and set(call.json()) == {"update"}:
            added = [change["add"] for change in call.json()["update"]["labels"]]
            self.edit(issue["key"], BOT, labels=list(dict.fromkeys(issue["fields"]["labels"] + added)))
            return HttpAnswer(204)
        return super()._issue_call(call, issue, rest)

    def _write_comment(self, key: str, sent: Json, comment_id: list[str]) -> HttpAnswer:
        body, visibility = sent.get("body"), sent.get("visibility")
        if not isinstance(body, str) or not 0 < len(body.encode("utf-16-le")) // 2 <= TEXT_LIMIT:
            return jira_error(400, "The comment is empty or too long.")
        if visibility and "identifier" in visibility and "value" in visibility:
            return jira_error(400, "The parameters 'value' and 'identifier' are mutually exclusive.")
        if visibility and visibility.get("value") not in GROUPS:
            return jira_error(400, "You are not a member of this group.")
        return super()._write_comment(key, sent, comment_id)

    def _search(self, call: Call) -> HttpAnswer:
        jql, wanted = call.query["jql"], call.query["fields"].split(",")
        words = re.search(r'text ~ "((?:[^"\\]|\\.)*)"', jql)
        if words and re.search(r"[][+&|!(){}^~*?:\\]", words[1]):
            return jira_error(400, "Unable to parse the text for field 'text'.")
        minutes = re.search(r"updated >= -(\d+)m", jql)
        since = stamp(time.time() - 60 * int(minutes[1])) if minutes else ""
        found = [
            {"id": issue["id"], "key": key, "fields": {name: issue["fields"].get(name) for name in wanted}}
            for key, issue in self.issues.items()
            if issue["fields"]["updated"] >= since and self.created.get(key, 0) + self.index_lag < time.time()
            if _matches(issue["fields"], jql, words[1].split() if words else [])
        ]
        start = int(call.query.get("nextPageToken" if self.cloud else "startAt", 0))
        end = start + self.page_size
        if not self.cloud:
            return json_answer({"issues": found[start:end], "startAt": start, "total": len(found)})
        return json_answer({"issues": found[start:end], **({"nextPageToken": str(end)} if end < len(found) else {})})


def _matches(fields: Json, jql: str, words: list[str]) -> bool:
    label = re.search(r'labels = "(ci-triage-\w+)"', jql)
    if label and label[1] not in fields["labels"]:
        return False
    if "statusCategory != Done" in jql and fields["status"]["name"] == "Closed":
        return False
    return all(word in f"{fields['summary']} {fields['description']}".lower() for word in words)


def _shown(value: Any) -> str | None:
    return None if value is None else str(value.get("name") if isinstance(value, dict) else value)
