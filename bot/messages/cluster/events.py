"""Symptoms and events in words."""

from bot.cluster.analysis.events import Event
from bot.cluster.analysis.spans import length
from bot.cluster.analysis.symptoms import Symptom
from bot.formats.clock import time_of_day
from bot.text.wording import duration

# For each state: a clause in the past tense, and the label of a picture's row.
_STATES = {
    "slow": ("etcd was slow", "etcd slow"),
    "far-slower": ("etcd was far slower than in the rest of the run", "etcd far slower"),
    "election": ("etcd held a leader election", "etcd election"),
    "ci-network-down": ("the CI cluster's own network was down", "CI cluster's network down"),
    "api-errors": ("clients in the cluster saw API errors", "API errors seen by clients"),
    "unreachable": ("{subject} was unreachable", "{} down"),
    "firing": ("alert {subject} was firing", "alert {} firing"),
    "unavailable": ("operator {subject} was unavailable", "operator {} unavailable"),
    "degraded": ("operator {subject} was degraded", "operator {} degraded"),
    "rollout": ("operator {subject} was rolling out", "operator {} rolling out"),
    "exited": ("container {subject} of {namespace}/{pod} exited with code {exit_code}", "{} exit {exit_code}"),
    "oom-killed": ("container {subject} of {namespace}/{pod} was killed for lack of memory", "{} OOM-killed"),
    "lost": ("the leader lease {subject} was lost", "lease {} lost"),
    "not-ready": ("node {subject} was not ready", "node {} not ready"),
    "planned-reboot": ("node {subject} was rebooting as planned", "node {} planned reboot"),
    "update-stuck": ("node {subject} was in an update that never completed", "node {} update stuck"),
    "under-cpu-pressure": ("node {subject} was short of CPU", "node {} short of CPU"),
    "under-disk-pressure": ("node {subject} was short of disk", "node {} short of disk"),
    "under-memory-pressure": ("node {subject} was short of memory", "node {} short of memory"),
    "failed-sandboxes": ("node {subject} could not create pod sandboxes", "node {} could not create pod sandboxes"),
    "out-of-memory": ("node {subject} ran out of memory", "node {} ran out of memory"),
    "missed-heartbeats": ("node {subject} missed heartbeats", "node {} missed heartbeats"),
    "stalled-vswitch": ("node {subject} stalled Open vSwitch", "node {} stalled Open vSwitch"),
}


def clause(symptom: Symptom) -> str:
    place = f" in {symptom.namespace}" if symptom.kind == "alert" and symptom.namespace else ""
    return _STATES[symptom.state][0].format_map(symptom._asdict()) + place


def label(symptom: Symptom) -> str:
    return _STATES[symptom.state][1].format(symptom.short_subject, exit_code=symptom.exit_code)


def how_often(times: int) -> str:
    return "twice" if times == 2 else f"{times:,} times"


def timed_clause(event: Event) -> str:
    """An event with its times, such as `operator dns was degraded 3 times, for 51 s in all, from 14:35:02 UTC`."""
    what, began = clause(event.symptom), f"{time_of_day(event.spans[0][0])} UTC"
    seconds, times = length(event.spans), len(event.spans)
    if event.unclosed and times == 1:
        return f"{what} from {began}, with no recovery recorded"
    if event.symptom.kind in ("exit", "lease") or seconds < 0.5:
        return f"{what} {f'{how_often(times)} from' if times > 1 else 'at'} {began}"
    if times > 1:
        return f"{what} {how_often(times)}, for {duration(seconds)} in all, from {began}"
    return f"{what} for {duration(seconds)} from {began}"


def opening_clause(event: Event) -> str:
    """The timed clause with a capital, unless it opens with the name of etcd or of a backend."""
    text = timed_clause(event)
    return text if event.symptom.kind == "etcd" or event.symptom.backend else text[0].upper() + text[1:]
