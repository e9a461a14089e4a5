"""Whose failure a run's is, and which team it goes to."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.owners import component_of
from bot.features.run.analysis.context import TrackRecord
from bot.features.run.analysis.records import RunDiagnosis
from bot.model.diagnosis import Owner, Side

SIPPYS_COMPONENT = "sippy"


def with_owner(found: RunDiagnosis, records: Sequence[TrackRecord] = ()) -> RunDiagnosis:
    """Sippy's component for the leading test counts after an operator or an exact tag, and before a SIG."""
    diagnosis = found.diagnosis
    side: Side = "product" if found.operator else diagnosis.owner.side
    side = "ci" if diagnosis.category in ("infrastructure", "config") else side
    side = "change" if diagnosis.advice.action == "fix" else "unknown" if side == "change" else side
    name, source = "", ""
    if side != "ci" and found.has_failed and found.tests.is_telling:
        if tagged := component_of(found.failure):
            name, source = tagged.name, tagged.source
        listed = [r.component for r in records if r.test in found.failure.tests[:1] and r.component != "Unknown"]
        if any(listed) and source in ("", "sig-tag"):
            name, source = listed[0], SIPPYS_COMPONENT
    owner = Owner(side, "" if source == "sig-tag" else name)
    return replace(found, diagnosis=replace(diagnosis, owner=owner), owner_name=name, owner_source=source)
