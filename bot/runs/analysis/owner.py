"""Whose failure a run's is, and which team it goes to."""

from msgspec.structs import replace

from bot.failures.owners import component_of
from bot.model.diagnosis import Owner, Side
from bot.runs.records import RunDiagnosis

SIPPYS_COMPONENT = "sippy"


def with_owner(found: RunDiagnosis, in_sippy: str = "") -> RunDiagnosis:
    """Adds whose failure it is. The component `in_sippy` counts after an operator or an exact tag, and before a SIG."""
    diagnosis = found.diagnosis
    side: Side = "product" if found.operator else diagnosis.owner.side
    side = "ci" if diagnosis.category in ("infrastructure", "config") else side
    side = "change" if diagnosis.advice.action == "fix" else "unknown" if side == "change" else side
    name, source = "", ""
    if side != "ci" and found.has_failed and found.tests.names_say_something:
        if tagged := component_of(found.failure):
            name, source = tagged.name, tagged.source
        if in_sippy and source in ("", "sig-tag"):
            name, source = in_sippy, SIPPYS_COMPONENT
    owner = Owner(side, "" if source == "sig-tag" else name)
    return replace(found, diagnosis=replace(diagnosis, owner=owner), owner_name=name, owner_source=source)
