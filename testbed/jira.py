"""The Jira stand-in, with edits, labels, new issues, both kinds of search, Jira's limits and faults."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any

from handlers.demo.standins.jira import BOT, DemoJira, Json, jira_error, stamp
from handlers.demo.standins.server import Call, HttpAnswer, json_answer
from testbed.faults import Faulty

TEXT_LIMIT = 32_767
SUMMARY_LIMIT = 255
MOST_CALLS_A_SECOND = 50
BUG_TYPE = {"id": "10016", "name": "Bug", "subtask": False}
GROUPS = ("Red Hat Employee",)


def form_field(field_id: str, name: str, kind: str, allowed: Sequence[str] = (), is_list: bool = False) -> Json:
    """A required field as `createmeta` gives it. Its values' ids count from 1."""
    schema = {"type": "array", "items": kind} if is_list else {"type": kind}
    values = [{"id": str(n), "value" if kind == "option" else "name": text} for n, text in enumerate(allowed, 1)]
    field = {"fieldId": field_id, "name": name, "required": True, "hasDefaultValue": False, "schema": schema}
    return field | ({"allowedValues": values} if values else {})


class JiraStandIn(DemoJira, Faulty):
    """`edit` returns the webhook that it fires. `throttled` counts the calls refused for exceeding `calls_a_second`.

    `created` maps the keys of the issues made through the API to when. Searches miss those for `index_lag` seconds.
    `form` has the fields of a new bug. As OCPBUGS does, it requires a version and a component.
    """

    def __init__(self, cloud: bool = True) -> None:
        super().__init__(cloud)
        self.calls_a_second: float = MOST_CALLS_A_SECOND
        self.throttled = 0
        self.created: dict[str, float] = {}
        self.index_lag = 0.0
        self.form = [
            *(form_field(name, name.title(), "string") for name in ("summary", "project", "issuetype")),
            form_field("reporter", "Reporter", "user"),
            form_field("priority", "Priority", "priority", ["Undefined", "Major"]) | {"hasDefaultValue": True},
            form_field("description", "Description", "string") | {"required": False},
            form_field("versions", "Affects versions", "version", ["4.20.z", "4.21", "5.0"], is_list=True),
            form_field("components", "Components", "component", ["Networking / router", "Etcd"], is_list=True),
        ]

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
        if sum(earlier.at > call.at - 1 for earlier in self.calls[-100:]) > self.calls_a_second:
            self.throttled += 1
            return jira_error(429, "Rate limit exceeded", {"Retry-After": "1"})
        return super().answer(call)

    def _route(self, call: Call, path: list[str]) -> HttpAnswer:
        if path[0] == "search":
            return self._search(call) if bool(path[1:]) == self.cloud else jira_error(410, "No such search")
        if (call.method, path) == ("POST", ["issue"]):
            return self._create(call.json()["fields"])
        match path:
            case ["project", project, "components"]:
                issues = (issue for key, issue in self.issues.items() if key.startswith(f"{project}-"))
                names = {one["name"] for issue in issues for one in issue["fields"].get("components") or ()}
                return json_answer([{"name": name} for name in sorted(names)])
            case ["issue", "createmeta", _, "issuetypes"]:
                return self._page(call, "issueTypes", [BUG_TYPE])
            case ["issue", "createmeta", _, "issuetypes", kind] if kind == BUG_TYPE["id"]:
                return self._page(call, "fields", self.form)
        return super()._route(call, path)

    def _page(self, call: Call, cloud_name: str, items: list[Json]) -> HttpAnswer:
        start = int(call.query.get("startAt", 0))
        listed = {cloud_name if self.cloud else "values": items[start : start + self.page_size]}
        return json_answer({**listed, "startAt": start, "maxResults": self.page_size, "total": len(items)})

    def _create(self, fields: Json) -> HttpAnswer:
        errors = {}
        for field in self.form:
            name, sent = field["fieldId"], fields.get(field["fieldId"])
            if not sent and field["required"] and not field["hasDefaultValue"] and name != "reporter":
                errors[name] = f"{field['name']} is required."
            elif sent and (allowed := field.get("allowedValues")):
                is_list = field["schema"]["type"] == "array"
                chosen = [
                    one for one in allowed for item in (sent if is_list else [sent]) if item.items() <= one.items()
                ]
                fields[name] = chosen if is_list else next(iter(chosen), None)
                errors |= {} if chosen else {name: "That value is not valid."}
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
        if "ORDER BY created DESC" in jql:
            found.sort(key=lambda one: (self.issues[one["key"]]["fields"].get("created", ""), one["id"]), reverse=True)
        start = int(call.query.get("nextPageToken" if self.cloud else "startAt", 0))
        end = start + self.page_size
        if not self.cloud:
            return json_answer({"issues": found[start:end], "startAt": start, "total": len(found)})
        return json_answer({"issues": found[start:end], **({"nextPageToken": str(end)} if end < len(found) else {})})


def _matches(fields: Json, jql: str, words: list[str]) -> bool:
    label = re.search(r'labels = "(ci-triage-\w+)"', jql)
    if label and label[1] not in fields["labels"]:
        return False
    if components := re.search(r'component in \(((?:"(?:[^"\\]|\\.)*"(?:, )?)+)\)', jql):
        wanted = {name.lower() for name in json.loads(f"[{components[1]}]")}
        if wanted.isdisjoint(one["name"].lower() for one in fields.get("components") or ()):
            return False
    if "statusCategory != Done" in jql and fields["status"]["name"] == "Closed":
        return False
    return all(word in f"{fields['summary']} {fields['description']}".lower() for word in words)


def _shown(value: Any) -> str | None:
    return None if value is None else str(value.get("name") if isinstance(value, dict) else value)
