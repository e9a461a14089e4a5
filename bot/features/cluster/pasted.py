"""Intervals, logs, pod tables and conditions in a paste or a single file."""

import re
from itertools import islice

from msgspec.structs import replace

from bot.features.cluster.analysis.assessment import ClusterAssessment, ClusterInputs, assess
from bot.features.cluster.analysis.failed_tests import read_output
from bot.features.cluster.analysis.observations import Reason
from bot.features.cluster.messages import assessment_report, incidental_report
from bot.features.cluster.messages.unread import gaps_in, unreadable_text
from bot.features.cluster.parsers.conditions import ClusterObject, components, deletions
from bot.features.cluster.parsers.leases import lease_lines
from bot.features.cluster.parsers.log_text import without_markup
from bot.features.cluster.parsers.origin import PASTED, Excerpt
from bot.formats.clock import clock_for
from bot.model.errors import Unread, Unreadable
from bot.model.report import Report, Subject

# What a whole job's output has many of, and a pasted excerpt few.
_JOB_OUTPUT = re.compile(
    r"^\W{0,20}(?:(?:INFO|WARN|ERRO)\[20\d\d-|(?:started|passed|skipped): |--- (?:PASS|FAIL)|=== RUN)", re.MULTILINE
)
_FEWEST_JOB_LINES = 5
_JUNIT = re.compile(r"<test(?:suite|case)[s\s>]")
# Worth a place in the thread even when the text is about something else.
_NEVER_ROUTINE = (
    "duplicate-intervals",
    "pod-overlap",
    "stuck-deletion",
    "lease-outage",
    "lease-lost",
    "lease-acquired",
)
_DESCRIPTIONS = ("cluster-activity", "no-activity", "lease-routine")
_MOST_INCIDENTAL = 4
_ABOUT_RERUNS = (
    Reason.DOUBLE_READ,
    Reason.CI_NETWORK_DISRUPTION,
    Reason.CI_NETWORK_OVERLAP,
    Reason.LEASE_LOST,
    Reason.TIMER_FAULT,
    Reason.STUCK_DELETION,
)


def analyze_cluster_text(text: str) -> Report | None:
    is_job_output = bool(_JUNIT.search(text)) or _has_job_lines(text)
    seen = _observed(text, in_full=not is_job_output)
    found = assess(seen)
    if is_job_output:
        return _incidental(found)
    if not found.conclusions:
        return unreadable_text(found.unread[0]) if found.unread else None
    report = assessment_report(found, Subject())
    if found.lead.rule not in _DESCRIPTIONS:
        return report
    prose = len("".join(seen.outputs[""].text.split())) - sum(
        len("".join(line.line.split())) for line in seen.lease_lines
    )
    is_all_there_is = prose < len(text) / 4
    if found.lead.rule == "lease-routine" and is_all_there_is:
        return report
    # These only describe the lines, so whoever can explain an error in them should lead.
    unsure = replace(report, verdict=replace(report.verdict, confidence="unknown"))
    unsure = replace(unsure, diagnosis=replace(found.lead.diagnosis, confidence="unknown"))
    return unsure if report.findings or report.unread or is_all_there_is else None


def advises_on_rerun(report: Report) -> bool:
    """Whether the next step of a report from `analyze_cluster_text` says if a rerun will pass."""
    return report.diagnosis is not None and report.diagnosis.advice.reason in _ABOUT_RERUNS


def blames_test_timer(report: Report) -> bool:
    """Whether a report from `analyze_cluster_text` puts the failure down to the surge test's own timer."""
    reason = report.diagnosis and report.diagnosis.advice.reason
    return reason in (Reason.TIMER_FAULT, Reason.TIMER_SUSPECTED)


def _has_job_lines(text: str) -> bool:
    return len(list(islice(_JOB_OUTPUT.finditer(text), _FEWEST_JOB_LINES))) == _FEWEST_JOB_LINES


def _observed(text: str, in_full: bool) -> ClusterInputs:
    text = without_markup(text)
    clock = clock_for(text)
    log, rest = output = read_output(text, clock, PASTED)
    unread = list(gaps_in([log]))
    objects: list[ClusterObject] = []
    try:
        objects = components(rest, PASTED) if in_full else []
    except Unreadable as error:
        unread.append(Unread.because(PASTED.source, error))
    return ClusterInputs(
        clock=clock,
        logs=[log] if log.intervals else [],
        outputs={"": output},
        lease_lines=list(lease_lines(rest, clock, PASTED)),
        cvo_logs=[Excerpt(rest, PASTED)],
        components=objects,
        deletions=list(deletions(text, PASTED)),
        in_full=in_full,
        unread=unread,
    )


def _incidental(found: ClusterAssessment) -> Report | None:
    """A build log or a JUnit file is about the job's failure, so these lines add detail and never lead."""
    notable = [observation for observation in found.observations if observation.rule in _NEVER_ROUTINE]
    return incidental_report(notable[:_MOST_INCIDENTAL]) if notable else None
