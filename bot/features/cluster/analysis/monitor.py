"""Faults of the monitor itself, which are reported apart from the real event behind them."""

import re
from collections.abc import Mapping, Sequence

from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.analysis.event_kinds import LEASE_REASONS
from bot.features.cluster.analysis.failed_tests import Output
from bot.features.cluster.parsers.intervals import IntervalLog
from bot.model.diagnosis import Action
from bot.model.report import Finding, Suggestion, Verdict
from bot.text.wording import counted

KNOWN_BUG = "OCPBUGS-66065"

_UNPAIRED = re.compile(r"missing\s+acquiring\s+stage(?: for [^\n:]{0,400})?")
_BROKEN = re.compile(r"failed\s+during\s+interval\s+construction[^\w\n]{0,5}(?:\n[^\n]{0,300})?")


def monitor_result(logs: Sequence[IntervalLog], outputs: Mapping[str, Output], any_repeat: bool) -> Result:
    """Repeats of other intervals do no harm, so they are mentioned only with `any_repeat`."""
    unpaired = {test: said for test, output in outputs.items() if (said := _UNPAIRED.search(output.text))}
    # The failure's own listing is what the monitor tripped over, so it is counted rather than the whole file.
    candidates = [*(outputs[test].log for test in unpaired), *logs]
    doubled = next((log for log in candidates if any(i.reason in LEASE_REASONS for i in log.repeated)), None)
    if not doubled:
        harmless = next((log for log in candidates if log.repeated and any_repeat), None)
        broken = _broken_result(outputs)
        return Result((*broken.findings, *([_duplicates_finding(harmless)] if harmless else [])), broken.conclusion)
    finding = _duplicates_finding(doubled)
    total, distinct = finding.data["total"], finding.data["distinct"]
    if unpaired:
        summary = (
            "The monitor is at fault, not the cluster: it recorded the same lease lines more than once "
            f"({total:,} intervals, {distinct:,} distinct) and then could not pair the copies."
        )
    else:
        summary = f"{finding.summary} That is a fault in the monitor, and it can fail the lease-checker test."
    quotes = [outputs[test].log.origin.quote(said[0]) for test, said in unpaired.items()][:1]
    owner = Suggestion("jira", "component Test Framework", "The monitor read the same log lines twice")
    conclusion = Conclusion(
        finding.rule,
        Verdict("test", summary, (*quotes, *finding.evidence), "proven" if unpaired else "likely"),
        "retest",
        f"A rerun will probably pass. The double read belongs to Test Framework ({KNOWN_BUG})",
        (owner,) if unpaired else (),
        frozenset(unpaired),
        summary,
    )
    return Result((finding,), conclusion)


def _duplicates_finding(log: IntervalLog) -> Finding:
    distinct = len(log.intervals)
    total = distinct + len(log.repeated)
    example = next((line for line in log.repeated if line.reason in LEASE_REASONS), log.repeated[0])
    is_lease = example.reason in LEASE_REASONS
    copies = counted(len(log.repeated), "is an exact copy", "are exact copies")
    summary = f"Of {total:,} intervals compared, {copies}{', including leader election lines' if is_lease else ''}."
    quoted = example.text if is_lease and example.text else example.line
    return Finding("duplicate-intervals", summary, (log.origin.quote(quoted),), {"total": total, "distinct": distinct})


def _broken_result(outputs: Mapping[str, Output]) -> Result:
    broken = {
        test: said for test, out in outputs.items() if (said := _UNPAIRED.search(out.text) or _BROKEN.search(out.text))
    }
    if not broken:
        return Result()
    test, said = next(iter(broken.items()))
    summary = "The monitor broke while building its intervals, which is a fault in the test framework."
    if said.re is _UNPAIRED:
        summary += (
            " It saw a lease acquired with no attempt before it, so the log that it read was incomplete or doubled."
        )
    finding = Finding("monitor-fault", summary, (outputs[test].log.origin.quote(said[0]),))
    advice: Action = "retest" if said.re is _UNPAIRED else "none"
    next_step = "Rerun once, and report it to Test Framework if it comes back"
    verdict = Verdict("test", summary, finding.evidence, "likely")
    return Result((finding,), Conclusion(finding.rule, verdict, advice, next_step, (), frozenset(broken), summary))
