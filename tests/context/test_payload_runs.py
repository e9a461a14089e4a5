"""Runs that `/payload` and its kin start from a PR, in the shapes that ci-tools' reconciler gives them."""

import json

import pytest

from tests.context.test_change import BROKEN_STEP, THE_FAULT
from tests.runs import samples as s
from tests.runs.samples import case, failed_tests, finding, steps_log, suite

TEST = "[sig-network] routes reach their pods"
FAILURES = {TEST: "no route to host 10.9.9.1 from pod client-b4q8z"}
PARENT = f"aggregator-{s.PERIODIC}"
ONE, THREE = {"widget": [7]}, {"api": [3], "widget": [7, 8]}


@pytest.fixture(autouse=True)
def services(github, sippy):
    for repo, numbers in THREE.items():
        for number in numbers:
            github.add_pull(f"openshift/{repo}", number, sha=s.SHA)
    sippy.answers = {"/tests": [], "/tests/outputs": [], "/tests/bugs": None}


@pytest.fixture
def put_run(gcs):
    def put(pulls, hours=0, failures=FAILURES, log=""):
        refs = [{"org": "openshift", "repo": "release"}] + [
            {"org": "openshift", "repo": repo, "pulls": [{"number": number, "sha": s.SHA} for number in numbers]}
            for repo, numbers in pulls.items()
        ]
        job = "-".join(f"openshift-{repo}-{number}" for repo in pulls for number in pulls[repo]) + "-e2e-aws"
        spec = {"type": "periodic", "job": job, "extra_refs": refs}
        prowjob = {"metadata": {"annotations": {"releaseJobName": s.PERIODIC}}, "spec": spec}
        files = (s.failed_with(log) if log else failed_tests(failures)) | {"prowjob.json": json.dumps(prowjob)}
        return gcs.put_run(s.periodic_path(hours, job=job), files)

    return put


@pytest.fixture
def put_parent(gcs, put_run):
    def put(pulls, hours=0, failures=FAILURES):
        children = f"failures:\n- humanurl: {put_run(pulls, hours - 1, failures)}\nskips: []"
        annotations = {"releaseJobName": "e2bd00d6b219bda9ee14b9e9e3c8300e"}
        prowjob = {"metadata": {"annotations": annotations}, "spec": {"type": "periodic", "job": PARENT}}
        files = {
            "prowjob.json": json.dumps(prowjob),
            "finished.json": '{"passed": false}',
            "build-log.txt": steps_log(("test", "aggregator", "bye")),
            "artifacts/e2e-aws/aggregator/junit-aggregated.xml": suite(
                case(TEST, "Failed: Passed 8 times, failed 2 times.", children)
            ),
        }
        return gcs.put_run(s.periodic_path(hours, job=PARENT), files)

    return put


@pytest.mark.parametrize(
    ("pulls", "title", "command"),
    [
        (ONE, "on widget#7", f"/payload-job {s.PERIODIC}"),
        (
            THREE,
            "on api#3 with widget#7 and widget#8",
            f"/payload-job-with-prs {s.PERIODIC} openshift/widget#7 openshift/widget#8",
        ),
    ],
    ids=["one", "three"],
)
def test_a_run_keeps_its_prs_and_its_jobs_real_name(analyze, put_run, pulls, title, command):
    report = analyze(put_run(pulls))
    assert (report["run"]["job"], report["retest"]["command"]) == (s.PERIODIC, command)
    assert report["subject"]["title"].endswith(title)


@pytest.mark.parametrize(
    ("pulls", "command"),
    [
        (ONE, f"/payload-aggregate {s.PERIODIC} 10"),
        (THREE, f"/payload-aggregate-with-prs {s.PERIODIC} 10 openshift/widget#7 openshift/widget#8"),
    ],
    ids=["one", "three"],
)
def test_an_aggregate_takes_its_prs_from_a_child_and_ignores_another_prs_newer_one(analyze, put_parent, pulls, command):
    put_parent({"other": [1]}, 5, {TEST: "the serving certificate has expired"})
    report = analyze(put_parent(pulls))
    assert (report["run"]["job"], report["retest"]["command"]) == (PARENT, command)


def test_a_run_is_compared_with_the_periodic_that_it_copies(analyze, gcs, put_run):
    for hours in (-6, -12):
        gcs.put_run(s.periodic_path(hours), failed_tests(FAILURES, kind="periodic"))
    report = analyze(put_run(ONE))
    assert (report["retest"]["advice"], len(finding(report, "seen-elsewhere")["links"])) == ("wait", 2)


def test_the_pr_that_is_at_fault_need_not_be_the_first(analyze, github, put_run):
    github.threads["openshift/widget", 8].patches = THE_FAULT
    report = analyze(put_run(THREE, log=BROKEN_STEP))
    assert report["context"][0].startswith("Probably openshift/widget#8: the crash is at")


def test_a_prs_own_aggregates_are_not_the_same_error_elsewhere(analyze, put_parent):
    put_parent(ONE, -5)
    assert finding(analyze(put_parent(ONE)), "seen-elsewhere") is None
