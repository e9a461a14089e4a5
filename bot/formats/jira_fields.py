"""The fields of Jira's form for a new issue, as its `createmeta` describes them."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from bot.text.cleaning import clean

# Without a list of values, these are given by name.
_NAMED = ("version", "component")


class IssueField(Struct, frozen=True):
    """`type` is that of the value, or of each value if it `is_list`. `choices` map the allowed ids to their names.

    One that `is_required` has no default in Jira, so a new issue is refused without it.
    """

    id: str
    name: str
    type: str = "string"
    is_list: bool = False
    is_required: bool = False
    choices: dict[str, str] = {}

    @property
    def takes_one_entry(self) -> bool:
        """Whether one choice, or one typed text, can fill it. A user or a date, for example, needs Jira's own form."""
        return bool(self.choices) or self.type in ("string", *_NAMED)

    def value_of(self, entry: str) -> object:
        """What Jira takes for a choice's id, or for typed text."""
        one = {"id": entry} if self.choices else {"name": entry} if self.type in _NAMED else entry
        return [one] if self.is_list else one


def parse_field(raw: Mapping[str, Any]) -> IssueField:
    schema, allowed = raw.get("schema") or {}, raw.get("allowedValues") or ()
    usable = [one for one in allowed if isinstance(one, dict) and not (one.get("archived") or one.get("disabled"))]
    return IssueField(
        id=raw["fieldId"],
        name=clean(raw.get("name") or raw["fieldId"]),
        type=schema.get("items") or schema.get("type") or "string",
        is_list=schema.get("type") == "array",
        is_required=bool(raw.get("required")) and not raw.get("hasDefaultValue"),
        choices={str(one["id"]): clean(str(one.get("name") or one.get("value") or one["id"])) for one in usable},
    )
