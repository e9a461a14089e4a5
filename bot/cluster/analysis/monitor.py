"""Faults of the monitor itself, which are reported apart from the real event behind them."""

import re
from collections.abc import Mapping, Sequence

from bot.cluster.analysis.conclusion import RuleResult, conclude
from bot.cluster.analysis.failed_tests import ParsedOutput
from bot.cluster.analysis.observations import DuplicateIntervals, MonitorFault, Reason
from bot.cluster.analysis.symptoms import LEASE_REASONS
from bot.cluster.parsers.intervals import IntervalLog
from bot.model.diagnosis import Advice, Owner

_MONITOR_OWNER = Owner("test", "Test Framework")
_UNPAIRED = re.compile(r"missing\s+acquiring\s+stage(?: for [^\n:]{0,400})?")
_BROKEN = re.compile(r"failed\s+during\s+interval\s+construction[^\w\n]{0,5}(?:\n[^\n]{0,300})?")


def monitor_result(logs: Sequence[IntervalLog], outputs: Mapping[str, ParsedOutput], any_repeat: bool) -> RuleResult:
    """What the monitor itself got wrong.

    Repeats of other intervals do no harm, so they are mentioned only with `any_repeat`.
    """
    unpaired = {test: said for test, output in outputs.items() if (said := _UNPAIRED.search(output.text))}
    # The failure's own listing is what the monitor tripped over, so it is counted rather than the whole file.
    candidates = [*(outputs[test].log for test in unpaired), *logs]
    doubled = next((log for log in candidates if any(i.reason in LEASE_REASONS for i in log.repeated)), None)
    if not doubled:
        harmless = next((log for log in candidates if log.repeated and any_repeat), None)
        broken = _broken_result(outputs)
        repeats = [_duplicates(harmless, failed_a_test=False)] if harmless else []
        return RuleResult((*broken.observations, *repeats), broken.conclusion)
    duplicates = _duplicates(doubled, failed_a_test=bool(unpaired))
    quotes = [outputs[test].log.origin.quote(said[0]) for test, said in unpaired.items()][:1]
    conclusion = conclude(
        duplicates,
        "test",
        "proven" if unpaired else "likely",
        Advice("retest", Reason.DOUBLE_READ),
        _MONITOR_OWNER,
        error=quotes[0].text if quotes else "",
        tests=unpaired,
        evidence=(*quotes, *duplicates.evidence),
    )
    return RuleResult((duplicates,), conclusion)


def _duplicates(log: IntervalLog, failed_a_test: bool) -> DuplicateIntervals:
    distinct = len(log.intervals)
    example = next((line for line in log.repeated if line.reason in LEASE_REASONS), log.repeated[0])
    is_lease = example.reason in LEASE_REASONS
    quoted = log.origin.quote(example.text if is_lease and example.text else example.line)
    return DuplicateIntervals(distinct + len(log.repeated), distinct, is_lease, failed_a_test, evidence=(quoted,))


def _broken_result(outputs: Mapping[str, ParsedOutput]) -> RuleResult:
    broken = {
        test: said for test, out in outputs.items() if (said := _UNPAIRED.search(out.text) or _BROKEN.search(out.text))
    }
    if not broken:
        return RuleResult()
    test, said = next(iter(broken.items()))
    fault = MonitorFault(said.re is _UNPAIRED, evidence=(outputs[test].log.origin.quote(said[0]),))
    advice = Advice("retest" if fault.is_unpaired else "none", Reason.MONITOR_BROKE)
    return RuleResult((fault,), conclude(fault, "test", "likely", advice, _MONITOR_OWNER, error=said[0], tests=broken))
