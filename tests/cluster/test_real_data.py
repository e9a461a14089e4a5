"""Real reports, logs and intervals, read in place."""

import html
import json
import re

import pytest

from bot.cluster.parsers.intervals import interval_lines
from bot.features.intervals.pasted import analyze_cluster_text
from bot.formats.clock import Clock
from tests.cluster.damage import DAMAGE
from tests.cluster.samples import START, data_of, finding

CASES = {
    "daemonset-surge-bug": ("pod-overlap", "deleted_after_seconds", [0.328434]),
    "lease-reelection-issue": ("lease-lost", "gap_seconds", [6.873022]),
    "service-account-pr": ("stuck-deletion", "stuck", [True]),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("case", CASES)
def test_the_reference_cases_survive_pasting(paste, shared, case, damage):
    text = (shared / "cases" / f"{case}.txt").read_text()
    rule, key, values = CASES[case]
    report, intact = paste(DAMAGE[damage](text)), analyze_cluster_text(text)
    assert [data[key] for data in data_of(report, rule)] == values
    for expected in intact.findings:
        wanted = {key: value for key, value in expected.data.items() if key not in ("pod", "container")}
        assert any(wanted.items() <= data.items() for data in data_of(report, expected.rule))


@pytest.mark.parametrize(("cluster", "losses", "clients"), [("aws", 8, 6), ("metal", 3, 3)])
def test_a_must_gather_shows_a_cluster_wide_loss(analyze, shared, cluster, losses, clients):
    report = analyze(shared / "corpus" / "must-gather" / cluster, "--offline")
    assert "API server or etcd" in report["verdict"]["summary"]
    assert finding(report, "lease-outage")["data"]["clients"] == clients
    assert len(data_of(report, "lease-lost")) == losses
    assert all(0 < data["gap_seconds"] < 200 for data in data_of(report, "lease-lost") if data["pod"])


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("intervals/legacy/node-update.json", "rebooting as planned"),
        ("intervals/legacy/e2e-test-results-excerpt.json", "etcd leader changes are not excessive"),
        ("intervals/transitional/node-drain.json", "never completed"),
        ("intervals/current/node-drain.json", "never completed"),
        ("intervals/current/pod-lifecycle.json", "no outage"),
        ("intervals/current/sandbox-rollouts-five-runs.json", "could not create pod sandboxes"),
        ("cluster-state/4.14.1-degraded-co.yaml", "node ip-10-0-12-74 has not been ready"),
        ("cluster-state/4.14.1-degraded-cv.yaml", "Failing=True"),
        ("cluster-state/clusteroperators.json", "available and not degraded"),
        ("cluster-state/clusterversion.json", "updates are blocked"),
    ],
)
def test_single_files(analyze, shared, name, says):
    report = analyze(shared / "corpus" / name)
    assert says in report["verdict"]["summary"]
    assert report["unread"] == []


def test_every_interval_line_in_the_monitors_junit_is_read(shared):
    looks_like_one = re.compile(r"[A-Z][a-z]{2} \d\d [\d:]{8}\.\d{3} (?:- \S+ +)?[IWE] \S+/")
    files = (shared / "corpus" / "runs").rglob("e2e-monitor-tests*.xml")
    lines = [
        line for file in files for line in html.unescape(file.read_text()).split("\n") if looks_like_one.search(line)
    ]
    assert len(lines) > 400
    assert [line for line in lines if not interval_lines(line, Clock(START))[0]] == []


def test_reports_of_other_failures_are_never_led_by_the_cluster(shared):
    reports = map(json.loads, (shared / "labelled" / "failure-reports.jsonl").read_text().splitlines())
    for text in ("\n".join(report["error_lines"]) for report in reports):
        found = analyze_cluster_text(text)
        assert not found or found.verdict.confidence == "unknown" or "deletions are in progress" in text
