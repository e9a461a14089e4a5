"""What is ranked against a failed test, and what is ruled out."""

from dataclasses import replace

import pytest

from tests.cluster.samples import (
    NODE,
    OTHER_NODE,
    TEST,
    Happening,
    alert,
    data_of,
    down,
    etcd_slow,
    finding,
    not_ready,
    operator,
    passing,
    pod_step,
    ran,
    updating,
)

FAILED = ran(TEST, 1000)


def suspects(report):
    return [event["what"] for data in data_of(report, "overlap") for event in data["events"]]


def test_a_rare_outage_leads_and_is_only_said_to_overlap(intervals):
    report = intervals(*passing(), FAILED, not_ready(990, 100), alert("KubeJobFailed", 1010, 30))
    assert suspects(report) == [f"node {NODE} was not ready", "alert KubeJobFailed was firing in openshift-monitoring"]
    summary = report["verdict"]["summary"]
    assert summary.startswith(f"Node {NODE} was not ready for 100 s from 10:16:30 UTC.")
    assert "overlapped it, as did 4 of 120 passing tests" in summary
    assert "caused" not in summary
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == ("likely", "retest")


@pytest.mark.parametrize(
    ("happening", "what"),
    [
        (down("kube-api-new-connections", 1010, 20), "kube-api-new-connections was unreachable"),
        (operator("dns", 1010, 20), "operator dns was unavailable"),
        (operator("dns", 1010, 20, "Degraded", "True"), "operator dns was degraded"),
        (etcd_slow(1010), "etcd was slow"),
        (Happening(1010, 30, "Warning", {"node": NODE}, {"reason": "HighCPUUsage"}), f"node {NODE} was short of CPU"),
        (
            pod_step(1010, "ContainerExit", "dns-1", "openshift-dns", code="137", cause="OOMKilled"),
            "container main of openshift-dns/dns-1 was killed for lack of memory",
        ),
    ],
)
def test_each_kind_of_trouble_is_noticed(intervals, happening, what):
    assert suspects(intervals(*passing(), FAILED, happening)) == [what]


@pytest.mark.parametrize(
    "happenings",
    [
        [not_ready(100, 100)],
        [not_ready(1070, 100)],
        [not_ready(0, 3600)],
        [updating(900, 300), not_ready(990, 100)],
        [updating(900, 300), pod_step(1010, "ContainerExit", "dns-1", "openshift-dns", code="2")],
        [alert("KubeJobFailed", 1010, 30, "pending"), alert("Watchdog", 1010, 30)],
        [down("kube-api-new-connections", 1010, 20, "DisruptionEnded", "Info")],
        [operator("dns", 1010, 20, "Available", "True")],
        [pod_step(1010, "ContainerExit", code="1"), pod_step(1010, "ContainerExit", "a-1", "openshift-dns", code="0")],
    ],
    ids=["earlier", "later", "all-run", "planned", "rebooted", "quiet", "healthy-side", "available", "other-tests-pod"],
)
def test_what_explains_nothing_is_not_blamed(intervals, happenings):
    report = intervals(*passing(), FAILED, *happenings)
    assert suspects(report) == []
    assert report["verdict"]["summary"].startswith("Nothing unusual")
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == ("unknown", "none")


@pytest.mark.parametrize(
    "happenings",
    [
        [updating(900, 300, OTHER_NODE), not_ready(990, 100)],
        [updating(900, 300), not_ready(990, 100), not_ready(991, 0, reason="UnexpectedNotReady")],
        [updating(900, 300), not_ready(990, None), *(ran(f"early {n}", -n, 1, "Passed") for n in range(200))],
    ],
    ids=["another-node", "unexpected", "never-came-back"],
)
def test_an_update_does_not_excuse_every_outage(intervals, happenings):
    assert suspects(intervals(*passing(), FAILED, *happenings)) == [f"node {NODE} was not ready"]


def test_a_node_that_is_joining_has_not_gone_down(intervals):
    def ready(at, node):
        return Happening(at, 0, "Info", {"node": node}, {"reason": "Ready"}, "node is ready")

    happenings = [*passing(), FAILED, ready(0, "a"), ready(0, "b"), not_ready(990, 0), ready(1050, NODE)]
    assert suspects(intervals(*happenings)) == []
    assert suspects(intervals(*happenings, ready(0, NODE))) == [f"node {NODE} was not ready"]


def test_a_burst_among_batched_etcd_lines(intervals):
    minutes = [
        replace(etcd_slow(at), seconds=60, notes={"count": "400" if at == 1020 else "3"}) for at in range(0, 3600, 60)
    ]
    assert suspects(intervals(*passing(), FAILED, *minutes)) == ["etcd was far slower than in the rest of the run"]


def test_an_event_that_just_preceded_ranks_below_one_that_overlapped(intervals):
    before = not_ready(930, 40, OTHER_NODE)
    assert "came just after it" in intervals(*passing(), FAILED, before)["verdict"]["summary"]
    ranked = suspects(intervals(*passing(), FAILED, before, not_ready(1010, 40)))
    assert ranked == [f"node {NODE} was not ready", f"node {OTHER_NODE} was not ready"]


def test_the_rarer_of_two_like_events_ranks_first(intervals):
    common = [operator("console", at, 100) for at in range(100, 3600, 300)]
    ranked = suspects(intervals(*passing(), FAILED, *common, operator("dns", 1010, 20)))
    assert ranked == ["operator dns was unavailable", "operator console was unavailable"]


def test_a_blip_is_mentioned_without_being_believed(intervals):
    report = intervals(*passing(), FAILED, down("kube-api-new-connections", 1010, 1))
    assert suspects(report)
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == ("unknown", "none")


def test_a_burst_stands_out_from_constant_etcd_noise(intervals):
    noise = [etcd_slow(at) for at in range(0, 3600, 5)]
    assert suspects(intervals(*passing(), FAILED, *noise)) == []
    burst = [etcd_slow(at, member) for at in range(1020, 1050) for member in (1, 2)]
    assert suspects(intervals(*passing(), FAILED, *noise, *burst)) == [
        "etcd was far slower than in the rest of the run"
    ]


def test_changes_of_condition_become_one_flapping_operator(intervals):
    changes = [operator("dns", 1000 + 5 * n, 0, status=("False", "True")[n % 2]) for n in range(8)]
    summary = intervals(*passing(), FAILED, *changes)["verdict"]["summary"]
    assert summary.startswith("Operator dns was unavailable 4 times, for 20 s in all")


def test_tests_are_grouped_by_outage(intervals):
    first, second = (
        [ran(f"{name} {n}", at + n) for n in range(size)] for name, at, size in (("a", 500, 4), ("b", 2000, 2))
    )
    outages = [not_ready(510, 60), down("kube-api-new-connections", 515, 30), operator("dns", 2010, 30)]
    report = intervals(*passing(), *first, *second, ran("alone", 3000), *outages)
    assert [data["tests"] for data in data_of(report, "overlap")] == [["a 0", "a 1", "a 2", "a 3"], ["b 0", "b 1"]]
    assert data_of(report, "no-overlap") == [{"tests": ["alone"]}]
    assert report["retest"]["advice"] == "none"


def test_a_test_that_passed_on_retry_is_no_failure(intervals):
    report = intervals(FAILED, ran(TEST, 2000, status="Passed"), not_ready(990, 100))
    assert report["failed_tests"] == []
    assert report["verdict"]["summary"] == f"Node {NODE} was not ready for 100 s from 10:16:30 UTC."


def test_an_open_interval_is_not_an_instant(intervals):
    report = intervals(ran("early", 0, 5, "Passed"), FAILED, down("kube-api-new-connections", 500, None))
    assert "with no recovery recorded" in report["verdict"]["summary"]


def test_backends_are_summed_apart_and_overlapping_samples_once(intervals):
    api, oauth = "kube-api-new-connections", "oauth-api-new-connections"
    report = intervals(down(api, 100, 10), down(api, 105, 10), down(api, 300, 0), down(oauth, 100, 12))
    assert finding(report, "disruption")["data"] == {"backends": {api: 16, oauth: 12}}


def test_the_ci_networks_outage_is_not_the_clusters(intervals):
    api, inside = "kube-api-new-connections", "pod-to-service-new-connections"
    ci = down("ci-cluster-network-liveness-new-connections", 1010, 30)
    report = intervals(*passing(), FAILED, ci, down(api, 1011, 30), down(api, 2000, 8))
    assert finding(report, "ci-network-outage")["data"] == {"seconds": 30, "backends": {api: 30}}
    assert finding(report, "disruption")["data"] == {"backends": {api: 8}}
    assert (report["verdict"]["category"], report["retest"]["advice"]) == ("infrastructure", "retest")
    assert finding(intervals(ci, down(inside, 1011, 30)), "disruption")["data"] == {"backends": {inside: 30}}
