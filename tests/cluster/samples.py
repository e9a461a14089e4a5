"""Made-up intervals that can be written in each of origin's forms, and a job run to put them in."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from xml.sax.saxutils import escape, quoteattr

START = datetime(2025, 6, 11, 10, tzinfo=UTC).timestamp()
NODE = "ip-10-0-4-8.ec2.internal"
OTHER_NODE = "ip-10-0-5-9.ec2.internal"
TEST = "[sig-network] DNS should answer for services [Suite:openshift/conformance/parallel]"
JSON_FORMS = ("current", "transitional", "legacy")
FORMS = (*JSON_FORMS, "lines")

RUN = "pr-logs/pull/openshift_dns/41/pull-ci-openshift-dns-main-e2e-aws/1900000000000000001"
JUNIT = "artifacts/e2e-aws/openshift-e2e-test/artifacts/junit"
EVENTS = f"{JUNIT}/e2e-events_20250611-100000.json"
GATHERED = "artifacts/e2e-aws/gather-extra/artifacts"

LEASE = "team-a/widget-lock"
PLAIN = {
    "ask": "attempting to acquire leader lease {lease}...",
    "win": "successfully acquired lease {lease}",
    "lose": "failed to renew lease {lease}: {error}",
    "error": "error retrieving resource lock {lease}: {error}",
}


@dataclass
class Happening:
    """`seconds` is None for an interval that never closed."""

    at: int
    seconds: int | None
    level: str
    keys: dict
    notes: dict = field(default_factory=dict)
    text: str = ""


def stamp(at, form="%Y-%m-%dT%H:%M:%SZ"):
    return datetime.fromtimestamp(START + at, UTC).strftime(form)


def klog(at, text, level="I"):
    return f"{level}{stamp(at, '%m%d %H:%M:%S.%f')}       1 leaderelection.go:250] {text}"


def plain(action, lease=LEASE, error="context deadline exceeded"):
    return PLAIN[action].format(lease=lease, error=error)


def log(*steps, lease=LEASE):
    return "\n".join(klog(at, plain(action, lease, *error)) for at, action, *error in steps)


def ran(name, at, seconds=60, status="Failed"):
    level = "Error" if status == "Failed" else "Info"
    return Happening(at, seconds, level, {"e2e-test": name}, {"status": status}, f'e2e test finished As "{status}"')


def passing(count=120):
    return [ran(f"[sig-apps] case {n}", n * 30, 20, "Passed") for n in range(count)]


def not_ready(at, seconds, node=NODE, reason="NotReady"):
    return Happening(at, seconds, "Warning", {"node": node}, {"reason": reason}, "node is not ready")


def updating(at, seconds, node=NODE):
    return Happening(at, seconds, "Info", {"node": node}, {"phase": "Reboot", "reason": "NodeUpdate"}, "rebooted")


def down(backend, at, seconds, reason="DisruptionBegan", level="Error"):
    keys = {"backend-disruption-name": backend, "connection": "new"}
    return Happening(at, seconds, level, keys, {"reason": reason}, "stopped responding to GET requests")


def operator(name, at, seconds, condition="Available", status="False"):
    notes = {"condition": condition, "reason": "NoPods", "status": status}
    return Happening(at, seconds, "Error", {"clusteroperator": name}, notes, "no replica is available")


def etcd_slow(at, member=0):
    keys = {"namespace": "openshift-etcd", "pod": f"etcd-{member}"}
    return Happening(at, 1, "Warning", keys, {}, "apply request took too long")


def alert(name, at, seconds, state="firing"):
    keys = {"namespace": "openshift-monitoring", "alert": name}
    return Happening(at, seconds, "Warning", keys, {"alertstate": state, "severity": "critical"})


def pod_step(at, reason, pod="dns-test-7f3", namespace="e2e-dns-4410", node=NODE, **notes):
    keys = {"namespace": namespace, "node": node, "pod": pod, "uid": f"uid-{pod}"}
    container = {"container": "main"} if reason == "ContainerExit" else {}
    return Happening(at, 0, "Info", keys | container, {"reason": reason, **notes})


def lease_taken(at, lease="openshift-dns/dns-lock", pod="dns-operator-1"):
    keys = {"namespace": "openshift-dns", "pod": pod, "container": "operator"}
    asked = klog(at + 0.1, f"attempting to acquire leader lease {lease}...")
    won = klog(at + 0.14, f"successfully acquired lease {lease}")
    return [
        Happening(at, 1, "Info", keys, {"reason": "StartedAcquiring"}, asked),
        Happening(at, 1, "Info", keys, {"reason": "Acquired"}, won),
    ]


def filler(count=3000):
    """Enough routine intervals to make a file a large one."""
    return [pod_step(n % 3600, "Created", f"other-{n}", "e2e-other-1", OTHER_NODE) for n in range(count)]


def _strings(one):
    keys = {key: json.dumps(value) if key == "e2e-test" else value for key, value in one.keys.items()}
    locator = " ".join(f"{key}/{value}" for key, value in keys.items())
    return locator, " ".join([*(f"{key}/{value}" for key, value in sorted(one.notes.items())), one.text]).strip()


def item(one, form="current"):
    times = {"from": stamp(one.at), "to": None if one.seconds is None else stamp(one.at + one.seconds)}
    locator = {"type": "", "keys": one.keys}
    message = {"reason": one.notes.get("reason", ""), "cause": "", "humanMessage": one.text, "annotations": one.notes}
    if form == "current":
        return {"level": one.level, "source": "Sample", "locator": locator, "message": message, **times}
    old = dict(zip(("locator", "message"), _strings(one), strict=True))
    old["locator"] = old["locator"].replace("namespace/", "ns/")
    structured = {"tempStructuredLocator": locator, "tempStructuredMessage": message} if form == "transitional" else {}
    return {"level": one.level, **old, **structured, **times}


def line(one):
    length = {None: " - -9223372036854ms", 0: ""}.get(one.seconds, f" - {f'{one.seconds}s':5}")
    return f"{stamp(one.at, '%b %d %H:%M:%S.000')}{length} {one.level[0]} {' '.join(_strings(one))}"


def written(happenings, form="current", indent=4):
    ordered = sorted(happenings, key=lambda one: one.at)
    if form == "lines":
        return "\n".join(map(line, ordered))
    return json.dumps({"items": [item(one, form) for one in ordered]}, indent=indent)


def job_run(failures=None, kind="presubmit", files=None):
    """The files of a run whose e2e step failed these tests, given with their output, or that passed."""
    spec = {"type": kind, "job": RUN.split("/")[-2], "context": "ci/prow/e2e-aws", "rerun_command": "/test e2e-aws"}
    if kind == "presubmit":
        spec["refs"] = {"org": "openshift", "repo": "dns", "pulls": [{"number": 41, "sha": "abc123"}]}
    status = {"state": "failure" if failures else "success", "startTime": stamp(-3600), "completionTime": stamp(7200)}
    step = "Run multi-stage test e2e-aws - e2e-aws-openshift-e2e-test container test"
    failure = "<failure>error: tests failed</failure>" if failures else ""
    cases = "".join(
        f"<testcase name={quoteattr(name)}><failure>{escape(text)}</failure></testcase>"
        for name, text in (failures or {}).items()
    )
    return {
        "prowjob.json": json.dumps({"spec": spec, "status": status}),
        "started.json": json.dumps({"timestamp": int(START - 3600)}),
        "finished.json": json.dumps({"timestamp": int(START + 7200), "passed": not failures}),
        "build-log.txt": "INFO[2025-06-11T09:00:00Z] Running multi-stage test e2e-aws\n",
        "artifacts/junit_operator.xml": f'<testsuite><testcase name="{step}">{failure}</testcase></testsuite>',
        f"{JUNIT}/junit_e2e__20250611-100000.xml": f"<testsuite>{cases}</testsuite>",
        **(files or {}),
    }


def data_of(report, rule):
    return [finding["data"] for finding in report["findings"] if finding["rule"] == rule]


def finding(report, rule):
    (found,) = (finding for finding in report["findings"] if finding["rule"] == rule)
    return found
