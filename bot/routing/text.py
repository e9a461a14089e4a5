"""Has each feature read a pasted text, and joins what they find.

The runs behind most bugs have expired, so what people quote is often all there is.
"""

from msgspec.structs import replace

from bot.cluster.text import advises_on_rerun, blames_test_timer
from bot.config.policy import Policy
from bot.features.followup.analysis.intents import LONGEST_REMARK, is_talk
from bot.features.intervals.pasted import analyze_cluster_text
from bot.features.pull.pasted import analyze_conversation_text
from bot.features.regression.pasted import analyze_regression_text
from bot.features.run.pasted import analyze_failure_text
from bot.formats.ci_operator import Step
from bot.formats.links import DeadLink, find_links
from bot.messages.joining import merged
from bot.model.errors import Unreadable
from bot.model.report import Report
from bot.routing.messages import NOTHING_FOUND, dead_link, in_quoted_logs, real_but_the_tests_fault, rise_in_failures
from bot.runs.analysis.second_reading import SecondReader


def analyze_text(
    text: str, policy: Policy, passing_log: str = "", step: Step | None = None, reader: SecondReader | None = None
) -> Report:
    """The reply to a text whose links are not followed."""
    return as_reply(find_in_text(text, policy, passing_log=passing_log, step=step, reader=reader), text)


def quoted_failure(text: str, policy: Policy) -> Report:
    """The reply to a text without its Prow commands, for an issue whose labels show its state better."""
    found = find_in_text(text, policy)
    if not found or any(finding.in_headline for finding in found.about("conversation")):
        return as_reply(None, text)
    return as_reply(replace(found, findings=tuple(one for one in found.findings if one.topic != "conversation")), text)


def is_pasted(remark: str, policy: Policy) -> bool:
    """Whether a remark to the bot is a log, which gets a verdict of its own."""
    if len(remark) > LONGEST_REMARK:
        return True
    try:
        return not is_talk(remark) and find_in_text(remark, policy) is not None
    except Unreadable:  # a broken JUnit document
        return True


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


def _explained(regression: Report, quoted: Report) -> Report:
    """The regression, with the cause from the logs that are quoted below its counts."""
    settled = regression.regression_state in ("fixed", "failing-after-fix")
    step = (
        regression.next_step
        if settled or advises_on_rerun(quoted.diagnosis)
        else quoted.next_step or regression.next_step
    )
    both = replace(merged([regression, quoted]), findings=(*regression.findings, *quoted.findings), next_step=step)
    counted, logged = regression.diagnosis, quoted.diagnosis
    # What the regression's own runs say about whose it is outweighs one quoted run.
    is_open = counted and counted.category == "regression" and counted.owner.side == "unknown" and not settled
    if counted and logged and is_open and blames_test_timer(logged):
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
