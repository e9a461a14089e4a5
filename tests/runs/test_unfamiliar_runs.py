"""Logs that are cut, newer or from other tools than the usual ones, with the built-in signatures switched off."""

import pytest

from tests.runs import samples as s
from tests.runs.samples import case, failed_with, quotes, steps_log, suite

pytestmark = pytest.mark.usefixtures("no_signatures")


def blamed(report):
    return report["verdict"]["category"], report["run"]["failed_phase"], report["run"]["failed_step"]


def links(step):
    return (
        f"---\nLink to step on registry info site: https://steps.example.com/reference/{step}\n"
        "Link to job on registry info site: https://steps.example.com/job?org=a&test=e2e-aws&variant=b"
    )


@pytest.mark.parametrize("before", ["", s.info("Step e2e-aws-openshift-e2e-test failed after 9m.")])
def test_a_failed_phase_that_names_no_pod_is_still_that_phase(triage, before):
    error = s.graph_log("e2e-aws", '"e2e-aws" test steps failed', "executing_multi_stage_test")
    report = triage(s.failed_tests({"routes work": "no route"}) | {"build-log.txt": f"{before}\n{error}"})
    assert blamed(report) == ("test", "test", "openshift-e2e-test" if before else "e2e-aws")
    assert report["failed_tests"] == ["routes work"]


def test_a_pod_that_could_not_be_created_names_its_step(triage):
    error = '"e2e-aws" post steps failed: failed to create or restart e2e-aws-gather pod: the webhook is slow'
    report = triage(failed_with(s.graph_log("e2e-aws", error, "executing_multi_stage_test")))
    assert blamed(report) == ("infrastructure", "post", "gather")


def test_step_cases_that_name_only_the_step(triage):
    cases = case("Run multi-stage step ipi-install", "error: no network"), case("Run multi-stage step gather", "bye")
    report = triage({"artifacts/junit_operator.xml": suite(*cases, name="step graph")})
    assert (blamed(report), quotes(report)) == (("install", "pre", "ipi-install"), ["error: no network"])


def test_a_log_that_begins_inside_the_summary_takes_the_step_from_its_links(triage):
    log = f'error: no network\n{links("ipi-install")}, "e2e-aws" post steps failed: \nerror: no API\n{links("audit")}'
    report = triage(failed_with(log))
    assert (blamed(report), quotes(report)) == (("install", "pre", "ipi-install"), ["error: no network"])


def test_a_cut_log_that_shows_only_the_clean_up_does_not_say_that_the_tests_passed(triage):
    report = triage(failed_with(f"error: no API\n{links('gather-extra')}"))
    assert (report["verdict"]["category"], report["retest"]["advice"]) == ("unknown", "none")
    assert report["verdict"]["summary"].startswith("The log is cut")


@pytest.mark.parametrize(
    ("phase", "step", "output", "category"),
    [
        ("pre", "ipi-install", "curl: (22) error: 502\nERROR: could not download the tool", "infrastructure"),
        ("pre", "ipi-install", "error: cannot pull from virthost.ostest.test: connection refused", "install"),
        ("pre", "ipi-install", "env: 'jq': No such file or directory", "step"),
        ("pre", "wait-for-cluster-up", "ERROR: the health check failed twice", "install"),
        ("pre", "install-operators", "install failed: the widget operator is not ready", "step"),
        ("pre", "ipi-conf-lab", "error: timed out waiting for a lease", "infrastructure"),
        ("pre", "provision-vpc", "ERROR: the network API is temporarily unavailable", "infrastructure"),
        ("pre", "provision-vpc", "An error occurred (InvalidParameter) when calling Describe: bad id", "step"),
        ("test", "e2e", "Connection to lab-7 closed by remote host.", "infrastructure"),
        ("test", "e2e", "error: dial tcp 192.0.2.1:443: i/o timeout\nerror: 2 fail, 90 pass, 3 skip", "test"),
        ("test", "e2e", "AssertionError: the button never appeared", "test"),
        ("test", "load", "level=error msg=P99 latency is over its threshold of 2s", "test"),
        ("test", "upgrade", "error: Cluster operator dns is degraded: 503 Service Unavailable", "upgrade"),
    ],
    ids=lambda value: value[:20],
)
def test_the_error_outweighs_the_steps_name(triage, phase, step, output, category):
    assert triage(failed_with(steps_log((phase, step, output))))["verdict"]["category"] == category


@pytest.mark.parametrize(
    ("error", "advice"), [("error: timed out waiting for the route", "retest"), ("error: unknown flag --x", "wait")]
)
def test_a_step_is_worth_a_rerun_only_if_its_error_may_pass(triage, error, advice):
    assert triage(failed_with(steps_log(("test", "deploy", error))))["retest"]["advice"] == advice


GO_DIFF = (
    "--- FAIL: TestRender (0.00s)\n    render_test.go:8: spec differs (-want +got):\n    - two\n    + three\n"
    "E0530 10:00:00.000000 12 cache.go:12] failed to list pods: connection refused\nFAIL"
)
FIRST_QUOTES = {
    "an error that says nothing": (
        s.container_log("scan", "widgetd is statically linked\nError: run failed"),
        "static",
    ),
    "a bare log level": (s.container_log("e2e", "level=error msg=the disk is small\nlevel=error"), "disk is small"),
    "a crossed item": (s.container_log("scan", "✗ Path traversal\nthe report is in the artifacts"), "traversal"),
    "a usage text": (s.container_log("e2e", "no zone was found\n  --strict   error if a zone is missing"), "no zone"),
    "the installer's trap": (
        steps_log(
            ("pre", "ipi-install", "Cannot use spot\nSetup phase finished, prepare env\ncp: a: Permission denied")
        ),
        "Cannot use spot",
    ),
    "the go command": (s.build_log("bin", "go: downloading a v1\ngo: go.mod needs a newer Go"), "newer Go"),
    "typescript": (s.build_log("ui", "TS2304: No name 'x'.\nerror Command failed with exit code 1."), "TS2304"),
    "a build's last words": (s.build_log("bin", "this target wants a newer compiler"), "newer compiler"),
    "a Go test's own line": (s.container_log("unit", GO_DIFF), "spec differs"),
}


@pytest.mark.parametrize(("log", "expected"), FIRST_QUOTES.values(), ids=FIRST_QUOTES)
def test_the_first_quote(triage, log, expected):
    assert expected in quotes(triage(failed_with(log)))[0]


def test_a_go_timeout_names_the_test_that_hung(triage):
    output = "panic: test timed out after 10m0s\n\trunning tests:\n\t\tTestWatch (9m58s)\nFAIL\texample.com/a\t600s"
    report = triage(failed_with(s.container_log("unit", output)))
    assert (report["failed_tests"], quotes(report)) == (["TestWatch"], ["panic: test timed out after 10m0s"])


@pytest.mark.parametrize(("totals", "names"), [("Test Suites: 1 failed, 3 total", ["sorts rows"]), ("", [])])
def test_jest_is_known_by_its_totals(triage, totals, names):
    report = triage(failed_with(s.container_log("frontend", f"  ● sorts rows\n\n    Expected: 2\n{totals}")))
    assert report["failed_tests"] == names


def test_a_kubetest_phase_is_not_a_test(triage):
    log = "Cluster failed to start in time\nrun.go:1: Running: ./cluster/log-dump.sh\nERROR: scp could not connect"
    report = triage(failed_with(log) | {"artifacts/junit_runner.xml": suite(case("Up", "exit status 2"))})
    assert (report["verdict"]["category"], report["failed_tests"]) == ("install", [])
    assert quotes(report)[0] == "Cluster failed to start in time"


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ("pod/a " + "while adding it to the network: " * 12 + "no such host {" + '"key":1,' * 40 + "}", "no such host"),
        ("1 bad change:\n\ndns went down\n\n1 unwelcome but acceptable:\n\nerror: etcd is degraded", "dns went down"),
    ],
    ids=["before a dump", "before what is tolerated"],
)
def test_the_part_of_a_failure_text_that_matters(triage, failure, expected):
    assert expected in quotes(triage(s.failed_tests({}) | {s.E2E_JUNIT: suite(case("a", failure))}))[0]


def test_the_error_at_the_end_leads_a_crash_long_before_it(triage):
    output = "panic: long ago\n" + f"copied {'x' * 1700}\n" * 300 + "error: no space for the index"
    assert quotes(triage(failed_with(steps_log(("test", "deploy", output)))))[0] == "error: no space for the index"


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (steps_log(("pre", "ipi-install", "error: Bootstrap failed")), "it is not a flake: file a bug"),
        (steps_log(("pre", "ipi-conf", "curl: (56) Connection reset by peer")), "Nothing to fix unless"),
        (s.container_log("unit", GO_DIFF), "Run the test locally"),
    ],
    ids=["cannot tell", "passes", "stays"],
)
def test_a_periodic_gets_a_next_step_in_place_of_a_rerun(triage, log, words):
    retest = triage(failed_with(log, kind="periodic"), s.periodic_path())["retest"]
    assert (retest["advice"], retest["command"]) == ("none", None)
    assert words in retest["reason"]
    assert "Rerun" not in retest["reason"]
