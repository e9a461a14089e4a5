"""The picture for a conclusion that rests on the order of a few log lines. Each row is a step, with its time."""

import math
from collections.abc import Iterator, Sequence

from bot.cluster.analysis.leases import moment
from bot.cluster.analysis.observations import AcquiredLease, LostLease, Observation, OldPod
from bot.cluster.analysis.spans import hull
from bot.formats.clock import time_of_day
from bot.messages.cluster.pods import deletion_order
from bot.model.timeline import Row, Timeline
from bot.text.wording import clip, duration


def order_of_events(headlined: Sequence[Observation], observations: Sequence[Observation]) -> Timeline | None:
    """The picture for the first observation in the headline that has the times of both its ends."""
    for found in headlined:
        if isinstance(found, OldPod) and found.deleted_at:
            return _timeline(deletion_order(found), list(_surge_steps(found, found.deleted_at)))
        if isinstance(found, LostLease) and found.loss.lost.at and found.loss.gap:
            title = (
                f"The lease {clip(found.loss.lost.lease, 50)} was lost, and held again {duration(found.loss.gap)} later"
            )
            return _timeline(title, list(_lease_steps(found, found.loss.gap, observations)))
    return None


def _surge_steps(pod: OldPod, deleted_at: float) -> Iterator[Row]:
    if available := next((row for row in pod.newer if row.ready and not row.deleted), None):
        yield _step(f"test saw new {available.pod} available", "pod", available.at)
    yield _step(f"test last saw old {pod.old.pod}", "test", pod.old.at)
    if deleted_at > pod.old.at:
        yield Row("old pod not yet deleted", "gap", ((pod.old.at, deleted_at),), duration(deleted_at - pod.old.at))
    yield _step(f"kubelet learnt of {pod.old.pod}'s deletion", "node", deleted_at)


def _lease_steps(found: LostLease, gap: float, observations: Sequence[Observation]) -> Iterator[Row]:
    loss, lost = found.loss, moment(found.loss.lost)
    if loss.error:
        yield _step("could not read the lock", "lease", moment(loss.error))
    yield _step("failed to renew the lease", "lease", lost)
    yield Row("until held again", "gap", ((lost, lost + gap),), duration(gap))
    acquired = (observation for observation in observations if isinstance(observation, AcquiredLease))
    taken = next((one for one in acquired if one.acquisition.acquired == loss.regained), None)
    doubled = ", doubled by the monitor" if taken and taken.is_doubled else ""
    # A standby may have been asking for hours, which would shrink the gap to a dot.
    if taken and moment(taken.acquisition.started) >= lost:
        yield _step(f"asked for the lease{doubled}", "pod", moment(taken.acquisition.started))
    if loss.regained:
        yield _step(f"acquired the lease{doubled}", "pod", moment(loss.regained))


def _step(label: str, kind: str, at: float) -> Row:
    return Row(label, kind, ((at, at),), time_of_day(at, milliseconds=True))


def _timeline(title: str, rows: Sequence[Row]) -> Timeline:
    """The steps on one time axis.

    The axis is marked in whole seconds, so the window takes in the one before and the one after.
    """
    start, end = hull(row.spans[0] for row in rows)
    margin = (end - start) / 20
    rows = sorted(rows, key=lambda row: row.spans[0][0])
    return Timeline(title, math.floor(start - margin), math.ceil(end + margin), tuple(rows))
