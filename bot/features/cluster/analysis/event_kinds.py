"""Which intervals are signs of trouble, and of what.

Only keys, annotations and text are used. The `source` field is absent from the legacy and one-line forms.
"""

import re
from typing import NamedTuple

from bot.features.cluster.parsers.interval_json import Selection
from bot.features.cluster.parsers.intervals import Interval

LEASE_REASONS = ("StartedAcquiring", "Acquired", "Acquiring")
UNEXPECTED_REASONS = ("UnexpectedNotReady", "UnexpectedUnreachable")
_UPDATE_REASONS = ("NodeUpdate", "Reboot", "OSUpdateStaged", "MachineConfigChange")
_ROUTINE = frozenset(
    """Created Scheduled Started Pulled Pulling Killing AddedInterface ContainerStart ContainerWait GracefulDelete
    ForceDelete Deleted SuccessfulCreate SuccessfulDelete ScalingReplicaSet Unhealthy ProbeError ReadinessFailed
    PodIsPending PodIsNotPending E2ETestStarted DisruptionEnded""".split()  # noqa: SIM905
)
_ALWAYS_FIRING = ("Watchdog", "AlertmanagerReceiversNotConfigured")
_OPERATOR_STATES = {
    "Available": ("unavailable", 0.7),
    "Degraded": ("degraded", 0.4),
    "Progressing": ("rolling out", 0.2),
}
_STRAINS = {
    "HighCPUUsage": "was short of CPU",
    "NodeDiskPressure": "was short of disk",
    "NodeHasDiskPressure": "was short of disk",
    "NodeHasInsufficientMemory": "was short of memory",
    "FailedCreatePodSandBox": "could not create pod sandboxes",
    "SystemOOM": "ran out of memory",
    "FailedToUpdateLease": "missed heartbeats",
    "FailedToUpdateLeaseInBackoff": "missed heartbeats",
}
_SLOW_WORDS = re.compile(
    r"took too long|slow fdatasync|buffer is full|leader failed to send out heartbeat|(?:commit|fsync) duration", re.I
)
_ELECTION_WORDS = re.compile(r"is starting a new election|lost leader|elected leader")
_TEST_STATUS = re.compile(r'finished As \\?"?(\w+)')


class Sign(NamedTuple):
    """One kind of trouble in one place. `what` is a clause in the past tense, and `label` names a picture's row.

    `weight` is how readily it breaks a test. A failure that mentions one of `names` is close to it.
    """

    kind: str
    what: str
    label: str
    weight: float
    names: tuple[str, ...] = ()
    node: str = ""
    backend: str = ""
    only_if_close: bool = False


ETCD_SLOW = Sign("etcd", "etcd was slow", "etcd slow", 0.5, ("etcdserver", "openshift-etcd"))
ETCD_BURST = ETCD_SLOW._replace(what="etcd was far slower than in the rest of the run", label="etcd far slower")
ETCD_ELECTION = ETCD_SLOW._replace(what="etcd held a leader election", label="etcd election")
CI_NETWORK = Sign("ci-network", "the CI cluster's own network was down", "CI cluster's network down", 1.0)


def selection(watched: frozenset[str] = frozenset()) -> Selection:
    return Selection(_ROUTINE, frozenset(("Ready", "NotReady")), is_notable, watched)


def is_notable(interval: Interval) -> bool:
    """Whether any rule reads it."""
    return interval.reason not in _ROUTINE and bool(
        "e2e-test" in interval.tags or interval.reason in LEASE_REASONS or is_node_update(interval) or sign_of(interval)
    )


def short_name(node: str) -> str:
    """As the journal spells it."""
    return node if node[:1].isdigit() else node.partition(".")[0]


def status_of_test(interval: Interval) -> str:
    """Empty unless this is the span of a whole test."""
    if "e2e-test" not in interval.tags or interval.reason:
        return ""
    said = _TEST_STATUS.search(interval.text)
    return interval.tags.get("status") or (said and said[1]) or ""


def is_node_update(interval: Interval) -> bool:
    return interval.reason in _UPDATE_REASONS and "node" in interval.tags and "pod" not in interval.tags


def is_recovery(interval: Interval) -> bool:
    """For the sign of a node or an operator: whether this interval is the return to health."""
    tags = interval.tags
    if "condition" in tags:
        return tags.get("status") == ("True" if tags["condition"] in ("Available", "Ready") else "False")
    return interval.reason == "Ready" or interval.text == "node is ready"


def sign_of(interval: Interval) -> Sign | None:
    tags = interval.tags
    if "alert" in tags:
        return _alert(tags)
    if "backend-disruption-name" in tags or "disruption" in tags:
        return _disruption(interval)
    if "clusteroperator" in tags:
        return _operator(tags)
    if interval.reason == "ContainerExit":
        return _exit(tags)
    if interval.reason == "APIUnreachableFromClientMetrics":
        return Sign("disruption", "clients in the cluster saw API errors", "API errors seen by clients", 0.4, ("6443",))
    if etcd := _etcd(interval):
        return etcd
    if "node" in tags and ("pod" not in tags or interval.reason == "FailedCreatePodSandBox"):
        return _node(interval)
    return None


def _alert(tags: dict[str, str]) -> Sign | None:
    name, severity = tags["alert"], tags.get("severity")
    if tags.get("alertstate") != "firing" or name in _ALWAYS_FIRING or severity in ("info", "none"):
        return None
    names = (name.lower(), tags.get("namespace", ""), tags.get("pod", ""), short_name(tags.get("node", "")))
    place = f" in {tags['namespace']}" if tags.get("namespace") else ""
    weight = 0.4 if severity == "critical" else 0.25
    return Sign("alert", f"alert {name} was firing{place}", f"alert {name} firing", weight, names)


def _disruption(interval: Interval) -> Sign | None:
    tags = interval.tags
    backend = tags.get("backend-disruption-name") or "-".join(
        [tags["disruption"], *([tags["connection"], "connections"] if "connection" in tags else [])]
    )
    if interval.reason == "DisruptionSamplerOutageBegan":
        return CI_NETWORK
    if interval.level != "Error" or interval.reason not in ("DisruptionBegan", ""):
        return None
    if "ci-cluster-network-liveness" in backend:
        return CI_NETWORK
    if "network-liveness" in backend:  # a cloud's static endpoint, which says nothing about the cluster
        return None
    names = (tags.get("route", ""), *(("6443",) if "api" in backend else ()))
    return Sign("disruption", f"{backend} was unreachable", f"{backend} down", 0.9, names, backend=backend)


def _operator(tags: dict[str, str]) -> Sign | None:
    name = tags["clusteroperator"]
    if tags.get("condition") not in _OPERATOR_STATES or tags.get("status") not in ("True", "False"):
        return None
    state, weight = _OPERATOR_STATES[tags["condition"]]
    names = (f"openshift-{name.removeprefix('openshift-')}", f"openshift-{name}-operator")
    return Sign("operator", f"operator {name} was {state}", f"operator {name} {state}", weight, names)


def _exit(tags: dict[str, str]) -> Sign | None:
    code, namespace, pod = tags.get("code", "0"), tags.get("namespace", ""), tags.get("pod", "")
    if code == "0":
        return None
    killed = tags.get("cause") == "OOMKilled"
    how = "was killed for lack of memory" if killed else f"exited with code {code}"
    what = f"container {tags.get('container', '')} of {namespace}/{pod} {how}"
    label = f"{pod} {'OOM-killed' if killed else f'exit {code}'}"
    node = short_name(tags.get("node", ""))
    # Other tests' containers fail on purpose.
    return Sign("exit", what, label, 0.5 if killed else 0.3, (namespace, pod), node, "", namespace.startswith("e2e-"))


def _etcd(interval: Interval) -> Sign | None:
    tags = interval.tags
    if interval.reason in ("LeaderLost", "LeaderElected", "LeaderMissing"):
        return ETCD_ELECTION
    if not ("etcd" in tags.get("namespace", "") or "etcd-member" in tags or "etcd" in interval.text[:40].lower()):
        return None
    if _SLOW_WORDS.search(interval.text):
        return ETCD_SLOW
    return ETCD_ELECTION if _ELECTION_WORDS.search(interval.text) else None


def _node(interval: Interval) -> Sign | None:
    node, reason = short_name(interval.tags["node"]), interval.reason
    full = interval.tags["node"]
    if strain := _STRAINS.get(reason) or ("Unreasonably long" in interval.text and "stalled Open vSwitch"):
        return Sign("strain", f"node {full} {strain}", f"node {node} {strain.removeprefix('was ')}", 0.5, (node,), node)
    if reason == "NodeUpdate" and interval.text == "never completed":
        return Sign(
            "update", f"node {full} was in an update that never completed", f"node {node} update stuck", 0.5, (node,)
        )
    if (
        reason in ("NotReady", "Ready", *UNEXPECTED_REASONS)
        or interval.tags.get("condition") == "Ready"
        or interval.text in ("node is not ready", "node is ready")
    ):
        return Sign("node", f"node {full} was not ready", f"node {node} not ready", 1.0, (node,), node)
    return None
