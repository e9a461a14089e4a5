"""The picture of a few log lines in order, and a regression bug whose quoted logs blame the test."""

import pytest
from msgspec.structs import replace

from bot.config.policy import Policy
from bot.features.regression.pasted import analyze_regression_text
from bot.model.diagnosis import Owner
from bot.routing.text import find_in_text
from tests.cluster.samples import lease_taken, log, written
from tests.cluster.test_pods import COMPLAINT, deleted, table

COUNTS = """Component Readiness has found a potential regression in [sig-apps] Daemon set should surge pods.

Sample (being evaluated) Release: 4.16
Successes: 20
Failures: 10
Flakes: 0

Base (historical) Release: 4.15
Successes: 90
Failures: 0
Flakes: 0
"""
TIMER = "\n".join([COMPLAINT, table(100.25), deleted(100.75)])
SLOW_CONTROLLER = "\n".join([COMPLAINT, table(60), table(100), deleted(100.5)])


def steps(report):
    return [(row["label"], row["note"]) for row in report["timeline"]["rows"]]


def labels(report):
    return [item["action"] for item in report["suggestions"] if item["action"].startswith("label")]


def test_the_last_look_and_the_deletion_can_be_told_apart(paste):
    report = paste(TIMER)
    assert steps(report) == [
        ("test saw new agent-new available", "10:01:40.250"),
        ("test last saw old agent-old", "10:01:40.250"),
        ("old pod not yet deleted", "0.5 s"),
        ("kubelet learnt of agent-old's deletion", "10:01:40.750"),
    ]
    assert report["timeline"]["end"] - report["timeline"]["start"] == 1


def test_a_deletion_before_the_last_look_comes_first(paste):
    report = paste("\n".join([COMPLAINT, table(100.5), deleted(100.25)]))
    assert "before the test's last look" in report["timeline"]["title"]
    assert [note for _, note in steps(report)] == ["10:01:40.250", "10:01:40.500", "10:01:40.500"]


def test_only_lines_that_the_monitor_doubled_are_marked(paste):
    lost = log((100, "lose"), lease="openshift-dns/dns-lock")
    for copies, mark in ((1, ""), (2, ", doubled by the monitor")):
        report = paste(f"{lost}\n\n{written(lease_taken(104) * copies, 'lines')}")
        assert [label for label, _ in steps(report)] == [
            "failed to renew the lease",
            "until held again",
            f"asked for the lease{mark}",
            f"acquired the lease{mark}",
        ]


@pytest.mark.parametrize("text", [log((100, "lose")), f"{COMPLAINT}\n{table(100)}"])
def test_one_moment_gets_no_picture(paste, text):
    assert paste(text)["timeline"] is None


def test_a_regression_that_the_timer_explains_gets_one_answer(paste):
    report = paste(f"{COUNTS}\n{TIMER}")
    assert report["verdict"]["summary"].startswith("The failures are real, but the evidence points at the test")
    assert (report["verdict"]["category"], labels(report)) == ("regression", ["label test-flake"])
    assert "10 of 30 runs failed" in report["context"][0]
    assert report["timeline"]


def test_a_regression_that_the_logs_put_on_the_product_keeps_its_verdict(paste):
    report = paste(f"{COUNTS}\n{SLOW_CONTROLLER}")
    assert report["verdict"]["summary"].startswith("A real regression.")
    assert labels(report) == ["label component-regression"]


def test_what_its_runs_show_outweighs_the_quoted_logs():
    counted = analyze_regression_text(COUNTS)
    on_ci = replace(counted, diagnosis=replace(counted.diagnosis, owner=Owner("ci")))
    for regression in (on_ci, replace(counted, regression_state="failing-after-fix")):
        assert find_in_text(TIMER, Policy(), regression).verdict.summary == counted.verdict.summary
    assert find_in_text(TIMER, Policy(), counted).diagnosis.owner.side == "test"


@pytest.mark.parametrize("case", ["daemonset-surge-bug", "lease-reelection-issue"])
def test_the_reference_cases_are_drawn(cli, shared, tmp_path, case):
    cli("analyze", shared / "cases" / f"{case}.txt", "--offline", "--timeline", tmp_path / "t.png")
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
