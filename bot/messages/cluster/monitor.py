"""Faults of the monitor in words."""

from bot.cluster.analysis.observations import DuplicateIntervals, MonitorFault
from bot.model.report import Finding
from bot.text.wording import counted


def duplicates_finding(doubled: DuplicateIntervals) -> Finding:
    copies = counted(doubled.total - doubled.distinct, "is an exact copy", "are exact copies")
    including = ", including leader election lines" if doubled.has_lease_lines else ""
    summary = f"Of {doubled.total:,} intervals compared, {copies}{including}."
    return Finding(doubled.rule, summary, doubled.evidence, {"total": doubled.total, "distinct": doubled.distinct})


def duplicates_headline(doubled: DuplicateIntervals) -> str:
    if doubled.failed_a_test:
        return (
            "The monitor is at fault, not the cluster: it recorded the same lease lines more than once "
            f"({doubled.total:,} intervals, {doubled.distinct:,} distinct) and then could not pair the copies."
        )
    summary = duplicates_finding(doubled).summary
    return f"{summary} That is a fault in the monitor, and it can fail the lease-checker test."


def fault_finding(fault: MonitorFault) -> Finding:
    summary = "The monitor broke while building its intervals, which is a fault in the test framework."
    if fault.is_unpaired:
        summary += (
            " It saw a lease acquired with no attempt before it, so the log that it read was incomplete or doubled."
        )
    return Finding(fault.rule, summary, fault.evidence)
