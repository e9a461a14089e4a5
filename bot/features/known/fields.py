"""Which of Jira's fields a person is asked for before a bug is created, and what each starts with."""

import re
from collections.abc import Sequence
from contextlib import suppress

from bot.clients.sources import Sources
from bot.features.known.fetch import prow_of
from bot.features.known.records import AskedField
from bot.formats.jira_fields import IssueField
from bot.index.known.records import SeenFailure
from bot.model.errors import Unreadable

ISSUE_TYPE = "Bug"
# A workflow can demand these although Jira lists them as optional, so they are always asked for.
USUAL_FIELDS = (
    IssueField("versions", "Affects version", "version", is_list=True),
    IssueField("components", "Component", "component", is_list=True),
)
# The bot fills these in, and Jira makes it the reporter.
_FILLED = ("project", "issuetype", "summary", "description", "labels", "reporter")
_ON_MAIN = re.compile(r"-(?:main|master)-")


def read_fields(seen: SeenFailure, sources: Sources) -> tuple[AskedField, ...]:
    """If Jira does not say what it requires, the usual fields are asked for as text."""
    try:
        fields: Sequence[IssueField] = sources.jira.new_issue_fields(sources.policy.jira.projects[0], ISSUE_TYPE)
    except Unreadable:
        fields = USUAL_FIELDS
    return asked_fields(fields, seen.release or _release_of_main(seen, sources), seen.component)


def asked_fields(fields: Sequence[IssueField], release: str, component: str) -> tuple[AskedField, ...]:
    spellings = {
        "versions": (release, f"{release}.0", f"{release}.z", f"openshift-{release}") if release else (),
        "components": (component,) if component else (),
    }
    wanted = [
        field
        for field in fields
        if (field.is_required and field.id not in _FILLED) or (field.id in spellings and field.takes_one_entry)
    ]
    return tuple(AskedField(field, _default(field, spellings.get(field.id, ()))) for field in wanted)


def _default(field: IssueField, names: Sequence[str]) -> str:
    """The first of the names that Jira has, or a required field's only choice."""
    if not field.choices:
        return next(iter(names), "")
    if field.is_required and len(field.choices) == 1:
        return next(iter(field.choices))
    ids = {name.casefold(): choice for choice, name in field.choices.items()}
    return next((ids[name.casefold()] for name in names if name.casefold() in ids), "")


def _release_of_main(seen: SeenFailure, sources: Sources) -> str:
    """A job of the main branch names no release. It tests the one that is in development."""
    with suppress(Unreadable):
        if _ON_MAIN.search(seen.job or seen.failure.place.job) and prow_of(seen, sources.policy.prows).sippy:
            return next(iter(sources.sippy.releases()), "")
    return ""
