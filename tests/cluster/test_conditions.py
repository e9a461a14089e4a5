"""Stuck deletions and blocking conditions, pasted or gathered."""

import json

import pytest
import yaml

from tests.cluster.damage import DAMAGE
from tests.cluster.samples import GATHERED, data_of, finding, job_run, klog, stamp

RESOURCES = ['ClusterRoleBinding "widget-default"', 'service "openshift-widgets/metrics"']
STUCK = (
    "Cluster minor or major version upgrades are not allowed while resource deletions are in progress; "
    f"resources={','.join(RESOURCES)}"
)


def condition(kind, status, reason=None, message=None, at=0):
    return {"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": stamp(at)}


def version(*conditions, state="Completed"):
    history = [
        {"state": state, "version": "4.19.1", "completionTime": None},
        {"state": "Completed", "version": "4.18.9"},
    ]
    status = {"conditions": [condition("Available", "True"), *conditions], "history": history}
    return {
        "apiVersion": "v1",
        "items": [{"kind": "ClusterVersion", "metadata": {"name": "version"}, "status": status}],
    }


def operators(**conditions):
    items = [
        {"kind": "ClusterOperator", "metadata": {"name": name}, "status": {"conditions": [one]}}
        for name, one in conditions.items()
    ]
    return {"apiVersion": "v1", "items": items}


def blocked(at=0):
    return condition("Upgradeable", "False", "ResourceDeletesInProgress", STUCK, at)


def resources(report):
    return [data["resources"] for data in data_of(report, "stuck-deletion")]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "write", [json.dumps, yaml.safe_dump, lambda _: f'It says {STUCK} By the way, PR "12" is open.']
)
def test_a_stuck_deletion_in_any_wrapping(paste, write, damage):
    report = paste(DAMAGE[damage](write(version(blocked()))))
    assert resources(report) == [RESOURCES]
    assert report["retest"]["advice"] == "wait"


def test_a_deletion_among_other_reasons(paste):
    message = f"Cluster should not be upgraded for multiple reasons: A,B\n* {STUCK}\n* Cluster operator dns is stale"
    report = paste(yaml.safe_dump(version(condition("Upgradeable", "False", "MultipleReasons", message))))
    assert resources(report) == [RESOURCES]


def test_the_operators_log_shows_a_deletion_that_never_completes(paste):
    reminders = "\n".join(klog(at, f"Delete of {RESOURCES[0]} has already been requested.") for at in (0, 200))
    assert resources(paste(reminders)) == [RESOURCES[:1]]
    assert resources(paste(f"{reminders}\n{klog(400, f'Delete of {RESOURCES[0]} completed.')}")) == []


def test_a_green_run_still_reports_it(run_folder):
    cvo_log = "\n".join([klog(0, f"Delete of {RESOURCES[0].lower()} has already been requested.")] * 2)
    files = {
        "artifacts/e2e-aws/clusterversion.json": json.dumps(version(blocked(), condition("Failing", "False", at=3000))),
        f"{GATHERED}/pods/openshift-cluster-version_cvo-1_cluster-version-operator.log": cvo_log,
    }
    report = run_folder(job_run(files=files))
    assert (report["verdict"]["category"], report["retest"]["command"]) == ("passed", None)
    assert "stuck deletion" in report["context"][0]
    stuck = finding(report, "stuck-deletion")
    assert "has waited at least 50 min" in stuck["summary"]
    assert "already been requested" in stuck["evidence"][1]["text"]
    assert len(report["findings"]) == 1


def test_a_deletion_of_the_last_minutes_is_not_called_stuck(run_folder):
    report = run_folder(job_run(files={f"{GATHERED}/clusterversion.json": json.dumps(version(blocked(at=7000)))}))
    assert "may be a normal deletion" in finding(report, "stuck-deletion")["summary"]
    assert report["context"] == []


def test_a_block_that_the_job_asked_for_is_no_news(run_folder, paste):
    text = json.dumps(version(condition("Upgradeable", "False", "FeatureGates_RestrictedFeatureGates", "TechPreview")))
    assert run_folder(job_run(files={f"{GATHERED}/clusterversion.json": text}))["findings"] == []
    assert paste(text)["verdict"]["summary"].startswith("Minor-version updates are blocked")


def test_blocking_conditions_of_a_run(run_folder):
    failing = condition("Failing", "True", "ClusterOperatorNotAvailable", "Cluster operator dns is not available")
    sick = operators(
        etcd=condition("Degraded", "True"), dns=condition("Available", "False"), ok=condition("Degraded", "False")
    )
    files = {"clusterversion.json": version(failing, state="Partial"), "clusteroperators.json": sick}
    report = run_folder(job_run(files={f"{GATHERED}/{name}": json.dumps(body) for name, body in files.items()}))
    assert finding(report, "blocking-condition")["summary"].startswith("The update to 4.19.1 has not finished.")
    assert finding(report, "unhealthy-operators")["data"] == {"unavailable": ["dns"], "degraded": ["etcd"]}


def test_yaml_among_prose(paste):
    text = f"Here it is:\n```yaml\n{yaml.safe_dump(operators(dns=condition('Degraded', 'True')))}```\nAny idea why?"
    assert data_of(paste(text), "unhealthy-operators") == [{"degraded": ["dns"]}]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("", "it is empty"), (json.dumps(version(blocked()))[:200], "cut short"), ("error: no such host", "not the JSON")],
)
def test_state_that_cannot_be_read_is_listed(run_folder, text, reason):
    (unread,) = run_folder(job_run(files={f"{GATHERED}/clusterversion.json": text}))["unread"]
    assert unread["source"] == "clusterversion.json"
    assert reason in unread["reason"]


@pytest.mark.parametrize("tail", ["a: &a [1]\nb: [*a, *a]", "a: " + "[" * 5000, 'a: "open'])
def test_yaml_that_is_broken_or_could_exhaust_the_loader(paste, tail):
    assert "its YAML" in paste(f"kind: ClusterVersion\nconditions: []\n{tail}")["verdict"]["summary"]


def not_ready(*nodes):
    since = "not ready since 2026-03-02 19:50:00 +0000 UTC because"
    each = (f'node "{node}.ec2.internal" {since} KubeletNotReady (runtime is down (again): no CNI)' for node in nodes)
    return f"NodeControllerDegraded: The master nodes not ready: {', '.join(each)}"


@pytest.mark.parametrize("with_version", [False, True])
@pytest.mark.parametrize(
    ("message", "opening", "quoted"),
    [
        (f"MembersDegraded: 2 of 3\n{not_ready('m1')}", "node m1 has not been ready since 19:50:00 UTC", "no CNI"),
        (not_ready("m1", "m2"), "nodes m1 and m2 have not been ready since", "no CNI"),
        ("pool master is not ready: node m1 is reporting NotReady=Unknown", "node m1 is not ready", "NotReady=Unknown"),
    ],
    ids=range(3),
)
def test_a_master_that_is_not_ready_leads(paste, message, opening, quoted, with_version):
    state = operators(console=condition("Available", "False"), etcd=condition("Degraded", "True", "A", message, 60))
    state["items"] += version(condition("Failing", "True"))["items"] * with_version
    report = paste(json.dumps(state))

    assert report["verdict"]["summary"].startswith(f"Control-plane {opening}")
    assert quoted in report["verdict"]["evidence"][0]["text"]
    assert "journal of m1" in report["next_step"]


def test_masters_that_are_ready_do_not_lead(paste):
    message = "NodeControllerDegraded: All master nodes are ready\nStaticPodsDegraded: pod on node m1 is not ready"
    report = paste(json.dumps(operators(etcd=condition("Degraded", "True", "A", message))))
    assert report["verdict"]["summary"].startswith("1 cluster operator is unhealthy")
