"""What the cluster adds to a run, and `/triage intervals`."""

import gzip

import pytest

from bot.model.errors import BadRequest
from tests.cluster.samples import (
    EVENTS,
    GATHERED,
    JUNIT,
    LEASE,
    NODE,
    OTHER_NODE,
    RUN,
    TEST,
    data_of,
    down,
    filler,
    finding,
    job_run,
    lease_taken,
    line,
    log,
    not_ready,
    operator,
    passing,
    pod_step,
    ran,
    written,
)

ERROR = "fail [dns.go:44]: the probe never got an answer"
OUTAGE = [*passing(), ran(TEST, 1000), not_ready(990, 100)]
SPYGLASS = EVENTS.replace("e2e-events", "e2e-timelines_spyglass")
OTHER_TEST = "[sig-storage] Volumes should mount"


def test_an_outage_feeds_the_verdict_and_the_advice(gcs, analyze):
    files = {EVENTS: gzip.compress(written(OUTAGE).encode()), SPYGLASS: written(OUTAGE)}
    report = analyze(gcs.put_run(RUN, job_run({TEST: ERROR}, files=files)))
    assert f"The failure overlapped this: node {NODE} was not ready" in report["verdict"]["summary"]
    own, outage = report["verdict"]["evidence"]
    assert own["text"] == ERROR
    assert outage["url"].endswith(EVENTS)
    assert (report["retest"]["command"], "journal of ip-10-0-4-8" in report["retest"]["reason"]) == (
        "/test e2e-aws",
        True,
    )
    assert [row["kind"] for row in report["timeline"]["rows"]] == ["test", "node"]
    assert [name for name in gcs.downloads if name.endswith((EVENTS, SPYGLASS))] == [f"{RUN}/{EVENTS}"]


def test_a_folder_with_only_cluster_files_is_answered_from_them(analyze, tmp_path):
    (tmp_path / "e2e-events_20250611-100000.json").write_text(written(OUTAGE))
    report = analyze(tmp_path, "--offline")
    assert report["verdict"]["summary"].startswith(f"Node {NODE} was not ready")
    assert report["failed_tests"] == [TEST]


def test_a_periodic_gets_no_command(run_folder):
    report = run_folder(job_run({TEST: ERROR}, "periodic", {EVENTS: written(OUTAGE)}))
    assert data_of(report, "overlap")
    assert report["retest"]["command"] is None


def test_an_overlap_never_replaces_a_known_cause(run_folder):
    failures = {TEST: "fail [a.go:1]: pull failed: toomanyrequests: You have reached your pull rate limit"}
    alone = run_folder(job_run(failures))
    report = run_folder(job_run(failures, files={EVENTS: written(OUTAGE)}))
    assert alone["verdict"]["category"] == "infrastructure"
    assert (report["verdict"], report["retest"]) == (alone["verdict"], alone["retest"])
    assert NODE in report["context"][0]


def test_a_weak_overlap_stays_in_the_thread(run_folder):
    alone = run_folder(job_run({TEST: ERROR}))
    assert ([item["rule"] for item in alone["findings"]], alone["unread"], alone["timeline"]) == (["owner"], [], None)
    report = run_folder({EVENTS: written([*passing(), ran(TEST, 1000), operator("dns", 1010, 2)])})
    assert data_of(report, "overlap")
    assert (report["verdict"], report["context"]) == (alone["verdict"], [])


@pytest.mark.parametrize("output", [f"fail [a.go:1]: no route to {OTHER_NODE}", f"In e2e-dns-4410:\n{ERROR}"])
def test_the_node_that_the_test_used_ranks_first(run_folder, output):
    happenings = [*OUTAGE, not_ready(995, 150, OTHER_NODE), pod_step(1001, "Scheduled", node=OTHER_NODE), *filler()]
    report = run_folder(job_run({TEST: output}, files={EVENTS: written(happenings)}))
    assert [OTHER_NODE in event["what"] for event in finding(report, "overlap")["data"]["events"]] == [True, False]


def test_only_blocking_failures_are_lined_up(run_folder):
    happenings = [*passing(), ran("informing", 1000), not_ready(990, 100), ran(TEST.partition(" [Suite")[0], 3000)]
    report = run_folder(job_run({TEST: ERROR}, files={EVENTS: written(happenings)}))
    assert (data_of(report, "overlap"), data_of(report, "no-overlap")) == ([], [{"tests": [TEST]}])


def test_each_invocation_of_the_suite_is_read(run_folder):
    upgrade = written(
        [ran(OTHER_TEST, -3000), down("kube-api-new-connections", -2990, None), ran("x", -2000, 1, "Passed")]
    )
    files = {EVENTS: written(OUTAGE), f"{JUNIT}/e2e-intervals_20250611-090000.json": upgrade}
    report = run_folder(job_run({TEST: ERROR, OTHER_TEST: ERROR}, files=files))
    found = {data["tests"][0]: [event["kind"] for event in data["events"]] for data in data_of(report, "overlap")}
    assert found == {TEST: ["node"], OTHER_TEST: ["disruption"]}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (gzip.compress(written(filler()).encode()), "1 MB limit"),
        ("", "empty"),
        ("<html>", "not JSON"),
        ('{"items": [{"a', "cut short"),
    ],
    ids=["too-large", "empty", "html", "cut"],
)
def test_an_unreadable_file_gives_way_to_a_smaller_view(run_folder, monkeypatch, body, reason):
    monkeypatch.setattr("bot.cluster.fetch.INTERVAL_LIMIT", 1_000_000)
    report = run_folder(job_run({TEST: ERROR}, files={EVENTS: body}))
    assert reason in report["unread"][0]["reason"]
    assert (report["failed_tests"], [item["rule"] for item in report["findings"]]) == ([TEST], ["owner"])
    assert data_of(run_folder({SPYGLASS: written(OUTAGE)}), "overlap")


def test_a_green_run_downloads_no_intervals_or_logs(gcs, analyze):
    files = {EVENTS: written(OUTAGE), f"{GATHERED}/pods/a_b_c_previous.log": log((0, "lose"))}
    assert analyze(gcs.put_run(RUN, job_run(files=files)))["findings"] == []
    assert not [name for name in gcs.downloads if name.endswith(tuple(files))]


def test_a_disruption_test_that_only_saw_the_ci_network_fail(run_folder):
    api = down("kube-api-new-connections", 500, 40)
    name = "[sig-api-machinery] disruption/kube-api connection/new should be available throughout the test"
    failure = (
        f"kube-api-new-connections was unreachable during disruption for at least 40s (maxAllowed=6s):\n{line(api)}"
    )
    report = run_folder(job_run({name: failure}, files={EVENTS: written([api, not_ready(495, 60)])}))
    assert report["verdict"]["category"] == "test"
    assert [event["kind"] for event in finding(report, "overlap")["data"]["events"]] == ["node"]
    report = run_folder({EVENTS: written([api, down("ci-cluster-network-liveness-new-connections", 499, 42)])})
    assert (report["verdict"]["category"], report["retest"]["command"]) == ("infrastructure", "/test e2e-aws")


def test_the_monitors_fault_and_the_loss_behind_it(gcs, analyze):
    doubled = [one for one in lease_taken(104, LEASE, "widget-1") for _ in range(2)]
    failure = "\n".join(["failed during interval construction", "missing acquiring stage for x", *map(line, doubled)])
    files = {
        EVENTS: written([*doubled, *lease_taken(9), *passing()]),
        f"{GATHERED}/pods/team-a_widget-1_operator_previous.log": log((0, "ask"), (1, "win"), (100.14, "lose")),
        f"{GATHERED}/pods/team-a_widget-1_operator.log": log((104.1, "ask"), (104.14, "win")),
        f"{GATHERED}/pods/team-a_other-1_operator_previous.log": "",
        f"{GATHERED}/pods/team-a_other-1_operator.log": log((0, "ask")),
    }
    report = analyze(
        gcs.put_run(RUN, job_run({"monitor test lease-checker interval construction": failure}, files=files))
    )
    assert data_of(report, "duplicate-intervals") == [{"total": 4, "distinct": 2}]
    assert [data["wait_ms"] for data in data_of(report, "lease-acquired")] == [40]
    assert data_of(report, "lease-lost") == [
        {"lease": LEASE, "gap_seconds": 4, "pod": "widget-1", "container": "operator"}
    ]
    assert (report["verdict"]["confidence"], report["retest"]["command"]) == ("proven", "/test e2e-aws")
    assert not [name for name in gcs.downloads if "other-1" in name]


def test_intervals_answers_for_the_test_that_was_named(ask_intervals):
    happenings = [*OUTAGE, ran(OTHER_TEST, 2000), operator("storage", 2010, 30), ran("a flake", 2005, status="Flaked")]
    files = job_run({TEST: ERROR, OTHER_TEST: ERROR}, files={EVENTS: written(happenings)})
    assert ask_intervals(files)["verdict"]["summary"].startswith(f"Node {NODE} was not ready")
    assert ask_intervals(files, "dns should")["retest"]["command"] == "/test e2e-aws"
    report = ask_intervals(files, "volumes SHOULD")
    assert report["verdict"]["summary"].startswith("Operator storage was unavailable")
    assert report["timeline"]["rows"][0]["label"] == OTHER_TEST
    assert '"a flake"' in ask_intervals(files, "flake")["verdict"]["summary"]
    with pytest.raises(BadRequest, match=r'the nearest are "\[sig-storage\] Volumes should mount", '):
        ask_intervals(files, "volums shuld mount")


def test_intervals_of_a_run_that_has_none(ask_intervals):
    healthy = '{"items": [{"status": {"conditions": [{"type": "Available", "status": "True"}]}}]}'
    report = ask_intervals(job_run({TEST: ERROR}, files={f"{GATHERED}/clusterversion.json": healthy}))
    assert "only openshift-tests writes them" in report["verdict"]["summary"]
    report = ask_intervals(job_run({"dns should stay available": line(operator("dns", 5, 90))}))
    assert report["verdict"]["summary"].startswith("Operator dns was unavailable for 90 s")
    assert report["unread"][0]["source"] == "interval files"


def test_intervals_of_a_green_run(ask_intervals):
    report = ask_intervals(job_run(files={EVENTS: written([*passing(), not_ready(990, 100)])}))
    assert (NODE in report["verdict"]["summary"], report["retest"]["command"]) == (True, None)
