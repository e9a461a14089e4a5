"""Jira Cloud and Data Center, over REST v2 and wiki markup, which both speak."""

import io
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

from jira import JIRA, JIRAError
from requests import Response

from bot.clients.http import check_status, network_faults
from bot.clients.retry import Retry, Transient
from bot.clients.trouble import note_refused_credential
from bot.config.settings import Settings
from bot.formats.jira_fields import IssueField, parse_field
from bot.formats.jira_issue import (
    CUSTOM_FIELDS,
    STANDARD_FIELDS,
    JiraComment,
    JiraIssue,
    account,
    jira_time,
    parse_comment,
    parse_issue,
)
from bot.model.errors import Denied, Missing, Unreadable
from bot.text.cleaning import clean

T = TypeVar("T")

PAGE = 100
MOST_PAGES = 50
MOST_SEARCH_PAGES = 200
MOST_FOUND = 20


class NotCreated(Unreadable):
    """Jira turned a new issue down. `fields` are those at fault. `retry_after` is set if it only came too fast."""

    def __init__(self, status: int, fields: Iterable[str], retry_after: str | None) -> None:
        self.fields = frozenset(fields)
        self.retry_after = (retry_after or "0") if status == 429 else None
        about = f", over the fields {', '.join(sorted(self.fields))}" if self.fields else ""
        super().__init__(f"Jira refused it (HTTP {status}{about}).")


class Pace:
    """Spaces calls out, so that a bulk edit does not run into Jira's rate limits."""

    def __init__(self, per_second: float) -> None:
        self._gap = 1 / per_second
        self._next = 0.0
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next)
            self._next = turn + self._gap
        time.sleep(turn - now)


class Jira:
    """The library's `_get_json` and `_session` are used where its own methods drop paging or follow `self` links."""

    def __init__(self, settings: Settings, retry: Retry) -> None:
        if not (settings.jira_url and settings.jira_token):
            raise Unreadable("Jira is not connected; set JIRA_URL and JIRA_TOKEN, or paste the bug's text.")
        self._settings = settings
        self._retry = retry
        self._pace = Pace(settings.policy.jira.calls_per_second)

    def browse_url(self, key: str) -> str:
        return f"{self._settings.jira_browse_url or self._settings.jira_url}/browse/{key}"

    @cached_property
    def me(self) -> str:
        return self.whoami()

    def whoami(self) -> str:
        """Our own account. Many reads work anonymously, so this is also what shows a token to be bad."""
        try:
            return account(self._call(lambda: self._client.myself()))
        except Denied as error:
            raise Denied(
                "Jira rejected JIRA_TOKEN. Cloud also needs JIRA_EMAIL; Data Center must not have it."
            ) from error

    @property
    def cloud(self) -> bool:
        return self._call(lambda: self._client.deploymentType == "Cloud", paced=False)

    def issue(self, key: str) -> JiraIssue:
        """By key or by id."""
        custom, fields = self._wanted_fields()
        try:
            return parse_issue(self._call(lambda: self._client.issue(key, fields=fields).raw), custom)
        except Missing as error:
            raise Missing(f"{key} does not exist, or the bot's Jira account cannot see it.") from error

    def comments(self, key: str) -> list[JiraComment]:
        return self._call(lambda: self._comments(key), paced=False)

    def web_links(self, key: str) -> list[str]:
        """The lifecycle plugin adds one for each PR that names the bug in its title."""
        links: Any = self._call(lambda: self._client._get_json(f"issue/{key}/remotelink"))
        return [str(url) for link in links or () if (url := (link.get("object") or {}).get("url"))]

    def status_reached_at(self, key: str, statuses: Sequence[str]) -> float | None:
        """When the issue last went from any other status into one of these, which are in lower case."""
        raw = self._call(lambda: self._client.issue(key, fields="status", expand="changelog").raw)
        moments = [
            jira_time(change.get("created")) or 0
            for change in raw.get("changelog", {}).get("histories", ())
            for item in change.get("items", ())
            if item.get("field") == "status"
            and str(item.get("toString")).lower() in statuses
            and str(item.get("fromString")).lower() not in statuses
        ]
        return max(moments, default=None)

    def updated_issues(self, jql: str) -> Iterator[tuple[str, float]]:
        """The key and time of last change of each issue that the query finds."""
        return ((raw["key"], jira_time(raw["fields"].get("updated")) or 0) for raw in self._found(jql, "updated"))

    def open_issues(self, projects: Sequence[str], components: Sequence[str] = ()) -> Iterator[JiraIssue]:
        """Newest first, and at most 20,000. A page is asked for only when the one before has been taken."""
        _ = self.me  # with a bad token, every search would look empty
        custom, fields = self._wanted_fields()
        where = f"{_open_in(projects)} AND component in ({_listed(components)})" if components else _open_in(projects)
        issues = (parse_issue(raw, custom) for raw in self._found(f"{where} ORDER BY created DESC", fields))
        return (issue for issue in issues if not issue.closed)

    def components(self, project: str) -> list[str]:
        listed: Any = self._call(lambda: self._client._get_json(f"project/{project}/components"))
        return [clean(str(component["name"])) for component in listed]

    def open_issues_with(self, words: Sequence[str], projects: Sequence[str]) -> list[JiraIssue]:
        """The newest that hold all the words, which must be plain: the text search has operators of its own."""
        jql = f"{_open_in(projects)} AND text ~ {_quoted(' '.join(words))} ORDER BY created DESC"
        page = self._search({"jql": jql, "fields": ",".join(STANDARD_FIELDS), "maxResults": MOST_FOUND})
        return [parse_issue(raw, {}) for raw in page.get("issues") or ()]

    def issue_labelled(self, label: str) -> str | None:
        """The key of the first issue with this label. A new issue takes a while to be found."""
        _ = self.me  # with a bad token, every search would look empty
        page = self._search({"jql": f"labels = {_quoted(label)} ORDER BY created ASC", "fields": "labels"})
        return next((str(raw["key"]) for raw in page.get("issues") or ()), None)

    def new_issue_fields(self, project: str, issue_type: str) -> list[IssueField]:
        """Those of Jira's own form for a new issue of this type."""
        path = f"issue/createmeta/{project}/issuetypes"

        def read() -> list[IssueField]:
            for kind in self._pages(path, "issueTypes"):
                if issue_type in (kind.get("name"), kind.get("untranslatedName")):
                    return list(map(parse_field, self._pages(f"{path}/{kind['id']}", "fields")))
            raise Missing(f"The bot's Jira account cannot create a {issue_type} in {project}.")

        return self._call(read, paced=False)

    def create_issue(self, fields: dict[str, Any]) -> str:
        """One attempt. After NotCreated there is no issue, and after Transient there may be one."""
        self._pace.wait()
        with network_faults():
            try:
                return str(
                    self._client._session.post(self._client._get_url("issue"), json={"fields": fields}).json()["key"]
                )
            except JIRAError as error:
                status, response = error.status_code or 500, error.response
                if response is None or status == 408 or status >= 500:
                    raise Transient(f"HTTP {status}") from None
                raise NotCreated(status, _fields_at_fault(response), response.headers.get("Retry-After")) from None
            except (KeyError, ValueError):
                raise Transient("an answer without the issue's key") from None

    def put_comment(
        self, key: str, marker: str, body: str, visibility: dict[str, Any] | None, stale: Callable[[str], bool]
    ) -> bool:
        """Adds the comment, or edits our comment that has this marker if its body is `stale`.

        The marker is looked for before every attempt. Returns whether the comment now in place is unrestricted.
        """
        me = self.me

        def attempt() -> bool:
            ours = next((c for c in self._comments(key) if c.author == me and marker in c.body), None)
            if ours is None:
                self._pace.wait()
                self._client.add_comment(key, body, visibility=visibility)
                return not visibility
            # If someone has restricted our comment since, it stays restricted.
            restriction = ours.visibility or visibility
            if stale(ours.body):
                self._pace.wait()
                self._put(f"issue/{key}/comment/{ours.id}", body=body, visibility=restriction)
            return not restriction

        return self._call(attempt, paced=False)

    def add_labels(self, key: str, labels: Sequence[str]) -> None:
        """Only ever adds: setting the field would wipe other people's labels."""
        self._call(lambda: self._put(f"issue/{key}", update={"labels": [{"add": label} for label in labels]}))

    def attach(self, key: str, name: str, data: bytes) -> None:
        """The file's name is its marker."""

        def attempt() -> None:
            present = self._client.issue(key, fields="attachment").raw["fields"].get("attachment") or ()
            if all(item.get("filename") != name for item in present):
                self._pace.wait()
                self._client.add_attachment(key, cast(io.BufferedReader, io.BytesIO(data)), name)

        self._call(attempt)

    @cached_property
    def _client(self) -> JIRA:
        """Asks the server which kind it is, so it is made on first use and inside `_call`."""
        email, token = self._settings.jira_email, self._settings.jira_token
        return JIRA(
            self._settings.jira_url,
            basic_auth=(email, token) if email else None,
            token_auth=None if email else token,
            max_retries=0,
            timeout=self._retry.limits.request_seconds,
            logging=False,
        )

    def _comments(self, key: str) -> list[JiraComment]:
        return list(map(parse_comment, self._pages(f"issue/{key}/comment", "comments")))

    def _pages(self, path: str, listed_as: str) -> list[Any]:
        """Data Center calls some lists `values`."""
        found: list[Any] = []
        for _ in range(MOST_PAGES):
            self._pace.wait()
            page = self._client._get_json(path, {"startAt": len(found), "maxResults": PAGE})
            found += (items := page["values" if "values" in page else listed_as])
            if not items or len(found) >= page["total"]:
                break
        return found

    def _wanted_fields(self) -> tuple[dict[str, str], str]:
        """The ids of the custom fields by name, and the list of all fields to ask for."""
        side = 0 if self.cloud else 1
        custom = {name: ids[side] for name, ids in CUSTOM_FIELDS.items()} | self._settings.policy.jira.fields
        return custom, ",".join([*STANDARD_FIELDS, *custom.values()])

    def _found(self, jql: str, fields: str) -> Iterator[Any]:
        place: dict[str, Any] = {}
        for _ in range(MOST_SEARCH_PAGES):
            page = self._search({"jql": jql, "fields": fields, "maxResults": PAGE, **place})
            yield from (issues := page.get("issues") or [])
            start = page.get("startAt", 0) + len(issues)
            if token := page.get("nextPageToken"):
                place = {"nextPageToken": token}
            elif issues and start < page.get("total", 0):
                place = {"startAt": start}
            else:
                return

    def _search(self, params: dict[str, Any]) -> Any:
        path = "search/jql" if self.cloud else "search"
        return self._call(lambda: self._client._get_json(path, params))

    def _put(self, path: str, **body: object) -> None:
        self._client._session.put(self._client._get_url(path), json={k: v for k, v in body.items() if v})

    def _call(self, action: Callable[[], T], paced: bool = True) -> T:
        def attempt() -> T:
            if paced:
                self._pace.wait()
            with network_faults():
                try:
                    return action()
                except JIRAError as error:
                    # Not str(error), which holds the response's headers and body.
                    wait = None if error.response is None else error.response.headers.get("Retry-After")
                    if error.status_code == 409:
                        raise Transient("a conflicting edit") from None
                    # Any account may read itself, so this refusal is of the credential.
                    if error.status_code == 403 and str(error.url).endswith("/myself"):
                        note_refused_credential("Jira")
                    check_status("Jira", error.status_code or 500, wait)
                    raise Unreadable("Jira did not accept the request.") from None
                except (KeyError, ValueError) as error:
                    raise Unreadable("Jira's answer is not what its API sends; check JIRA_URL.") from error

        return self._retry.call("Jira", attempt)


def _open_in(projects: Sequence[str]) -> str:
    return f"project in ({_listed(projects)}) AND statusCategory != Done"


def _listed(values: Sequence[str]) -> str:
    return ", ".join(map(_quoted, values))


def _quoted(value: str) -> str:
    """A JQL string."""
    return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"'))


def _fields_at_fault(response: Response) -> list[str]:
    try:
        return list(response.json()["errors"])
    except (KeyError, TypeError, ValueError):
        return []
