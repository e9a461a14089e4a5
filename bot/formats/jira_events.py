"""What a webhook or an Automation request says about an issue. It is only a hint: the issue is read afresh."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bot.formats.adf import plain_text
from bot.text.cleaning import clean

# The last line of each of our comments.
SIGNATURE = "ci-triage ref"
WATCHED_FIELDS = ("summary", "description")
# Changes to these alter whether, or how, a known issue's bug is named. A move changes "key".
STATE_FIELDS = frozenset({"security", "key", "status", "resolution", "summary", "fix version", "target version"})

_ISSUE = re.compile(r"[A-Z][A-Z0-9_]{0,30}-[0-9]{1,12}|[0-9]{1,18}")
_COMMENT_LINK = re.compile(r"/issue/([0-9]+)/comment/")
_BLOCK_MARK = re.compile(r"\{(quote|noformat|code)(?::[^}\n]{0,200})?\}", re.IGNORECASE)
_ASK = re.compile(r"^[ \t]{0,20}(?:\{\{|`)?/triage(?:\}\}|`)?(?:[ \t]+(.*))?$", re.IGNORECASE | re.MULTILINE)
# Prow's own "/triage accepted" and its kin get pasted into bugs.
_PROW_LABELS = ("accepted", "duplicate", "needs-information", "not-reproducible", "unresolved")


class Hint(NamedTuple):
    """`issue` is a key or, from older Data Center comment events, an id. `change` is the same in a redelivery.

    With `only_status`, nothing that the bug says has changed. A fix's merge comes as such a change, to MODIFIED.
    """

    issue: str
    change: str
    only_status: bool = False


class StateHint(NamedTuple):
    """Issues whose state may have changed. `hides` says that they are now restricted or deleted."""

    keys: tuple[str, ...] = ()
    hides: bool = False


def asked(comment: str) -> str | None:
    """What follows a `/triage` line, which may be nothing. None if the comment has no such line of its own."""
    if SIGNATURE in comment:
        return None
    own, inside = [], ""
    for index, part in enumerate(_BLOCK_MARK.split(comment)):
        if index % 2 == 0:
            own.append("" if inside else part)
        elif inside in ("", part.lower()):
            inside = "" if inside else part.lower()
    ask = _ASK.search("\n".join(own))
    argument = ask and (ask[1] or "").strip()
    return None if argument in _PROW_LABELS else argument


def parse_event(payload: Mapping[str, Any]) -> Hint | None:
    """None for an event that cannot change what the bot would say. Raises ValueError if it names no issue."""
    event, comment, changelog = payload.get("webhookEvent"), _table(payload, "comment"), _table(payload, "changelog")
    if event not in (None, "jira:issue_created", "jira:issue_updated", "comment_created", "comment_updated"):
        return None
    issue = _issue(payload, comment)
    if event is None:
        return Hint(issue, "")
    if event == "jira:issue_created":
        return Hint(issue, "created")
    items = changelog.get("items")
    fields = [item.get("field") for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    change = f"change {changelog.get('id') or payload.get('timestamp')}"
    if any(field in WATCHED_FIELDS for field in fields):
        return Hint(issue, change)
    if comment and asked(clean(plain_text(comment.get("body")))) is not None:
        return Hint(issue, f"comment {comment.get('id')} {comment.get('updated')}")
    if "status" in fields:
        return Hint(issue, change, only_status=True)
    return None if changelog or comment else Hint(issue, f"update {payload.get('timestamp')}")


def parse_state_change(payload: Mapping[str, Any]) -> StateHint:
    """A moved issue is named by its old key too. An event with no changelog may have changed anything."""
    event, issue = payload.get("webhookEvent"), _table(payload, "issue") or payload
    items = _table(payload, "changelog").get("items")
    listed = items if isinstance(items, list) else []
    changed = {str(item.get("field")).lower(): item for item in listed if isinstance(item, dict)}
    if event not in (None, "jira:issue_updated", "jira:issue_deleted"):
        return StateHint()
    level = changed.get("security", {})
    is_restricted = level.get("to") or level.get("toString") or _table(issue, "fields").get("security")
    hides = event == "jira:issue_deleted" or bool(is_restricted)
    if changed and STATE_FIELDS.isdisjoint(changed) and not hides:
        return StateHint()
    names = (str(name).strip().upper() for name in (issue.get("key"), changed.get("key", {}).get("fromString")))
    return StateHint(tuple(filter(_ISSUE.fullmatch, names)), hides)


def _issue(payload: Mapping[str, Any], comment: Mapping[str, Any]) -> str:
    issue = _table(payload, "issue") or payload  # Automation's own format has the issue at the top
    in_link = _COMMENT_LINK.search(str(comment.get("self")))
    name = str(issue.get("key") or issue.get("id") or (in_link and in_link[1])).strip().upper()
    if not _ISSUE.fullmatch(name):
        raise ValueError("it names no issue")
    return name


def _table(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    return value if isinstance(value := parent.get(key), dict) else {}
