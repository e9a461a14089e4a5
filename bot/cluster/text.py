"""Intervals, logs, pod tables and conditions in a paste or a single file."""

import re
from itertools import islice

from bot.cluster.analysis.assessment import ClusterAssessment, ClusterInputs, assess
from bot.cluster.analysis.failed_tests import read_output
from bot.cluster.analysis.observations import Reason
from bot.cluster.parsers.conditions import ClusterObject, components, deletions
from bot.cluster.parsers.leases import lease_lines
from bot.cluster.parsers.log_text import as_printed
from bot.cluster.parsers.origin import PASTED, Excerpt
from bot.cluster.records import ClusterInText
from bot.cluster.unread import gaps_in
from bot.formats.clock import clock_for
from bot.model.diagnosis import Diagnosis
from bot.model.errors import Unread, Unreadable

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
    Reason.OUTAGE,
    Reason.CI_NETWORK_DISRUPTION,
    Reason.CI_NETWORK_OVERLAP,
    Reason.LEASE_LOST,
    Reason.TIMER_FAULT,
    Reason.STUCK_DELETION,
)


def assess_text(text: str) -> ClusterInText | None:
    """Runs the cluster's rules on a text. None if the text shows nothing of a cluster."""
    is_job_output = bool(_JUNIT.search(text)) or _has_job_lines(text)
    seen = _observed(text, in_full=not is_job_output)
    found = assess(seen)
    if is_job_output:
        notable = tuple(one for one in found.observations if one.rule in _NEVER_ROUTINE)[:_MOST_INCIDENTAL]
        return ClusterInText(ClusterAssessment(observations=notable), "incidental") if notable else None
    if not found.conclusions:
        return ClusterInText(found, "unreadable") if found.unread else None
    if found.lead.rule not in _DESCRIPTIONS:
        return ClusterInText(found, "explains")
    prose = len("".join(seen.outputs[""].text.split())) - sum(
        len("".join(line.line.split())) for line in seen.lease_lines
    )
    is_all_there_is = prose < len(text) / 4
    if found.lead.rule == "lease-routine" and is_all_there_is:
        return ClusterInText(found, "explains")
    return ClusterInText(found, "describes") if found.observations or found.unread or is_all_there_is else None


def advises_on_rerun(diagnosis: Diagnosis | None) -> bool:
    """Whether a cluster's diagnosis says if a rerun will pass."""
    return diagnosis is not None and diagnosis.advice.reason in _ABOUT_RERUNS


def blames_test_timer(diagnosis: Diagnosis) -> bool:
    """Whether a cluster's diagnosis puts the failure down to the surge test's own timer."""
    return diagnosis.advice.reason in (Reason.TIMER_FAULT, Reason.TIMER_SUSPECTED)


def _has_job_lines(text: str) -> bool:
    return len(list(islice(_JOB_OUTPUT.finditer(text), _FEWEST_JOB_LINES))) == _FEWEST_JOB_LINES


def _observed(text: str, in_full: bool) -> ClusterInputs:
    text = as_printed(text)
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
