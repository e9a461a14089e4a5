"""Jira's issues and comments as records. Any field may be null or absent."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from bot.formats.adf import plain_text
from bot.formats.attachments import Attachment, jira_attachments
from bot.text.cleaning import clean

STANDARD_FIELDS = (
    "summary", "description", "status", "resolution", "resolutiondate", "created", "updated",
    "labels", "components", "security", "issuelinks", "versions", "fixVersions", "attachment",
)  # fmt: skip
# Red Hat's ids, on Cloud and on Data Center.
CUSTOM_FIELDS = {
    "target_version": ("customfield_10855", "customfield_12319940"),
    "release_note_text": ("customfield_10783", "customfield_12317313"),
    "release_note_type": ("customfield_10785", "customfield_12320850"),
    "contributors": ("customfield_10479", "customfield_12319640"),
}
VERIFIED_STATUSES = ("verified", "release pending", "closed")
# From ON_QA the fix is in a nightly, which is when runs can begin to show it.
FIXED_STATUSES = ("on_qa", *VERIFIED_STATUSES)
FIXED_RESOLUTIONS = ("", "done", "done-errata", "errata", "current release")
# A bug in one of these has no fix under way.
UNFIXED_STATUSES = ("new", "assigned")

# The lifecycle plugin opens a backport with this, before the links are made.
_CLONE_NOTE = re.compile(r"\s{0,20}This is a clone of issue \[?([A-Z][A-Z0-9]{1,19}-[0-9]{1,9})")


class JiraIssue(Struct, frozen=True):
    """`depends_on` holds the keys of the bugs that block this one, and `linked` those of all that it is linked to.

    `clone_of` is the bug that it was copied from, as a backport is. Times are Unix seconds.
    """

    id: str
    key: str
    summary: str = ""
    description: str = ""
    status: str = ""
    resolution: str = ""
    resolved_at: float | None = None
    security_level: str = ""
    labels: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    target_versions: tuple[str, ...] = ()
    affects_versions: tuple[str, ...] = ()
    fix_versions: tuple[str, ...] = ()
    release_note_text: str = ""
    release_note_type: str = ""
    contributors: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    created: float | None = None
    linked: tuple[str, ...] = ()
    clone_of: str = ""

    @property
    def project(self) -> str:
        return self.key.rpartition("-")[0]

    @property
    def restricted(self) -> bool:
        return bool(self.security_level)

    @property
    def closed(self) -> bool:
        return self.status.lower() == "closed"

    @property
    def fixed(self) -> bool:
        return self.status.lower() in FIXED_STATUSES and self.resolution.lower() in FIXED_RESOLUTIONS


class JiraComment(Struct, frozen=True):
    """`visibility` is what a reply must be sent with to carry the same restriction."""

    id: str
    author: str
    body: str
    created: float | None = None
    visibility: dict[str, Any] | None = None


def parse_issue(raw: Mapping[str, Any], custom_ids: Mapping[str, str]) -> JiraIssue:
    fields = raw.get("fields") or {}
    custom = {name: fields.get(field_id) for name, field_id in custom_ids.items()}
    description, links = clean(plain_text(fields.get("description"))), fields.get("issuelinks") or ()
    note = _CLONE_NOTE.match(description)
    originals = (_key(link.get("outwardIssue")) for link in links if _name(link.get("type")) == "Cloners")
    return JiraIssue(
        id=str(raw["id"]),
        key=raw["key"],
        summary=clean(fields.get("summary") or ""),
        description=description,
        status=_name(fields.get("status")),
        resolution=_name(fields.get("resolution")),
        resolved_at=jira_time(fields.get("resolutiondate")),
        security_level=(_name(fields["security"]) or "restricted") if fields.get("security") else "",
        labels=tuple(fields.get("labels") or ()),
        components=_names(fields.get("components")),
        target_versions=_names(custom.get("target_version")),
        affects_versions=_names(fields.get("versions")),
        fix_versions=_names(fields.get("fixVersions")),
        release_note_text=plain_text(custom.get("release_note_text")),
        release_note_type=_name(custom.get("release_note_type")),
        contributors=_names(custom.get("contributors")),
        depends_on=tuple(key for link in links if (key := _blocker(link))),
        attachments=jira_attachments(fields),
        created=jira_time(fields.get("created")),
        linked=tuple(filter(None, (_key(link.get("inwardIssue") or link.get("outwardIssue")) for link in links))),
        clone_of=next(filter(None, originals), note[1] if note else ""),
    )


def parse_comment(raw: Mapping[str, Any]) -> JiraComment:
    return JiraComment(
        id=str(raw["id"]),
        author=account(raw.get("author")),
        body=clean(plain_text(raw.get("body"))),
        created=jira_time(raw.get("created")),
        visibility=_restriction(raw.get("visibility")),
    )


def is_later_key(key: str, other: str) -> bool:
    """Whether an issue was made after another of its project."""
    (project, _, number), (others_project, _, others) = key.rpartition("-"), other.rpartition("-")
    return project == others_project and (len(number), number) > (len(others), others)


def is_within(components: Iterable[str], names: Iterable[str]) -> bool:
    """Whether one of the components has one of the names, or is a subcomponent of one, in any case and spacing."""
    wanted = [re.split(r"\s*/\s*", name.casefold()) for name in names]
    return any(re.split(r"\s*/\s*", one.casefold())[: len(name)] == name for one in components for name in wanted)


def account(user: object) -> str:
    """What identifies a user: `accountId` on Cloud, `name` on Data Center."""
    return str(user.get("accountId") or user.get("name") or "") if isinstance(user, dict) else ""


def jira_time(text: object) -> float | None:
    try:
        return datetime.fromisoformat(str(text)).timestamp()
    except ValueError:
        return None


def _restriction(visibility: dict[str, Any] | None) -> dict[str, Any] | None:
    """Cloud gives both a group's name and its id, but is reported to refuse being sent both."""
    if not visibility:
        return None
    return {key: value for key, value in visibility.items() if key != "identifier" or not visibility.get("value")}


def _name(value: object) -> str:
    return str(value.get("name") or value.get("value") or "") if isinstance(value, dict) else ""


def _names(values: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_name, values))) if isinstance(values, list) else ()


def _key(issue: object) -> str:
    return str(issue.get("key") or "") if isinstance(issue, dict) else ""


def _blocker(link: Mapping[str, Any]) -> str | None:
    side = {"Blocks": "inwardIssue", "Depend": "outwardIssue"}.get(_name(link.get("type")))
    return _key(link.get(side)) if side else None
