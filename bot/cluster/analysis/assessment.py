"""Runs every rule on what was read, whether that was a run's artifacts, one file or a paste."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from bot.cluster.analysis import lease_rules, state
from bot.cluster.analysis.conclusion import Conclusion, RuleResult, conclude
from bot.cluster.analysis.deletions import deletion_result
from bot.cluster.analysis.disruption import disruption_result
from bot.cluster.analysis.events import events_of
from bot.cluster.analysis.failed_tests import ParsedOutput, failures_and_passes
from bot.cluster.analysis.leases import Leases, moment, paired
from bot.cluster.analysis.monitor import monitor_result
from bot.cluster.analysis.observations import NoActivity, Observation
from bot.cluster.analysis.outages import activity_result, overlap_result
from bot.cluster.analysis.picture import Chart, activity_chart, failure_chart
from bot.cluster.analysis.pod_life import life_of, pods_in_question
from bot.cluster.analysis.ranking import rank
from bot.cluster.analysis.surge import surge_result
from bot.cluster.analysis.symptoms import LEASE_REASONS
from bot.cluster.parsers.conditions import ClusterObject, Deletion
from bot.cluster.parsers.intervals import Interval, IntervalLog
from bot.cluster.parsers.leases import LeaseLine, interval_lease_line
from bot.cluster.parsers.origin import Excerpt, QuoteOrigin
from bot.formats.clock import Clock
from bot.model.errors import Unread

_NOTHING = conclude(NoActivity(), "cluster", "unknown")


class ClusterInputs(Struct, frozen=True, kw_only=True):
    """Everything that was read about a cluster.

    `outputs` are by test name, and a paste goes under the empty name. `blocking` names the failures that count, or is
    None if only the intervals can say. With `in_full`, the reader asked about this very material, so what is normal in
    it is worth saying too.
    """

    clock: Clock
    logs: Sequence[IntervalLog] = ()
    outputs: Mapping[str, ParsedOutput] = {}
    blocking: Sequence[str] | None = None
    lease_lines: Sequence[LeaseLine] = ()
    journals: Sequence[Excerpt] = ()
    cvo_logs: Sequence[Excerpt] = ()
    components: Sequence[ClusterObject] = ()
    deletions: Sequence[Deletion] = ()
    run_ended: float | None = None
    losses_since: float | None = None
    in_full: bool = False
    unread: Sequence[Unread] = ()


class ClusterAssessment(Struct, frozen=True):
    """What the rules observed and concluded. `conclusions` are in the order in which they would lead."""

    observations: tuple[Observation, ...] = ()
    conclusions: tuple[Conclusion, ...] = ()
    failed_tests: tuple[str, ...] = ()
    chart: Chart | None = None
    unread: tuple[Unread, ...] = ()

    @property
    def lead(self) -> Conclusion:
        """The first conclusion that is sure, or that says what happened around a failed test."""
        leading = (c for c in self.conclusions if c.is_sure or c.rule in ("overlap", "no-overlap"))
        return next(leading, self.conclusions[0] if self.conclusions else _NOTHING)


def assess(seen: ClusterInputs) -> ClusterAssessment:
    leases = _leases(seen)
    recorded = [event for log in seen.logs for event in events_of(log)]
    events = [*recorded, *lease_rules.loss_events(leases.losses)]
    failures, passing = failures_and_passes(seen.logs, seen.outputs, seen.blocking)
    ranking = rank(failures, passing, events)
    pods = pods_in_question(seen.outputs, seen.logs, seen.clock)
    lives = [life for pod in pods if (life := life_of(pod, seen.outputs[pod.test], seen.journals, seen.clock))]

    monitor = monitor_result(seen.logs, seen.outputs, seen.in_full)
    overlap = overlap_result(ranking, failures, events) if seen.logs else RuleResult()
    repeated = {moment(line) for log in seen.logs for line in _lease_lines(log.repeated, log.origin)}
    acquired = lease_rules.notable_acquisitions(leases, repeated, seen.in_full)
    spans = [(line.start, line.end or line.start) for log in seen.logs for line in log.intervals]
    # A doubled line that failed no test is a side note to a test that did fail.
    monitor_leads = bool(monitor.conclusion and monitor.conclusion.tests) or not failures
    results = [
        monitor if monitor_leads else RuleResult(),
        surge_result(seen.outputs, seen.journals, seen.clock),
        *_ci_network_first(disruption_result(events, failures), overlap),
        RuleResult(tuple(lives)),
        RuleResult() if monitor_leads else RuleResult(monitor.observations),
        deletion_result(seen.components, seen.deletions, seen.cvo_logs, seen.run_ended),
        state.condition_result(seen.components, seen.in_full),
        lease_rules.loss_result(leases, state.installed_at(seen.components), seen.in_full),
        RuleResult(acquired),
    ]
    if seen.in_full:
        activity = RuleResult() if failures else activity_result(recorded, spans)
        routine = RuleResult() if failures else lease_rules.routine_result(leases, acquired)
        results += [activity, routine] if activity.observations else [routine, activity]
        results.append(state.healthy_result(seen.components))
    chart = failure_chart(failures, ranking, events, lives) if failures and seen.logs else None
    # For a lost lease or two, the order of the log lines makes the better picture.
    if not chart and (recorded or (seen.in_full and len(events) > 2)):
        chart = activity_chart(events)
    return ClusterAssessment(
        tuple(observation for result in results for observation in result.observations),
        tuple(result.conclusion for result in results if result.conclusion),
        tuple(failure.name for failure in failures),
        chart,
        tuple(seen.unread),
    )


def _leases(seen: ClusterInputs) -> Leases:
    logs = [*seen.logs, *(output.log for output in seen.outputs.values())]
    logged = (line for log in logs for line in _lease_lines(log.intervals, log.origin))
    leases = paired([*logged, *seen.lease_lines])
    return leases._replace(losses=[loss for loss in leases.losses if moment(loss.lost) >= (seen.losses_since or 0)])


def _lease_lines(intervals: Sequence[Interval], origin: QuoteOrigin) -> Iterator[LeaseLine]:
    return filter(None, (interval_lease_line(line, origin) for line in intervals if line.reason in LEASE_REASONS))


def _ci_network_first(disruption: RuleResult, overlap: RuleResult) -> tuple[RuleResult, RuleResult]:
    return (disruption, overlap) if disruption.conclusion else (overlap, disruption)
