"""The typed fields that other features and the renderer go by, and the words for each kind of trouble."""

import pytest

from bot.cluster.text import advises_on_rerun
from bot.features.intervals.pasted import analyze_cluster_text
from tests.cluster.samples import (
    EVENTS,
    NODE,
    TEST,
    Happening,
    alert,
    down,
    etcd_slow,
    job_run,
    lease_taken,
    log,
    not_ready,
    operator,
    passing,
    pod_step,
    ran,
    written,
)

DOUBLED = written(lease_taken(104) * 2, "lines")
CI_NETWORK = down("ci-cluster-network-liveness-new-connections", 499, 42)
TEXTS = {
    "lost": log((0, "ask"), (1, "win"), (100, "lose")),
    "routine": log((0, "ask"), (1, "win")),
    "api": "\n".join(log((n, "lose"), lease=f"team/lock-{n}") for n in range(3)),
    "doubled": DOUBLED,
    "unpaired": f"missing acquiring stage for x\n{DOUBLED}\n\n{log((300, 'lose'))}",
    "ci-network": written([down("kube-api-new-connections", 500, 40), CI_NETWORK]),
    "outage": written([*passing(), ran(TEST, 1000), not_ready(990, 100)]),
    "quiet": written([*passing(), ran(TEST, 1000)]),
    "activity": written([not_ready(990, 100), operator("dns", 1000, 50)]),
    "deletion": 'Upgrades are not allowed while resource deletions are in progress; resources=serviceaccount "a/b"',
}


@pytest.mark.parametrize(
    ("name", "kind", "side", "action", "reason", "error"),
    [
        ("lost", "lease-lost", "unknown", "retest", "lease_lost", "failed to renew lease"),
        ("routine", "lease-routine", "unknown", "none", "", ""),
        ("api", "lease-outage", "product", "retest", "api_outage", "failed to renew lease"),
        ("unpaired", "duplicate-intervals", "test", "retest", "double_read", "missing acquiring stage"),
        ("ci-network", "ci-network-outage", "ci", "retest", "ci_network_disruption", "ci-cluster-network-liveness"),
        ("quiet", "no-overlap", "unknown", "none", "nothing_overlapped", ""),
        ("activity", "cluster-activity", "unknown", "none", "needs_run", ""),
        ("deletion", "stuck-deletion", "product", "wait", "stuck_deletion", "deletions are in progress"),
    ],
)
def test_a_report_carries_its_diagnosis(name, kind, side, action, reason, error):
    found = analyze_cluster_text(TEXTS[name]).diagnosis
    assert (found.cause.kind, found.owner.side) == (kind, side)
    assert (found.advice.action, found.advice.reason) == (action, reason)
    assert error in found.cause.failure.error if error else not found.cause.failure.error


@pytest.mark.parametrize("name", TEXTS)
def test_the_flags_agree_with_the_words(name):
    report = analyze_cluster_text(TEXTS[name])
    headline = " ".join([report.verdict.summary, *report.context])
    assert [finding.in_headline for finding in report.findings] == [f.summary in headline for f in report.findings]
    assert advises_on_rerun(report.diagnosis) == ("rerun" in report.next_step.lower())
    assert report.diagnosis.confidence == report.verdict.confidence


@pytest.mark.parametrize(("test", "named"), [("[sig-network] DNS should answer", 1), (TEST, 0)])
def test_a_test_counts_as_named_only_with_its_whole_name(test, named):
    assert analyze_cluster_text(written([*passing(), ran(test, 1000)])).tests_named == named


def strained(reason, text=""):
    return Happening(10, 30, "Warning", {"node": NODE}, {"reason": reason}, text)


def exited(**notes):
    return pod_step(10, "ContainerExit", "dns-1", "openshift-dns", code="137", **notes)


@pytest.mark.parametrize(
    ("happening", "opening", "label"),
    [
        (etcd_slow(10), "etcd was slow", "etcd slow"),
        (strained("LeaderLost"), "etcd held a leader election", "etcd election"),
        (down("oauth-api", 10, 30), "oauth-api was unreachable", "oauth-api down"),
        (strained("APIUnreachableFromClientMetrics"), "Clients in the cluster saw API", "API errors seen by clients"),
        (alert("Full", 10, 30), "Alert Full was firing in openshift-monitoring", "alert Full firing"),
        (operator("dns", 10, 30, "Degraded", "True"), "Operator dns was degraded", "operator dns degraded"),
        (operator("dns", 10, 30, "Progressing", "True"), "Operator dns was rolling out", "operator dns rolling out"),
        (exited(), "Container main of openshift-dns/dns-1 exited with code 137", "dns-1 exit 137"),
        (exited(cause="OOMKilled"), "Container main of openshift-dns/dns-1 was killed", "dns-1 OOM-killed"),
        (strained("HighCPUUsage"), f"Node {NODE} was short of CPU", "node ip-10-0-4-8 short of CPU"),
        (strained("NodeDiskPressure"), f"Node {NODE} was short of disk", "node ip-10-0-4-8 short of disk"),
        (strained("NodeHasInsufficientMemory"), f"Node {NODE} was short of memory", "node ip-10-0-4-8 short of memory"),
        (strained("SystemOOM"), f"Node {NODE} ran out of memory", "node ip-10-0-4-8 ran out of memory"),
        (strained("FailedToUpdateLease"), f"Node {NODE} missed heartbeats", "node ip-10-0-4-8 missed heartbeats"),
        (strained("", "Unreasonably long poll"), f"Node {NODE} stalled", "node ip-10-0-4-8 stalled Open vSwitch"),
    ],
)
def test_each_kind_of_trouble_has_words(intervals, happening, opening, label):
    report = intervals(happening)
    assert report["verdict"]["summary"].startswith(opening)
    assert report["timeline"] is None, "a single bar is no picture"
    assert label in [row["label"] for row in intervals(happening, not_ready(2000, 100))["timeline"]["rows"]]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({}, "are not there"),
        ({EVENTS: written([])}, "are empty"),
        ({EVENTS: "<html>"}, "could not be read"),
        ({EVENTS.replace("e2e-events", "events_used_for_junits"): "<html>"}, "could not be read"),
    ],
)
def test_intervals_says_why_it_has_nothing(ask_intervals, files, why):
    assert why in ask_intervals(job_run({TEST: "fail [dns.go:1]: no answer"}, files=files))["verdict"]["summary"]


@pytest.mark.parametrize(
    ("text", "advice", "says"),
    [
        ("failed during interval construction\nindex out of range", "none", "a fault in the test framework."),
        ("missing acquiring stage for pod/x", "retest", "incomplete or doubled."),
    ],
)
def test_a_broken_monitor_is_told_without_doubled_lines(paste, text, advice, says):
    report = paste(text)
    assert report["verdict"]["summary"].endswith(says)
    assert (report["findings"][0]["rule"], report["retest"]["advice"]) == ("monitor-fault", advice)
