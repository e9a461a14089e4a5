"""Pasted text. The runs behind most bugs have expired, so what people quote is often all there is."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.features.cluster.pasted import advises_on_rerun, analyze_cluster_text, blames_test_timer
from bot.features.paste.messages import (
    NOTHING_FOUND,
    dead_link,
    in_quoted_logs,
    outside_headline,
    real_but_the_tests_fault,
    rise_in_failures,
)
from bot.features.pull.pasted import analyze_conversation_text
from bot.features.regression.pasted import analyze_regression_text
from bot.features.run.analysis.second_reading import SecondReader
from bot.features.run.pasted import analyze_failure_text
from bot.formats.ci_operator import Step
from bot.formats.links import DeadLink, find_links
from bot.model.report import Report


def analyze_text(
    text: str, policy: Policy, passing_log: str = "", step: Step | None = None, reader: SecondReader | None = None
) -> Report:
    """The reply to a text whose links are not followed."""
    return as_reply(find_in_text(text, policy, passing_log=passing_log, step=step, reader=reader), text)


def as_reply(found: Report | None, text: str) -> Report:
    """What was found in the text, or a reply that nothing was, with its dead links listed as unread."""
    report = found or NOTHING_FOUND
    dead = [dead_link(link) for link in find_links(text) if isinstance(link, DeadLink)]
    return replace(report, unread=(*report.unread, *dead))


def find_in_text(
    text: str,
    policy: Policy,
    regression: Report | None = None,
    passing_log: str = "",
    step: Step | None = None,
    reader: SecondReader | None = None,
) -> Report | None:
    """`text` has been through `clean`. A `regression` that Sippy has added to replaces the text's own."""
    regression = regression or analyze_regression_text(text)
    cluster = analyze_cluster_text(text)
    if regression and cluster and cluster.verdict.confidence != "unknown":
        regression, cluster = _explained(regression, cluster), None
    found = [
        regression,
        cluster,
        analyze_failure_text(text, policy, passing_log, step, reader),
        analyze_conversation_text(text),
    ]
    reports = [report for report in found if report]
    return merged(reports) if reports else None


def wants_second_reader(report: Report) -> bool:
    return report.explanation is not None and report.verdict.confidence != "proven"


def lead_of(reports: Sequence[Report]) -> Report:
    """The first report that has a cause or is about a regression, or else the first. A lone error line comes last."""
    knowing = [r for r in reports if r.verdict.confidence != "unknown" or r.subject.kind == "regression"]
    return min(knowing, key=lambda r: r.verdict.category == "unknown" and r.subject.kind == "text", default=reports[0])


def merged(reports: Sequence[Report]) -> Report:
    """The leading report, with the detail of all."""
    lead = lead_of(reports)
    findings = [report.findings if report is lead else outside_headline(report.findings) for report in reports]
    return replace(
        lead,
        findings=tuple(finding for each in findings for finding in each),
        suggestions=tuple({s.action: s for report in reports for s in report.suggestions}.values()),
        unread=tuple(unread for report in reports for unread in report.unread),
        linked=tuple(diagnosis for report in reports for diagnosis in report.linked),
        regression_state=next((report.regression_state for report in reports if report.regression_state), ""),
        explanation=next(filter(None, (report.explanation for report in (lead, *reports))), None),
        timeline=next(filter(None, (report.timeline for report in (lead, *reports))), None),
    )


def _explained(regression: Report, quoted: Report) -> Report:
    """The regression, with the cause from the logs that are quoted below its counts."""
    settled = regression.regression_state in ("fixed", "failing-after-fix")
    step = regression.next_step if settled or advises_on_rerun(quoted) else quoted.next_step or regression.next_step
    both = replace(merged([regression, quoted]), findings=(*regression.findings, *quoted.findings), next_step=step)
    counted, logged = regression.diagnosis, quoted.diagnosis
    # What the regression's own runs say about whose it is outweighs one quoted run.
    is_open = counted and counted.category == "regression" and counted.owner.side == "unknown" and not settled
    if counted and logged and is_open and blames_test_timer(quoted):
        return replace(
            both,
            verdict=replace(quoted.verdict, category=counted.category, summary=real_but_the_tests_fault(quoted)),
            context=(rise_in_failures(regression), *regression.context),
            suggestions=tuple(s for s in both.suggestions if s.label != "component-regression"),
            diagnosis=replace(counted, confidence=logged.confidence, owner=replace(counted.owner, side="test")),
        )
    return replace(
        both,
        verdict=replace(regression.verdict, evidence=regression.verdict.evidence or quoted.verdict.evidence),
        context=(*regression.context, in_quoted_logs(quoted)),
    )
