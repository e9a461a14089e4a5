"""Leader leases in pasted logs, and the monitor's doubled reading of them."""

import json

import pytest

from tests.cluster.damage import DAMAGE
from tests.cluster.samples import LEASE, START, data_of, finding, klog, lease_taken, line, log, plain, stamp

MESSAGES = {
    "ask": "Attempting to acquire leader lease...",
    "win": "Successfully acquired lease",
    "lose": "Failed to renew lease",
}
STORY = [(0, "ask"), (0.02, "win"), (100.5, "lose"), (104, "ask"), (104.25, "win")]


def iso(at):
    return stamp(at, "%Y-%m-%dT%H:%M:%S.%fZ")


FORMATS = {
    "klog": lambda at, action: klog(at, plain(action)),
    "structured": lambda at, action: klog(at, f'"{MESSAGES[action]}" logger="main" lock="{LEASE}"'),
    "runtime": lambda at, action: f"{iso(at + 0.003)[:-1]}123Z {klog(at, plain(action))}",
    "journal": lambda at, action: f"{stamp(at, '%b %d %H:%M:%S')} host-1 microshift[9]: {klog(at, plain(action))}",
    "kubevirt": lambda at, action: json.dumps(
        {"msg": plain(action), "timestamp": iso(at), "ts": stamp(at, "%Y/%m/%d %X")}
    ),
    "zap": lambda at, action: json.dumps({"level": "info", "ts": START + at, "msg": MESSAGES[action], "lock": LEASE}),
    "klog-json": lambda at, action: json.dumps({"lock": LEASE, "msg": MESSAGES[action], "ts": (START + at) * 1000}),
    "zap-console": lambda at, action: f'{iso(at)}\tINFO\t{MESSAGES[action]}\t{{"lock": "{LEASE}"}}',
    "logrus": lambda at, action: f'time="{iso(at)}" level=info msg="{plain(action)}"',
}


def waits(report):
    return [data["wait_ms"] for data in data_of(report, "lease-acquired")]


def gaps(report):
    return [(data["lease"], data["gap_seconds"]) for data in data_of(report, "lease-lost")]


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("joint", ["\n", " "])
@pytest.mark.parametrize("form", FORMATS)
def test_every_log_format_is_on_one_clock(paste, form, joint, order):
    report = paste(joint.join(FORMATS[form](*step) for step in order(STORY)))
    assert (waits(report), gaps(report)) == ([20, 250], [(LEASE, 3.75)])
    assert report["retest"]["advice"] == "retest"


@pytest.mark.parametrize(
    "forms", [("zap", "klog", "kubevirt", "structured", "logrus"), ("klog", "zap", "zap", "zap", "klog")]
)
def test_formats_can_be_mixed(paste, forms):
    report = paste("\n".join(FORMATS[form](*step) for form, step in zip(forms, STORY, strict=True)))
    assert (waits(report), gaps(report)) == ([20, 250], [(LEASE, 3.75)])


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_monitors_fault_is_told_apart_from_the_real_loss(paste, damage):
    listing = "\n".join(f"\t{line(one)}" for one in lease_taken(104, LEASE) for _ in range(3))
    failure = "{  failed during interval construction\nmissing acquiring stage for pod/dns-operator-1: all intervals"
    report = paste(DAMAGE[damage](f"{failure}\n{listing}}}\n\nThe pod logged this:\n{log(*STORY[:3])}"))
    assert data_of(report, "duplicate-intervals") == [{"total": 6, "distinct": 2}]
    assert (waits(report), gaps(report)) == ([20, 40], [(LEASE, 3.64)])
    assert report["verdict"]["summary"].startswith("The monitor is at fault")
    assert "was lost" in report["context"][0]
    assert report["retest"]["advice"] == "retest"


def test_a_listing_that_is_quoted_twice_is_no_fault_of_the_monitor(paste):
    listing = "\n".join(map(line, lease_taken(5)))
    report = paste(f"{listing}\nand again:\n{listing}")
    assert (data_of(report, "duplicate-intervals"), waits(report)) == ([], [40])


@pytest.mark.parametrize(
    ("lost", "won", "gap"),
    [
        ("1231 23:59:58.5", "0101 00:00:01.0", 2.5),
        ("0228 23:59:59.0", "0229 00:00:02.0", 3),
        ("0228 23:59:59.0", "0301 00:00:03.0", 4),
    ],
)
def test_midnight_without_a_year(paste, lost, won, gap):
    report = paste(f"I{lost} 1 a.go:1] {plain('lose')}\nI{won} 1 a.go:1] {plain('win')}")
    assert gaps(report) == [(LEASE, gap)]


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ([(0, "ask")], "lease-standby"),
        ([*STORY[:2], (9, "lose", "context canceled")], "lease-released"),
        ([*STORY[:2], (9, "error", "context canceled"), (9.001, "lose", "timed out waiting")], "lease-released"),
        ([*STORY[:2], (9, "error")], "lease-acquired"),
    ],
)
def test_what_is_normal_is_not_a_loss(paste, steps, rule):
    report = paste(log(*steps))
    assert gaps(report) == []
    assert finding(report, rule)
    assert report["verdict"]["summary"].startswith("No lease was lost")


def test_a_loss_that_is_not_made_good_has_no_gap(paste):
    assert gaps(paste(log(*STORY[:4]))) == [(LEASE, None)]
    assert gaps(paste(f"The operator died with {plain('lose')}")) == [(LEASE, None)]


def test_two_leases_of_one_container_are_paired_apart(paste):
    text = "\n".join([log((0, "ask")), log((0.1, "ask"), (0.4, "win"), lease="team-a/other"), log((0.5, "win"))])
    found = {data["lease"]: data["wait_ms"] for data in data_of(paste(text), "lease-acquired")}
    assert found == {LEASE: 500, "team-a/other": 300}


@pytest.mark.parametrize("heading", ["$ cat team-a_{}_manager.log", "Replica {}:"])
def test_a_standby_is_not_paired_with_the_leaders_win(paste, heading):
    leader, standby = log((0, "ask"), (10, "win")), log((5, "ask"))
    report = paste("\n".join([heading.format("widget-1"), leader, heading.format("widget-2"), standby]))
    assert waits(report) == [10_000]
    assert finding(report, "lease-standby")


def test_another_replica_takes_over(paste):
    text = f"team-a_widget-1_m_previous.log\n{log(*STORY[:3])}\nteam-a_widget-2_m.log\n{log((1, 'ask'), (130, 'win'))}"
    assert "held again by widget-2 30 s later" in paste(text)["verdict"]["summary"]


def test_one_clients_loss_is_told_from_everyones(paste):
    def logs(losers):
        return "\n".join(log(*STORY[: 3 if n < losers else 2], lease=f"team-{n}/lock") for n in range(4))

    assert "points at this client" in paste(logs(1))["verdict"]["summary"]
    assert "points at the API server or etcd" in paste(logs(3))["verdict"]["summary"]


def test_a_build_log_is_not_led_by_its_lease_lines(paste):
    steps = "\n".join(f"INFO[2025-06-11T10:00:0{n}Z] Running step e2e-aws-step-{n}." for n in range(6))
    routine = "\n".join(log(*STORY[:2], lease=f"team-{n}/lock") for n in range(30))
    error = 'ERRO[2025-06-11T10:09:00Z] * could not run steps: step e2e failed: failed to acquire lease for "aws-quota-slice": resources not found'  # noqa: E501
    report = paste("\n".join([steps, routine, log(*STORY[:3]), error]))
    assert report["verdict"]["category"] == "infrastructure"
    assert (waits(report), gaps(report)) == ([], [(LEASE, None)])
