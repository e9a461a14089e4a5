"""A test's pod table and lines beside the kubelet's journal and the monitor's intervals."""

import gzip

import pytest

from tests.cluster.damage import DAMAGE
from tests.cluster.samples import (
    EVENTS,
    GATHERED,
    NODE,
    OTHER_NODE,
    RUN,
    TEST,
    data_of,
    filler,
    finding,
    job_run,
    pod_step,
    ran,
    stamp,
    written,
)

OLD, NEW, SPARE = (f"{n * 8}-1111-4222-8333-{n * 12}" for n in "abc")
COMPLAINT = f"An old pod with UID {OLD} has been running alongside a newer version for longer than 1m0s"
HEADERS = {
    "framework": lambda at: f"{stamp(at, '%b %d %H:%M:%S.%f')[:-3]}: INFO:",
    "klog": lambda at: f"I{stamp(at, '%m%d %H:%M:%S.%f')} 31 daemon_set.go:700]",
}


def table(at, ready="true", new=f"agent-new {NEW}", header=HEADERS["framework"]):
    rows = [
        "Node Version Name UID Deleted Ready",
        f"{OTHER_NODE}  1  agent-old2  {SPARE}  false  true",
        f"{NODE}  1  agent-old  {OLD}  false  true",
        f"{NODE}  2  {new}  false  {ready}",
    ]
    return "\n".join(f"{header(at)} {row}" for row in rows)


def kubelet(at, text):
    prefix = f"{stamp(at, '%b %d %H:%M:%S.%f')} ip-10-0-4-8 kubenswrapper[7]:"
    return f"{prefix} I{stamp(at - 0.0002, '%m%d %H:%M:%S.%f')}    7 kubelet.go:1] {text}"


def deleted(at, pod="agent-old"):
    return kubelet(at, f'"SyncLoop DELETE" source="api" pods=["e2e-daemonsets-1/{pod}"]')


def overlap(report):
    data = finding(report, "pod-overlap")["data"]
    return data["pod"], data["node"], data["deleted_after_seconds"]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("header", HEADERS)
def test_the_last_look_is_lined_up_with_the_first_delete(paste, header, damage):
    polls = [table(98, "false", header=HEADERS[header]), table(100.25, header=HEADERS[header])]
    journal = [deleted(50, "agent-old2"), deleted(100.75), deleted(116)]
    report = paste(DAMAGE[damage]("\n".join([COMPLAINT, *polls, "The journal has:", *journal])))
    assert overlap(report) == ("agent-old", NODE, 0.5)
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == ("likely", "retest")
    assert [suggestion["action"] for suggestion in report["suggestions"]] == ["label test-flake"]


@pytest.mark.parametrize(
    "said",
    [
        '"SyncLoop DELETE" source="api" pods=[e2e-1/other e2e-1/agent-old]',
        f'SyncLoop (DELETE, "api"): "agent-old_e2e-1({OLD})"',
    ],
)
def test_older_kubelets_and_no_quoted_error(paste, said):
    assert overlap(paste(f"{table(100)}\n{kubelet(102, said)}")) == ("agent-old", NODE, 2)


def test_a_journal_with_iso_stamps_and_prose_about_it(paste):
    journal = deleted(100.5).replace("Jun 11 10:01:40.500000", "2025-06-11T10:01:40.500000+0000")
    prose = "I searched for SyncLoop DELETE and found agent-old here:"
    assert overlap(paste("\n".join([table(100, header=HEADERS["klog"]), prose, journal]))) == ("agent-old", NODE, 0.5)


def test_the_newer_wording_without_a_journal(paste):
    report = paste(f"{COMPLAINT.replace('has been', f'on a node {NODE} has been')}\n{table(100)}")
    assert overlap(report) == ("agent-old", NODE, None)


def test_a_table_alone_shows_no_fault(paste):
    assert data_of(paste(table(100)), "pod-overlap") == []


@pytest.mark.parametrize(
    ("lines", "says", "confidence", "advice"),
    [
        (
            [
                table(60, "false", f"agent-mid {SPARE[:-1]}d"),
                "Jun 11 10:01:01.000: INFO: Deleted pod agent-mid prematurely",
                table(100, "false"),
            ],
            "The test deleted the new pod",
            "proven",
            "retest",
        ),
        ([table(38, "false"), table(100, "false")], "slow to start", "likely", "none"),
        ([table(60), table(100), deleted(100.5)], "suspect the controller", "likely", "none"),
        ([table(100), deleted(190)], "suspect the controller", "likely", "none"),
    ],
)
def test_the_test_is_blamed_only_when_the_lines_point_at_it(paste, lines, says, confidence, advice):
    report = paste("\n".join([COMPLAINT, *lines]))
    assert says in report["verdict"]["summary"]
    assert (report["verdict"]["confidence"], report["retest"]["advice"]) == (confidence, advice)
    assert bool(report["suggestions"]) == (advice == "retest")


def test_a_run_fetches_the_journal_of_that_node_alone(gcs, analyze):
    journals = {
        f"{GATHERED}/nodes/{node}/journal": gzip.compress(deleted(100.4).encode()) for node in (NODE, OTHER_NODE)
    }
    report = analyze(gcs.put_run(RUN, job_run({TEST: f"{table(100)}\nfail [a.go:1]: {COMPLAINT}"}, files=journals)))
    assert overlap(report) == ("agent-old", NODE, 0.4)
    assert [name for name in gcs.downloads if "journal" in name] == [f"{RUN}/{GATHERED}/nodes/{NODE}/journal"]
    assert report["retest"]["command"] == "/test e2e-aws"


def test_a_named_pods_life_is_shown_beside_the_tests_lines(gcs, analyze):
    polls = [
        f'{HEADERS["framework"](at)} Pod "dns-test-7f3" is Pending. Elapsed: {at}s' for at in (102.5, 104.5, 106.5)
    ]
    output = "\n".join(["Creating e2e-dns-4410", *polls, 'fail [dns.go:1]: pod "dns-test-7f3" never ran'])
    namesake = pod_step(103, "Evicted", namespace="e2e-dns-1", node=OTHER_NODE)
    journal = kubelet(101.125, '"SyncLoop ADD" source="api" pods=["e2e-dns-4410/dns-test-7f3"]')
    files = {
        EVENTS: written(
            [ran(TEST, 100, 10), pod_step(101, "Scheduled"), pod_step(108, "Deleted"), namesake, *filler()]
        ),
        f"{GATHERED}/nodes/{NODE}/journal": gzip.compress(f"{deleted(90)}\n{journal}\n".encode()),
    }
    report = analyze(gcs.put_run(RUN, job_run({TEST: output}, files=files)))
    assert finding(report, "pod-life")["details"] == [
        "10:01:41 monitor: Scheduled",
        "10:01:41.125 kubelet: SyncLoop ADD",
        '10:01:42.500 test: Pod "dns-test-7f3" is Pending. Elapsed: 102.5s',
        '10:01:46.500 test: Pod "dns-test-7f3" is Pending. Elapsed: 106.5s',
        "10:01:48 monitor: Deleted",
    ]
    assert gcs.downloads.count(f"{RUN}/{EVENTS}") == 1
