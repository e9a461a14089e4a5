"""Pasted text. The runs behind most bugs have expired, so what people quote is often all there is."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.features.cluster.pasted import analyze_cluster_text
from bot.features.pull.analysis.conversation import analyze_conversation_text
from bot.features.regression.pasted import analyze_regression_text
from bot.features.run.pasted import analyze_failure_text
from bot.formats.links import DeadLink, find_links
from bot.model.errors import Unread
from bot.model.report import Report, Verdict
from bot.text.wording import clip

NOTHING_FOUND = Report(
    Verdict("unknown", "Nothing in this text looks like a CI failure, a regression or a cluster event."),
    next_step="Give the run's Prow link, or paste the lines around the error.",
)


def analyze_text(text: str, policy: Policy, regression: Report | None = None) -> Report:
    """What the text shows, or a reply that says it shows nothing. Its dead links are listed as unread."""
    return _with_dead_links(find_in_text(text, policy, regression) or NOTHING_FOUND, text)


def find_in_text(text: str, policy: Policy, regression: Report | None = None) -> Report | None:
    """`text` has been through `clean`. A `regression` that Sippy has added to replaces the text's own."""
    regression = regression or analyze_regression_text(text)
    cluster = analyze_cluster_text(text)
    if regression and cluster and cluster.verdict.confidence != "unknown":
        regression = _explained(regression, cluster)
    found = [regression, cluster, analyze_failure_text(text, policy), analyze_conversation_text(text)]
    reports = [report for report in found if report]
    return merged(reports) if reports else None


def merged(reports: Sequence[Report]) -> Report:
    """The first report that knows something leads, and the others add their detail. A regression always leads."""
    knowing = (r for r in reports if r.verdict.confidence != "unknown" or r.subject.kind == "regression")
    lead = next(knowing, reports[0])
    return replace(
        lead,
        findings=tuple(finding for report in reports for finding in report.findings),
        suggestions=tuple({s.action: s for report in reports for s in report.suggestions}.values()),
        unread=tuple(unread for report in reports for unread in report.unread),
        linked=tuple(diagnosis for report in reports for diagnosis in report.linked),
        regression_state=next((report.regression_state for report in reports if report.regression_state), ""),
        timeline=next(filter(None, (report.timeline for report in (lead, *reports))), None),
    )


def _explained(regression: Report, quoted: Report) -> Report:
    """The counts say whether it is real; the logs quoted below them say why."""
    settled = any(finding.data.get("state") in ("fixed", "failing-after-fix") for finding in regression.findings)
    return replace(
        regression,
        verdict=replace(regression.verdict, evidence=regression.verdict.evidence or quoted.verdict.evidence),
        context=(*regression.context, f"In the quoted logs: {quoted.verdict.summary}"),
        next_step=regression.next_step
        if settled or "rerun" in quoted.next_step
        else quoted.next_step or regression.next_step,
    )


def _with_dead_links(report: Report, text: str) -> Report:
    dead = [Unread(clip(link.url, 60), link.reason) for link in find_links(text) if isinstance(link, DeadLink)]
    return replace(report, unread=(*report.unread, *dead))
