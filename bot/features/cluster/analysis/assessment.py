"""Runs every rule on what was read, whether that was a run's artifacts, one file or a paste."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.features.cluster.analysis import lease_findings, state
from bot.features.cluster.analysis.conclusion import Conclusion, Result
from bot.features.cluster.analysis.deletions import deletion_result
from bot.features.cluster.analysis.disruption import disruption_result
from bot.features.cluster.analysis.event_kinds import LEASE_REASONS
from bot.features.cluster.analysis.events import events_of
from bot.features.cluster.analysis.failed_tests import Output, failures_and_passes
from bot.features.cluster.analysis.leases import Leases, moment, paired
from bot.features.cluster.analysis.monitor import monitor_result
from bot.features.cluster.analysis.outages import activity_result, overlap_result
from bot.features.cluster.analysis.overlap import rank
from bot.features.cluster.analysis.picture import activity_timeline, failure_timeline
from bot.features.cluster.analysis.pod_life import life_of, pods_in_question
from bot.features.cluster.analysis.surge import surge_result
from bot.features.cluster.parsers.conditions import Component, Deletion
from bot.features.cluster.parsers.intervals import Interval, IntervalLog
from bot.features.cluster.parsers.leases import LeaseLine, interval_lease_line
from bot.features.cluster.parsers.origin import Excerpt, Origin
from bot.formats.clock import Clock
from bot.model.errors import Unread
from bot.model.report import Finding, Report, Retest, Subject, Verdict
from bot.model.timeline import Timeline

_NOTHING = Conclusion("no-activity", Verdict("cluster", "It lists no intervals, so there is nothing to line up."))


class Observed(Struct, frozen=True, kw_only=True):
    """`outputs` are by test name, and a paste goes under the empty name.

    `blocking` names the failures that count, or is None if only the intervals can say. With `in_full`, the reader
    asked about this very material, so what is normal in it is worth saying too.
    """

    clock: Clock
    logs: Sequence[IntervalLog] = ()
    outputs: Mapping[str, Output] = {}
    blocking: Sequence[str] | None = None
    lease_lines: Sequence[LeaseLine] = ()
    journals: Sequence[Excerpt] = ()
    cvo_logs: Sequence[Excerpt] = ()
    components: Sequence[Component] = ()
    deletions: Sequence[Deletion] = ()
    run_ended: float | None = None
    losses_since: float | None = None
    in_full: bool = False
    unread: Sequence[Unread] = ()


class Assessment(Struct, frozen=True):
    """`conclusions` are in the order in which they would lead."""

    findings: tuple[Finding, ...] = ()
    conclusions: tuple[Conclusion, ...] = ()
    failed_tests: tuple[str, ...] = ()
    timeline: Timeline | None = None
    unread: tuple[Unread, ...] = ()

    @property
    def lead(self) -> Conclusion:
        """The first that is sure. What happened around a failed test answers the question even when it is not."""
        leading = (c for c in self.conclusions if c.is_sure or c.rule in ("overlap", "no-overlap"))
        return next(leading, self.conclusions[0] if self.conclusions else _NOTHING)

    def report(self, subject: Subject) -> Report:
        """A real lease loss behind a fault of the monitor gets its own line, so that neither hides the other."""
        lead = self.lead
        behind = [finding.summary for finding in self.findings if finding.rule in ("lease-outage", "lease-lost")]
        is_monitor = lead.rule in ("duplicate-intervals", "monitor-fault")
        return Report(
            lead.verdict,
            Retest(lead.advice, None, lead.next_step),
            self.failed_tests,
            tuple(_unrepeated(finding, lead.verdict) for finding in self.findings),
            lead.suggestions,
            self.unread,
            subject,
            tuple(behind[:1]) if is_monitor else (),
            lead.next_step,
            timeline=self.timeline,
            diagnosis=lead.diagnosis,
        )


def _unrepeated(finding: Finding, verdict: Verdict) -> Finding:
    return (
        replace(finding, summary="In more detail:")
        if finding.details and finding.summary == verdict.summary
        else finding
    )


def assess(seen: Observed) -> Assessment:
    leases = _leases(seen)
    recorded = [event for log in seen.logs for event in events_of(log)]
    events = [*recorded, *lease_findings.loss_events(leases.losses)]
    failures, passing = failures_and_passes(seen.logs, seen.outputs, seen.blocking)
    ranking = rank(failures, passing, events)
    pods = pods_in_question(seen.outputs, seen.logs, seen.clock)
    lives = [life for pod in pods if (life := life_of(pod, seen.outputs[pod.test], seen.journals, seen.clock))]

    monitor = monitor_result(seen.logs, seen.outputs, seen.in_full)
    overlap = overlap_result(ranking, failures, events) if seen.logs else Result()
    repeated = {moment(line) for log in seen.logs for line in _lease_lines(log.repeated, log.origin)}
    acquired = lease_findings.acquisition_findings(leases, repeated, seen.in_full)
    spans = [(line.start, line.end or line.start) for log in seen.logs for line in log.intervals]
    # A doubled line that failed no test is a side note to a test that did fail.
    monitor_leads = bool(monitor.conclusion and monitor.conclusion.tests) or not failures
    results = [
        monitor if monitor_leads else Result(),
        surge_result(seen.outputs, seen.journals, seen.clock),
        *_ci_network_first(disruption_result(events, failures), overlap),
        Result(tuple(life.finding for life in lives)),
        Result() if monitor_leads else Result(monitor.findings),
        deletion_result(seen.components, seen.deletions, seen.cvo_logs, seen.run_ended),
        state.condition_result(seen.components, seen.in_full),
        lease_findings.loss_result(leases, state.installed_at(seen.components), seen.in_full),
        Result(tuple(acquired)),
    ]
    if seen.in_full:
        activity = Result() if failures else activity_result(recorded, spans)
        routine = Result() if failures else lease_findings.routine_result(leases, acquired)
        results += [activity, routine] if activity.findings else [routine, activity]
        results.append(state.healthy_result(seen.components))
    timeline = failure_timeline(failures, ranking, events, lives) if failures and seen.logs else None
    # A lost lease or two is told better in words.
    if not timeline and (recorded or (seen.in_full and len(events) > 2)):
        timeline = activity_timeline(events)
    faults = [Unread(log.origin.source, fault) for log in seen.logs for fault in log.faults]
    return Assessment(
        tuple(finding for result in results for finding in result.findings),
        tuple(result.conclusion for result in results if result.conclusion),
        tuple(failure.name for failure in failures),
        timeline,
        (*seen.unread, *faults),
    )


def _leases(seen: Observed) -> Leases:
    logs = [*seen.logs, *(output.log for output in seen.outputs.values())]
    logged = (line for log in logs for line in _lease_lines(log.intervals, log.origin))
    leases = paired([*logged, *seen.lease_lines])
    return leases._replace(losses=[loss for loss in leases.losses if moment(loss.lost) >= (seen.losses_since or 0)])


def _lease_lines(intervals: Sequence[Interval], origin: Origin) -> Iterator[LeaseLine]:
    return filter(None, (interval_lease_line(line, origin) for line in intervals if line.reason in LEASE_REASONS))


def _ci_network_first(disruption: Result, overlap: Result) -> tuple[Result, Result]:
    return (disruption, overlap) if disruption.conclusion else (overlap, disruption)
