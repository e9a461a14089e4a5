"""Reports as the database holds them, and the upgrade of those that earlier releases wrote.

The first stored no typed fields. Old replicas keep writing during an upgrade, so their rows are completed when they are
read. The rule names and the phrase below are those releases', and do not follow today's messages.
"""

from typing import get_args

import msgspec
from msgspec.structs import replace

from bot.formats.rerun_commands import is_rerun
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.report import RegressionState, Report, Topic
from bot.model.run import Pull, RetestOffer

# The mark is a key of the JSON and not a column, since the first release inserts feedback without naming columns.
# That release ignores the key, and drops it along with the typed fields when it copies a report.
_MARK = "stored_format"
_FORMAT = 3

# Findings had no topic before format 3.
_TOPICS: dict[str, Topic] = {
    "other-steps": "ruled-out",
    "not-blocking": "ruled-out",
    "broken-since": "other-runs",
    "repeated-failure": "other-runs",
    "seen-elsewhere": "other-runs",
    "test-history": "track-record",
    "regression-onset": "onset",
    "history-regression": "onset",
    "history-recovered": "onset",
    "history-always-failing": "onset",
    "change-match": "suspect",
    "regression-suspects": "suspect",
    "owner": "owner",
    "failed-job": "failed-job",
    "pull-state": "aside",
    "history-legend": "aside",
    "payload-revert": "aside",
    "correction": "aside",
    "conversation-merged": "merged-since",
    "conversation": "conversation",
    "stuck-deletion": "stuck-deletion",
}

_FIRST_RELEASE_OUTAGE = "try again in a few minutes"


def encode_report(report: Report) -> str:
    return msgspec.json.encode({_MARK: _FORMAT, **msgspec.to_builtins(report)}).decode()


def decode_report(stored: str) -> Report:
    plain = msgspec.json.decode(stored)
    report = msgspec.convert(plain, Report)
    if plain.get(_MARK, 1) < _FORMAT:
        report = replace(report, findings=tuple(replace(f, topic=_TOPICS.get(f.rule, "")) for f in report.findings))
    return report if _MARK in plain else _with_typed_fields(report)


def was_outage(reason: str) -> bool:
    """Whether an error that the first release stored was an outage."""
    return _FIRST_RELEASE_OUTAGE in reason


def _with_typed_fields(report: Report) -> Report:
    headline = report.verdict.summary, *report.context
    tests = report.failed_tests
    return replace(
        report,
        findings=tuple(replace(f, in_headline=any(f.summary in text for text in headline)) for f in report.findings),
        unread=tuple(replace(item, outage=was_outage(item.reason)) for item in report.unread),
        tests_named=int(len(tests) == 1 and tests[0] in report.verdict.summary),
        linked=tuple(
            Diagnosis(finding.data["category"], Cause("unknown"), finding.evidence)
            for finding in report.findings
            if finding.rule == "linked-run"
        ),
        suggestions=tuple(
            replace(one, label=one.action.removeprefix("label ")) if one.action.startswith("label ") else one
            for one in report.suggestions
        ),
        offer=_offer(report),
        regression_state=_regression_state(report),
    )


def _offer(report: Report) -> RetestOffer | None:
    command, run = report.retest.command, report.run
    if report.retest.advice != "retest" or not command or not is_rerun(command):
        return None
    state = next((finding.data for finding in report.findings if finding.rule == "pull-state"), None)
    if report.subject.kind == "pull" and state:
        pull, run_ids = msgspec.convert(state["pull"], Pull), tuple(state["rerun_ids"])
    elif report.subject.kind == "run" and run and run.pull and run.type == "presubmit":
        pull, run_ids = run.pull, (run.id,)
    else:
        return None
    return RetestOffer(pull, command, run_ids) if pull.sha and run_ids and all(run_ids) else None


def _regression_state(report: Report) -> RegressionState:
    data = {finding.rule: finding.data for finding in report.findings}
    states: tuple[RegressionState, ...] = get_args(RegressionState)
    if "regression-state" in data:
        return next((state for state in states if state == data["regression-state"]["state"]), "unread")
    return "unread" if "regression" in data else ""
