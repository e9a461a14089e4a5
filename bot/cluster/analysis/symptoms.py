"""Which intervals are symptoms of trouble, and of what.

Only keys, annotations and text are used. The `source` field is absent from the legacy and one-line forms.
"""

import re
from typing import NamedTuple

from bot.cluster.parsers.interval_json import Selection
from bot.cluster.parsers.intervals import Interval

LEASE_REASONS = ("StartedAcquiring", "Acquired", "Acquiring")
UNEXPECTED_REASONS = ("UnexpectedNotReady", "UnexpectedUnreachable")
_UPDATE_REASONS = ("NodeUpdate", "Reboot", "OSUpdateStaged", "MachineConfigChange")
_ROUTINE = frozenset(
    """Created Scheduled Started Pulled Pulling Killing AddedInterface ContainerStart ContainerWait GracefulDelete
    ForceDelete Deleted SuccessfulCreate SuccessfulDelete ScalingReplicaSet Unhealthy ProbeError ReadinessFailed
    PodIsPending PodIsNotPending E2ETestStarted DisruptionEnded""".split()  # noqa: SIM905
)
_ALWAYS_FIRING = ("Watchdog", "AlertmanagerReceiversNotConfigured")
_OPERATOR_STATES = {"Available": ("unavailable", 0.7), "Degraded": ("degraded", 0.4), "Progressing": ("rollout", 0.2)}
_STRAINS = {
    "HighCPUUsage": "under-cpu-pressure",
    "NodeDiskPressure": "under-disk-pressure",
    "NodeHasDiskPressure": "under-disk-pressure",
    "NodeHasInsufficientMemory": "under-memory-pressure",
    "FailedCreatePodSandBox": "failed-sandboxes",
    "SystemOOM": "out-of-memory",
    "FailedToUpdateLease": "missed-heartbeats",
    "FailedToUpdateLeaseInBackoff": "missed-heartbeats",
}
_SLOW_WORDS = re.compile(
    r"took too long|slow fdatasync|buffer is full|leader failed to send out heartbeat|(?:commit|fsync) duration", re.I
)
_ELECTION_WORDS = re.compile(r"is starting a new election|lost leader|elected leader")
_TEST_STATUS = re.compile(r'finished As \\?"?(\w+)')


class Symptom(NamedTuple):
    """One kind of trouble in one place. `subject` is the node, backend, operator, alert, container or lease.

    `state` is a code for what happened to it. `weight` is how readily it breaks a test. A failure that mentions one
    of `names` is close to it.
    """

    kind: str
    subject: str
    state: str
    weight: float
    names: tuple[str, ...] = ()
    node: str = ""
    backend: str = ""
    namespace: str = ""
    pod: str = ""
    exit_code: str = ""
    only_if_close: bool = False

    @property
    def short_subject(self) -> str:
        """The name under which alike symptoms are shown once, such as the exits of one pod's containers."""
        if self.kind in ("node", "strain", "update"):
            return short_name(self.subject)
        return {"exit": self.pod, "lease": self.subject.partition("/")[2]}.get(self.kind, self.subject)


ETCD_SLOW = Symptom("etcd", "etcd", "slow", 0.5, ("etcdserver", "openshift-etcd"))
ETCD_BURST = ETCD_SLOW._replace(state="far-slower")
ETCD_ELECTION = ETCD_SLOW._replace(state="election")
CI_NETWORK = Symptom("ci-network", "", "ci-network-down", 1.0)


def selection(watched: frozenset[str] = frozenset()) -> Selection:
    return Selection(_ROUTINE, frozenset(("Ready", "NotReady")), is_notable, watched)


def is_notable(interval: Interval) -> bool:
    """Whether any rule reads it."""
    return interval.reason not in _ROUTINE and bool(
        "e2e-test" in interval.tags
        or interval.reason in LEASE_REASONS
        or is_node_update(interval)
        or symptom_of(interval)
    )


def short_name(node: str) -> str:
    """A node's name as its journal spells it."""
    return node if node[:1].isdigit() else node.partition(".")[0]


def status_of_test(interval: Interval) -> str:
    """How the test ended. Empty unless this is the span of a whole test."""
    if "e2e-test" not in interval.tags or interval.reason:
        return ""
    said = _TEST_STATUS.search(interval.text)
    return interval.tags.get("status") or (said and said[1]) or ""


def is_node_update(interval: Interval) -> bool:
    return interval.reason in _UPDATE_REASONS and "node" in interval.tags and "pod" not in interval.tags


def is_recovery(interval: Interval) -> bool:
    """For the symptom of a node or an operator: whether this interval is the return to health."""
    tags = interval.tags
    if "condition" in tags:
        return tags.get("status") == ("True" if tags["condition"] in ("Available", "Ready") else "False")
    return interval.reason == "Ready" or interval.text == "node is ready"


def symptom_of(interval: Interval) -> Symptom | None:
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
        return Symptom("disruption", "clients", "api-errors", 0.4, ("6443",))
    if etcd := _etcd(interval):
        return etcd
    if "node" in tags and ("pod" not in tags or interval.reason == "FailedCreatePodSandBox"):
        return _node(interval)
    return None


def _alert(tags: dict[str, str]) -> Symptom | None:
    name, severity = tags["alert"], tags.get("severity")
    if tags.get("alertstate") != "firing" or name in _ALWAYS_FIRING or severity in ("info", "none"):
        return None
    names = (name.lower(), tags.get("namespace", ""), tags.get("pod", ""), short_name(tags.get("node", "")))
    weight = 0.4 if severity == "critical" else 0.25
    return Symptom("alert", name, "firing", weight, names, namespace=tags.get("namespace", ""))


def _disruption(interval: Interval) -> Symptom | None:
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
    return Symptom("disruption", backend, "unreachable", 0.9, names, backend=backend)


def _operator(tags: dict[str, str]) -> Symptom | None:
    name = tags["clusteroperator"]
    if tags.get("condition") not in _OPERATOR_STATES or tags.get("status") not in ("True", "False"):
        return None
    state, weight = _OPERATOR_STATES[tags["condition"]]
    names = (f"openshift-{name.removeprefix('openshift-')}", f"openshift-{name}-operator")
    return Symptom("operator", name, state, weight, names)


def _exit(tags: dict[str, str]) -> Symptom | None:
    code, namespace, pod = tags.get("code", "0"), tags.get("namespace", ""), tags.get("pod", "")
    if code == "0":
        return None
    container, node = tags.get("container", ""), short_name(tags.get("node", ""))
    is_of_a_test = namespace.startswith("e2e-")  # other tests' containers fail on purpose
    exited = Symptom("exit", container, "exited", 0.3, (namespace, pod), node, "", namespace, pod, code, is_of_a_test)
    return exited._replace(state="oom-killed", weight=0.5, exit_code="") if tags.get("cause") == "OOMKilled" else exited


def _etcd(interval: Interval) -> Symptom | None:
    tags = interval.tags
    if interval.reason in ("LeaderLost", "LeaderElected", "LeaderMissing"):
        return ETCD_ELECTION
    if not ("etcd" in tags.get("namespace", "") or "etcd-member" in tags or "etcd" in interval.text[:40].lower()):
        return None
    if _SLOW_WORDS.search(interval.text):
        return ETCD_SLOW
    return ETCD_ELECTION if _ELECTION_WORDS.search(interval.text) else None


def _node(interval: Interval) -> Symptom | None:
    node, reason = short_name(interval.tags["node"]), interval.reason
    full = interval.tags["node"]
    if strain := _STRAINS.get(reason) or ("Unreasonably long" in interval.text and "stalled-vswitch"):
        return Symptom("strain", full, strain, 0.5, (node,), node)
    if reason == "NodeUpdate" and interval.text == "never completed":
        return Symptom("update", full, "update-stuck", 0.5, (node,))
    if (
        reason in ("NotReady", "Ready", *UNEXPECTED_REASONS)
        or interval.tags.get("condition") == "Ready"
        or interval.text in ("node is not ready", "node is ready")
    ):
        return Symptom("node", full, "not-ready", 1.0, (node,), node)
    return None
